import { randomUUID } from 'node:crypto';
import {
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { BelayError, hasCode } from '#shared/errors.ts';
import { decodeText } from './encoding.ts';

export const privateFile = { mode: 0o600 };
/** Well below the longest string that Node can make. */
const maxTextBytes = 256e6;

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** What `read` returns, or undefined when the file or folder that it needs does not exist. */
export function ifPresent<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** The same for a file that Belay can do without: whatever the system refuses counts as absent. */
export function ifReadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    // Node itself refuses a path that holds a NUL.
    if ((error instanceof Error && 'syscall' in error) || hasCode(error, 'ERR_INVALID_ARG_VALUE')) return undefined;
    throw error;
  }
}

/** A text file without its BOM. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes);
}

/** The same where anything may be at the path. Reading a named pipe would block the whole process. */
export function readTextIfFile(path: string): string | undefined {
  const stats = ifReadable(() => statSync(path));
  return stats?.isFile() && stats.size <= maxTextBytes ? ifReadable(() => readText(path)) : undefined;
}

function readBytes(path: string): Buffer<ArrayBuffer> | undefined {
  try {
    return ifPresent(() => readFileSync(path));
  } catch (error) {
    // Node's own message does not say which path it was.
    if (hasCode(error, 'EISDIR')) throw new BelayError('BadRequest', `${path} is a folder, and a file is needed.`);
    throw error;
  }
}

/** At most `length` bytes of an open file, from `start`. */
export function readBlock(fd: number, start: number, length: number): Buffer {
  const block = Buffer.allocUnsafe(length);
  return block.subarray(0, readSync(fd, block, 0, length, start));
}

/** The same, of the file at `path`. */
export function readPart(path: string, start: number, length: number): Buffer {
  const fd = openSync(path, 'r');
  try {
    return readBlock(fd, start, length);
  } finally {
    closeSync(fd);
  }
}

/** The value in a JSON file of Belay's own, or undefined when a power cut has left only part of it. */
export function parseIfIntact(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** About two seconds in all. */
const heldWaitsMs = [10, 20, 50, 100, 200, 400, 600, 600];

/**
 * Renames, removes or opens a file. Windows refuses that while another program has the file open, as a virus scanner or
 * the search index does for a moment after each write, so there it is tried again.
 */
export function whenReleased<Result>(change: () => Result): Result {
  for (const waitMs of process.platform === 'win32' ? heldWaitsMs : []) {
    try {
      return change();
    } catch (error) {
      if (!hasCode(error, 'EPERM', 'EACCES', 'EBUSY')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    }
  }
  return change();
}

/** Replaces one of Belay's own files. Whatever fails, it holds either the old contents or the new. */
export function replaceFile(path: string, content: string | Uint8Array, { sync = true } = {}): void {
  makePrivateFolder(dirname(path));
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(temporary, content, { ...privateFile, flush: sync });
    whenReleased(() => renameSync(temporary, path));
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

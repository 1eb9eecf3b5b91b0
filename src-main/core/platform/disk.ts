import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readFileSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { BelayError, hasCode } from '#shared/errors.ts';
import { decodeText } from './encoding.ts';

export const privateFile = { mode: 0o600 };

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

/** The same for a file that the run can do without, where one that cannot be read counts as absent too. */
export function ifReadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}

/** A text file without its BOM. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes);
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

// A pasted Windows path is the usual cause.
const badEscape = 'A backslash begins no valid escape. Write each backslash twice.';
const jsonProblems: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'Names and text need straight double quotes around them.',
  InvalidNumberFormat: 'A number is malformed.',
  PropertyNameExpected: 'A name in double quotes is missing.',
  ValueExpected: 'A value is missing.',
  ColonExpected: 'A colon is missing after the name.',
  CommaExpected: 'A comma is missing before it.',
  CloseBraceExpected: 'A closing } is missing.',
  CloseBracketExpected: 'A closing ] is missing.',
  EndOfFileExpected: 'There is more text after the end. Check the brackets.',
  UnexpectedEndOfComment: 'A comment is not closed.',
  UnexpectedEndOfString: 'A closing quote is missing.',
  UnexpectedEndOfNumber: 'A number is incomplete.',
  InvalidUnicode: badEscape,
  InvalidEscapeCharacter: badEscape,
  InvalidCharacter: 'Text holds a tab or another control character. Write a tab as \\t.',
};

/** JSON as people write it, with comments and trailing commas. `source` names it in the error. */
export function parseJsonc(text: string, source: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) {
    assertNoDoubledKey(text, source);
    return value;
  }
  const lines = text.slice(0, first.offset).split('\n');
  const where = `on line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  const problem = jsonProblems[printParseErrorCode(first.error)] ?? 'Something there cannot be read.';
  throw new BelayError('BadConfig', `${source} is not valid JSON ${where}. ${problem}`);
}

/** A parser keeps only the last of two equal keys, so the first would be lost without a word. */
function assertNoDoubledKey(text: string, source: string): void {
  const objects: Map<string, number>[] = [];
  visit(text, {
    onObjectBegin: () => void objects.push(new Map()),
    onObjectEnd: () => void objects.pop(),
    onObjectProperty(key, _offset, _length, line): void {
      const earlier = objects.at(-1)?.get(key);
      // People put comments under the key "//".
      if (earlier !== undefined && key !== '//') {
        const where = `on line ${earlier + 1} and on line ${line + 1}`;
        throw new BelayError('BadConfig', `${source} has the key "${key}" twice, ${where}. Merge the two.`);
      }
      objects.at(-1)?.set(key, line);
    },
  });
}

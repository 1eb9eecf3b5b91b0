import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { ifPresent } from '../platform/disk.ts';
import { decodeText } from '../platform/encoding.ts';
import { sha256 } from '../platform/text.ts';

/** A larger file is never loaded whole, so it cannot be edited. */
export const maxEditableBytes = 32e6;
const chunkBytes = 64 * 1024;
const sniffedBytes = 8000;

export function isBinary(bytes: Buffer): boolean {
  return decodeText(bytes.subarray(0, sniffedBytes)).includes('\0');
}

export function* readChunks(path: string): Generator<Buffer> {
  const fd = openSync(path, 'r');
  try {
    // Each chunk is valid until the next is asked for. The files in /proc claim to be empty.
    const buffer = Buffer.allocUnsafe(Math.min(chunkBytes, fstatSync(fd).size + sniffedBytes));
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) yield buffer.subarray(0, size);
  } finally {
    closeSync(fd);
  }
}

/** The SHA-256 of a file, or null when there is none. A huge file, a folder or a pipe is known by its metadata. */
export function fileHash(path: string): string | null {
  const stats = ifPresent(() => statSync(path));
  if (!stats) return null;
  if (!stats.isFile() || stats.size > maxEditableBytes) {
    return sha256(`\0${stats.ino} ${stats.size} ${stats.mtimeMs}`);
  }
  const hash = createHash('sha256');
  for (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex');
}

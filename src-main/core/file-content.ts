import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { ifPresent } from './disk.ts';
import { sha256 } from './text.ts';

/** A larger file is never loaded whole, so it cannot be edited. */
export const largestEditableBytes = 32e6;
const chunkBytes = 64 * 1024;
const sniffedBytes = 8000;

export interface Encoding {
  name: 'utf-8' | 'utf-16le' | 'utf-16be';
  bom: Buffer;
}

const marked: Encoding[] = [
  { name: 'utf-8', bom: Buffer.of(0xef, 0xbb, 0xbf) },
  { name: 'utf-16le', bom: Buffer.of(0xff, 0xfe) },
  { name: 'utf-16be', bom: Buffer.of(0xfe, 0xff) },
];

/** A BOM decides. Nothing else is guessed. */
export function encodingOf(bytes: Buffer): Encoding {
  return marked.find(({ bom }) => bom.equals(bytes.subarray(0, bom.length))) ?? { name: 'utf-8', bom: Buffer.of() };
}

/** For showing only: the BOM is dropped, and bytes that are not valid become U+FFFD. */
export function decodeText(bytes: Buffer | null): string {
  return bytes ? new TextDecoder(encodingOf(bytes).name).decode(bytes) : '';
}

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
  if (!stats.isFile() || stats.size > largestEditableBytes) {
    return sha256(`\0${stats.ino} ${stats.size} ${stats.mtimeMs}`);
  }
  const hash = createHash('sha256');
  for (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex');
}

import { closeSync, fsync, openSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import type { SessionFolder } from '../log/folder.ts';
import { ifPresent, makePrivateFolder, privateFile } from '../platform/disk.ts';
import { sha256 } from '../platform/text.ts';

// Exact copies of files before and after each change, named by their SHA-256.

export const maxCopyBytes = 16e6;
export const copiesCapBytes = 1e9;
const syncBatch = 32;

/** Running totals by folder, so that an edit costs the same however many came before it. */
const totals = new Map<string, number>();

export function measureCopies({ copies }: SessionFolder): number {
  const names = ifPresent(() => readdirSync(copies)) ?? [];
  const bytes = names.reduce((sum, name) => sum + (ifPresent(() => statSync(join(copies, name)).size) ?? 0), 0);
  totals.set(copies, bytes);
  return bytes;
}

/** `share` is how much of the cap they may use. */
export function hasRoomFor(folder: SessionFolder, sizes: number[], share = 1): boolean {
  const used = totals.get(folder.copies) ?? measureCopies(folder);
  return sizes.every((size) => size <= maxCopyBytes) && sizes.reduce((a, b) => a + b, used) <= copiesCapBytes * share;
}

/** Returns the hash. */
export function saveCopy(folder: SessionFolder, hash: string, content: Buffer): string {
  const path = join(folder.copies, hash);
  // A copy that a crash cut short is written again.
  const saved = ifPresent(() => readFileSync(path));
  if (!saved?.equals(content)) {
    makePrivateFolder(folder.copies);
    try {
      writeFileSync(path, content, privateFile);
    } catch (error) {
      rmSync(path, { force: true });
      throw error;
    }
    const used = totals.get(folder.copies);
    if (used !== undefined) totals.set(folder.copies, used + content.length - (saved?.length ?? 0));
  }
  return hash;
}

/** For content that is about to exist nowhere else. The disk is at work by the time that this returns. */
export async function syncCopy(folder: SessionFolder, hash: string): Promise<void> {
  const fd = openSync(join(folder.copies, hash), 'r+');
  try {
    await promisify(fsync)(fd);
  } finally {
    closeSync(fd);
  }
}

export async function syncCopies(folder: SessionFolder, hashes: string[]): Promise<void> {
  // Side by side, the file system commits them together.
  for (let start = 0; start < hashes.length; start += syncBatch) {
    await Promise.all(hashes.slice(start, start + syncBatch).map((hash) => syncCopy(folder, hash)));
  }
}

/** Null stands for no file, as in a `FileChange`. Undefined means that the copy is missing or damaged. */
export function readCopy(folder: SessionFolder, hash: string | null): Buffer | null | undefined {
  if (hash === null) return null;
  const content = ifPresent(() => readFileSync(join(folder.copies, basename(hash))));
  return content && sha256(content) === hash ? content : undefined;
}

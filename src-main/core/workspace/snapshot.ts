import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { hasCode } from '#shared/errors.ts';
import { fileHash } from './file-content.ts';
import { lineBatches, Page } from './page.ts';

/** The whole file as `read` shows it, if it still has `hash` and fits in `maxBytes`. The caller redacts it. */
export function snapshotFile(workspace: string, path: string, hash: string, maxBytes: number): string | undefined {
  const file = resolve(workspace, path);
  try {
    // UTF-16 takes up to twice the room on disk.
    if (statSync(file).size > 2 * maxBytes || fileHash(file) !== hash) return undefined;
    const page = new Page(1, Infinity, maxBytes, (text) => text);
    for (const lines of lineBatches(file)) page.add(lines);
    const text = page.rows.join('\n');
    // Text that is not UTF-8 needs the remark that `read` gives it.
    return page.overflowed || page.cutLines.length > 0 || !text || /[\0\uFFFD]/.test(text) ? undefined : text;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EBUSY', 'ELOOP')) return undefined;
    throw error;
  }
}

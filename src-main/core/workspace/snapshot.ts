import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { FileRead } from '#shared/events/index.ts';
import { ifReadable } from '../platform/disk.ts';
import { realPath } from '../platform/real-path.ts';
import { fileHash, maxEditableBytes } from './file-content.ts';
import { lineBatches, Page } from './page.ts';

/** A text file, or its `lines`, as `read` shows it. Undefined when it has gone, or does not fit in `maxBytes`. */
export function snapshotFile(
  workspace: string,
  path: string,
  lines: FileRead['lines'],
  maxBytes: number,
  redact: (text: string) => string,
): { text: string; read: FileRead } | undefined {
  const file = resolve(workspace, path);
  return ifReadable(() => {
    const stats = statSync(file);
    // A link may lead anywhere, and nobody is asked about a snapshot.
    const hash = stats.isFile() && stats.size <= maxEditableBytes && realPath(file) === file && fileHash(file);
    if (!hash) return undefined;
    const [first = 1, last = Infinity] = lines ?? [];
    const page = new Page(first, last, maxBytes, redact);
    for (const batch of lineBatches(file)) {
      page.add(batch);
      if (page.done) break;
    }
    const text = page.rows.join('\n');
    if (page.overflowed || !text || text.includes('\0')) return undefined;
    const read: FileRead = { path, hash };
    if (lines || page.cutLines.length > 0) read.lines = [first, first + page.rows.length - 1];
    if (page.cutLines.length > 0) read.cut_lines = page.cutLines;
    return { text, read };
  });
}

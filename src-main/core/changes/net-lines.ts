import type { FileChange } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import { decodeText } from '../platform/encoding.ts';
import { countChangedLines } from '../platform/line-diff.ts';
import { readCopy } from './copies.ts';

type Lines = Pick<FileChange, 'added' | 'removed'>;

/** The window asks again at every edit of a run. */
const counted = new Map<string, Lines>();
const maxRemembered = 5000;

/** What several changes to one file come to, so that a line edited twice counts once. Without the copies, their sum. */
export function netLines(folder: SessionFolder, changes: FileChange[]): Lines {
  const sum = (side: keyof Lines): number => changes.reduce((total, change) => total + change[side], 0);
  const [from = null, to = null] = [changes[0]?.before, changes.at(-1)?.after];
  const known = counted.get(`${from}:${to}`);
  if (known) return known;
  const [before, after] = changes.length > 1 ? [readCopy(folder, from), readCopy(folder, to)] : [];
  if (before === undefined || after === undefined) return { added: sum('added'), removed: sum('removed') };
  const lines = countChangedLines(decodeText(before), decodeText(after));
  if (counted.size >= maxRemembered) counted.clear();
  counted.set(`${from}:${to}`, lines);
  return lines;
}

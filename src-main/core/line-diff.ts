import { diffLines, FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff';

// Import this module on demand, so that a run which changes no file never loads the library.

/** The search is quadratic in the lines that differ. Past this many, a change counts as a whole replacement. */
const maxEditLength = 1500;

export function countChangedLines(before: string, after: string): { added: number; removed: number } {
  const [old, fresh] = withoutSharedEnds(before, after);
  const parts = old && fresh ? diffLines(old, fresh, { maxEditLength }) : undefined;
  if (!parts) return { added: splitLines(fresh).length, removed: splitLines(old).length };
  const total = (side: 'added' | 'removed'): number =>
    parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
  return { added: total('added'), removed: total('removed') };
}

export function unifiedDiff(path: string, before: string, after: string): string {
  const patch = structuredPatch(path, path, before, after, undefined, undefined, { context: 3, maxEditLength });
  if (patch) return formatPatch(patch, FILE_HEADERS_ONLY);
  const [old, fresh] = [splitLines(before), splitLines(after)];
  const signed = (sign: string, lines: string[]): string => lines.map((line) => `${sign}${line}\n`).join('');
  const range = ({ length }: string[]): string => `${Math.min(1, length)},${length}`;
  return `--- ${path}\n+++ ${path}\n@@ -${range(old)} +${range(fresh)} @@\n${signed('-', old)}${signed('+', fresh)}`;
}

function splitLines(text: string): string[] {
  return text ? text.replace(/\n$/, '').split('\n') : [];
}

/** Drops whole lines that both texts start or end with, so that a small edit to a large file stays cheap. */
function withoutSharedEnds(a: string, b: string): [string, string] {
  const shortest = Math.min(a.length, b.length);
  let start = 0;
  for (let at = 0; at < shortest && a[at] === b[at]; at++) if (a[at] === '\n') start = at + 1;
  let end = 0;
  for (let back = 1; back <= shortest - start && a[a.length - back] === b[b.length - back]; back++) {
    if (a[a.length - back] === '\n') end = back - 1;
  }
  return [a.slice(start, a.length - end), b.slice(start, b.length - end)];
}

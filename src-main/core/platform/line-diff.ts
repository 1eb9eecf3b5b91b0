import { diffArrays, diffLines, FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff';

// Import this module on demand, so that a run which changes no file never loads the library.

/** The search is quadratic in the lines that differ. Past this many, a cruder method takes over. */
const maxEditLength = 1500;

export function countChangedLines(before: string, after: string): { added: number; removed: number } {
  const [old, fresh] = withoutSharedEnds(before, after);
  const parts = old && fresh ? diffLines(old, fresh, { maxEditLength }) : undefined;
  if (!parts) return countIgnoringOrder(splitLines(old), splitLines(fresh));
  const total = (side: 'added' | 'removed'): number =>
    parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
  return { added: total('added'), removed: total('removed') };
}

export function unifiedDiff(path: string, before: string, after: string, context = 3): string {
  const patch = structuredPatch(path, path, before, after, undefined, undefined, { context, maxEditLength });
  if (patch) return formatPatch(patch, FILE_HEADERS_ONLY);
  const [old, fresh] = [splitLines(before), splitLines(after)];
  const signed = (sign: string, lines: string[]): string => lines.map((line) => `${sign}${line}\n`).join('');
  const range = ({ length }: string[]): string => `${Math.min(1, length)},${length}`;
  return `--- ${path}\n+++ ${path}\n@@ -${range(old)} +${range(fresh)} @@\n${signed('-', old)}${signed('+', fresh)}`;
}

function countIgnoringOrder(old: string[], fresh: string[]): { added: number; removed: number } {
  const unmatched = new Map<string, number>();
  for (const line of old) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  let kept = 0;
  for (const line of fresh) {
    const left = unmatched.get(line);
    if (!left) continue;
    unmatched.set(line, left - 1);
    kept++;
  }
  return { added: fresh.length - kept, removed: old.length - kept };
}

function splitLines(text: string): string[] {
  return text ? text.replace(/\n$/, '').split('\n') : [];
}

/** Drops whole lines that both texts start or end with, so that a small edit to a large file stays cheap. */
function withoutSharedEnds(a: string, b: string): [string, string] {
  const shortest = Math.min(a.length, b.length);
  const prefix = sharedLength(shortest, (from, to) => a.slice(from, to) === b.slice(from, to));
  const start = a.slice(0, prefix).lastIndexOf('\n') + 1;
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const suffix = sharedLength(shortest - start, (from, to) => fromEnd(a, from, to) === fromEnd(b, from, to));
  const newline = a.indexOf('\n', a.length - suffix);
  const end = newline < 0 ? 0 : a.length - newline - 1;
  return [a.slice(start, a.length - end), b.slice(start, b.length - end)];
}

/** Compares in shrinking blocks, which is many times quicker than going character by character. */
function sharedLength(limit: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (const block of [2048, 64, 1]) while (length + block <= limit && same(length, length + block)) length += block;
  return length;
}

/** The lines from `start` up to `end` of the earlier text, counted from 0, give way to `lines`. */
export interface LineEdit {
  start: number;
  end: number;
  lines: string[];
}

/** Joining them gives the text back. */
export function linesWithEndings(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** In order, with at least one unchanged line between any two. */
export function lineEdits(before: string[], after: string[]): LineEdit[] {
  const parts = diffArrays(before, after, { maxEditLength });
  if (!parts) return [{ start: 0, end: before.length, lines: after }];
  const edits: LineEdit[] = [];
  let line = 0;
  for (const { added, removed, value } of parts) {
    if ((added || removed) && edits.at(-1)?.end !== line) edits.push({ start: line, end: line, lines: [] });
    const edit = edits.at(-1);
    if (!added) line += value.length;
    if (edit && added) edit.lines = edit.lines.concat(value);
    if (edit && removed) edit.end = line;
  }
  return edits;
}

/** Both sides' changes to `base`, or undefined where they change the same lines differently. */
export function mergeLines(base: string, ours: string, theirs: string): string | undefined {
  const original = linesWithEndings(base);
  const edits = [ours, theirs].flatMap((side) => lineEdits(original, linesWithEndings(side)));
  edits.sort((a, b) => a.start - b.start || a.end - b.end);
  const pieces: string[][] = [];
  let previous: LineEdit | undefined;
  for (const edit of edits) {
    const isSamePlace = previous?.start === edit.start && previous.end === edit.end;
    if (isSamePlace && previous?.lines.join('') === edit.lines.join('')) continue;
    if (isSamePlace || edit.start < (previous?.end ?? 0)) return undefined;
    pieces.push(original.slice(previous?.end ?? 0, edit.start), edit.lines);
    previous = edit;
  }
  const merged = [...pieces.flat(), ...original.slice(previous?.end ?? 0)];
  // One side dropped the last line break, and the other added lines after it.
  return merged.slice(0, -1).every((line) => line.endsWith('\n')) ? merged.join('') : undefined;
}

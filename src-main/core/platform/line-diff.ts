import { diffArrays, FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk } from 'diff';

// Import this module on demand, so that a run which changes no file never loads the library.

/** The search is quadratic in the lines that differ. Past this many, the texts are first cut into pieces. */
const maxEditLength = 1500;
/** How often a piece that is still too different is cut again. */
const maxCuts = 3;

export function countChangedLines(before: string, after: string): { added: number; removed: number } {
  const [old, fresh] = withoutSharedEnds(before, after);
  const counts = { added: 0, removed: 0 };
  for (const { start, end, lines } of lineEdits(linesWithEndings(old), linesWithEndings(fresh), { mayGuess: true })) {
    counts.added += lines.length;
    counts.removed += end - start;
  }
  return counts;
}

export function unifiedDiff(path: string, before: string, after: string, context = 3): string {
  const old = linesWithEndings(before);
  const edits = lineEdits(old, linesWithEndings(after), { mayGuess: true });
  const hunks: StructuredPatchHunk[] = [];
  let [shown, growth] = [0, 0];
  for (const [index, { start, end, lines }] of edits.entries()) {
    let hunk = hunks.at(-1);
    if (!hunk || start - shown > context) {
      shown = Math.max(0, start - context);
      hunk = { oldStart: shown + 1, oldLines: 0, newStart: shown + growth + 1, newLines: 0, lines: [] };
      hunks.push(hunk);
    }
    const until = Math.min(end + context, edits[index + 1]?.start ?? old.length);
    addLines(hunk, ' ', old.slice(shown, start));
    addLines(hunk, '-', old.slice(start, end));
    addLines(hunk, '+', lines);
    addLines(hunk, ' ', old.slice(end, until));
    shown = until;
    growth += lines.length - (end - start);
  }
  const names = { oldFileName: path, newFileName: path, oldHeader: undefined, newHeader: undefined };
  return formatPatch({ ...names, hunks }, FILE_HEADERS_ONLY);
}

function addLines(hunk: StructuredPatchHunk, sign: ' ' | '-' | '+', lines: string[]): void {
  if (sign !== '+') hunk.oldLines += lines.length;
  if (sign !== '-') hunk.newLines += lines.length;
  for (const line of lines) {
    if (line.endsWith('\n')) hunk.lines.push(sign + line.slice(0, -1));
    else hunk.lines.push(sign + line, '\\ No newline at end of file');
  }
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

/**
 * In order, with at least one unchanged line between any two. `mayGuess` suits a diff that is only shown. `anchorFirst`
 * suits a merge, since the shortest diff may turn one record into its neighbour by changing only the name.
 */
export function lineEdits(
  before: string[],
  after: string[],
  { mayGuess = false, anchorFirst = false } = {},
): LineEdit[] {
  const edits: LineEdit[] = [];
  // All searches together may take as long as three that give up.
  let steps = 3 * maxEditLength ** 2;

  function compare(old: string[], fresh: string[], start: number, cuts: number): void {
    if (old.length + fresh.length === 0) return;
    let anchors = anchorFirst && cuts === 0 ? anchorsOf(old, fresh, mayGuess) : [];
    const present = new Set(old.length > 0 && fresh.length > 0 ? old : []);
    const shared = fresh.filter((line) => present.has(line)).length;
    const limit = Math.min(maxEditLength, Math.floor(Math.sqrt(Math.max(0, steps))));
    const leastEdits = old.length + fresh.length - 2 * Math.min(shared, old.length);
    const maySearch = anchors.length === 0 && shared > 0 && leastEdits <= limit;
    const found = maySearch ? shortestEdits(old, fresh, limit) : undefined;
    if (maySearch)
      steps -= (found?.reduce((sum, edit) => sum + edit.end - edit.start + edit.lines.length, 0) ?? limit) ** 2;
    if (anchors.length === 0 && !found && shared > 0 && cuts < maxCuts) anchors = anchorsOf(old, fresh, mayGuess);
    if (anchors.length === 0) {
      for (const edit of found ?? [{ start: 0, end: old.length, lines: fresh }]) {
        edits.push({ start: start + edit.start, end: start + edit.end, lines: edit.lines });
      }
      return;
    }
    let [from, freshFrom] = [0, 0];
    for (const [to, freshTo] of [...anchors, [old.length, fresh.length] as const]) {
      compare(old.slice(from, to), fresh.slice(freshFrom, freshTo), start + from, cuts + 1);
      [from, freshFrom] = [to + 1, freshTo + 1];
    }
  }
  compare(before, after, 0, 0);
  return edits;
}

/** Undefined if more than `limit` lines differ. */
function shortestEdits(before: string[], after: string[], limit: number): LineEdit[] | undefined {
  const parts = diffArrays(before, after, { maxEditLength: limit });
  if (!parts) return undefined;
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

/** Where one line is in the earlier and in the later text. */
type Anchor = readonly [before: number, after: number];

/**
 * Lines that are taken to have stayed, as in a patience diff: those that each text holds once. Repeated lines are paired
 * first with first, which is a guess: after one record is removed, each is paired with its neighbour's.
 */
function anchorsOf(before: string[], after: string[], mayGuess: boolean): Anchor[] {
  const fresh = placesOf(after);
  const shared = [...placesOf(before)].map(([line, places]) => [places, fresh.get(line) ?? []] as const);
  const unique = shared.filter((sides) => sides.every(({ length }) => length === 1));
  const anchors = (unique.length === 0 && mayGuess ? shared : unique).flatMap(([places, others]) =>
    places.slice(0, others.length).map((place, nth): Anchor => [place, others[nth] ?? 0]),
  );
  return longestInOrder(anchors.sort((a, b) => a[0] - b[0]));
}

/** For each line, where it occurs. */
export function placesOf(lines: string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [index, line] of lines.entries()) {
    if (!places.get(line)?.push(index)) places.set(line, [index]);
  }
  return places;
}

/** The most of `anchors` that are in order in the later text too. */
function longestInOrder(anchors: Anchor[]): Anchor[] {
  type Chain = { anchor: Anchor; previous: Chain | undefined };
  // For each length, the chain that ends earliest.
  const chains: Chain[] = [];
  for (const anchor of anchors) {
    let [low, high] = [0, chains.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((chains[middle]?.anchor[1] ?? 0) < anchor[1]) low = middle + 1;
      else high = middle;
    }
    chains[low] = { anchor, previous: chains[low - 1] };
  }
  const longest: Anchor[] = [];
  for (let chain = chains.at(-1); chain; chain = chain.previous) longest.push(chain.anchor);
  return longest.reverse();
}

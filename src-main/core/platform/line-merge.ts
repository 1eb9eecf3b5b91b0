import { type LineEdit, lineEdits, linesWithEndings, placesOf } from './line-diff.ts';

/** Both sides' changes to `base`, or undefined where they collide or it is not certain where one belongs. */
export function mergeLines(base: string, ours: string, theirs: string): string | undefined {
  const [original = [], ...sides] = [base, ours, theirs].map(linesWithEndings);
  const merged = applyEditsOf(sides, original);
  // One side dropped the last line break, and the other added lines after it.
  if (!merged?.slice(0, -1).every((line) => line.endsWith('\n'))) return undefined;
  // Among repeated lines an edit fits in several places. A diff takes the last, and one made backwards takes the first.
  const backwards = applyEditsOf(
    sides.map((side) => side.toReversed()),
    original.toReversed(),
  );
  const text = merged.join('');
  return backwards?.reverse().join('') === text ? text : undefined;
}

/** Undefined where two sides change the same lines differently. */
function applyEditsOf(sides: string[][], original: string[]): string[] | undefined {
  const [ours = [], theirs = []] = sides.map((side) => lineEdits(original, side, { anchorFirst: true }));
  if (meetAmongLikeRecords(original, ours, theirs)) return undefined;
  const edits = [...ours, ...theirs].sort((a, b) => a.start - b.start || a.end - b.end);
  const pieces: string[][] = [];
  let previous: LineEdit | undefined;
  for (const edit of edits) {
    const isSamePlace = previous?.start === edit.start && previous.end === edit.end;
    if (isSamePlace && previous?.lines.join('') === edit.lines.join('')) continue;
    if (isSamePlace || edit.start < (previous?.end ?? 0)) return undefined;
    pieces.push(original.slice(previous?.end ?? 0, edit.start), edit.lines);
    previous = edit;
  }
  return [...pieces.flat(), ...original.slice(previous?.end ?? 0)];
}

/** Whether both sides edit one stretch that repeats itself with no unique line, so that nothing tells its records apart. */
function meetAmongLikeRecords(original: string[], ours: LineEdit[], theirs: LineEdit[]): boolean {
  const places = placesOf(original);
  // For each gap between two lines, where the stretch that it lies in starts.
  const stretchAt = new Array<number | undefined>(original.length + 1);
  let from = 0;
  for (let to = 0; to <= original.length; to++) {
    if ((places.get(original[to] ?? '')?.length ?? 0) > 1) continue;
    if (new Set(original.slice(from, to)).size < to - from) stretchAt.fill(from, from, to + 1);
    from = to + 1;
  }
  const touchedBy = (edits: LineEdit[]): (number | undefined)[] =>
    edits.flatMap(({ start, end }) => stretchAt.slice(start, end + 1));
  const touched = new Set(touchedBy(ours));
  return touchedBy(theirs).some((stretch) => stretch !== undefined && touched.has(stretch));
}

import { isDeepStrictEqual } from 'node:util';
import { type LineEdit, lineEdits, linesWithEndings, placesOf } from './line-diff.ts';

/** Both sides' changes to `base`, or undefined where they collide or it is not certain where one belongs. */
export function mergeLines(base: string, ours: string, theirs: string): string | undefined {
  const [original = [], ...sides] = [base, ours, theirs].map(linesWithEndings);
  const edits = editsOf(sides, original);
  const merged = applyEdits(original, edits);
  // One side dropped the last line break, and the other added lines after it.
  if (!merged?.slice(0, -1).every((line) => line.endsWith('\n'))) return undefined;
  if (meetAmongLikeRecords(original, edits) || movesToAnotherBlock(original, edits)) return undefined;
  // Among repeated lines an edit fits in several places. A diff takes the last, and one made backwards takes the first.
  const reversed = original.toReversed();
  const backwards = applyEdits(
    reversed,
    editsOf(
      sides.map((side) => side.toReversed()),
      reversed,
    ),
  );
  const text = merged.join('');
  return backwards?.reverse().join('') === text ? text : undefined;
}

function editsOf(sides: string[][], original: string[]): LineEdit[][] {
  return sides.map((side) => lineEdits(original, side, { anchorFirst: true }));
}

/** An edit that both sides made counts once. */
function inOrder(sides: LineEdit[][]): LineEdit[] {
  const edits = sides.flat().sort((a, b) => a.start - b.start || a.end - b.end);
  return edits.filter((edit, index) => !isDeepStrictEqual(edit, edits[index - 1]));
}

/** Undefined where two sides change the same lines differently. */
function applyEdits(original: string[], sides: LineEdit[][]): string[] | undefined {
  const pieces: string[][] = [];
  let previous: LineEdit | undefined;
  for (const edit of inOrder(sides)) {
    const isSamePlace = previous?.start === edit.start && previous.end === edit.end;
    if (isSamePlace || edit.start < (previous?.end ?? 0)) return undefined;
    pieces.push(original.slice(previous?.end ?? 0, edit.start), edit.lines);
    previous = edit;
  }
  return [...pieces.flat(), ...original.slice(previous?.end ?? 0)];
}

/** Whether a line that one side wrote would end up indented under another line than it was written under. */
function movesToAnotherBlock(original: string[], sides: LineEdit[][]): boolean {
  const all = inOrder(sides);
  // Lines that are rewritten go by one name, before and after, so that a renamed block is still the same block.
  const names = original.map((_line, index) => index);
  for (const { start, end } of all) names.fill(start, start, end);

  function parentsOf(edits: LineEdit[]): Map<LineEdit, (number | undefined)[]> {
    const open: { indent: number; name: number | undefined }[] = [];
    function enter(line: string, name: number | undefined): number | undefined {
      const indent = line.search(/\S/);
      if (indent < 0) return undefined;
      open.length = open.findLastIndex((block) => block.indent < indent) + 1;
      open.push({ indent, name });
      return open.at(-2)?.name;
    }
    const parents = new Map<LineEdit, (number | undefined)[]>();
    let next = 0;
    for (const edit of edits) {
      for (; next < edit.start; next++) enter(original[next] ?? '', names[next]);
      const name = edit.end > edit.start ? edit.start : edit.start - 0.5;
      parents.set(
        edit,
        edit.lines.map((line) => enter(line, name)),
      );
      next = edit.end;
    }
    return parents;
  }
  const merged = parentsOf(all);
  return sides.some((edits) =>
    [...parentsOf(edits)].some(([edit, parents]) => !isDeepStrictEqual(parents, merged.get(edit) ?? parents)),
  );
}

/** Whether both sides edit one stretch that repeats itself with no unique line, so that nothing tells its records apart. */
function meetAmongLikeRecords(original: string[], [ours = [], theirs = []]: LineEdit[][]): boolean {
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

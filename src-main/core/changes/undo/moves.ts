import { type Changed, earlierNames } from '../span.ts';
import { withFoldersSettled } from './folders.ts';
import type { Reversal } from './reversal.ts';

/** A moved file keeps its present name while it cannot get the other, so that it is never under neither. */
export function withMovesWhole(root: string, all: Map<string, Changed>, reversals: Reversal[]): Reversal[] {
  const moves = reversals.flatMap(({ path }) => earlierNames(all, path).map((from) => [from, path] as const));
  if (moves.length === 0) return reversals;
  // A trial, since what becomes of a folder depends on the files that are kept here.
  const trial = withFoldersSettled(
    root,
    reversals.map((reversal) => ({ ...reversal })),
  );
  const isLeft = new Set(trial.filter(({ left }) => left).map(({ path }) => path));
  const blockedBy = new Map<string, string>();
  for (const [from, to] of moves) {
    if (isLeft.has(from)) blockedBy.set(to, from);
    if (isLeft.has(to)) blockedBy.set(from, to);
  }
  return reversals.map((reversal) => {
    const { path, present, result, left } = reversal;
    const other = !left && present && !result && blockedBy.get(path);
    return other ? { ...reversal, result: present, left: `It cannot be moved to ${other}.` } : reversal;
  });
}

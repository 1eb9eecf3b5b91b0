import type { Data } from '../events/index.ts';
import { count } from '../format.ts';

/** What the user should know about a new worktree, beside its branch. */
export function worktreeNotes({ copied, uncommitted, problems, output }: Data<'worktree_created'>): string[] {
  return [
    ...(uncommitted > 0 ? [`Uncommitted changes to ${count(uncommitted, 'path')} stayed in your checkout.`] : []),
    ...(copied.length > 0 ? [`Copied from your checkout: ${copied.join(', ')}`] : []),
    ...problems,
    ...(output && problems.length > 0 ? [output] : []),
  ];
}

import type { UndoChoice } from '#shared/api/changes.ts';
import { type FileState, kindOf, sameState, unreadableHash } from '../file-state.ts';
import type { Span } from '../span.ts';

export type UndoSpan = Span & UndoChoice;

/** What an undo or a redo would do at one path. */
export interface Reversal {
  path: string;
  file: string;
  present: FileState | null;
  result: FileState | null;
  /** The result's content, where it is a merge and so has no saved copy yet. */
  merged?: Buffer;
  /** The seqs of the edits that it turns off or on. */
  toggles: number[];
  /** For a hunk: the turn whose work it amends. */
  turn?: number;
  /** It restores work of the user's that an earlier undo overwrote. */
  bringsBack?: boolean;
  /** Some of the changes may be someone else's. */
  unsure?: boolean;
  /** What it collides with. Unless it is left, it overwrites that. */
  conflict?: string;
  /** Why it is left alone. */
  left?: string;
}

export const noCopy = 'Belay has no saved copy of it, so it is left as it is.';

export function hasEffect({ present, result }: Reversal): boolean {
  return !sameState(present, result);
}

/** A file that a `chmod` made unreadable has no copy, so it gets its mode back and is never written to. */
export function needsOnlyMode(present: FileState | null, target: FileState): boolean {
  if (present?.hash !== unreadableHash || present.mode === undefined || target.mode === undefined) return false;
  return kindOf(present) === 'file' && kindOf(target) === 'file' && present.mode !== target.mode;
}

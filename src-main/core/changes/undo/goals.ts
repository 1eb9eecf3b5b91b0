import { BelayError } from '#shared/errors.ts';
import { linesWithEndings } from '../../platform/line-diff.ts';
import { netChange, revisionOf } from '../changes.ts';
import { type MadeStep, transitionsOf } from '../edit-history.ts';
import { type FileState, foldersAbove, sameContent } from '../file-state.ts';
import { type Contents, merge, mergeTransitions } from '../merge.ts';
import type { Changed } from '../span.ts';
import { hunksOf } from '../versions.ts';
import type { Reversal, UndoSpan } from './reversal.ts';

/** The state that a path should get to, before anything is known of whether it can. */
interface Goal extends Pick<Reversal, 'toggles' | 'turn' | 'bringsBack' | 'unsure'> {
  /** Null is no file. Undefined is a conflict with later changes. */
  result: FileState | null | undefined;
  /** What it gets to after a conflict, if the user chooses to overwrite those changes. */
  overwriting?: { state: FileState | null; toggles: number[] };
}

/** Undefined where there is nothing to do at the path. */
export type GoalFinder = (changed: Changed, present: FileState | null, contents: Contents) => Goal | undefined;

export function goalFinderFor(span: UndoSpan, all: Map<string, Changed>): GoalFinder {
  if (span.takeBack) return takingBack(span.takeBack);
  return span.hunk ? undoingHunk(span.hunk, all) : undoingOrRedoing(span);
}

/** Undoes the span's edits that stand, or redoes those that do not. */
function undoingOrRedoing({ redo = false, include = [] }: UndoSpan): GoalFinder {
  const included = new Set(include.flatMap((path) => [path, ...foldersAbove(path)]));
  return ({ path, history, edits: inSpan }, present, contents) => {
    const candidates = inSpan.filter((edit) => history.stands(edit) !== redo);
    const unsure = !redo && candidates.some(({ change }) => change.unsure);
    const isMeant = ({ change }: MadeStep): boolean => !change.unsure || included.has(path);
    const edits = redo ? history.redoable(candidates) : candidates.filter(isMeant);
    const [first, last] = [edits[0], edits.at(-1)];
    const toggles = edits.map(({ seq }) => seq);
    if (!first || !last) return unsure ? { result: present, toggles, unsure } : undefined;

    const overwriting = redo
      ? { state: last.after, toggles: history.toggledSince(last.seq + 1) }
      : { state: first.before, toggles: history.toggledSince(first.seq) };
    // Going back to a state that the file has had is exact. Taking the edits out one by one can conflict.
    const earlier = history.earlierState(toggles);
    const result = earlier
      ? merge(contents, present, history.steps.at(-1)?.after ?? null, earlier.state)
      : mergeTransitions(contents, present, transitionsOf(edits), redo);
    return { result, toggles, overwriting, unsure, bringsBack: earlier?.bringsBack && result !== undefined };
  };
}

/** Reverses one earlier undo or redo, which brings back whatever it overwrote. */
function takingBack(seq: number): GoalFinder {
  return ({ history }, present, contents) => {
    const step = history.steps.find((one) => one.seq === seq && one.kind !== 'agent');
    if (!step) return undefined;
    const result = merge(contents, present, step.after, step.before);
    const overwriting = { state: step.before, toggles: history.toggledSince(seq) };
    if (step.kind === 'amendment' && result !== undefined) return { result, toggles: [], turn: step.turn };
    // An edit that has been toggled again since is as it was before this step already.
    const toggledAgain = history.toggledSince(seq + 1);
    const toggles = step.toggles.filter((edit) => !toggledAgain.includes(edit));
    return { result, toggles, overwriting, bringsBack: step.change.overwrote };
  };
}

function undoingHunk({ index, revision }: { index: number; revision: string }, all: Map<string, Changed>): GoalFinder {
  return ({ path }, present, contents) => {
    const net = netChange(contents, all, path);
    const hunks = net && !net.undone && revisionOf(net) === revision ? hunksOf(contents, net) : [];
    const hunk = hunks[index];
    if (!net?.after || !hunk) throw new BelayError('BadRequest', `The changes to ${path} are no longer as shown.`);
    const lines = linesWithEndings(contents.of(net.after)?.toString('latin1') ?? '');
    const text = [...lines.slice(0, hunk.start), ...hunk.lines, ...lines.slice(hunk.end)].join('');
    const without = { ...net.after, hash: contents.add(Buffer.from(text, 'latin1')) };
    // The hunk came with the latest edit whose earlier state does not have it.
    const author = net.edits.findLast(({ before }) => {
      const earlier = merge(contents, before, net.after, without);
      return earlier === undefined || sameContent(earlier, before);
    });
    return { result: merge(contents, present, net.after, without), toggles: [], turn: (author ?? net.edits[0])?.turn };
  };
}

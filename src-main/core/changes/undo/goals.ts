import { BelayError } from '#shared/errors.ts';
import { linesWithEndings } from '../../platform/line-diff.ts';
import { netChange, revisionOf } from '../changes.ts';
import { type EditHistory, type MadeStep, type Transition, transitionsOf } from '../edit-history.ts';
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
  overwriting?: () => Overwriting;
}

interface Overwriting {
  state: FileState | null;
  toggles: number[];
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

    const overwrites = history.lastOverwrites(edits);
    const reversed = new Set(overwrites).size === 1 ? overwrites[0] : undefined;
    const [state, since] = reversed
      ? [reversed.before, reversed.seq]
      : redo
        ? [last.after, last.seq + 1]
        : [first.before, first.seq];
    const overwriting = (): Overwriting => goingBackTo(state, since, toggles, history, contents);
    // Going back to a state that the file has had is exact. Taking the edits out one by one can conflict.
    const earlier = reversed?.change.overwrote ? undefined : history.earlierState(toggles);
    if (earlier) {
      const result = merge(contents, present, history.steps.at(-1)?.after ?? null, earlier.state);
      return { result, toggles, overwriting, unsure, bringsBack: earlier.bringsBack && result !== undefined };
    }
    // A step that overwrote someone's work is reversed whole, in place of its edits, so that the work comes back.
    const parts = [
      ...new Set(edits.map((edit, index) => (overwrites[index]?.change.overwrote ? overwrites[index] : edit))),
    ];
    const transitions = parts.map((part) =>
      redo && part.kind === 'undo' ? { before: part.after, after: part.before } : part,
    );
    const result = mergeTransitions(contents, present, transitionsOf(transitions), redo);
    const steps = parts.filter(({ kind }) => kind === 'undo');
    const all = new Set([...toggles, ...steps.flatMap((step) => stillToggled(history, step))]);
    const bringsBack = result === undefined ? reversed !== undefined : steps.length > 0;
    return { result, toggles: [...all], overwriting, unsure, bringsBack };
  };
}

/** Reverses one earlier undo or redo, which brings back whatever it overwrote. */
function takingBack(seq: number): GoalFinder {
  return ({ history }, present, contents) => {
    const step = history.steps.find((one) => one.seq === seq && one.kind !== 'agent');
    if (!step) return undefined;
    const result = merge(contents, present, step.after, step.before);
    if (step.kind === 'amendment' && result !== undefined) return { result, toggles: [], turn: step.turn };
    const overwriting = (): Overwriting => goingBackTo(step.before, seq, step.toggles, history, contents);
    return { result, toggles: stillToggled(history, step), overwriting, bringsBack: step.change.overwrote };
  };
}

/** An edit that has been toggled again since is as it was before this step already. */
function stillToggled(history: EditHistory, step: MadeStep): number[] {
  const toggledAgain = history.toggledSince(step.seq + 1);
  return step.toggles.filter((edit) => !toggledAgain.includes(edit));
}

/**
 * Overwriting with `state`, which the file had before the seq `since`. Other edits from before then stay undone or redone
 * as they are now, unless they collide with it.
 */
function goingBackTo(
  state: FileState | null,
  since: number,
  meant: number[],
  history: EditHistory,
  contents: Contents,
): Overwriting {
  const toggles = new Set(history.toggledSince(since));
  const others = history.edits.filter(({ seq }) => seq < since && toggles.has(seq) && !meant.includes(seq));
  const those = (stands: boolean): Transition[] =>
    transitionsOf(others.filter((edit) => history.stands(edit) === stands));
  const undone = mergeTransitions(contents, state, those(false));
  const kept = undone === undefined ? undefined : mergeTransitions(contents, undone, those(true), true);
  if (kept === undefined) return { state, toggles: [...toggles] };
  for (const { seq } of others) toggles.delete(seq);
  return { state: kept, toggles: [...toggles] };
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

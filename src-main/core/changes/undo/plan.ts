import { constants } from 'node:fs';
import { BelayError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { Pace } from '../../platform/pace.ts';
import { realPath } from '../../platform/real-path.ts';
import { isGitInternal } from '../../policy/sensitive-paths.ts';
import { assertWorkspace } from '../../workspace/paths.ts';
import { readDisk } from '../disk-state.ts';
import { type FileState, foldersAbove, isFolderState, kindOf, sameContent, sameState } from '../file-state.ts';
import { Contents } from '../merge.ts';
import { type Changed, changedIn, earlierNames, requireChanged } from '../span.ts';
import { withFoldersSettled } from './folders.ts';
import { type GoalFinder, goalFinderFor } from './goals.ts';
import { withMovesWhole } from './moves.ts';
import { needsOnlyMode, noCopy, type Reversal, type UndoSpan } from './reversal.ts';

/** It reads the disk and changes nothing. The preview and the undo itself both come from here. */
export async function planUndo(span: UndoSpan): Promise<Reversal[]> {
  assertWorkspace(span.workspace);
  const all = changedIn(span.takeBack ? { folder: span.folder, workspace: span.workspace } : span);
  const goalAt = goalFinderFor(span, all);
  const overwrite = new Set(span.overwrite);
  const reversals: Reversal[] = [];
  const pace = new Pace();
  for (const changed of chosen(span, all)) {
    const reversal = planPath(span, changed, goalAt, overwrite.has(changed.path));
    if (reversal) reversals.push(reversal);
    await pace.yieldIfDue();
  }
  reversals.sort((a, b) => (a.path < b.path ? -1 : 1));
  const root = realPath(span.workspace);
  return withFoldersSettled(root, withMovesWhole(root, all, reversals));
}

/** One file comes with the names that it was moved from, and the folders that were made or removed for it. */
function chosen({ path, hunk }: UndoSpan, all: Map<string, Changed>): Changed[] {
  if (path === undefined && hunk) throw new BelayError('BadRequest', 'Name the file that the hunk is in.');
  if (path === undefined) return [...all.values()];
  const changed = requireChanged(all, path);
  if (hunk) return [changed];
  const names = [path, ...earlierNames(all, path)];
  const cameOrWent = (name: string): boolean =>
    all.get(name)?.edits.some(({ before, after }) => !before || !after) ?? false;
  return [...new Set([...names, ...names.flatMap(foldersAbove).filter(cameOrWent)])].flatMap(
    (name) => all.get(name) ?? [],
  );
}

/** Holds a path's goal against what is on the disk. Whatever could not be brought back afterwards is left alone. */
function planPath(span: UndoSpan, changed: Changed, goalAt: GoalFinder, overwrites: boolean): Reversal | undefined {
  const { path, file, history } = changed;
  const contents = new Contents(span.folder);
  const { state: present, content } = readDisk(file);
  if (content) contents.add(content);
  const goal = goalAt(changed, present, contents);
  if (!goal) return undefined;

  const { result, overwriting: findOverwriting, ...facts } = goal;
  const reversal: Reversal = { path, file, present, result: present, ...facts };
  const leave = (left: string): Reversal => ({ ...reversal, left });
  if (isGitInternal(path)) return leave('Undo never touches .git.');
  if (goal.unsure && goal.toggles.length === 0) return leave('You or another session may have made this change.');

  const isConflict = result === undefined;
  const overwriting = isConflict ? findOverwriting?.() : undefined;
  const target = isConflict ? overwriting?.state : result;
  if (target === undefined) return leave('These lines have been changed since.');
  if (!isConflict && sameState(present, target)) return reversal;

  const canBeCopied = !present || isFolderState(present) || content !== undefined;
  if (!canBeCopied && !(result && needsOnlyMode(present, result))) {
    return leave('What is there now cannot be copied first.');
  }
  const targetContent = contents.of(target);
  if (targetContent === undefined) return leave(noCopy);
  if (wasMadeReadOnly(changed, present)) return leave('It is read-only now.');

  if (overwriting) {
    const others = overwriting.toggles.filter((seq) => !goal.toggles.includes(seq)).length;
    reversal.conflict = describeConflict(changed, present, others);
    if (!overwrites) return leave(reversal.conflict);
    reversal.toggles = overwriting.toggles;
  }
  const isSaved = history.steps.some(({ before, after }) => sameContent(before, target) || sameContent(after, target));
  return {
    ...reversal,
    result: target && withKnownAccess(target, present, changed),
    merged: isSaved ? undefined : (targetContent ?? undefined),
  };
}

/** `write` and `edit` record no mode. A file that they changed, and that has gone since, may have been private. */
function withKnownAccess(target: FileState, present: FileState | null, { history }: Changed): FileState {
  if (target.mode !== undefined) return target;
  if (present && kindOf(present) === 'file') return { ...present, hash: target.hash };
  return history.steps[0]?.before ? { ...target, mode: constants.S_IFREG | 0o600 } : target;
}

function wasMadeReadOnly({ history }: Changed, present: FileState | null): boolean {
  // The mode of a file that `write` or `edit` changed is not known, but those tools refuse a read-only file.
  const wasWritable = ((history.steps.at(-1)?.after?.mode ?? 0o200) & 0o222) !== 0;
  return wasWritable && !!present?.mode && (present.mode & 0o222) === 0;
}

function describeConflict({ history }: Changed, present: FileState | null, others: number): string {
  const isUntouched = sameContent(history.steps.at(-1)?.after ?? null, present);
  const cause = !present
    ? 'It has been deleted since.'
    : isUntouched
      ? 'Other changes to it overlap these.'
      : 'It has been changed since, and the two cannot be merged.';
  return others > 0 ? `${cause} Overwriting it also reverses ${count(others, 'other change')} by the agent.` : cause;
}

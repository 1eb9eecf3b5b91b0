import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import type { UndoChoice } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { linesOf } from '../platform/line-diff.ts';
import { realPath } from '../platform/real-path.ts';
import { isGitInternal } from '../policy/sensitive-paths.ts';
import { assertWorkspace } from '../workspace/paths.ts';
import { netChange, revisionOf } from './changes.ts';
import { readDisk } from './disk-state.ts';
import {
  type FileState,
  foldersAbove,
  isFolderState,
  kindOf,
  sameContent,
  sameState,
  unreadableHash,
} from './file-state.ts';
import { Contents, merge, mergeRuns } from './merge.ts';
import { Pace } from './pace.ts';
import { type Changed, changedIn, earlierNames, requireChanged, type Span } from './span.ts';
import { type Made, runsOf } from './timeline.ts';
import { unlessUnreadable } from './tracker/survey.ts';
import { hunksOf } from './versions.ts';

export type UndoSpan = Span & UndoChoice;

/** What an undo or a redo would do at one path. */
export interface Reversal {
  path: string;
  file: string;
  present: FileState | null;
  result: FileState | null;
  /** The result's content, where it is a merge and so has no saved copy yet. */
  merged?: Buffer;
  toggles: number[];
  /** For a hunk: the turn whose work it amends. */
  turn?: number;
  bringsBack?: boolean;
  unsure?: boolean;
  /** What it collides with. Unless it is left, it overwrites that. */
  conflict?: string;
  /** Why it is left alone. */
  left?: string;
}

/** Where a path should get to. `result` is undefined for a conflict, which overwriting settles with `forced`. */
interface Aim extends Pick<Reversal, 'toggles' | 'turn' | 'bringsBack' | 'unsure'> {
  result: FileState | null | undefined;
  forced?: { state: FileState | null; toggles: number[] };
}

type Aimer = (changed: Changed, present: FileState | null, contents: Contents) => Aim | undefined;

export const noCopy = 'Belay has no saved copy of it, so it is left as it is.';

/** It reads the disk and changes nothing. The preview and the undo itself both come from here. */
export async function planUndo(span: UndoSpan): Promise<Reversal[]> {
  assertWorkspace(span.workspace);
  const all = changedIn(span.takeBack ? { folder: span.folder, workspace: span.workspace } : span);
  const aimer = span.takeBack ? takingBack(span.takeBack) : span.hunk ? undoingHunk(span.hunk, all) : toggling(span);
  const overwrite = new Set(span.overwrite);
  const reversals: Reversal[] = [];
  const pace = new Pace();
  for (const changed of chosen(span, all)) {
    const reversal = planPath(span, changed, aimer, overwrite.has(changed.path));
    if (reversal) reversals.push(reversal);
    if (pace.isDue) await pace.rest();
  }
  reversals.sort((a, b) => (a.path < b.path ? -1 : 1));
  return withFoldersSettled(realPath(span.workspace), reversals);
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

function planPath(span: UndoSpan, changed: Changed, aimer: Aimer, overwrites: boolean): Reversal | undefined {
  const { path, file, timeline } = changed;
  const contents = new Contents(span.folder);
  const { state: present, content } = readDisk(file);
  if (content) contents.add(content);
  const aim = aimer(changed, present, contents);
  if (!aim) return undefined;
  const { result: found, forced, ...facts } = aim;
  const reversal: Reversal = { path, file, present, result: present, ...facts };
  const leave = (left: string): Reversal => ({ ...reversal, result: present, left });
  if (isGitInternal(path)) return leave('Undo never touches .git.');
  if (aim.unsure && aim.toggles.length === 0) return leave('You or another session may have made this change.');

  const target = found === undefined ? forced?.state : found;
  if (target === undefined) return leave('These lines have been changed since.');
  if (found !== undefined && sameState(present, found)) return reversal;
  if (present && !isFolderState(present) && !content && !(found && needsOnlyMode(present, found))) {
    return leave('What is there now cannot be copied first.');
  }
  const targetContent = contents.of(target);
  if (targetContent === undefined) return leave(noCopy);
  // The mode of a file that `write` or `edit` changed is not known, but those tools refuse a read-only file.
  const wasWritable = ((timeline.steps.at(-1)?.after?.mode ?? 0o200) & 0o222) !== 0;
  if (present?.mode && (present.mode & 0o222) === 0 && wasWritable) return leave('It is read-only now.');

  if (found === undefined && forced) {
    const others = forced.toggles.filter((seq) => !aim.toggles.includes(seq)).length;
    reversal.conflict = describeConflict(changed, present, others);
    if (!overwrites) return leave(reversal.conflict);
    reversal.toggles = forced.toggles;
  }
  const isSaved = timeline.steps.some(({ before, after }) => sameContent(before, target) || sameContent(after, target));
  const mode = target?.mode ?? (present && kindOf(present) === 'file' ? present.mode : undefined);
  return {
    ...reversal,
    result: target && { ...target, mode },
    merged: isSaved ? undefined : (targetContent ?? undefined),
  };
}

/** A file that a `chmod` made unreadable has no copy, so it gets its mode back and is never written to. */
export function needsOnlyMode(present: FileState | null, target: FileState): boolean {
  if (present?.hash !== unreadableHash || present.mode === undefined || target.mode === undefined) return false;
  return kindOf(present) === 'file' && kindOf(target) === 'file' && present.mode !== target.mode;
}

function describeConflict({ timeline }: Changed, present: FileState | null, others: number): string {
  const isUntouched = sameContent(timeline.steps.at(-1)?.after ?? null, present);
  const cause = !present
    ? 'It has been deleted since.'
    : isUntouched
      ? 'Other changes to it overlap these.'
      : 'It has been changed since, and the two cannot be merged.';
  return others > 0 ? `${cause} Overwriting it also reverses ${count(others, 'other change')} by the agent.` : cause;
}

/** Undoes the span's edits that stand, or redoes those that do not. */
function toggling({ redo = false, include = [] }: UndoSpan): Aimer {
  const included = new Set(include.flatMap((path) => [path, ...foldersAbove(path)]));
  return ({ path, timeline, edits: inSpan }, present, contents) => {
    const candidates = inSpan.filter((edit) => timeline.stands(edit) !== redo);
    const unsure = !redo && candidates.some(({ change }) => change.unsure);
    const isMeant = ({ change }: Made): boolean => !change.unsure || included.has(path);
    const edits = redo ? timeline.redoable(candidates) : candidates.filter(isMeant);
    const [first, last] = [edits[0], edits.at(-1)];
    const toggles = edits.map(({ seq }) => seq);
    if (!first || !last) return unsure ? { result: present, toggles, unsure } : undefined;

    const known = timeline.stateToggling(toggles);
    const exact = known && merge(contents, present, timeline.steps.at(-1)?.after ?? null, known.state);
    const forced = redo
      ? { state: last.after, toggles: timeline.toggledFrom(last.seq + 1) }
      : { state: first.before, toggles: timeline.toggledFrom(first.seq) };
    const result = known ? exact : mergeRuns(contents, present, runsOf(edits), redo);
    return { result, toggles, forced, unsure, bringsBack: known?.bringsBack && exact !== undefined };
  };
}

/** Reverses one earlier undo or redo, which brings back whatever it overwrote. */
function takingBack(seq: number): Aimer {
  return ({ timeline }, present, contents) => {
    const step = timeline.steps.find((one) => one.seq === seq && one.kind !== 'agent');
    if (!step) return undefined;
    const result = merge(contents, present, step.after, step.before);
    const forced = { state: step.before, toggles: timeline.toggledFrom(seq) };
    if (step.kind === 'amendment' && result !== undefined) return { result, toggles: [], turn: step.turn };
    // An edit that has been toggled again since is as it was before this step already.
    const toggledSince = timeline.toggledFrom(seq + 1);
    const toggles = step.toggles.filter((edit) => !toggledSince.includes(edit));
    return { result, toggles, forced, bringsBack: step.change.overwrote };
  };
}

function undoingHunk({ index, revision }: { index: number; revision: string }, all: Map<string, Changed>): Aimer {
  return ({ path }, present, contents) => {
    const net = netChange(contents, all, path);
    const hunks = net && !net.undone && revisionOf(net) === revision ? hunksOf(contents, net) : [];
    const hunk = hunks[index];
    if (!net?.after || !hunk) throw new BelayError('BadRequest', `The changes to ${path} are no longer as shown.`);
    const lines = linesOf(contents.of(net.after)?.toString('latin1') ?? '');
    const text = [...lines.slice(0, hunk.start), ...hunk.lines, ...lines.slice(hunk.end)].join('');
    const without = { ...net.after, hash: contents.add(Buffer.from(text, 'latin1')) };
    // It belongs to the latest edit before which it was not there to be taken out.
    const author = net.edits.findLast(({ before }) => {
      const earlier = merge(contents, before, net.after, without);
      return earlier === undefined || sameContent(earlier, before);
    });
    return { result: merge(contents, present, net.after, without), toggles: [], turn: (author ?? net.edits[0])?.turn };
  };
}

/** A folder goes only once it is empty, and a file comes only where its folders can be. `reversals` are sorted by path. */
function withFoldersSettled(root: string, reversals: Reversal[]): Reversal[] {
  const byPath = new Map(reversals.map((reversal) => [reversal.path, reversal]));
  const leave = (reversal: Reversal, left: string): unknown =>
    Object.assign(reversal, { result: reversal.present, left, conflict: undefined });
  const needed = new Set<string>();
  for (const reversal of reversals.toReversed()) {
    const { path, file, present, result } = reversal;
    if (isFolderState(present) && !isFolderState(result)) {
      const names = unlessUnreadable(() => readdirSync(file));
      const staysFilled = needed.has(path) || names?.some((name) => byPath.get(`${path}/${name}`)?.result !== null);
      if (!names) leave(reversal, 'It is a folder that cannot be read.');
      else if (staysFilled) leave(reversal, 'It is a folder that holds other files.');
    }
    if (reversal.result) for (const folder of foldersAbove(path)) needed.add(folder);
  }
  const blocks = (folder: string): boolean => {
    const planned = byPath.get(folder);
    const state = planned ? planned.result : readDisk(resolve(root, folder)).state;
    return state !== null && !isFolderState(state);
  };
  const blocking = new Set([...needed].filter(blocks));
  for (const reversal of reversals) {
    const blocker = reversal.result && foldersAbove(reversal.path).find((folder) => blocking.has(folder));
    if (blocker) leave(reversal, `A file or a link has taken the place of ${blocker}.`);
  }
  // A folder that stays for the sake of a file that is listed needs no line of its own.
  const above = new Set(reversals.flatMap(({ path }) => foldersAbove(path)));
  return reversals.filter(
    ({ path, present, left, conflict }) => !(left && !conflict && isFolderState(present) && above.has(path)),
  );
}

import { BelayError } from '../errors.ts';
import { oneLine } from '../format.ts';
import { printable } from '../session/describe-changes.ts';
import type { UndoFile } from './changes.ts';
import type { CoreMethod, Input, Output } from './table.ts';

interface Api {
  call<Name extends CoreMethod>(method: Name, input: Input<Name>): Promise<Output<Name>>;
}

interface UndoReport {
  status: 'completed' | 'needs_input';
  summary: string;
  footer: string[];
}

/** `/undo` or `/redo`, with what the user typed after it. Gives what to show them. */
export async function undoCommand(api: Api, id: string, name: 'undo' | 'redo', given: string): Promise<string> {
  const choice = { redo: name === 'redo', force: given === '--force', skip: given === '--skip' };
  if (given && !choice.force && !choice.skip) {
    throw new BelayError(
      'BadRequest',
      'This takes --force, which overwrites conflicts, or --skip, which passes them over.',
    );
  }
  const { summary, footer } = await undoLatest(api, id, choice, (action) => `/${action}`);
  return [summary, ...footer].join('\n');
}

/**
 * Undoes the latest turn that still has changes, or redoes the one that was undone last. A turn of which nothing can be
 * reversed is reported and passed over, but one that `force` would settle only with `skip`. `force` overwrites conflicts,
 * and includes changes that may be the user's.
 * `spell` gives the command for `undo` or `redo`, as the user would type it.
 */
export async function undoLatest(
  api: Api,
  id: string,
  { redo = false, force = false, skip = false },
  spell = (action: string): string => `belay --session ${id} --${action}`,
): Promise<UndoReport> {
  const { turns, notCovered } = await api.call('changes.list', { id });
  const candidates = redo
    ? turns.filter(({ undoneAt }) => undoneAt).sort((a, b) => (b.undoneAt ?? 0) - (a.undoneAt ?? 0))
    : turns.filter(({ files }) => files.some(({ undone }) => !undone)).reverse();
  if (candidates.length === 0) {
    throw new BelayError(
      'NotFound',
      [`There are no file changes to ${redo ? 'redo' : 'undo'}.`, ...notCovered].join(' '),
    );
  }

  const lines = redo || !candidates[0] ? [] : await notCoveredAfter(api, id, candidates[0].turn);
  let [isWhole, mayForce, maySkip] = [true, false, false];
  for (const [index, { turn, request: text }] of candidates.entries()) {
    const { files, notCovered } = await api.call('undo.preview', { id, turn, redo });
    const forced = force ? files.map(({ path }) => path) : [];
    const request = { id, turn, redo, overwrite: forced, include: forced };
    const planned = force ? (await api.call('undo.preview', request)).files : files;
    const { restored, skipped } = await api.call('undo.apply', request);
    const costs = new Map(files.filter(({ isConflict }) => isConflict).map(({ path, message }) => [path, message]));
    const actions = new Map(planned.map(({ path, action }) => [path, action]));
    const unsure = force ? [] : files.filter((file) => file.unsure && file.action !== 'leave');
    if (lines.length > 0) lines.push('', `Going on to “${oneLine(text, 60)}”:`);
    for (const path of restored) lines.push(describeDone(path, actions.get(path), costs.get(path)));
    for (const { path, message } of skipped) lines.push(`Left ${path} alone. ${message}`);
    for (const { path } of unsure) lines.push(`Kept the changes to ${path} that may be yours.`);
    if (restored.length + skipped.length === 0) lines.push('The files were like that already.');
    lines.push(...notCovered);
    isWhole &&= skipped.length + unsure.length === 0;
    mayForce ||= !force && files.some((file) => file.isConflict || file.unsure);
    if (restored.length > 0 || skipped.length === 0) break;
    maySkip = mayForce && !skip && index < candidates.length - 1;
    if (maySkip) break;
  }
  const [again, back] = redo ? ['redo', 'undo'] : ['undo', 'redo'];
  return {
    status: isWhole ? 'completed' : 'needs_input',
    summary: lines.map(printable).join('\n'),
    footer: [
      ...(mayForce ? [`To overwrite those files whole: ${spell(again)} --force   (${back} brings them back)`] : []),
      ...(maySkip
        ? [`To leave this turn and ${again} the one ${redo ? 'undone ' : ''}before it: ${spell(again)} --skip`]
        : []),
    ],
  };
}

function describeDone(path: string, action: UndoFile['action'] | undefined, conflict: string | undefined): string {
  if (conflict) return `${action === 'delete' ? 'Deleted' : 'Overwrote'} ${path}. ${conflict}`;
  if (action === 'merge') return `Restored ${path}, keeping the other changes to it`;
  return `${action === 'delete' ? 'Deleted' : 'Restored'} ${path}`;
}

/** A later turn that changed only what has no copy is passed over, and must not seem to be the one that is undone. */
async function notCoveredAfter(api: Api, id: string, turn: number): Promise<string[]> {
  const own = await api.call('undo.preview', { id, turn });
  const withLater = await api.call('undo.preview', { id, since: turn });
  return withLater.notCovered.filter((line) => !own.notCovered.includes(line));
}

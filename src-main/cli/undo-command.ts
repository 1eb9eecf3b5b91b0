import type { Connection } from '#core/api/index.ts';
import { BelayError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { printable } from '#shared/session/describe-changes.ts';
import type { Result } from './output.ts';

/**
 * Undoes the latest turn that still has changes, or redoes the one that was undone last. A turn of which nothing can be
 * reversed is reported and passed over. `force` overwrites conflicts, and includes changes that may be the user's.
 * `spell` gives the command for `undo` or `redo`, as the user would type it.
 */
export async function undoLatest(
  api: Connection,
  id: string,
  { redo = false, force = false },
  spell = (action: string): string => `belay --session ${id} --${action}`,
): Promise<Result> {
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
  let [isWhole, mayForce] = [true, false];
  for (const { turn, request: text } of candidates) {
    const { files, notCovered } = await api.call('undo.preview', { id, turn, redo });
    const forced = force ? files.map(({ path }) => path) : [];
    const request = { id, turn, redo, overwrite: forced, include: forced };
    const { restored, skipped } = await api.call('undo.apply', request);
    const deleted = new Set(files.filter(({ action }) => action === 'delete').map(({ path }) => path));
    const unsure = force ? [] : files.filter((file) => file.unsure && file.action !== 'leave');
    if (lines.length > 0) lines.push('', `Going on to “${oneLine(text, 60)}”:`);
    for (const path of restored) lines.push(`${deleted.has(path) ? 'Deleted' : 'Restored'} ${path}`);
    for (const { path, message } of skipped) lines.push(`Left ${path} alone. ${message}`);
    for (const { path } of unsure) lines.push(`Kept the changes to ${path} that may be yours.`);
    if (restored.length + skipped.length === 0) lines.push('The files were like that already.');
    lines.push(...notCovered);
    isWhole &&= skipped.length + unsure.length === 0;
    mayForce ||= !force && files.some((file) => file.isConflict || file.unsure);
    if (restored.length > 0 || skipped.length === 0) break;
  }
  const [again, back] = redo ? ['redo', 'undo'] : ['undo', 'redo'];
  return {
    status: isWhole ? 'completed' : 'needs_input',
    summary: lines.map(printable).join('\n'),
    footer: mayForce ? [`To overwrite those too: ${spell(again)} --force   (${back} brings them back)`] : [],
  };
}

/** A later turn that changed only what has no copy is passed over, and must not seem to be the one that is undone. */
async function notCoveredAfter(api: Connection, id: string, turn: number): Promise<string[]> {
  const own = await api.call('undo.preview', { id, turn });
  const withLater = await api.call('undo.preview', { id, since: turn });
  return withLater.notCovered.filter((line) => !own.notCovered.includes(line));
}

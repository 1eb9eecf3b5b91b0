import type { Connection } from '#core/api/index.ts';
import type { ChangedTurn } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import type { Result } from './output.ts';

/** Undoes the latest turn that still has changes, or redoes the earliest that was undone. A conflict is left alone. */
export async function undoLatest(api: Connection, id: string, direction: 'undo' | 'redo'): Promise<Result> {
  const redo = direction === 'redo';
  const { turns } = await api.call('changes.list', { id });
  const applies = ({ files }: ChangedTurn): boolean => files.some(({ undone }) => undone === redo);
  const found = redo ? turns.find(applies) : turns.findLast(applies);
  if (!found) throw new BelayError('NotFound', `There are no file changes to ${direction}.`);

  const request = { id, turn: found.turn, redo };
  const { commandFiles } = await api.call('undo.preview', request);
  const { restored, skipped } = await api.call('undo.apply', request);
  const lines = [
    ...restored.map((path) => `Restored ${path}`),
    ...skipped.map(({ path, message }) => `Left ${path} alone. ${message}`),
    ...(commandFiles.length > 0 ? [`Modified while commands ran, and not restored: ${commandFiles.join(', ')}`] : []),
  ];
  return { status: skipped.length > 0 ? 'needs_input' : 'completed', summary: lines.join('\n') };
}

import { scopeOf, undo } from '#core/api/undo.ts';
import { listChanges } from '#core/changes/changes.ts';
import { previewUndo } from '#core/changes/undo.ts';
import type { Belay } from '#core/runtime/belay.ts';
import type { ChangedTurn } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import type { Result } from './output.ts';

/** Undoes the latest turn that still has changes, or redoes the earliest that was undone. A conflict is left alone. */
export async function undoLatest(belay: Belay, id: string, direction: 'undo' | 'redo'): Promise<Result> {
  const redo = direction === 'redo';
  const scope = scopeOf(belay, id);
  const { turns } = listChanges(scope);
  const applies = ({ files }: ChangedTurn): boolean => files.some(({ undone }) => undone === redo);
  const found = redo ? turns.find(applies) : turns.findLast(applies);
  if (!found) throw new BelayError('NotFound', `There are no file changes to ${direction}.`);

  const request = { ...scope, turn: found.turn, redo };
  const { commandFiles } = await previewUndo(request);
  const { restored, skipped } = await undo(belay, request);
  const lines = [
    ...restored.map((path) => `Restored ${path}`),
    ...skipped.map(({ path, message }) => `Left ${path} alone. ${message}`),
    ...(commandFiles.length > 0 ? [`Modified while commands ran, and not restored: ${commandFiles.join(', ')}`] : []),
  ];
  return { status: skipped.length > 0 ? 'needs_input' : 'completed', summary: lines.join('\n') };
}

import type { UndoOutcome } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import type { Scope } from '../changes/changes.ts';
import { applyUndo, type UndoScope } from '../changes/undo.ts';
import type { Belay } from '../runtime/belay.ts';

/** Every turn and every file of a session. */
export function scopeOf(belay: Belay, id: string): Scope {
  return { folder: belay.store.folder(id), workspace: belay.state(id).workspace };
}

/** `overwrite` names the conflicts to restore anyway. */
export function undo(belay: Belay, scope: UndoScope, overwrite: string[] = []): Promise<UndoOutcome> {
  const { id } = scope.folder;
  return belay.session(id).write((session) =>
    applyUndo(scope, overwrite, (data) => {
      if (belay.liveness(id).running) {
        throw new BelayError('BadRequest', 'The session is working. Stop it or let it finish, then undo.');
      }
      session.append('undo', data);
      session.sync();
    }),
  );
}

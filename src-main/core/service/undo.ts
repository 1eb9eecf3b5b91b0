import { BelayError } from '#shared/errors.ts';
import type { UndoOutcome } from '#shared/ipc/changes.ts';
import type { Belay } from '../belay.ts';
import type { Scope } from '../session/changes.ts';
import { applyUndo, type UndoScope } from '../session/undo.ts';

/** Every turn and every file of a session. */
export function scopeOf(belay: Belay, id: string): Scope {
  return { folder: belay.store.folder(id), workspace: belay.state(id).workspace };
}

/** `overwrite` names the conflicts to restore anyway. */
export function undo(belay: Belay, scope: UndoScope, overwrite: string[] = []): Promise<UndoOutcome> {
  const { id } = scope.folder;
  return belay.write(id, (session) =>
    applyUndo(scope, overwrite, (data) => {
      if (belay.liveness(id).running) {
        throw new BelayError('BadRequest', 'The session is working. Stop it or let it finish, then undo.');
      }
      session.append('undo', data);
      session.sync();
    }),
  );
}

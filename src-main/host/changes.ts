import type { Belay } from '#core/belay.ts';
import { fileVersions, listChanges, type Scope } from '#core/session/changes.ts';
import { applyUndo, previewUndo } from '#core/session/undo.ts';
import { findFiles } from '#core/workspace-files.ts';
import { BelayError } from '#shared/errors.ts';
import type { changeMethods } from '#shared/ipc/changes.ts';
import type { Handlers } from '#shared/ipc/method.ts';

const mostSuggestedFiles = 30;

export function changeHandlers(belay: Belay): Handlers<typeof changeMethods> {
  const scopeOf = (id: string): Scope => ({ folder: belay.store.folder(id), workspace: belay.state(id).workspace });
  return {
    'changes.list': ({ id }) => listChanges(scopeOf(id)),
    'changes.versions': ({ id, turn, path }) => fileVersions({ ...scopeOf(id), turn, path }, belay.secrets),
    'undo.preview': ({ id, ...scope }) => previewUndo({ ...scopeOf(id), ...scope }),
    'undo.apply': ({ id, overwrite, ...scope }) =>
      belay.write(id, (session) =>
        applyUndo({ ...scopeOf(id), ...scope }, overwrite, (data) => {
          if (belay.liveness(id).running) {
            throw new BelayError('BadRequest', 'The session is working. Stop it or let it finish, then undo.');
          }
          session.append('undo', data);
          session.sync();
        }),
      ),
    'workspace.files': ({ workspace, query }) => findFiles(workspace, query, mostSuggestedFiles),
  };
}

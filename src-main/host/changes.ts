import type { Belay } from '#core/belay.ts';
import { scopeOf, undo } from '#core/service/undo.ts';
import { fileVersions, listChanges } from '#core/session/changes.ts';
import { previewUndo } from '#core/session/undo.ts';
import { findFiles } from '#core/workspace-files.ts';
import type { changeMethods } from '#shared/ipc/changes.ts';
import type { Handlers } from '#shared/ipc/method.ts';

const mostSuggestedFiles = 30;

export function changeHandlers(belay: Belay): Handlers<typeof changeMethods> {
  return {
    'changes.list': ({ id }) => listChanges(scopeOf(belay, id)),
    'changes.versions': ({ id, turn, path }) => fileVersions({ ...scopeOf(belay, id), turn, path }, belay.secrets),
    'undo.preview': ({ id, ...scope }) => previewUndo({ ...scopeOf(belay, id), ...scope }),
    'undo.apply': ({ id, overwrite, ...scope }) => undo(belay, { ...scopeOf(belay, id), ...scope }, overwrite),
    'workspace.files': ({ workspace, query }) => findFiles(workspace, query, mostSuggestedFiles),
  };
}

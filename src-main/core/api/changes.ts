import type { changeMethods } from '#shared/api/changes.ts';
import type { Handlers } from '#shared/api/method.ts';
import { fileVersions, listChanges } from '../changes/changes.ts';
import { previewUndo } from '../changes/undo.ts';
import type { Belay } from '../runtime/belay.ts';
import { findFiles } from '../workspace/workspace-files.ts';
import { scopeOf, undo } from './undo.ts';

const maxSuggestedFiles = 30;

export function changeHandlers(belay: Belay): Handlers<typeof changeMethods> {
  return {
    'changes.list': ({ id }) => listChanges(scopeOf(belay, id)),
    'changes.versions': ({ id, turn, path }) => fileVersions({ ...scopeOf(belay, id), turn, path }, belay.secrets),
    'undo.preview': ({ id, ...scope }) => previewUndo({ ...scopeOf(belay, id), ...scope }),
    'undo.apply': ({ id, overwrite, ...scope }) => undo(belay, { ...scopeOf(belay, id), ...scope }, overwrite),
    'workspace.files': ({ workspace, query }) => findFiles(workspace, query, maxSuggestedFiles),
  };
}

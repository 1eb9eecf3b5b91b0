import type { changeMethods, SessionChanges } from '#shared/api/changes.ts';
import type { Handlers } from '#shared/api/method.ts';
import { copiesCapBytes, measureCopies } from '../changes/copies.ts';
import { FileHistory } from '../changes/file-history.ts';
import { changedIn, notCoveredIn } from '../changes/span.ts';
import { measureMirrors, mirrorsCapBytes } from '../changes/tracker/storage.ts';
import type { Belay } from '../runtime/belay.ts';
import { findFiles } from '../workspace/workspace-files.ts';
import { catchUp, preview, spanOf, undo } from './undo.ts';

const maxSuggestedFiles = 30;

// What compares texts is imported on demand, so that the diff library stays out of start-up.
export function changeHandlers(belay: Belay): Handlers<typeof changeMethods> {
  async function versions(id: string): Promise<typeof import('../changes/versions.ts')> {
    // After a restart, a session's changes can be opened before anything has run in its workspace.
    await belay.learnSecrets(belay.state(id).workspace);
    return import('../changes/versions.ts');
  }
  return {
    'changes.list': ({ id }) => listChanges(belay, id),
    'changes.versions': async ({ id, path, ...span }) =>
      (await versions(id)).fileVersions({ ...spanOf(belay, id), ...span }, path, belay.secrets),
    'changes.ofCall': async ({ id, callId }) =>
      (await versions(id)).callChanges({ ...spanOf(belay, id), callId }, belay.secrets),
    'changes.diffs': async ({ id }) => {
      await catchUp(belay, id);
      return (await versions(id)).callChanges(spanOf(belay, id), belay.secrets);
    },
    'undo.preview': ({ id, ...request }) => preview(belay, id, request),
    'undo.apply': ({ id, ...request }) => undo(belay, id, request),
    'workspace.files': ({ workspace, query }) => findFiles(workspace, query, maxSuggestedFiles),
  };
}

async function listChanges(belay: Belay, id: string): Promise<SessionChanges> {
  const [{ listFiles, listTurns }] = await Promise.all([import('../changes/changes.ts'), catchUp(belay, id)]);
  const span = spanOf(belay, id);
  const all = changedIn(span);
  return {
    files: listFiles(span, all),
    turns: listTurns(span, all),
    undos: [...FileHistory.of(span.folder).undos],
    notCovered: notCoveredIn(span),
    copies: { bytes: measureCopies(span.folder), capBytes: copiesCapBytes },
    mirrors: { bytes: measureMirrors(belay.home), capBytes: mirrorsCapBytes },
  };
}

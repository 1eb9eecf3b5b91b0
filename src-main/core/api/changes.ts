import type { changeMethods, SessionChanges } from '#shared/api/changes.ts';
import type { Handlers } from '#shared/api/method.ts';
import { listFiles, listTurns } from '../changes/changes.ts';
import { copiesCapBytes, measureCopies } from '../changes/copies.ts';
import { FileHistory } from '../changes/file-history.ts';
import { changedIn, notCoveredIn } from '../changes/span.ts';
import { measureMirrors, mirrorsCapBytes } from '../changes/tracker/storage.ts';
import { callChanges, fileVersions } from '../changes/versions.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { Belay } from '../runtime/belay.ts';
import { findFiles } from '../workspace/workspace-files.ts';
import { catchUp, preview, spanOf, undo } from './undo.ts';

const maxSuggestedFiles = 30;

export function changeHandlers(belay: Belay): Handlers<typeof changeMethods> {
  /** After a restart, a session's changes can be opened before anything has run in its workspace. */
  async function secretsOf(id: string): Promise<Secrets> {
    await belay.learnSecrets(belay.state(id).workspace);
    return belay.secrets;
  }
  return {
    'changes.list': ({ id }) => listChanges(belay, id),
    'changes.versions': async ({ id, path, ...span }) =>
      fileVersions({ ...spanOf(belay, id), ...span }, path, await secretsOf(id)),
    'changes.ofCall': async ({ id, callId }) => callChanges({ ...spanOf(belay, id), callId }, await secretsOf(id)),
    'changes.diffs': async ({ id }) => {
      await catchUp(belay, id);
      return callChanges(spanOf(belay, id), await secretsOf(id));
    },
    'undo.preview': ({ id, ...request }) => preview(belay, id, request),
    'undo.apply': ({ id, ...request }) => undo(belay, id, request),
    'workspace.files': ({ workspace, query }) => findFiles(workspace, query, maxSuggestedFiles),
  };
}

async function listChanges(belay: Belay, id: string): Promise<SessionChanges> {
  await catchUp(belay, id);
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

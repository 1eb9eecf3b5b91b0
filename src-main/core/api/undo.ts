import { resolve } from 'node:path';
import type { UndoChoice, UndoOutcome, UndoPreview } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import { uncertainCalls } from '#shared/session/state.ts';
import { isBehind } from '../changes/recorder.ts';
import type { Span } from '../changes/span.ts';
import { applyUndo, previewUndo } from '../changes/undo/undo.ts';
import { asUsersAction } from '../changes/users-action.ts';
import { isLocked } from '../log/lock.ts';
import type { Belay } from '../runtime/belay.ts';
import { removeTemporary } from '../workspace/user-file.ts';

/** All of a session's changes. */
export function spanOf(belay: Belay, id: string): Span {
  return { folder: belay.store.folder(id), workspace: belay.state(id).workspace };
}

export async function preview(belay: Belay, id: string, choice: UndoChoice): Promise<UndoPreview> {
  await catchUp(belay, id);
  return previewUndo({ ...spanOf(belay, id), ...choice });
}

export function undo(belay: Belay, id: string, choice: UndoChoice): Promise<UndoOutcome> {
  const runtime = belay.session(id);
  const assertIdle = (): void => {
    const { running, commandRunning } = runtime.live;
    if (!running && !commandRunning) return;
    throw new BelayError('BadRequest', 'The session is working. Stop it or let it finish, then undo.');
  };
  // A message that is sent meanwhile waits its turn, so the agent never sees the files half restored.
  return runtime.inTurn(() =>
    runtime.write(async (session) => {
      assertIdle();
      await catchUp(belay, id);
      const place = { home: belay.home, sessionsDir: belay.store.dir, root: session.state.workspace };
      return asUsersAction(place, id, () => applyUndo(session, { ...spanOf(belay, id), ...choice }, assertIdle));
    }),
  );
}

/** Logs what a job or an interrupted call has changed. While the session works, its run does that. */
export async function catchUp(belay: Belay, id: string): Promise<void> {
  const state = belay.state(id);
  const { workspace } = state;
  const uncertain = uncertainCalls(state, belay.liveness(id));
  if (belay.liveness(id).running || (uncertain.length === 0 && !isBehind(belay.home, workspace, id))) return;
  const runtime = belay.session(id);
  if (!runtime.heldState && isLocked(runtime.folder)) return;
  for (const { data } of uncertain) if (data.change) removeTemporary(resolve(workspace, data.change.path), id);
  await belay.learnSecrets(workspace);
  const changes = runtime.processes.changes(workspace);
  const interrupted = uncertain.find(({ data }) => data.mirror);
  // Taking the session's lock makes the window ask again, so it is taken only when there is something to log.
  if (!(await changes.hasNews())) return;
  await runtime.write((session) => (interrupted ? changes.recover(session, interrupted) : changes.settle(session)));
}

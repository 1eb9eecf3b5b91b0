import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { isEmptyWork, type WorktreeEnding, type WorktreeWork } from '#shared/api/git.ts';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { Data, GitOutcome } from '#shared/events/index.ts';
import { placeOf, type SessionState } from '#shared/session/state.ts';
import { mirrorDirOf } from '../changes/tracker/storage.ts';
import { asUsersAction } from '../changes/users-action.ts';
import { createWorktree, followProject, restoreWorktree } from '../git/worktrees/create.ts';
import { endWorktree } from '../git/worktrees/end.ts';
import { recordAt, saveRecord, type WorktreeRecord } from '../git/worktrees/record.ts';
import { describeWork } from '../git/worktrees/work.ts';
import { makePrivateFolder } from '../platform/disk.ts';
import { readSettings } from '../platform/settings.ts';
import type { Belay } from '../runtime/belay.ts';
import { moveProject } from '../workspace/move-project.ts';
import { assertWorkspace } from '../workspace/paths.ts';
import { projectSettings } from '../workspace/project.ts';
import { act, asUser, forLog, gitIn, withGit } from './git-actions.ts';
import { listSessions } from './session/browse.ts';

// A worktree as its sessions see it. A fork works in the same worktree as the session that it came from.

/** Makes a worktree of `project`, and keeps it if `begin` makes its session. */
export function inNewWorktree<Result>(
  belay: Belay,
  project: string,
  task: string,
  begin: (workspace: string, created: Data<'worktree_created'>) => Result,
): Promise<Result> {
  const options = { home: belay.home, task: belay.secrets.redact(task), setupCommand: setupCommandOf(belay, project) };
  return asUser(belay, project, project, (git) =>
    createWorktree(git, options, (workspace, created) =>
      begin(workspace, { ...created, output: forLog(belay, created.output) }),
    ),
  );
}

export async function workOf(belay: Belay, id: string): Promise<WorktreeWork> {
  const record = recordOf(belay, belay.state(id));
  // With the repository's own filters off, every file that passes through one would look changed.
  return describeWork(await gitIn(belay, record.checkout, { withHelpers: true }), record);
}

export async function end(
  belay: Belay,
  id: string,
  { ending, fingerprint, message }: { ending: WorktreeEnding; fingerprint: string; message?: string },
): Promise<GitOutcome> {
  const record = recordOf(belay, belay.state(id));
  const checkout = { home: belay.home, sessionsDir: belay.store.dir, root: record.project };
  return act(belay, id, ending, (git, { title }) =>
    holdingSessions(belay, record, (moveAll) =>
      asUsersAction(checkout, id, () =>
        endWorktree(git, record, {
          ending,
          fingerprint,
          message: message ?? (title || record.branch),
          vacate: () => moveAll({ workspace: record.project, discarded: ending === 'discard' || undefined }),
        }),
      ),
    ),
  );
}

export function restore(belay: Belay, id: string): Promise<void> {
  return withGit(belay, id, async (git, { state }) => {
    const record = recordOf(belay, state);
    if (!existsSync(record.folder)) await belay.session(id).processes.closeShell();
    await restoreWorktree(git, record, setupCommandOf(belay, record.project));
  });
}

/** Points a session's worktree at the new place of its project. */
export async function moveWorktree(belay: Belay, id: string, project: string): Promise<void> {
  const state = belay.state(id);
  if (state.project === project) return;
  const record = readRecord(belay, state);
  if (existsSync(record.project)) {
    throw new BelayError('BadRequest', `This session works in a worktree of ${record.project}, which is still there.`);
  }
  await holdingSessions(belay, record, async (moveAll) => {
    await followProject(await gitIn(belay, project), record);
    moveProject(belay.home, record.project, project);
    await moveAll({ ...placeOf(state), project });
  });
}

/** Before a session is deleted: its worktree goes too, unless another session uses it. One that holds work refuses. */
export async function releaseWorktree(belay: Belay, id: string): Promise<void> {
  const record = readRecord(belay, belay.state(id));
  // Without its repository nothing can tell whether the files are somebody's only copy, so they stay.
  if (sessionsIn(belay, record).length > 1 || !existsSync(record.checkout)) return;
  const work = await workOf(belay, id);
  if (!isEmptyWork(work)) {
    const message = `The worktree ${record.branch} holds work that is not merged. Merge it, bring it back or discard it first.`;
    throw new BelayError('BadRequest', message);
  }
  const outcome = await end(belay, id, { ending: 'discard', fingerprint: work.fingerprint });
  if (outcome.status === 'failed') throw new BelayError('Git', outcome.summary);
}

/** Keeps every session of the worktree locked, with its shell and jobs ended, while `work` runs. */
async function holdingSessions<Result>(
  belay: Belay,
  record: WorktreeRecord,
  work: (moveAll: (place: Data<'workspace_moved'>) => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const sessions = sessionsIn(belay, record);
  const runtimes = sessions.map(({ id }) => belay.session(id));
  const assertAllIdle = (): void => {
    const busy = sessions.find(({ id }) => belay.liveness(id).running);
    if (busy) throw new BelayError('BadRequest', `“${busy.title}” is working in this worktree. Stop it first.`);
  };
  const releases: (() => void)[] = [];
  try {
    assertAllIdle();
    for (const runtime of runtimes) releases.push(runtime.acquire().release);
    await Promise.all(runtimes.map((runtime) => runtime.processes.closeShell()));
    return await work(async (place) => {
      assertAllIdle();
      await Promise.all(runtimes.map((runtime) => runtime.append('workspace_moved', place)));
      // This ends whatever still watches the old place.
      await Promise.all(runtimes.map((runtime) => runtime.dispose()));
      const root = join(record.folder, relative(record.checkout, record.project));
      await belay.mcp.forget(root);
      if (!place.worktree) await rm(mirrorDirOf(belay.home, root), { recursive: true, force: true });
    });
  } finally {
    for (const release of releases) release();
  }
}

function sessionsIn(belay: Belay, { folder }: WorktreeRecord): SessionSummary[] {
  return listSessions(belay).filter(({ worktree, status }) => worktree?.folder === folder && status !== 'damaged');
}

function recordOf(belay: Belay, state: SessionState): WorktreeRecord {
  assertWorkspace(state.project);
  return readRecord(belay, state);
}

/** When the record was deleted with the worktree, the log still knows all that matters. */
function readRecord({ home }: Belay, { worktree, workspace, project }: SessionState): WorktreeRecord {
  if (!worktree) throw new BelayError('BadRequest', 'This session does not work in a worktree.');
  const saved = recordAt(home, worktree.folder);
  if (saved) return saved;
  const { folder, branch, base, commit: start } = worktree;
  const checkout = join(project, relative(workspace, folder));
  const record: WorktreeRecord = { folder, project, checkout, branch, base, start, stage: 'in_use', ignored: {} };
  makePrivateFolder(dirname(folder));
  saveRecord(record);
  return record;
}

function setupCommandOf({ home }: Belay, project: string): string | undefined {
  return projectSettings(readSettings(home), project).setupCommand;
}

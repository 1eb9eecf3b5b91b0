import { join } from 'node:path';
import type { FileVersions } from '#shared/api/changes.ts';
import type { Comparison, GitChanges, gitMethods } from '#shared/api/git.ts';
import type { Handlers } from '#shared/api/method.ts';
import { BelayError, messageOf } from '#shared/errors.ts';
import { draftCommitMessage } from '../agent/asking/commit-message.ts';
import { readDisk } from '../changes/disk-state.ts';
import { showVersions } from '../changes/versions.ts';
import { commit } from '../git/commit.ts';
import { listChanges, readVersion, startOf } from '../git/diff.ts';
import { openPullRequest, push } from '../git/publish.ts';
import type { Git } from '../git/repository.ts';
import { readStatus } from '../git/status.ts';
import { recordAt } from '../git/worktrees/record.ts';
import { clearLeftovers } from '../git/worktrees/remove.ts';
import type { Belay } from '../runtime/belay.ts';
import { isInside } from '../workspace/paths.ts';
import { act, gitIn, stop, withGit } from './git-actions.ts';
import { end, restore, workOf } from './worktrees.ts';

export function gitHandlers(belay: Belay): Handlers<typeof gitMethods> {
  gitIn(belay, belay.home)
    .then((git) => clearLeftovers(git, belay.home))
    .catch((error) =>
      belay.tell(({ warning }) => warning?.(`An unused worktree was not removed: ${messageOf(error)}`)),
    );

  const running = new Map<string, Promise<GitChanges>>();
  const queued = new Map<string, Promise<GitChanges>>();

  /** During a run the window asks every second, and a large repository takes longer. Those who wait share one listing. */
  function coalesce(key: string, list: () => Promise<GitChanges>): Promise<GitChanges> {
    const current = running.get(key);
    if (!current) {
      const started = list().finally(() => running.delete(key));
      running.set(key, started);
      return started;
    }
    const next =
      queued.get(key) ??
      Promise.allSettled([current]).then(() => {
        queued.delete(key);
        return coalesce(key, list);
      });
    queued.set(key, next);
    return next;
  }

  async function compare(id: string, against: Comparison): Promise<[git: Git, start: string]> {
    const { workspace, worktree } = belay.state(id);
    const git = await gitIn(belay, workspace);
    return [git, await startOf(git, against, worktree?.base)];
  }

  return {
    'git.status': async ({ workspace }) =>
      readStatus(await gitIn(belay, workspace), recordAt(belay.home, workspace)?.base),
    'git.changes': ({ id, against }) =>
      coalesce(`${id} ${against}`, async () => listChanges(...(await compare(id, against)))),
    'git.versions': async ({ id, against, ...file }) => versions(belay, ...(await compare(id, against)), file),
    'git.draftMessage': ({ id, paths }) =>
      withGit(belay, id, async (git, session) => {
        const { generator } = await belay.session(id).models(session.state, git.signal);
        return draftCommitMessage(session, generator, await gitIn(belay, git.cwd, { signal: git.signal }), paths);
      }),
    'git.commit': ({ id, message, paths }) => act(belay, id, 'commit', (git) => commit(git, message, paths)),
    'git.push': ({ id }) => act(belay, id, 'push', push),
    'git.pullRequest': ({ id, title, body }) =>
      act(belay, id, 'pull_request', (git, { worktree }) =>
        openPullRequest(git, { title, body, base: worktree?.base }),
      ),
    'git.stop': ({ id, project }) => stop(id ?? project ?? ''),
    'worktree.work': ({ id }) => workOf(belay, id),
    'worktree.end': ({ id, ...request }) => end(belay, id, request),
    'worktree.restore': ({ id }) => restore(belay, id),
  };
}

async function versions(
  belay: Belay,
  git: Git,
  start: string,
  file: { path: string; from?: string },
): Promise<FileVersions> {
  const path = join(git.cwd, file.path);
  if (![path, join(git.cwd, file.from ?? '')].every((one) => isInside(git.cwd, one))) {
    throw new BelayError('NotFound', `${file.path} is not in the workspace.`);
  }
  await belay.learnSecrets(git.cwd);
  const before = await readVersion(git, start, file.from ?? file.path);
  const { state, content } = readDisk(path);
  const after = state && content;
  const facts = { isCurrent: true, isMixed: false, revision: `${start} ${state?.hash}` };
  if (before !== undefined && after !== undefined) return { ...facts, ...showVersions(before, after, belay.secrets) };
  return { ...facts, kind: 'unavailable', why: 'This is a folder, or a file that is too large to compare.' };
}

import { delimiter } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { BelayError, toFailure } from '#shared/errors.ts';
import type { GitAction, GitOutcome } from '#shared/events/index.ts';
import type { SessionState } from '#shared/session/state.ts';
import { Git, GitFailure } from '../git/repository.ts';
import { worktreesFolder } from '../git/worktrees/record.ts';
import type { Session } from '../log/session.ts';
import { distrustProgramsIn, withTrustedPath } from '../platform/processes/environment.ts';
import { keepEnds } from '../platform/text.ts';
import type { Belay } from '../runtime/belay.ts';

// How the user's own git actions are run: one at a time in a session, on the record, and so that they can be stopped.

const maxOutputBytes = 32_000;
/** Each under the id of its session, or the path of the project for which a worktree is being made. */
const underway = new Map<AbortController, string>();

export async function gitIn(
  belay: Belay,
  folder: string,
  settings: { signal?: AbortSignal; withHelpers?: boolean } = {},
): Promise<Git> {
  distrustProgramsIn(folder);
  const env = withTrustedPath(await belay.environment());
  // A worktree that has lost its `.git` must not be taken for part of a repository around Belay's own folder.
  const ceilings = [env.GIT_CEILING_DIRECTORIES ?? [], worktreesFolder(belay.home)].flat().join(delimiter);
  return Git.open(folder, { env: { ...env, GIT_CEILING_DIRECTORIES: ceilings }, ...settings });
}

/** Gives `work` a git that acts for the user, and that `stop(key)` stops. */
export async function asUser<Result>(
  belay: Belay,
  key: string,
  folder: string,
  work: (git: Git) => Promise<Result>,
): Promise<Result> {
  const stopper = new AbortController();
  underway.set(stopper, key);
  try {
    return await work(await gitIn(belay, folder, { signal: stopper.signal, withHelpers: true }));
  } finally {
    underway.delete(stopper);
  }
}

export function stop(key: string): void {
  for (const [stopper, owner] of underway) if (owner === key) stopper.abort(new BelayError('Git', 'Stopped.'));
}

/** The same in an idle session, whose lock is held meanwhile. A message that is sent meanwhile waits for the end. */
export function withGit<Result>(
  belay: Belay,
  id: string,
  work: (git: Git, session: Session) => Promise<Result>,
): Promise<Result> {
  const runtime = belay.session(id);
  return runtime.inTurn(() =>
    runtime.write(async (session) => {
      belay.assertIdle(id);
      await belay.learnSecrets(session.state.workspace);
      return asUser(belay, id, session.state.workspace, (git) => work(git, session));
    }),
  );
}

/** Logs the action before it runs, and its outcome afterwards. The model is told of one that changed something. */
export function act(
  belay: Belay,
  id: string,
  action: GitAction,
  work: (git: Git, state: SessionState) => Promise<GitOutcome>,
): Promise<GitOutcome> {
  return withGit(belay, id, async (git, session) => {
    session.append('git_started', { action });
    session.sync();
    const outcome = await work(git, session.state).catch(failedOutcome);
    const { data } = session.append('git_finished', { action, ...outcome, output: forLog(belay, outcome.output) });
    if (data.status !== 'failed') {
      const conflicts = data.conflicts?.length ? ` The conflicts are in: ${data.conflicts.join(', ')}` : '';
      session.append('notice', { topic: 'git', text: `[The user used git. ${data.summary}${conflicts}]` });
    }
    return data;
  });
}

function failedOutcome(error: unknown): GitOutcome {
  const { summary, output } = error instanceof GitFailure ? error : { summary: toFailure(error).message, output: '' };
  return { status: 'failed', summary, output };
}

/** Masked before it is cut, so that no half of a secret is left. Hooks often colour their output even in a pipe. */
export function forLog({ secrets }: Belay, output: string | undefined): string | undefined {
  return output ? keepEnds(secrets.redact(stripVTControlCharacters(output)), maxOutputBytes) : undefined;
}

import { type Failure, hasCode, toFailure } from '#shared/errors.ts';
import { effectOf } from '#shared/session/state.ts';
import { beginRun, type Services } from './begin-run.ts';
import { skipCall } from './call.ts';
import { work } from './loop.ts';
import { deliverNext } from './requests.ts';
import { select } from './route.ts';
import type { OpenSession, Run } from './run.ts';

export interface RunOptions {
  signal: AbortSignal;
  /** The user's answer to a router pause. */
  choice?: string;
  /** The shell is not the one that the session last used. */
  shellIsNew: boolean;
}

/** Works through the current request and then the queue. However that ends, the log says so and the session can go on. */
export async function runSession(
  open: OpenSession,
  services: Services,
  options: RunOptions,
): Promise<Failure | undefined> {
  const { session, progress } = open;
  const { signal } = options;
  try {
    const { ending } = session.state;
    closeLooseEnds(open);
    const run = await beginRun(open, services, signal);
    if (options.shellIsNew && progress.shellHadState) {
      session.append('notice', {
        topic: 'new_shell',
        text: '[The shell is new: it is in the workspace, with no earlier variables or jobs.]',
      });
    }
    if (ending && ending.kind !== 'error')
      session.append('notice', { topic: 'resumed', text: '[The user asks you to go on.]' });
    if (options.choice)
      followChoice(run, options.choice, ending?.kind === 'final' && ending.data.pause?.reason === 'router_unavailable');
    await work(run);
    while (isCompleted(open) && !signal.aborted && deliverNext(session))
      await work(await beginRun(open, services, signal));
    session.sync();
    return undefined;
  } catch (error) {
    return recordInterruption(open, services, error, signal.aborted);
  }
}

function isCompleted({ session: { state } }: OpenSession): boolean {
  return state.ending?.kind === 'final' && state.ending.data.status === 'completed';
}

function followChoice(run: Run, choice: string, routerIsDown: boolean): void {
  if (choice === 'any' && routerIsDown) run.router = undefined;
  run.toolbox.routable(run.session.state.requests.at(-1)?.text ?? '');
  select(run, choice, 'user');
}

/** Gives a result to the calls that a crash left without one and that cannot have had an effect. */
export function closeLooseEnds({ session, progress }: OpenSession): void {
  for (const { data } of session.state.openCalls.filter((call) => effectOf(call.data) === 'none')) {
    const { call_id, tool, target } = data;
    const text = 'Belay was interrupted during this call. It had no effect, and can be made again.';
    session.append('tool_finished', { call_id, tool, target, status: 'error', exit_code: null, text, arguments: {} });
  }
  if (!progress.decision?.approved)
    skipPending({ session, progress }, 'Not run: the run was interrupted before this call began.');
}

export function skipPending({ session, progress }: Pick<OpenSession, 'session' | 'progress'>, text: string): void {
  for (const call of progress.pendingCalls) skipCall(session, call, 'not_run', text);
}

/** Returns the failure only when the log could not take it. */
async function recordInterruption(
  open: OpenSession,
  { shell }: Services,
  error: unknown,
  stopped: boolean,
): Promise<Failure | undefined> {
  const { session, progress } = open;
  const { code, message } = toFailure(error);
  try {
    if (stopped && !hasCode(error, 'UnknownOutcome')) {
      const command = await shell.stopForeground();
      skipPending(open, 'Not run: the user stopped the run.');
      session.append('stopped', {
        command,
        jobs: shell
          .jobs()
          .filter((job) => job.running)
          .map((job) => job.command),
      });
    } else {
      session.append('error', { stage: progress.stage, error: code, message });
    }
    session.sync();
    return undefined;
  } catch (unwritten) {
    return stopped ? toFailure(unwritten) : { code, message };
  }
}

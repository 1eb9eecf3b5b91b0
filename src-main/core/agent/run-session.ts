import { type Failure, hasCode, toFailure } from '#shared/errors.ts';
import { underwayCalls } from '#shared/session/state.ts';
import type { Shell } from '../shell/shell.ts';
import { beginRun, type Services } from './begin-run.ts';
import { skipPending } from './calls/pending.ts';
import { work } from './loop.ts';
import { deliverNext } from './requests.ts';
import type { OpenSession } from './run.ts';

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
  { signal, choice, shellIsNew }: RunOptions,
): Promise<Failure | undefined> {
  const { session, context } = open;
  const { state } = session;
  try {
    const { ending, wait } = state;
    // A pick that the generator failed to act on still stands.
    const picked = choice ?? (context.selection?.by === 'user' ? context.selection.choice : undefined);
    closeLooseEnds(open);
    if (shellIsNew) tellOfNewShell(open);
    const run = await beginRun(open, services, signal);
    if (ending && ending.kind !== 'error') {
      session.append('notice', { topic: 'resumed', text: '[The user asks you to go on.]' });
    }
    if (picked) run.strategy.follow?.(run, picked, wait?.kind === 'pause' ? wait.pause : undefined);
    await work(run);
    while (state.inRun || (isCompleted(open) && !signal.aborted && deliverNext(session))) {
      await work(await beginRun(open, services, signal));
    }
    session.sync();
    return undefined;
  } catch (error) {
    return recordInterruption(open, services, error, signal.aborted);
  }
}

function isCompleted({ session: { state } }: OpenSession): boolean {
  return state.ending?.kind === 'final' && state.ending.data.status === 'completed';
}

/** Gives a result to the calls that a crash left without one and that cannot have had an effect. */
export function closeLooseEnds(open: OpenSession): void {
  const { session } = open;
  for (const { id: call_id, tool, target } of underwayCalls(session.state).filter(({ effect }) => effect === 'none')) {
    const text = 'Belay was interrupted during this call. It had no effect, and can be made again.';
    for (const asked of session.state.connections?.filter(({ for_call }) => for_call === call_id) ?? [])
      session.append('connection_withdrawn', { call_id: asked.call_id });
    session.append('tool_finished', { call_id, tool, target, status: 'error', exit_code: null, text, arguments: {} });
  }
  if (!session.state.calls.some(({ state }) => state === 'approved')) {
    skipPending(open, 'Not run: the run was interrupted before this call began.');
  }
}

function tellOfNewShell({ session, progress }: OpenSession): void {
  for (const { id, result } of session.state.calls.filter(({ state }) => state === 'in_background')) {
    session.append('job_ended', { call_id: id, job: result?.job ?? '', exit_code: null, by: 'restart' });
  }
  if (!progress.shellHadState) return;
  const text = '[The shell is new: it is in the workspace, with no earlier variables or jobs.]';
  session.append('notice', { topic: 'new_shell', text });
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
      logStop(open, shell, await shell.stopForeground());
    } else {
      session.append('error', { stage: progress.stage, error: code, message });
    }
    session.sync();
    return undefined;
  } catch (unwritten) {
    return stopped ? toFailure(unwritten) : { code, message };
  }
}

/** `command` is the one that the stop ended. Jobs go on. */
export function logStop(open: OpenSession, shell: Shell | undefined, command?: string): void {
  skipPending(open, 'Not run: the user stopped the run.');
  const jobs = shell?.jobs().filter((job) => job.running) ?? [];
  open.session.append('stopped', { command, jobs: jobs.map((job) => job.command) });
}

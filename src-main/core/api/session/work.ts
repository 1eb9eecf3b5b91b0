import { randomUUID } from 'node:crypto';
import type { Input } from '#shared/api/table.ts';
import { BelayError } from '#shared/errors.ts';
import type { Data } from '#shared/events/index.ts';
import { currentRequests } from '#shared/session/intent.ts';
import { emptyState, type SessionState, uncertainCalls } from '#shared/session/state.ts';
import { pendingApproval, pendingPlan, type Wait } from '#shared/session/wait.ts';
import { skipPending } from '../../agent/calls/pending.ts';
import { deliverAll, deliverNext, type NewMessage, readMessage, storeMessage } from '../../agent/requests.ts';
import type { OpenSession } from '../../agent/run.ts';
import { closeLooseEnds } from '../../agent/run-session.ts';
import { Budget } from '../../context/budget.ts';
import { assertIntentFits } from '../../context/intent.ts';
import { realPath } from '../../platform/real-path.ts';
import type { Belay } from '../../runtime/belay.ts';
import type { SessionRuntime } from '../../runtime/session-runtime.ts';
import { assertWorkspace } from '../../workspace/paths.ts';

// The ways in which a user sets a session to work. Each returns once the run has begun.

type NewSession = Omit<Input<'session.start'>, 'claim'> & NewMessage;

/** Makes a session for its first message, and calls `prepare` before it runs. A refused message leaves no session. */
export async function startSession(
  belay: Belay,
  { id, workspace: path, worktree: wantsWorktree, mode, model, pins = [], planning, ...message }: NewSession,
  prepare?: (runtime: SessionRuntime) => void,
): Promise<string> {
  assertWorkspace(path);
  const project = realPath(path);
  const read = await readMessage(message);
  // The model is not known until the run begins, so a usual window is assumed.
  assertIntentFits(emptyState(''), { budget: new Budget(), start: { bytes: 0 } }, [message.text, ...pins]);
  await belay.learnSecrets(project, { urgent: true });
  const begin = (workspace: string, worktree?: Data<'worktree_created'>): string =>
    belay.create({ id, workspace, project: worktree && project }, (session, created) => {
      if (mode) session.append('mode_changed', { mode });
      if (worktree) session.append('worktree_created', worktree);
      if (model) session.append('model_changed', model);
      if (planning) session.append('planning_changed', { on: true });
      for (const text of pins) session.append('pin_added', { text });
      session.append('user', storeMessage(session, read));
      prepare?.(created);
      created.start();
    }).id;
  if (!wantsWorktree) return begin(project);
  return (await import('../worktrees.ts')).inNewWorktree(belay, project, message.text, begin);
}

/**
 * Starts on the message. While a run is active or an approval waits, it is queued: for the next step with `steer`, and
 * otherwise for after the answer. With `overrule` it takes the place of a call that waits for approval.
 */
export async function send(
  belay: Belay,
  id: string,
  message: NewMessage,
  delivery: 'queue' | 'steer' | 'overrule' = 'queue',
): Promise<void> {
  const runtime = belay.session(id);
  const read = await runtime.inTurn(async () => {
    await belay.learnSecrets(belay.state(id).workspace, { urgent: true });
    await runtime.stopped();
    return readMessage(message);
  });
  await runtime.write((session, open) => {
    assertReviewed(belay, session.state);
    assertRoomFor(open, message.text);
    const stored = storeMessage(session, read);
    if (runtime.live.running || (pendingApproval(session.state) && delivery !== 'overrule')) {
      session.append('queued', { ...stored, id: randomUUID(), steering: delivery === 'steer' });
      return;
    }
    if (delivery !== 'overrule') assertNoneHeld(session.state);
    skipPending(open, 'Not run: the user sent a new message instead.');
    closeLooseEnds(open);
    deliverAll(session);
    session.append('user', stored);
    runtime.start();
  });
}

/** Goes on with the current request, or with the first queued one. `choice` answers a router pause. */
export function resume(belay: Belay, id: string, choice?: string): Promise<void> {
  return answerWait(belay, id, choice, (wait, { session }) => {
    if (wait?.kind === 'approval') {
      throw new BelayError('BadRequest', 'A call is waiting for approval. Allow or deny it first.');
    }
    const options = wait?.pause.options;
    if (choice && !(options && [...options, 'any'].includes(choice))) {
      throw new BelayError(
        'BadRequest',
        options ? `Choose one of: ${options.join(', ')}, any.` : 'The session is not waiting for a choice of tool.',
      );
    }
    if (currentRequests(session.state).length === 0 && !deliverNext(session)) {
      throw new BelayError('BadRequest', 'There is no unfinished request to go on with.');
    }
  });
}

/** Has `answer` log what the user says to whatever the session waits for, and starts a new run. */
export async function answerWait(
  belay: Belay,
  id: string,
  choice: string | undefined,
  answer: (wait: Wait | undefined, open: OpenSession) => void,
): Promise<void> {
  const runtime = belay.session(id);
  // A wait is published a moment before its run has wound down.
  await (belay.state(id).wait ? runtime.ended() : runtime.stopped());
  await runtime.write((session, open) => {
    if (runtime.live.running) throw new BelayError('BadRequest', 'The session is already working.');
    assertReviewed(belay, session.state);
    answer(session.state.wait, open);
    runtime.start({ choice });
  });
}

/** Pins the plan that is on offer, or the user's `edited` version of it, and starts the work. */
export function approvePlan(belay: Belay, id: string, edited?: string): Promise<void> {
  return answerWait(belay, id, undefined, (wait, open) => {
    const offered = pendingPlan({ wait });
    if (offered === undefined) throw new BelayError('BadRequest', 'No plan is waiting for approval.');
    const text = edited?.replaceAll('\r\n', '\n').trim() ?? offered;
    if (!text) throw new BelayError('BadRequest', 'The plan is empty. Write something in it, or send it back.');
    assertRoomFor(open, text);
    open.session.append('plan_approved', { text, edited: text !== offered.trim() });
  });
}

/** Checks that one more text can be pinned, beside what is queued. */
export function assertRoomFor({ session: { state }, context }: OpenSession, text: string, replacing?: string): void {
  const queued = state.queue.filter(({ id }) => id !== replacing).map((message) => message.text);
  assertIntentFits(state, context, [...queued, text]);
}

function assertNoneHeld({ queue }: SessionState): void {
  if (!queue.some(({ held }) => held)) return;
  throw new BelayError('BadRequest', 'A queued message is being edited, and goes first. Save it, or cancel the edit.');
}

function assertReviewed(belay: Belay, state: SessionState): void {
  if (uncertainCalls(state, belay.liveness(state.id)).length === 0) return;
  throw new BelayError(
    'NeedsReview',
    'A call was interrupted, and its outcome is unknown. Review and acknowledge it first.',
  );
}

import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { BelayError } from '#shared/errors.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import { emptyState, type PinnedRequest, type SessionState, uncertainCalls } from '#shared/session/state.ts';
import { type Mode, workspaceSettings } from '#shared/settings.ts';
import { skipCall } from '../agent/call.ts';
import { assertSendable, deliverNext, type NewMessage, storeMessage } from '../agent/requests.ts';
import type { OpenSession } from '../agent/run.ts';
import { closeLooseEnds, skipPending } from '../agent/runner.ts';
import { budgetsFrom } from '../context/budget.ts';
import { assertIntentFits, pinnedRequests } from '../context/intent.ts';
import { changeSetting, readSettings } from '../platform/settings.ts';
import type { Belay } from '../runtime/belay.ts';
import { assertWorkspace } from '../workspace/paths.ts';

// The ways in which a user sets a session to work. Each returns once the run has begun; `belay.runEnded` waits for it.

export function realWorkspace(path: string): string {
  assertWorkspace(path);
  return realpathSync.native(path);
}

/** Makes a session for its first message. A message that is refused leaves no session behind. */
export async function startSession(
  belay: Belay,
  path: string,
  message: NewMessage,
  { mode, model, pins = [] }: { mode?: Mode; model?: ModelChoice; pins?: string[] },
): Promise<string> {
  const workspace = realWorkspace(path);
  assertSendable(message);
  assertIntentFits(emptyState(''), budgetsFrom(belay.env).model, [message.text, ...pins]);
  await belay.learnSecrets(workspace);
  return belay.create(workspace, (session) => {
    if (mode) session.append('mode_changed', { mode });
    if (model) session.append('model_changed', model);
    for (const text of pins) session.append('pin_added', { text });
    session.append('user', storeMessage(session, message));
    belay.startRun(session.state.id);
    return session.state.id;
  });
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
  assertSendable(message);
  await belay.learnSecrets(belay.state(id).workspace);
  await belay.write(id, (session, open) => {
    assertReviewed(belay, session.state);
    assertRoomFor(belay, open, message.text);
    if (belay.liveness(id).running || (session.state.approval && delivery !== 'overrule')) {
      session.append('queued', { ...storeMessage(session, message), id: randomUUID(), steering: delivery === 'steer' });
      return;
    }
    skipPending(open, 'Not run: the user sent a new message instead.');
    closeLooseEnds(open);
    session.append('user', storeMessage(session, message));
    belay.startRun(id);
  });
}

/** Goes on with the current request, or with the first queued one. `choice` answers a router pause. */
export function resume(belay: Belay, id: string, choice?: string): Promise<void> {
  return belay.write(id, (session) => {
    const { state } = session;
    if (belay.liveness(id).running) return;
    assertReviewed(belay, state);
    if (state.approval) throw new BelayError('BadRequest', 'A call is waiting for approval. Allow or deny it first.');
    const options = state.ending?.kind === 'final' ? state.ending.data.pause?.options : undefined;
    if (choice && !(options && [...options, 'any'].includes(choice))) {
      throw new BelayError(
        'BadRequest',
        options ? `Choose one of: ${options.join(', ')}, any.` : 'The session is not waiting for a choice of tool.',
      );
    }
    if (currentRequests(state).length === 0 && !deliverNext(session)) {
      throw new BelayError('BadRequest', 'There is no unfinished request to go on with.');
    }
    belay.startRun(id, choice);
  });
}

/** What a run would work on. A retired request is out of the model's view, so it does not count. */
export function currentRequests(state: SessionState): PinnedRequest[] {
  return pinnedRequests(state).filter((request) => request.state === 'active');
}

export interface Decision {
  callId: string;
  approved: boolean;
  reason?: string;
  saveRules: boolean;
}

/** Answers the pending approval, and goes on. */
export async function decide(
  belay: Belay,
  id: string,
  { callId, approved, reason, saveRules }: Decision,
): Promise<void> {
  // The question is published a moment before its run has wound down.
  if (belay.state(id).approval) await belay.runEnded(id);
  await belay.write(id, (session, open) => {
    const { approval, workspace } = session.state;
    const [call] = open.progress.pendingCalls;
    if (approval?.call_id !== callId || !call)
      throw new BelayError('BadRequest', 'That call is not waiting for approval.');
    assertReviewed(belay, session.state);
    const rules = approved && saveRules ? approval.rules : [];
    if (rules.length > 0) {
      const { allow } = workspaceSettings(readSettings(belay.home), workspace);
      changeSetting(belay.home, ['workspaces', workspace, 'allow'], [...new Set([...allow, ...rules])]);
    }
    session.append('approval_decided', { call_id: callId, approved, reason, rules });
    if (!approved) {
      skipCall(
        session,
        call,
        'declined',
        `Not run: the user declined it.${reason ? ` Their reason: ${reason}` : ''}`,
        approval,
      );
      skipPending(open, 'Not run: the user declined an earlier call of the same reply.');
    }
    belay.startRun(id);
  });
}

/** Checks that one more text can be pinned, beside what is queued. */
export function assertRoomFor(
  belay: Belay,
  { session: { state }, context }: OpenSession,
  text: string,
  replacing?: string,
): void {
  const queued = state.queue.filter(({ id }) => id !== replacing).map((message) => message.text);
  assertIntentFits(state, context.budget.startingAt(budgetsFrom(belay.env).model, undefined), [...queued, text]);
}

function assertReviewed(belay: Belay, state: SessionState): void {
  if (uncertainCalls(state, belay.liveness(state.id)).length === 0) return;
  throw new BelayError(
    'NeedsReview',
    'A call was interrupted, and its outcome is unknown. Review and acknowledge it first.',
  );
}

export function assertIdle(belay: Belay, id: string): void {
  if (belay.liveness(id).running) throw new BelayError('BadRequest', 'The session is working. Stop it first.');
}

import type { Outcome } from '#shared/api/sessions.ts';
import { causeOfReview, type SessionState, statusOf } from '#shared/session/state.ts';
import { isQuestion } from '#shared/session/wait.ts';
import { untilHeld } from '../../agent/requests.ts';
import type { Belay } from '../../runtime/belay.ts';
import { review } from './review.ts';
import { resume } from './work.ts';

/** Waits until the session needs its user, and says what for. With `goOn`, it is first set going if it can go on alone. */
export async function untilNeeded(belay: Belay, id: string, goOn: boolean): Promise<Outcome> {
  if (goOn && canGoOn(belay, belay.state(id))) await resume(belay, id);
  const unlogged = await belay.runtimeOf(id)?.ended();
  if (unlogged) return { kind: 'failure', ...unlogged, logged: false };

  const state = belay.state(id);
  const { wait, ending } = state;
  const error = ending?.kind === 'error' ? ending.data : undefined;
  const final = ending?.kind === 'final' ? ending.data : undefined;
  const reviews = await review(belay, id);
  if (reviews.length > 0) return { kind: 'review', reviews, cause: causeOfReview(state) ? undefined : error?.message };
  if (wait) return { kind: 'wait', wait, receipt: final?.receipt };
  if (error) return { kind: 'failure', code: error.error, message: error.message, logged: true };
  return final ? { kind: 'answer', final } : { kind: 'stopped' };
}

/** An answer, a question, a plan and an approval can only be shown again. Belay's own pauses can be passed. */
function canGoOn(belay: Belay, state: SessionState): boolean {
  const { wait, ending, queue } = state;
  if (statusOf(state, belay.liveness(state.id)) === 'review') return false;
  if (wait) return !isQuestion(wait);
  return ending?.kind !== 'final' || untilHeld(queue).length > 0;
}

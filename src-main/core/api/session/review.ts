import type { CallReview } from '#shared/api/sessions.ts';
import { causeOfReview, uncertainCalls } from '#shared/session/state.ts';
import { describeReview } from '#shared/wording/review.ts';
import type { Belay } from '../../runtime/belay.ts';

/** The evidence about each call whose outcome is unknown. */
export async function review(belay: Belay, id: string): Promise<CallReview[]> {
  const state = belay.state(id);
  const calls = uncertainCalls(state, belay.liveness(id));
  if (calls.length === 0) return [];
  const [{ reviewCall }] = await Promise.all([import('../../changes/review.ts'), belay.learnSecrets(state.workspace)]);
  const runtime = belay.session(id);
  return runtime.write(async (session) => {
    const reviews: CallReview[] = [];
    for (const call of calls) reviews.push(await reviewCall(session, runtime.processes.changes(state.workspace), call));
    const cause = causeOfReview(state);
    // The call that ended the run is the last to have started.
    if (cause) reviews.at(-1)?.known.unshift(cause);
    return reviews;
  });
}

/** Puts the evidence and the user's note on record. It declares no success and runs nothing. */
export function acknowledge(belay: Belay, id: string, note: string): Promise<void> {
  return belay.session(id).write(async (session) => {
    for (const reviewed of await review(belay, id)) {
      const { call_id, tool, target } = reviewed.call.data;
      if (!session.state.calls.some((call) => call.id === call_id)) continue;
      session.append('tool_uncertain', { call_id, tool, target, note, evidence: describeReview(reviewed) });
    }
  });
}

import { assertWorkspace } from '../workspace/paths.ts';
import { pendingCalls, skipPending } from './calls/pending.ts';
import { makeCalls } from './calls/stages.ts';
import { finish } from './completion.ts';
import { expandRequests } from './expand-requests.ts';
import { withinLimits } from './guards/limits.ts';
import { guardLoop } from './guards/loop-guard.ts';
import { deliverSteering } from './requests.ts';
import type { Run } from './run.ts';
import { updateSituation, updateView } from './update-view.ts';

/**
 * Works on the current request until it is answered, needs the user, or has to be set up anew. The loop keeps nothing
 * of its own: what to do next follows from the log, so it can be left at any point and entered again, by another
 * process too.
 */
export async function work(run: Run): Promise<void> {
  const { session, progress, strategy } = run;
  while (session.state.inRun) {
    run.signal.throwIfAborted();
    assertWorkspace(session.state.workspace);
    if (progress.handover) {
      skipPending(run, 'Not run: the user has to answer first.');
      await finish(run, progress.handover);
      return;
    }
    const pending = pendingCalls(run);
    if (pending.length > 0) {
      await makeCalls(run, pending);
      continue;
    }
    if (run.isOutdated()) return;
    const { planning } = session.state;
    deliverSteering(session);
    await updateSituation(run);
    if (await expandRequests(run)) continue;
    await updateView(run);
    const spent = run.parent ? progress.spent.within(run.parent.progress.spent) : progress.spent;
    const ending = await withinLimits(run, spent, async () => guardLoop(run) ?? strategy.decide(run));
    // Many models write their plan as an answer. One that was begun before planning was switched on is no plan.
    if (ending) await finish(run, planning ? { pause: { reason: 'plan' }, ...ending } : ending);
  }
}

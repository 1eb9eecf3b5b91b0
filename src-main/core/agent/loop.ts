import { assertWorkspace } from '../workspace/paths.ts';
import { pendingCalls } from './calls/pending.ts';
import { makeCalls } from './calls/stages.ts';
import { finish } from './completion.ts';
import { guardLoop } from './guards.ts';
import { withinLimits } from './limits.ts';
import { deliverSteering } from './requests.ts';
import type { Run } from './run.ts';
import { updateView } from './update-view.ts';

/**
 * Works on the current request until it is answered, needs the user, or is given another model. The loop keeps nothing
 * of its own: what to do next follows from the log, so it can be left at any point and entered again, by another
 * process too.
 */
export async function work(run: Run): Promise<void> {
  const { session, progress, strategy } = run;
  while (session.state.inRun) {
    run.signal.throwIfAborted();
    assertWorkspace(session.state.workspace);
    const pending = pendingCalls(run);
    if (pending.length > 0) {
      await makeCalls(run, pending);
      continue;
    }
    if (session.state.model !== run.modelChoice) return;
    deliverSteering(session);
    await updateView(run);
    const ending = await withinLimits(run, progress.spent, async () => (await guardLoop(run)) ?? strategy.decide(run));
    if (ending) await finish(run, ending);
  }
}

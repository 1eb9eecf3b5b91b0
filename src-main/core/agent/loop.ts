import { assertWorkspace } from '../workspace/paths.ts';
import { makeCall } from './call.ts';
import { finish } from './completion.ts';
import { generate } from './generate.ts';
import { applyGuards } from './guards.ts';
import { project } from './project.ts';
import { deliverSteering } from './requests.ts';
import { route } from './route.ts';
import type { Run } from './run.ts';

/**
 * Works on the current request until it is answered or needs the user. The loop keeps nothing of its own: what to do
 * next follows from the log, so it can be left at any point and entered again, by another process too.
 */
export async function work(run: Run): Promise<void> {
  const { session, progress } = run;
  while (session.state.inRun) {
    run.signal.throwIfAborted();
    assertWorkspace(session.state.workspace);
    const [call] = progress.pendingCalls;
    if (call) {
      await makeCall(run, call);
      continue;
    }
    deliverSteering(session);
    await project(run);
    const ending = (await applyGuards(run)) ?? (await route(run)) ?? (await generate(run));
    if (ending) await finish(run, ending);
  }
}

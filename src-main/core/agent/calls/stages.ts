import { messageOf } from '#shared/errors.ts';
import type { ProposedCall } from '#shared/events/index.ts';
import { untilAborted } from '../../platform/abort.ts';
import { mask } from '../../platform/secrets.ts';
import type { Run } from '../run.ts';
import { authorise } from './authorise.ts';
import { execute } from './execute.ts';
import { identify, pendingCalls, skipCall } from './pending.ts';
import { failing, type PlannedCall } from './planned.ts';
import { toolContext } from './tool-context.ts';

const maxAtOnce = 8;

/**
 * Takes the next pending call through its stages: plan, authorise, and in `execute` before, run and after. Neighbouring
 * pure calls go together. A call that needs the user stays pending, and ends the run.
 */
export async function makeCalls(run: Run, pending: ProposedCall[]): Promise<void> {
  const { session, toolbox } = run;
  const [next] = pending;
  const { lastCall } = run.progress;
  // As in a shell, what follows a `;` runs after a failure too. But a refused piece may have held the `cd` that it needs.
  if (next?.after && lastCall !== 'succeeded' && (next.after === '&&' || lastCall === 'unfinished')) {
    return skipCall(session, next, 'not_run', 'Not run: it depends on the call before it, which has not succeeded.');
  }
  const firstImpure = pending.findIndex(({ tool }) => !toolbox.isPure(tool));
  const batch = pending.slice(0, Math.min(firstImpure < 0 ? pending.length : firstImpure || 1, maxAtOnce));

  const forCommand = batch.some(({ tool }) => tool === 'bash');
  await untilAborted(Promise.all([run.secretFiles.catchUp({ forCommand }), run.enforceRights()]), run.signal);
  const ready: PlannedCall[] = [];
  let settle: (() => void) | undefined;
  for (const call of batch) {
    const outcome = await authorise(run, await plan(run, call));
    run.signal.throwIfAborted();
    if ('settle' in outcome) {
      settle = outcome.settle;
      break;
    }
    ready.push(outcome);
  }
  // The calls before one that is refused or has to ask come first, so the log keeps the reply's order.
  await execute(run, ready);
  run.signal.throwIfAborted();
  if (ready.some(({ call }) => call.fault)) {
    for (const call of pendingCalls(run).filter(({ tool }) => !toolbox.isPure(tool) && !toolbox.isAside(tool))) {
      skipCall(session, call, 'not_run', 'Not run: an earlier call of the same reply was invalid.');
    }
  }
  settle?.();
}

/** Works the call out, with no effect. */
async function plan(run: Run, call: ProposedCall): Promise<PlannedCall> {
  const { target } = identify(call);
  if (call.fault) return { call, plan: failing(target, call.fault) };
  if (!run.toolbox.isAside(call.tool) && JSON.stringify(call.arguments).includes(mask)) {
    return { call, plan: failing(target, ''), refusal: maskRefusal };
  }
  try {
    return { call, plan: await run.toolbox.plan(call, toolContext(run, call)) };
  } catch (error) {
    run.signal.throwIfAborted();
    return { call, plan: failing(target, messageOf(error)) };
  }
}

const maskRefusal =
  'Not run: the arguments contain the mask of a secret, which would replace or stand for the real value. Leave that text out, and edit around it.';

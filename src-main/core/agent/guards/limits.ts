import type { Limits } from '#shared/settings.ts';
import type { Ending, Run } from '../run.ts';
import type { Spending, Totals } from './spent.ts';

const warnAtShares = [0.9, 0.7];
const limitNames: Record<keyof Limits, (limit: number) => string> = {
  steps: (limit) => `${limit} steps`,
  minutes: (limit) => `${limit} minutes`,
  costUsd: (limit) => `$${limit}`,
};
/** A timer set for longer than this fires at once. */
const maxDelayMs = 2 ** 31 - 1;

type Limited = Pick<Run, 'session' | 'limits' | 'signal'>;

/**
 * Takes one step unless a limit is reached, and cuts the step short when the minutes run out. `step` asks models and
 * runs no tool, so nothing is left half done.
 */
export async function withinLimits(
  run: Limited,
  spent: Spending,
  step: () => Promise<Ending | undefined>,
): Promise<Ending | undefined> {
  const pause = checkLimits(run, spent.totals);
  const { limits, signal } = run;
  if (pause || !limits.minutes) return pause ?? step();

  const leftMs = (limits.minutes - spent.minutesAt(Date.now() / 1000)) * 60_000;
  const timeUp = AbortSignal.timeout(Math.min(Math.max(Math.ceil(leftMs), 0), maxDelayMs));
  run.signal = AbortSignal.any([signal, timeUp]);
  try {
    return await step();
  } catch (error) {
    if (signal.aborted || !timeUp.aborted) throw error;
    return reached('minutes', limits.minutes);
  } finally {
    run.signal = signal;
  }
}

/** Warns the model as a limit comes near, and gives a pause once one is reached or cannot be measured. */
function checkLimits({ session, limits }: Limited, totals: Totals): Ending | undefined {
  for (const name of ['steps', 'minutes', 'costUsd'] as const) {
    const limit = limits[name];
    if (!limit) continue;
    const used = totals[name] / limit;
    if (used >= 1) return reached(name, limit);
    if (name === 'costUsd' && totals.unpriced) return unmeasurable(limit, totals.unpriced);
    const share = warnAtShares.find((threshold) => used >= threshold && threshold > totals.warnedAt);
    if (!share) continue;
    const text = `[${share * 100}% of this request's limit of ${limitNames[name](limit)} is used. Do what matters most, then report.]`;
    session.append('notice', { topic: 'limit', text, share });
  }
  return undefined;
}

function reached(name: keyof Limits, limit: number): Ending {
  const text = `Paused at your limit of ${limitNames[name](limit)}. Continuing allows as much again.`;
  return { text, pause: { reason: 'limit' } };
}

function unmeasurable(limit: number, { model, counted }: NonNullable<Totals['unpriced']>): Ending {
  const cause = counted
    ? `Belay knows no price for ${model}. Set one under "prices" in the settings (0 for a free model), or remove the limit.`
    : `${model} did not report its usage. Use another server, or remove the limit.`;
  const text = `Paused: your limit of $${limit} cannot be measured, because ${cause} If you continue as it is, the next such reply pauses again.`;
  return { text, pause: { reason: 'limit' } };
}

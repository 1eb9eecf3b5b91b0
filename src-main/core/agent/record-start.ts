import { readdirSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Data } from '#shared/events/index.ts';
import type { ConfiguredBudgets } from '../context/budget.ts';
import { cacheTermsOf } from '../models/cost/cache-terms.ts';
import type { Models } from '../models/setup/choice.ts';
import type { OpenSession } from './run.ts';

const listedEntries = 60;

/** Logs that a run begins with these models, and their budgets if those are new. */
export async function recordRunStart(
  { session, context }: OpenSession,
  { generator, router }: Models,
  configured: ConfiguredBudgets,
): Promise<void> {
  const { wire, windowTokens } = generator;
  const cache = await cacheTermsOf(generator);
  session.append('run_started', {
    model: wire.model,
    thinking: wire.thinking,
    workspace_entries: listWorkspace(session.state.workspace),
    wire,
    routed: Boolean(router),
  });
  const budget: Data<'budget'> = {
    model: context.budget.startingAt(configured.model, windowTokens),
    router: configured.router,
    reason: 'configured',
    ...(configured.model && { named: configured.model }),
    ...(windowTokens && { window_tokens: windowTokens }),
    ...(cache && { cache }),
  };
  const isKnown =
    context.recordedSetup && isDeepStrictEqual(budget, { ...context.budget.recorded, reason: 'configured' });
  if (!isKnown) session.append('budget', budget);
}

function listWorkspace(workspace: string): Data<'run_started'>['workspace_entries'] {
  const names = readdirSync(workspace, { withFileTypes: true }).map(
    (entry) => entry.name + (entry.isDirectory() ? '/' : ''),
  );
  return {
    entries: names.sort().slice(0, listedEntries),
    total: names.length,
    truncated: names.length > listedEntries,
  };
}

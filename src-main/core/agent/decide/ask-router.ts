import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import type { Stage } from '#shared/events/index.ts';
import { formatBytes } from '#shared/format.ts';
import { routerView } from '../../context/router-view.ts';
import type { Decision, Router } from '../../models/model.ts';
import { confidence } from '../../models/router.ts';
import { byteLength } from '../../platform/text.ts';
import { askModel } from '../asking/ask-model.ts';
import { completionOptions, completionQuestion, routingQuestion } from '../prompts.ts';
import type { Run } from '../run.ts';

export async function chooseStep(
  run: Run,
  router: Router,
  options: Record<string, string>,
  floor: number,
): Promise<Decision & { sure: boolean }> {
  const { decision, bytes } = await askRouter(run, router, 'router', routingQuestion, options);
  const ranked = Object.entries(decision.probabilities).sort(([, a], [, b]) => b - a);
  // A split between pure tools is no reason to stop: any of them is a harmless way to learn more.
  const inspecting = ranked.filter(([label]) => run.toolbox.isPure(label));
  const others = ranked.filter(([label]) => !run.toolbox.isPure(label)).map(([, probability]) => probability);
  const inspection = inspecting.reduce((sum, [, probability]) => sum + probability, 0);
  const choice = inspection > (others[0] ?? 0) ? (inspecting[0]?.[0] ?? decision.choice) : decision.choice;
  const level = confidence([inspection, ...others]);
  run.session.append('route', {
    choice,
    confidence: level,
    context_bytes: bytes,
    probabilities: decision.probabilities,
  });
  return { ...decision, choice, sure: level >= floor || choice === 'ask' };
}

export async function judgeCompletion(run: Run, router: Router): Promise<string> {
  const { decision } = await askRouter(run, router, 'completion_review', completionQuestion, completionOptions);
  run.session.append('review', { verdict: decision.choice, probabilities: decision.probabilities });
  return decision.choice;
}

async function askRouter(
  run: Run,
  router: Router,
  stage: Stage,
  instructions: string,
  options: Record<string, string>,
  excerpts = true,
): Promise<{ decision: Decision; bytes: number }> {
  const { session, context } = run;
  const json = session.secrets.stringify({
    state: routerView(context, session.state, { excerpts }),
    instructions,
    options,
  });
  // The request wraps the question in the model's name and a few keys.
  const bytes = byteLength(json) + 120;
  try {
    if (bytes > context.budget.router) {
      const sizes = `${formatBytes(bytes)}, and its budget is ${formatBytes(context.budget.router)}`;
      throw new BelayError('PromptTooLong', `Your pinned text is too long for the router: its view needs ${sizes}.`);
    }
    const question = session.folder.writeArtifact(`question-${session.state.seq + 1}.json`, json);
    const started = { provider: router.provider, stage, model: router.model, bytes, question };
    return { decision: await askModel(run, started, () => router.decide(JSON.parse(json), run.signal)), bytes };
  } catch (error) {
    if (!excerpts || !hasCode(error, 'FirewallRefusal', 'PromptTooLong')) throw error;
    session.append('router_fallback', { action: 'without_excerpts', cause: messageOf(error) });
    return askRouter(run, router, stage, instructions, options, false);
  }
}

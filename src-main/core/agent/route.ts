import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import type { Data, Pause, Stage } from '#shared/events/index.ts';
import { formatBytes } from '#shared/format.ts';
import { routerView } from '../context/router-view.ts';
import { confidence } from '../models/confidence.ts';
import type { Decision, Router } from '../models/model.ts';
import { byteLength } from '../platform/text.ts';
import { askModel } from './ask-model.ts';
import { closingOptions, reviewOptions, reviewQuestion, routingQuestion, selectionText } from './prompts.ts';
import type { Ending, Run } from './run.ts';

/** A split between these is no reason to stop: any of them is a harmless way to learn more. */
const inspectionTools = ['read', 'grep', 'glob', 'recall'];

/** Has the router select the next step. Returns a pause when it cannot. */
export async function route(run: Run): Promise<Ending | undefined> {
  const { router, context } = run;
  if (!router || context.selection) return undefined;
  const options = routerOptions(run, router);
  try {
    const first = await chooseStep(run, router, options);
    const { done: _, ...workOptions } = options;
    const verdict = first.sure && first.choice === 'done' ? await reviewCompletion(run, router) : undefined;
    const { choice, sure, probabilities } =
      verdict === 'work_required' ? await chooseStep(run, router, workOptions) : first;
    if (sure) return select(run, verdict === 'blocked' ? 'blocked' : choice, 'router');
    return fallBack(run, 'The router is unsure of the next step.', {
      reason: 'unsure',
      probabilities,
      options: Object.keys(options),
    });
  } catch (error) {
    if (!hasCode(error, 'FirewallRefusal', 'Unavailable', 'RateLimited', 'PromptTooLong')) throw error;
    // Waiting out the retries at every step would make the run crawl.
    if (!hasCode(error, 'FirewallRefusal') && run.routing.fallback === 'generator') run.router = undefined;
    return fallBack(run, messageOf(error), { reason: 'router_unavailable', options: Object.keys(options) });
  }
}

export function select({ session, toolbox }: Run, choice: string, by: Data<'selection'>['by']): undefined {
  const schema = toolbox.remoteTool(choice)?.parameters;
  session.append('selection', { choice, by, schema, text: selectionText(choice, schema) });
}

/** The router favours the first option, so looking comes first and finishing last. */
function routerOptions({ toolbox, session, context, policy }: Run, router: Router): Record<string, string> {
  const { requests } = session.state;
  const hasArchive =
    context.ledger.calls > 0 || requests.length > 1 || requests.some(({ attachments }) => attachments.length > 0);
  const unusable = [...(hasArchive ? [] : ['recall']), ...(policy().mode === 'read-only' ? ['write', 'edit'] : [])];
  const tools = toolbox.routable(requests.at(-1)?.text ?? '').filter(({ name }) => !unusable.includes(name));
  const offered = tools.slice(0, router.maxOptions - Object.keys(closingOptions).length);
  return { ...Object.fromEntries(offered.map(({ name, hint }) => [name, hint])), ...closingOptions };
}

async function chooseStep(
  run: Run,
  router: Router,
  options: Record<string, string>,
): Promise<Decision & { sure: boolean }> {
  const { decision, bytes } = await askRouter(run, router, 'router', routingQuestion, options);
  const ranked = Object.entries(decision.probabilities).sort(([, a], [, b]) => b - a);
  const inspecting = ranked.filter(([label]) => inspectionTools.includes(label));
  const others = ranked.filter(([label]) => !inspectionTools.includes(label)).map(([, probability]) => probability);
  const inspection = inspecting.reduce((sum, [, probability]) => sum + probability, 0);
  const choice = inspection > (others[0] ?? 0) ? (inspecting[0]?.[0] ?? decision.choice) : decision.choice;
  const level = confidence([inspection, ...others]);
  run.session.append('route', {
    choice,
    confidence: level,
    context_bytes: bytes,
    probabilities: decision.probabilities,
  });
  return { ...decision, choice, sure: level >= run.routing.floor || choice === 'ask' };
}

async function reviewCompletion(run: Run, router: Router): Promise<string> {
  const { decision } = await askRouter(run, router, 'completion_review', reviewQuestion, reviewOptions);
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

function fallBack(run: Run, cause: string, pause: Pause): Ending | undefined {
  const action = run.routing.fallback;
  run.session.append('router_fallback', { action, cause });
  if (action === 'generator') return select(run, 'any', 'fallback');
  return { text: `${cause} Pick a tool, reply with a hint, or let the model choose.`, pause };
}

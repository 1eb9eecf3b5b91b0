import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import type { Data, Pause } from '#shared/events/index.ts';
import type { Settings } from '#shared/settings.ts';
import { closingChoices } from '../../context/context.ts';
import type { Generation, Router } from '../../models/model.ts';
import { closingOptions, selectionText } from '../prompts.ts';
import type { Ending, Run, Strategy } from '../run.ts';
import { chooseStep, judgeCompletion } from './ask-router.ts';
import { direct } from './direct.ts';
import { generate, type Reading } from './generate.ts';
import { offloadArguments } from './offload.ts';
import { readCalls } from './read-calls.ts';

interface RoutingOptions {
  floor: number;
  offload: boolean;
  fallback: Settings['routerFallback'];
}

const defaultFloor = 0.35;

/** The router picks the next tool, and the generator only fills in its arguments. */
export class Routed implements Strategy {
  readonly #router: Router;
  readonly #options: RoutingOptions;
  /** Waiting out the retries at every step would make the run crawl, so the generator keeps the rest of it. */
  #routerIsDown = false;

  constructor(router: Router, options: RoutingOptions) {
    this.#router = router;
    this.#options = options;
  }

  async decide(run: Run): Promise<Ending | undefined> {
    const { context } = run;
    const pause = context.selection || this.#routerIsDown ? undefined : await this.#route(run);
    if (pause) return pause;
    const choice = context.selection?.choice ?? 'any';
    if (choice === 'any') return direct.decide(run);
    if (closingChoices.includes(choice)) return generate(run, 'summary', (reply) => readClosing(reply, choice));
    if (this.#options.offload && offloadArguments(run, choice)) return undefined;
    return generate(run, 'arguments', (reply) => readSelected(run, reply, choice));
  }

  follow(run: Run, choice: string, pause: Pause | undefined): void {
    this.#routerIsDown = choice === 'any' && pause?.reason === 'router_unavailable';
    // The choice may be an MCP tool, which is known only once the short list is made.
    this.#offer(run);
    select(run, choice, 'user');
  }

  /** Has the router select the next step. Returns a pause when it cannot. */
  async #route(run: Run): Promise<Ending | undefined> {
    const router = this.#router;
    const { floor, fallback } = this.#options;
    const options = this.#offer(run);
    try {
      const first = await chooseStep(run, router, options, floor);
      const { done: _, ...workOptions } = options;
      const verdict = first.sure && first.choice === 'done' ? await judgeCompletion(run, router) : undefined;
      const { choice, sure, probabilities } =
        verdict === 'work_required' ? await chooseStep(run, router, workOptions, floor) : first;
      if (sure) return select(run, verdict === 'blocked' ? 'blocked' : choice, 'router');
      const pause: Pause = { reason: 'unsure', probabilities, options: Object.keys(options) };
      return this.#fallBack(run, 'The router is unsure of the next step.', pause);
    } catch (error) {
      if (!hasCode(error, 'FirewallRefusal', 'Unavailable', 'RateLimited', 'PromptTooLong')) throw error;
      this.#routerIsDown = fallback === 'generator' && !hasCode(error, 'FirewallRefusal');
      return this.#fallBack(run, messageOf(error), { reason: 'router_unavailable', options: Object.keys(options) });
    }
  }

  /** The router favours the first option, so looking comes first and finishing last. */
  #offer({ toolbox, session, context, policy }: Run): Record<string, string> {
    const { requests } = session.state;
    const hasHistory =
      context.ledger.calls > 0 || requests.length > 1 || requests.some(({ attachments }) => attachments.length > 0);
    const tools = toolbox.routable(requests.at(-1)?.text ?? '', {
      hasHistory,
      readOnly: policy().mode === 'read-only',
    });
    const offered = tools.slice(0, this.#router.maxOptions - Object.keys(closingOptions).length);
    return { ...Object.fromEntries(offered.map(({ name, hint }) => [name, hint])), ...closingOptions };
  }

  #fallBack(run: Run, cause: string, pause: Pause): Ending | undefined {
    const action = this.#options.fallback;
    run.session.append('router_fallback', { action, cause });
    if (action === 'generator') return select(run, 'any', 'fallback');
    return { text: `${cause} Pick a tool, reply with a hint, or let the model choose.`, pause };
  }
}

export function routingOptions(env: NodeJS.ProcessEnv, { routerFallback: fallback }: Settings): RoutingOptions {
  const floor = Number(env.JEV_CONFIDENCE_FLOOR || defaultFloor);
  if (!(floor >= 0 && floor <= 1)) {
    throw new BelayError(
      'BadConfig',
      `JEV_CONFIDENCE_FLOOR is "${env.JEV_CONFIDENCE_FLOOR}", and must be a number from 0 to 1.`,
    );
  }
  const offload = env.JEV_ARGUMENT_OFFLOAD || 'deterministic';
  if (offload !== 'deterministic' && offload !== 'off') {
    throw new BelayError('BadConfig', `JEV_ARGUMENT_OFFLOAD is "${offload}", and must be "deterministic" or "off".`);
  }
  return { floor, offload: offload === 'deterministic', fallback };
}

function select({ session, toolbox }: Run, choice: string, by: Data<'selection'>['by']): undefined {
  const schema = toolbox.remoteTool(choice)?.parameters;
  session.append('selection', { choice, by, schema, text: selectionText(choice, schema) });
}

function readClosing({ text }: Generation, choice: string): Reading {
  if (!text.trim()) return { kind: 'unusable', problem: 'It had no text.' };
  return { kind: 'answer', pause: choice === 'ask' || choice === 'blocked' ? { reason: choice } : undefined };
}

/** A reply with no good call to the selected tool gets a repair, in which that call can be forced. */
async function readSelected(run: Run, reply: Generation, tool: string): Promise<Reading> {
  const { toolbox } = run;
  const calls = await readCalls(run, reply.calls);
  const skipped: (string | undefined)[] = [];
  // A patch is one change, and half of it would leave the files at odds.
  const takesPatch = calls.some((call) => call.patched && call.tool === tool);
  for (const call of calls) {
    const isOther = !toolbox.fulfils(call, tool) && !toolbox.isAside(call.tool) && !(call.patched && takesPatch);
    if (isOther) skipped.push(`Not run: this step was for ${tool} only.`);
    else skipped.push(call.after && skipped.at(-1) && 'Not run: it depends on the call before it, which was not run.');
  }
  const selected = calls.filter((call, index) => toolbox.fulfils(call, tool) && !skipped[index]);
  if (selected.every(({ fault }) => fault)) {
    const patch = calls.some(({ patched }) => patched)
      ? ' by itself, and a patch stands for calls to edit and write'
      : '';
    return { kind: 'unusable', problem: selected[0]?.fault ?? `It did not call ${tool}${patch}.` };
  }
  return { kind: 'calls', calls, skipped };
}

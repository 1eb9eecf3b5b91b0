import type { TypeSafeClient } from '@typesafe-ai/sdk';
import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import type { RouterConfig } from './config/config.ts';
import { spendOf } from './cost/spend.ts';
import { wellFormed } from './formats/history.ts';
import type { Decision, Question, Router } from './model.ts';
import { rootOf } from './transport/endpoint.ts';
import { exchange, noTimeoutMs, placeholderKey } from './transport/exchange.ts';
import { malformed } from './transport/failures.ts';
import { refusalInBody } from './transport/refusals.ts';

type SystemOneRequest = Parameters<TypeSafeClient['systemOne']>[0];

const replySchema = z.object({
  model: z.string().nullish(),
  answers: z.object({
    next: z.object({ choice: z.string(), probabilities: z.record(z.string(), z.number().min(0).max(1.01)) }),
  }),
  usage: z.record(z.string(), z.unknown()).nullish(),
});

/** What is sent for `question`, byte for byte. */
export function routerBody(model: string, { state, instructions, options }: Question): JsonObject {
  const body = wellFormed({ model, state, questions: { next: { type: 'choice', instructions, criteria: options } } });
  // The SDK takes text of this form for one of its own image references, and refuses the request.
  return JSON.parse(JSON.stringify(body).replace(/<image:(?=[0-9a-f]{32}>)/g, '<image '));
}

export function createRouter(config: RouterConfig): Router {
  async function decide(question: Question, signal: AbortSignal): Promise<Decision> {
    const labels = Object.keys(question.options);
    const body = await ask(config, routerBody(config.model, question), signal);
    if (body instanceof Object && 'error' in body && body.error) throw refusalInBody(config, body.error);
    // The SDK hands back whatever came under HTTP 200.
    const { data: reply } = replySchema.safeParse(body);
    if (!reply) throw malformed(config, 'it holds no choice with probabilities');
    const { choice, probabilities: given } = reply.answers.next;
    if (!labels.includes(choice)) throw malformed(config, 'its choice was not on offer');
    if (!given[choice]) throw malformed(config, 'its choice has no probability');
    const probabilities = Object.fromEntries(labels.map((label) => [label, given[label] ?? 0]));
    return { choice, probabilities, spend: await spendOf(config, reply.model, reply.usage) };
  }
  return { provider: config.provider, model: config.model, maxOptions: config.maxOptions, decide };
}

async function ask(config: RouterConfig, body: JsonObject, signal: AbortSignal): Promise<unknown> {
  const { TypeSafeClient } = await import('@typesafe-ai/sdk');
  // The address, the key, the time limit and the meaning of errors are `exchange`'s, the same as for the generator.
  return exchange(config, signal, async ({ fetch }) => {
    const client = new TypeSafeClient({
      apiKey: placeholderKey,
      compression: false,
      logLevel: 'off',
      retry: { maxRetries: 0 },
      timeout: noTimeoutMs,
      fetch: (_url, init) => fetch(`${rootOf(config)}/systemone`, init),
    });
    return client.systemOne(body as unknown as SystemOneRequest);
  });
}

/** 0 for an even spread and 1 for certainty, by Jev's formula. Other hosts report confidence on other scales. */
export function confidence(probabilities: number[]): number {
  if (probabilities.length < 2) return 1;
  const even = 1 / probabilities.length;
  return Math.min(1, Math.max(0, (Math.max(...probabilities) - even) / (1 - even)));
}

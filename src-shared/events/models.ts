import * as z from 'zod';
import { artifact, flag, json, number, text } from './fields.ts';

/** All that decides the bytes of a generator request, apart from the prompt. */
const wire = z.object({ provider: text, model: text, thinking: z.boolean(), max_output_tokens: number });

/** What the log keeps of a reply beside its text and calls. `echo` is what the provider wants sent back. */
export const replyExtras = z.object({ echo: json.optional() });

export const modelEvents = {
  run_started: z.object({
    model: text,
    thinking: z.unknown(),
    workspace_entries: z.object({ entries: z.array(z.unknown()), total: number, truncated: z.boolean() }).optional(),
    wire: wire.optional(),
    routed: flag,
  }),
  model_started: z.object({
    provider: text,
    stage: text,
    model: text,
    bytes: number.optional(),
    /** The router's question. The generator's prompt is rebuilt from the log instead. */
    question: artifact.optional(),
  }),
  usage: z.object({
    provider: text,
    stage: text,
    model: text.nullish(),
    seconds: number.nullish(),
    usage: z.unknown(),
    tokens: z.object({ input: number.nullable(), cached: number.nullable(), output: number.nullable() }).optional(),
    cost_usd: number.nullish(),
  }),
  retry: z.object({ stage: text, attempt: number, delay_ms: number, message: text }),
  /** A reply could not be used, and the next request says why. */
  repair: z.object({ problem: text }),
};

export interface ModelTransients {
  model_progress: { stage: string; characters: number };
  /** The next piece of the generator's text. A new `model_started` begins it afresh. `whole`: all of it so far. */
  answer_delta: { text: string; whole?: true };
  /** The same for the generator's reasoning. */
  reasoning_delta: { text: string; whole?: true };
}

export type Wire = z.infer<typeof wire>;
export type ReplyExtras = z.infer<typeof replyExtras>;
export type Stage = 'router' | 'completion_review' | 'arguments' | 'summary';

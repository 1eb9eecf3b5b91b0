import * as z from 'zod';
import { apis, efforts } from '../model-settings.ts';
import { artifact, attachment, flag, json, number, text } from './fields.ts';

/** All that decides the bytes of a generator request, apart from the prompt. */
const wire = z.object({
  provider: text,
  model: text,
  /** Absent in older logs, which mean `chat`. */
  api: z.enum(apis).optional().catch(undefined),
  /** When false, the model thinks as little as it can, whatever `effort` says. */
  thinking: z.boolean(),
  /** Absent leaves it to the provider. */
  effort: z.enum(efforts).optional().catch(undefined),
  /** The levels that the model takes, where the catalog knows. Empty for a model that cannot think. */
  efforts: z.array(z.enum(efforts)).optional().catch(undefined),
  max_output_tokens: number,
});

/** One part of a reply: `reasoning`, `text`, `call` or `image`. */
const block = z.object({
  type: text,
  /** Of `reasoning` and `text`. It is empty where the provider keeps its reasoning encrypted. */
  text: text.optional(),
  /** Of a `call`: its position among the reply's calls. */
  call: number.optional(),
  image: attachment.optional(),
  /** What the provider wants back with this block, such as a signature. */
  meta: json.optional(),
});

/** What the log keeps of a reply beside its text and calls. A reply that has nothing more has none of these. */
export const replyExtras = z.object({
  /** The whole reply, in the order in which it came. */
  blocks: z.array(block).optional(),
  /** The only model that may be sent these blocks, as `provider/api/model`. Absent when they may not go back. */
  made_by: text.optional(),
  /** In logs of Belay 0.1: the reasoning fields of a chat completion. */
  echo: json.optional(),
});

/**
 * What a strict chat template needs. `alternating` is user and assistant in turn, with call ids of nine letters or
 * digits. `text_only` also tells calls and results in words.
 */
const turns = z.enum(['alternating', 'text_only']);

/**
 * What a request can do without: the output limit, the effort, summaries of reasoning, the model's earlier reasoning,
 * asking for usage, and a system message, whose text then goes with the user's.
 */
const requestOption = z.enum(['limit', 'effort', 'summary', 'past_reasoning', 'usage', 'system']);

/** Null is unknown. `input` includes `cached` and `cache_write`, and `output` includes `reasoning`. */
const tokens = z.object({
  input: number.nullable(),
  cached: number.nullable(),
  cache_write: number.nullish(),
  output: number.nullable(),
  reasoning: number.nullish(),
});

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
    /** Images that the server refused. They stay out of this prompt and the later ones. */
    refused_images: z.array(artifact).optional(),
    /** What the model's chat template has turned out to need. */
    turns: turns.optional().catch(undefined),
    /** Options that the server refused. They stay out until the model or its effort changes. */
    refused_options: z.array(requestOption).optional().catch(undefined),
  }),
  usage: z.object({
    provider: text,
    stage: text,
    model: text.nullish(),
    seconds: number.nullish(),
    usage: z.unknown(),
    tokens: tokens.optional(),
    cost_usd: number.nullish(),
    /** SHA-256 of the body that the generator was sent, to check a rebuilt one against. */
    prompt_hash: text.optional(),
  }),
  /** One prompt of the exploration that the call `call_id` began. The exploration's own log has the `usage` event. */
  explore_usage: z.object({
    call_id: text,
    provider: text,
    model: text.nullish(),
    tokens: tokens.optional(),
    cost_usd: number.nullish(),
    /** It failed or was stopped before any usage was reported. */
    unanswered: flag,
  }),
  retry: z.object({ stage: text, attempt: number, delay_ms: number, message: text }),
  /** A reply could not be used, and the next prompt says why. */
  repair: z.object({ problem: text }),
};

export interface ModelTransients {
  model_progress: { stage: string; characters: number };
  /** The next piece of the generator's text. A new `model_started` begins it afresh. `whole`: all of it so far. */
  answer_delta: { text: string; whole?: true };
  /** The same for the generator's reasoning. */
  reasoning_delta: { text: string; whole?: true };
}

export type Block = z.infer<typeof block>;
export type Tokens = z.infer<typeof tokens>;
export type RequestOption = z.infer<typeof requestOption>;
export type Turns = z.infer<typeof turns>;
export type Wire = z.infer<typeof wire>;
export type ReplyExtras = z.infer<typeof replyExtras>;
export type Stage = 'router' | 'completion_review' | 'arguments' | 'summary';

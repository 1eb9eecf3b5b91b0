import * as z from 'zod';

/** The wire formats: chat completions, OpenAI Responses, Anthropic Messages and Gemini. */
export const apis = ['chat', 'responses', 'messages', 'gemini'] as const;
export type Api = (typeof apis)[number];

/** How hard a model thinks, from least to most. */
export const efforts = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof efforts)[number];

export const roleSchema = z.enum(['generator', 'router']);
export type ModelRole = z.infer<typeof roleSchema>;

const dollars = z.number().min(0);
/** US dollars per million tokens. Without `cacheWrite`, writing to the cache costs the same as other input. */
const priceSchema = z.object({ input: dollars, cached: dollars, cacheWrite: dollars.optional(), output: dollars });
export type Price = z.infer<typeof priceSchema>;

export const endpointSchema = z.object({
  /** A provider profile's id. Without one, the address decides. */
  provider: z.string().optional(),
  baseUrl: z.string(),
  model: z.string(),
  /** Without it, a provider's own address gets its native format and any other gets `chat`. */
  api: z.enum(apis).optional(),
});
export type Endpoint = z.infer<typeof endpointSchema>;

const providerSchema = endpointSchema.extend({
  effort: z.enum(efforts).optional(),
  contextTokens: z.number().int().positive().optional(),
  /** The variable that holds its key. */
  keyVariable: z.string().optional(),
});
export type SavedProvider = z.infer<typeof providerSchema>;

/** The model that one session uses. `provider` names a saved provider. What is absent follows the settings. */
export const modelChoiceSchema = z.object({
  provider: z.string().optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
});
export type ModelChoice = z.infer<typeof modelChoiceSchema>;

/** The part of `settings.json` that is about models. */
export const modelSettings = {
  providers: z.record(z.string(), providerSchema).default({}),
  /** Without it, the first of `providers`. */
  defaultProvider: z.string().optional(),
  /** The one provider of version 0.1. It is the default, and moves into `providers` when those are next changed. */
  generator: providerSchema.extend({ thinking: z.boolean().optional() }).optional(),
  router: endpointSchema.optional(),
  /** What happens when the router is unsure or out of reach: pause, or let the generator choose. */
  routerFallback: z.enum(['pause', 'generator']).default('pause'),
  prices: z.record(z.string(), priceSchema).default({}),
};

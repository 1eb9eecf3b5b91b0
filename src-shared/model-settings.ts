import * as z from 'zod';

/** US dollars per million tokens. */
const priceSchema = z.object({ input: z.number().min(0), cached: z.number().min(0), output: z.number().min(0) });
export type Price = z.infer<typeof priceSchema>;

export const endpointSchema = z.object({
  /** A provider profile's id. Without one, the address decides. */
  provider: z.string().optional(),
  baseUrl: z.string(),
  model: z.string(),
});
export type Endpoint = z.infer<typeof endpointSchema>;

/** The model that one session uses. `provider` names a saved provider. What is absent follows the settings. */
export const modelChoiceSchema = z.object({
  provider: z.string().optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
});
export type ModelChoice = z.infer<typeof modelChoiceSchema>;

/** The part of `settings.json` that is about models. */
export const modelSettings = {
  generator: endpointSchema
    .extend({ thinking: z.boolean().optional(), contextTokens: z.number().int().positive().optional() })
    .optional(),
  router: endpointSchema.optional(),
  /** What happens when the router is unsure or out of reach: pause, or let the generator choose. */
  routerFallback: z.enum(['pause', 'generator']).default('pause'),
  prices: z.record(z.string(), priceSchema).default({}),
};

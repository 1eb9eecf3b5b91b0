import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import type { CatalogEntry } from './catalog.ts';
import type { Service } from './config.ts';
import type { Spend } from './model.ts';

const amount = z.number().min(0).optional().catch(undefined);
const usageSchema = z.object({
  prompt_tokens: amount,
  completion_tokens: amount,
  prompt_cache_hit_tokens: amount,
  prompt_tokens_details: z.object({ cached_tokens: amount }).optional().catch(undefined),
  input_tokens: amount,
  output_tokens: amount,
  cost: amount,
});

/** The catalog is loaded after the first reply, and never for a server that it cannot know. */
export async function catalogEntry(service: Service, answeredBy?: string | null): Promise<CatalogEntry | undefined> {
  if (service.local && !service.catalog) return undefined;
  const { lookUp } = await import('./catalog.ts');
  return lookUp(service, answeredBy ?? service.model) ?? lookUp(service, service.model);
}

/** What a request cost, from the usage that the server reported. Whatever is not known is null. */
export async function spendOf(service: Service, answeredBy?: string | null, usage?: JsonObject | null): Promise<Spend> {
  const model = answeredBy ?? service.model;
  const counts = usageSchema.parse(usage ?? {});
  const input = counts.prompt_tokens ?? counts.input_tokens ?? null;
  const cached = counts.prompt_cache_hit_tokens ?? counts.prompt_tokens_details?.cached_tokens ?? null;
  const output = counts.completion_tokens ?? counts.output_tokens ?? null;
  const spend = { model, usage: usage ?? null, tokens: { input, cached, output } };

  const own = Object.entries(service.prices).find(([name]) => name === service.model || name === model)?.[1];
  if (!own && service.provider === 'openrouter' && counts.cost !== undefined)
    return { ...spend, cost_usd: counts.cost };
  if (input === null) return { ...spend, cost_usd: null };
  const price = own ?? (await catalogEntry(service, model))?.price(input, new Date());
  if (!price || (output === null && price.output > 0)) return { ...spend, cost_usd: null };
  const hits = Math.min(cached ?? 0, input);
  return {
    ...spend,
    cost_usd: ((input - hits) * price.input + hits * price.cached + (output ?? 0) * price.output) / 1e6,
  };
}

import type { JsonObject } from '#shared/events/index.ts';
import type { Price } from '#shared/model-settings.ts';
import { catalogEntry } from '../catalog/catalog.ts';
import type { Service } from '../config/config.ts';
import type { Spend } from '../model.ts';
import { tokensOf } from './usage.ts';

/** What a reply cost, from the usage that the server reported. Whatever is not known is null. */
export async function spendOf(service: Service, answeredBy?: string | null, usage?: JsonObject | null): Promise<Spend> {
  const model = answeredBy ?? service.model;
  const tokens = tokensOf(usage ?? {});
  const spend = { model, usage: usage ?? null, tokens };
  const { input, output } = tokens;

  const own = ownPrice(service, service.model) ?? ownPrice(service, model);
  const reported = service.provider === 'openrouter' ? usage?.cost : undefined;
  if (!own && typeof reported === 'number' && reported >= 0) return { ...spend, cost_usd: reported };
  // A free model costs nothing, whatever it fails to report.
  if (own && Object.values(own).every((amount) => !amount)) return { ...spend, cost_usd: 0 };
  if (input === null) return { ...spend, cost_usd: null };
  const price = own ?? (await listedPrice(service, model, input)) ?? (await listedPrice(service, service.model, input));
  if (!price || (output === null && price.output > 0)) return { ...spend, cost_usd: null };

  const read = Math.min(tokens.cached ?? 0, input);
  const written = Math.min(tokens.cache_write ?? 0, input - read);
  const perMillion =
    (input - read - written) * price.input +
    read * price.cached +
    written * (price.cacheWrite ?? price.input) +
    (output ?? 0) * price.output;
  return { ...spend, cost_usd: perMillion / 1e6 };
}

/** The price that the user has set. */
export function ownPrice({ prices }: Service, model: string): Price | undefined {
  return Object.hasOwn(prices, model) ? prices[model] : undefined;
}

async function listedPrice(service: Service, model: string, inputTokens: number): Promise<Price | undefined> {
  return (await catalogEntry(service, model))?.price(inputTokens, new Date());
}

import type { CacheTerms } from '#shared/events/context.ts';
import { catalogEntry } from '../catalog/catalog.ts';
import type { Service } from '../config/config.ts';
import { ownPrice } from './spend.ts';

/** How long an unused prompt stays cached, by the model's name. No catalog has this. A wrong guess costs one prompt. */
const lifetimesSeconds: [RegExp, number][] = [
  [/claude/i, 5 * 60],
  [/^deepseek-/, 24 * 3600],
];
const usualLifetimeSeconds = 3600;

/** Undefined for a model that is free, or whose prices are not known. */
export async function cacheTermsOf(service: Service): Promise<CacheTerms | undefined> {
  const { model } = service;
  const price = ownPrice(service, model) ?? (await catalogEntry(service, model))?.price(0, new Date());
  if (!price?.input) return undefined;
  const share = (amount: number): number => Number((amount / price.input).toPrecision(3));
  return {
    read: share(price.cached),
    write: share(Math.max(price.cacheWrite ?? 0, price.input)),
    lifetime_seconds: lifetimesSeconds.find(([name]) => name.test(model))?.[1] ?? usualLifetimeSeconds,
  };
}

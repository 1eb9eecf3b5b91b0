import type { Price } from '#shared/model-settings.ts';
import { profiles } from '../profiles.ts';

// What Belay adds to the catalog's sources: where each provider is, and the prices that the sources cannot express.

/** The providers that the catalog keeps, by their names at models.dev, and the hosts at which their prices hold. */
export const catalogHosts: Record<string, RegExp> = {
  ...Object.fromEntries(profiles.flatMap(({ catalog, address }) => (catalog && address ? [[catalog, address]] : []))),
  cerebras: /^api\.cerebras\.ai$/,
  'fireworks-ai': /^api\.fireworks\.ai$/,
  minimax: /^api\.minimaxi?\.(com|io)$/,
  togetherai: /^api\.together\.(ai|xyz)$/,
  typesafe: /^api\.typesafe\.ai$/,
};

interface Correction {
  provider: string;
  model: RegExp;
  /** The model that serves this name. */
  sameAs?: string;
  price(at: Date): Price;
}

export const corrections: Correction[] = [
  {
    provider: 'deepseek',
    model: /^deepseek-(v4-)?flash$/,
    sameAs: 'deepseek-flash',
    price: (at) => doubledAtPeak(at, { input: 0.15, cached: 0.003, output: 0.6 }),
  },
  {
    provider: 'deepseek',
    model: /^deepseek-v4-pro$/,
    price: (at) => doubledAtPeak(at, { input: 0.66, cached: 0.022, output: 1.98 }),
  },
  { provider: 'typesafe', model: /^jev-/, price: () => ({ input: 0.042, cached: 0.042, output: 0 }) },
];

/** DeepSeek's peak is 01:00 to 04:00 and 06:00 to 10:00 UTC, Monday to Friday. */
function doubledAtPeak(at: Date, price: Price): Price {
  const hour = at.getUTCHours();
  const isPeak = at.getUTCDay() % 6 !== 0 && ((hour >= 1 && hour < 4) || (hour >= 6 && hour < 10));
  return isPeak ? { input: price.input * 2, cached: price.cached * 2, output: price.output * 2 } : price;
}

import type { Price } from '#shared/model-settings.ts';
import type { Service } from './config.ts';
import snapshot from './prices.json' with { type: 'json' };

// prices.json is made by build/update-prices.ts from Pydantic's genai-prices (MIT).

/** Dollars per million tokens of input, cached input and output, and when they apply. The last that applies holds. */
export type Rate = [number, number, number, When?];
export interface When {
  /** The prompt has more tokens than this. */
  over?: number;
  /** From this day on. */
  since?: string;
  /** Between these hours of a weekday, in UTC. */
  peak?: [number, number];
}
/** A pattern for the model's name, its context window or 0, and its rates. */
export type Row = [string, number, ...Rate[]];
export type Snapshot = Record<string, { address: string; models: Row[] }>;

export interface CatalogEntry {
  windowTokens: number | undefined;
  price(inputTokens: number, at: Date): Price | undefined;
}

const providers = snapshot.providers as unknown as Snapshot;
const found = new Map<string, Row | undefined>();

export function lookUp(service: Service, model: string): CatalogEntry | undefined {
  const key = `${service.baseUrl} ${service.catalog} ${model}`;
  if (!found.has(key)) found.set(key, findRow(service, model));
  const row = found.get(key);
  if (!row) return undefined;
  const [, window, ...rates] = row;
  return {
    windowTokens: window || undefined,
    price(inputTokens, at): Price | undefined {
      const rate = rates.findLast(([, , , when = {}]) => applies(when, inputTokens, at));
      return rate && { input: rate[0], cached: rate[1], output: rate[2] };
    },
  };
}

/** A remote host charges its own prices, whoever's model it serves. A local one passes requests on to the provider. */
function findRow({ baseUrl, local, catalog = '' }: Service, model: string): Row | undefined {
  const provider = local
    ? providers[catalog]
    : Object.values(providers).find(({ address }) => new RegExp(`^${address}`).test(baseUrl));
  const name = model.toLowerCase().replace(/^models\//, '');
  return provider?.models.find(([pattern]) => new RegExp(`^(?:${pattern})$`).test(name));
}

function applies({ over, since, peak }: When, inputTokens: number, at: Date): boolean {
  if (over !== undefined && inputTokens <= over) return false;
  if (since && at < new Date(since)) return false;
  if (!peak) return true;
  const hour = at.getUTCHours() + at.getUTCMinutes() / 60;
  return at.getUTCDay() % 6 !== 0 && hour >= peak[0] && hour < peak[1];
}

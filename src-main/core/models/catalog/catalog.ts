import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { CatalogStatus } from '#shared/api/models.ts';
import { messageOf } from '#shared/errors.ts';
import { type Api, apis, type Effort, efforts, type Price } from '#shared/model-settings.ts';
import { readText } from '../../platform/disk.ts';
import { catalogHosts, corrections } from './sources.ts';

// catalog.json is made by build/update-catalog.ts. A refresh writes a file of the same form into Belay's home.

const amount = z.number().min(0);
/** Dollars per million tokens of input, cache reads, cache writes and output, for prompts over so many tokens. */
const rateSchema = z.tuple([amount, amount, amount, amount, amount.optional()]);
/** Window, output limit, efforts with spaces between, vision, format, and the rates. What is unknown is null. */
const rowSchema = z.tuple(
  [amount.nullable(), amount.nullable(), z.string().nullable(), z.boolean().nullable(), z.enum(apis).nullable()],
  rateSchema,
);
const catalogSchema = z.object({
  source: z.string(),
  date: z.iso.date(),
  providers: z.record(z.string(), z.record(z.string(), rowSchema)),
});
export type Rate = z.infer<typeof rateSchema>;
export type Row = z.infer<typeof rowSchema>;
export type Catalog = z.infer<typeof catalogSchema>;

export interface CatalogEntry {
  model: string;
  windowTokens: number | undefined;
  maxOutputTokens: number | undefined;
  /** Empty for a model that cannot think. */
  efforts: Effort[] | undefined;
  vision: boolean | undefined;
  api: Api | undefined;
  price(inputTokens: number, at: Date): Price | undefined;
}

/** A server, as far as the catalog cares. */
export interface Place {
  baseUrl: string;
  local: boolean;
  catalog: string | undefined;
  home: string | undefined;
}

export const catalogFile = (home: string): string => join(home, 'catalog.json');

export async function catalogEntry(place: Place, model: string): Promise<CatalogEntry | undefined> {
  const provider = providerAt(place);
  if (!provider) return undefined;
  const catalogs = await catalogsOf(place.home);
  // Servers answer as `models/gemini-3.8-flash`, `gpt-6-sol-2026-10-01` or `claude-sonnet-5-5-20261001`.
  const plain = model.replace(/^models\//, '');
  const names = [plain, plain.replace(/-\d{4}-?\d{2}-?\d{2}$/, '')];
  return names.map((name) => entryOf(catalogs, provider, name)).find(Boolean);
}

/** The models of the provider at this place. */
export async function catalogModels(place: Place): Promise<CatalogEntry[]> {
  const provider = providerAt(place);
  if (!provider) return [];
  const catalogs = await catalogsOf(place.home);
  return modelsIn(catalogs, provider).flatMap((model) => entryOf(catalogs, provider, model) ?? []);
}

export async function catalogStatus(home: string): Promise<CatalogStatus> {
  const catalogs = await catalogsOf(home);
  const [{ source, date }] = catalogs;
  const models = Object.keys(catalogHosts).flatMap((provider) => modelsIn(catalogs, provider)).length;
  return { source, date, models, problem: refreshed(home).problem };
}

/** A remote host charges its own prices, whoever's model it serves. A local one passes requests on to the provider. */
function providerAt({ baseUrl, local, catalog }: Place): string | undefined {
  if (local) return catalog;
  const host = URL.parse(baseUrl)?.hostname ?? '';
  return Object.entries(catalogHosts).find(([, pattern]) => pattern.test(host))?.[0];
}

function modelsIn(catalogs: Catalog[], provider: string): string[] {
  return [...new Set(catalogs.flatMap(({ providers }) => Object.keys(providers[provider] ?? {})))];
}

/** Each fact comes from the newest catalog that has it, so a refresh never makes Belay know less. */
function entryOf(catalogs: Catalog[], provider: string, model: string): CatalogEntry | undefined {
  const correction = corrections.find((each) => each.provider === provider && each.model.test(model));
  const name = correction?.sameAs ?? model;
  const rows = catalogs.flatMap(({ providers }) => {
    const models = providers[provider] ?? {};
    return Object.hasOwn(models, name) ? [models[name] as Row] : [];
  });
  if (rows.length === 0 && !correction) return undefined;
  const known = <Index extends 0 | 1 | 2 | 3 | 4>(index: Index): NonNullable<Row[Index]> | undefined =>
    rows.map((row) => row[index]).find((value) => value !== null) ?? undefined;
  const levels = known(2)?.split(' ');
  const rates = rows.map(([, , , , , ...own]) => own).find((own) => own.length > 0) ?? [];
  return {
    model,
    windowTokens: known(0) || undefined,
    maxOutputTokens: known(1) || undefined,
    efforts: levels && efforts.filter((level) => levels.includes(level)),
    vision: known(3),
    api: known(4),
    price(inputTokens, at): Price | undefined {
      if (correction) return correction.price(at);
      const rate = rates.findLast(([, , , , over]) => over === undefined || inputTokens > over);
      return rate && { input: rate[0], cached: rate[1], cacheWrite: rate[2], output: rate[3] };
    },
  };
}

/** The newest first: an update of Belay may bring a later catalog than the user's last refresh. */
async function catalogsOf(home: string | undefined): Promise<[Catalog, ...Catalog[]]> {
  const bundled = (await import('./catalog.json', { with: { type: 'json' } })).default as unknown as Catalog;
  const own = home === undefined ? undefined : refreshed(home).catalog;
  if (!own) return [bundled];
  return own.date >= bundled.date ? [own, bundled] : [bundled, own];
}

let latest: { version: string; catalog?: Catalog; problem?: string } | undefined;

/** A damaged copy stops no run: the bundled catalog serves, and the settings page says why. */
function refreshed(home: string): { catalog?: Catalog; problem?: string } {
  const file = catalogFile(home);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return {};
  const version = `${file} ${stats.ino} ${stats.mtimeMs} ${stats.size}`;
  if (latest?.version === version) return latest;
  try {
    latest = { version, catalog: catalogSchema.parse(JSON.parse(readText(file) ?? '')) };
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'it is not a catalog' : messageOf(error);
    latest = { version, problem: `${file} cannot be used (${cause}). Refresh the catalog to replace it.` };
  }
  return latest;
}

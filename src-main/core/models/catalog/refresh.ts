import * as z from 'zod';
import { BelayError, causeOf, messageOf } from '#shared/errors.ts';
import { efforts } from '#shared/model-settings.ts';
import { makePrivateFolder, parseIfIntact, replaceFile } from '../../platform/disk.ts';
import { httpFetch } from '../../platform/http.ts';
import { type Catalog, catalogFile, type Rate, type Row } from './catalog.ts';
import { catalogHosts } from './sources.ts';

const defaultAddress = 'https://models.dev/api.json';
const timeoutMs = 60_000;
const maxBytes = 64e6;

const amount = z.number().min(0);
const costSchema = z.object({
  input: amount,
  output: amount,
  cache_read: amount.nullish(),
  cache_write: amount.nullish(),
});
const modelSchema = z.object({
  tool_call: z.boolean().optional(),
  reasoning: z.boolean().optional(),
  reasoning_options: z.array(z.object({ type: z.string(), values: z.array(z.unknown()).optional() })).optional(),
  modalities: z.object({ input: z.array(z.string()) }).optional(),
  limit: z.object({ context: amount, input: amount.optional(), output: amount.optional() }),
  cost: costSchema
    .extend({
      tiers: z.array(costSchema.extend({ tier: z.object({ size: amount }) })).optional(),
      context_over_200k: costSchema.optional(),
    })
    .optional(),
  provider: z.object({ shape: z.string().optional() }).optional(),
});
const providerSchema = z.object({ models: z.record(z.string(), z.unknown()) });
type Model = z.infer<typeof modelSchema>;

/** Downloads models.dev's catalog into Belay's home. The file there changes only if the download is a usable catalog. */
export async function refreshCatalog(home: string, env: NodeJS.ProcessEnv): Promise<void> {
  const url = URL.parse(env.BELAY_CATALOG_URL?.trim() || defaultAddress);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new BelayError('BadConfig', 'BELAY_CATALOG_URL must start with http:// or https:// and hold no password.');
  }
  try {
    const providers = providersIn(await download(url));
    const catalog: Catalog = { source: url.host, date: new Date().toISOString().slice(0, 10), providers };
    makePrivateFolder(home);
    replaceFile(catalogFile(home), JSON.stringify(catalog));
  } catch (error) {
    // `fetch` says only "fetch failed", and keeps the reason in `cause`.
    const cause = messageOf(causeOf(error)).replace(/\.$/, '');
    const message = `The catalog could not be refreshed from ${url.host}: ${cause}. The one in use is unchanged.`;
    throw new BelayError('Unavailable', message);
  }
}

async function download(url: URL): Promise<string> {
  const response = await httpFetch(url, { signal: AbortSignal.timeout(timeoutMs) });
  if (!response.ok) {
    await response.body?.cancel();
    const location = response.headers.get('location');
    throw new Error(`it answered HTTP ${response.status}${location ? `, and has moved to ${location}` : ''}`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`it sent more than ${maxBytes / 1e6} MB`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function providersIn(text: string): Catalog['providers'] {
  const document = parseIfIntact(text);
  if (document === undefined) throw new Error('its answer is not JSON, or is cut short');
  const given = z.record(z.string(), z.unknown()).safeParse(document).data ?? {};
  const providers = Object.keys(catalogHosts).flatMap((name) => {
    // One odd entry among thousands is no reason to refuse the rest.
    const rows = Object.entries(providerSchema.safeParse(given[name]).data?.models ?? {}).flatMap(([id, entry]) => {
      const { data: model } = modelSchema.safeParse(entry);
      return model && model.tool_call !== false ? [[id, rowOf(model)] as const] : [];
    });
    return rows.length > 0 ? [[name, Object.fromEntries(rows)] as const] : [];
  });
  if (providers.length === 0) throw new Error("its answer lists no known provider's models");
  return Object.fromEntries(providers);
}

function rowOf(model: Model): Row {
  const { limit, modalities, provider } = model;
  return [
    (limit.input ?? limit.context) || null,
    limit.output || null,
    effortsOf(model),
    modalities ? modalities.input.includes('image') : null,
    provider?.shape === 'completions' ? 'chat' : null,
    ...ratesOf(model),
  ];
}

function effortsOf({ reasoning, reasoning_options: options = [] }: Model): string | null {
  if (reasoning === false) return '';
  const named = options.find(({ type }) => type === 'effort')?.values ?? [];
  const canStop = named.includes('none') || options.some(({ type }) => type === 'toggle');
  const levels = efforts.filter((level) => named.includes(level));
  return levels.length > 0 ? [...(canStop ? ['off'] : []), ...levels].join(' ') : null;
}

function ratesOf({ cost }: Model): Rate[] {
  // The source gives 0 for models that come with a subscription, and a limit must not take those for free.
  if (!cost?.input) return [];
  const rate = (part: z.infer<typeof costSchema>, over?: number): Rate => {
    const amounts = [part.input, part.cache_read || part.input, part.cache_write || part.input, part.output] as const;
    return over === undefined ? [...amounts] : [...amounts, over];
  };
  const tiers = cost.tiers?.toSorted((a, b) => a.tier.size - b.tier.size).map((tier) => rate(tier, tier.tier.size));
  return [rate(cost), ...(tiers ?? (cost.context_over_200k ? [rate(cost.context_over_200k, 200_000)] : []))];
}

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Catalog, Rate, Row } from '#core/models/catalog/catalog.ts';
import { catalogHosts } from '#core/models/catalog/sources.ts';
import { efforts } from '#shared/model-settings.ts';

// Writes the bundled catalog from the model data in an unpacked @earendil-works/pi-ai. See docs/models.md.

interface Cost {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface Model {
  id: string;
  type: string;
  api: string;
  reasoning: boolean;
  input: string[];
  contextWindow: number;
  maxTokens: number;
  cost: Cost & { tiers?: (Cost & { inputTokensAbove: number })[] };
  /** `null` for a level that the model lacks. Those up to `high` are there unless marked so. */
  thinkingLevelMap?: Record<string, string | null>;
}

/** Where the source's file has another name than the provider. */
const fileNames: Record<string, string> = {
  alibaba: 'qwen-token-plan',
  'fireworks-ai': 'fireworks',
  togetherai: 'together',
};
/** Only these serve models in more than one of Belay's formats at one address. */
const mixedFormats = ['openai', 'azure'];

const [packageFolder = ''] = process.argv.slice(2);
const dataFolder = join(packageFolder, 'dist/providers/data');
if (!existsSync(dataFolder)) throw new Error('Give the folder of an unpacked @earendil-works/pi-ai.');
const readJson = <Content>(path: string): Content => JSON.parse(readFileSync(path, 'utf8'));

function rates({ cost }: Model): Rate[] {
  // The source writes 0 for a price that it does not know, and for a cache that has no price of its own.
  if (!(cost.input > 0)) return [];
  const amounts = ({ input, cacheRead, cacheWrite, output }: Cost): [number, number, number, number] => [
    input,
    cacheRead || input,
    cacheWrite || input,
    output,
  ];
  return [amounts(cost), ...(cost.tiers ?? []).map((tier): Rate => [...amounts(tier), tier.inputTokensAbove])];
}

function row(provider: string, model: Model): Row {
  const map = model.thinkingLevelMap ?? {};
  const levels = efforts.filter((level) => (level in map ? map[level] !== null : level !== 'xhigh' && level !== 'max'));
  return [
    model.contextWindow,
    model.maxTokens,
    model.reasoning ? levels.join(' ') : '',
    model.input.includes('image'),
    mixedFormats.includes(provider) && model.api === 'openai-completions' ? 'chat' : null,
    ...rates(model),
  ];
}

const providers: Catalog['providers'] = {};
for (const provider of Object.keys(catalogHosts)) {
  const byFormat = readJson<Record<string, Record<string, Model>>>(
    join(dataFolder, `${fileNames[provider] ?? provider}.json`),
  );
  const models = Object.values(byFormat)
    .flatMap((each) => Object.values(each))
    .filter(({ type, id }) => type === 'chat' && !id.endsWith(':batch'));
  if (models.length > 0) providers[provider] = Object.fromEntries(models.map((each) => [each.id, row(provider, each)]));
}

const { name, version, author } = readJson<Record<string, string>>(join(packageFolder, 'package.json'));
const { generatedAt } = readJson<{ generatedAt: string }>(join(dataFolder, '.manifest.json'));
const catalog: Catalog = {
  source: `${name} ${version} (MIT licence, copyright ${author})`,
  date: generatedAt.slice(0, 10),
  providers,
};
writeFileSync(new URL('../src-main/core/models/catalog/catalog.json', import.meta.url), JSON.stringify(catalog));

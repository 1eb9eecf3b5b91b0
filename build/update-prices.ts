import { writeFileSync } from 'node:fs';
import { findProvider } from '@pydantic/genai-prices';
import type { Rate, Row, Snapshot, When } from '#core/models/catalog.ts';

// Writes the price snapshot from the installed @pydantic/genai-prices, of which it keeps a twentieth.

type Model = NonNullable<ReturnType<typeof findProvider>>['models'][number];
type Conditional = Extract<Model['prices'], unknown[]>[number];

// OpenRouter is left out: it reports the cost of each request itself.
const providerIds =
  'deepseek typesafe openai anthropic google cerebras fireworks groq minimax mistral moonshotai together x-ai zai';

/** Models that the source does not list yet. */
const additions: Record<string, Row[]> = { typesafe: [['jev-1\\.14\\.0', 32_000, [0.042, 0.042, 0]]] };

function pattern(match: Model['match']): string {
  const literal = (text: string): string => text.toLowerCase().replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  if ('or' in match) return match.or.map(pattern).join('|');
  if ('and' in match) return `${match.and.map((part) => `(?=(?:${pattern(part)})$)`).join('')}.*`;
  if ('equals' in match) return literal(match.equals);
  if ('starts_with' in match) return `${literal(match.starts_with)}.*`;
  if ('ends_with' in match) return `.*${literal(match.ends_with)}`;
  if ('contains' in match) return `.*${literal(match.contains)}.*`;
  return `.*(?:${match.regex}).*`;
}

function rates({ prices, constraint }: Conditional): Rate[] {
  const hour = (time: string): number => Number(time.slice(0, 2)) + Number(time.slice(3, 5)) / 60;
  const when: When = {};
  if (constraint && 'start_date' in constraint) when.since = constraint.start_date;
  else if (constraint) when.peak = [hour(constraint.start_time), hour(constraint.end_time)];

  const { input_mtok: input, cache_read_mtok: cached = input, output_mtok: output = 0 } = prices;
  if (input === undefined || cached === undefined) return [];
  const parts = [input, cached, output];
  const starts = parts.flatMap((part) => (typeof part === 'number' ? [] : part.tiers.map(({ start }) => start)));
  return [...new Set([0, ...starts])].map((over) => {
    const amounts = parts.map((part) =>
      typeof part === 'number' ? part : (part.tiers.findLast(({ start }) => start <= over)?.price ?? part.base),
    );
    const conditions = over ? { ...when, over } : when;
    return (Object.keys(conditions).length > 0 ? [...amounts, conditions] : amounts) as Rate;
  });
}

function row({ match, context_window: window = 0, prices }: Model): Row {
  return [pattern(match), window, ...(Array.isArray(prices) ? prices : [{ prices }]).flatMap(rates)];
}

const providers: Snapshot = {};
for (const providerId of providerIds.split(' ')) {
  const provider = findProvider({ providerId });
  if (!provider) throw new Error(`genai-prices no longer has ${providerId}.`);
  providers[providerId] = {
    address: provider.api_pattern,
    models: [...provider.models.map(row), ...(additions[providerId] ?? [])],
  };
}
const source = 'https://github.com/pydantic/genai-prices, MIT licence, copyright Pydantic Services Inc.';
writeFileSync(new URL('../src-main/core/models/prices.json', import.meta.url), JSON.stringify({ source, providers }));

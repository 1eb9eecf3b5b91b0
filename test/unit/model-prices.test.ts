import { calcPrice } from '@pydantic/genai-prices';
import { afterEach, expect, test, vi } from 'vitest';
import { generatorConfig } from '#core/models/config.ts';
import { spendOf } from '#core/models/spend.ts';
import { sources } from '../support/models.ts';

afterEach(() => vi.useRealTimers());

const usage = { prompt_tokens: 2e6, prompt_cache_hit_tokens: 1e6, completion_tokens: 1e6 };
const cost = async (env: NodeJS.ProcessEnv, reported: object = usage, prices = {}) =>
  (await spendOf(generatorConfig(sources(env, { prices })), undefined, { ...reported })).cost_usd;

test.each([
  ['2027-01-04T00:59:00Z', 0.753],
  ['2027-01-04T01:00:00Z', 1.506],
  ['2027-01-04T05:00:00Z', 0.753],
  ['2027-01-08T09:59:00Z', 1.506],
  ['2027-01-09T07:00:00Z', 0.753],
])("DeepSeek's price at %s follows its weekday peak hours", async (time, dollars) => {
  vi.setSystemTime(time);
  expect(await cost({})).toBeCloseTo(dollars, 9);
});

test.each([
  ['openai', 'openai', 'gpt-6-sol'],
  ['openai', 'openai', 'gpt-4o-2024-08-06'],
  ['anthropic', 'anthropic', 'claude-sonnet-5-5'],
  ['gemini', 'google', 'gemini-3.8-flash'],
  ['gemini', 'google', 'gemini-2.5-pro'],
])(
  'the snapshot prices %s (%s) %s as its source does, short prompts and long',
  async (LLM_PROVIDER, providerId, LLM_MODEL) => {
    for (const input of [10_000, 500_000]) {
      const reported = { prompt_tokens: input, prompt_tokens_details: { cached_tokens: 4000 }, completion_tokens: 700 };
      const source = calcPrice({ input_tokens: input, cache_read_tokens: 4000, output_tokens: 700 }, LLM_MODEL, {
        providerId,
      });
      expect(await cost({ LLM_PROVIDER, LLM_MODEL }, reported)).toBeCloseTo(Number(source?.total_price), 9);
    }
  },
);

test("the user's price outranks the catalog", async () => {
  expect(await cost({}, usage, { 'deepseek-flash': { input: 1, cached: 2, output: 4 } })).toBe(7);
});

test("OpenRouter's own figure is taken", async () => {
  expect(await cost({ LLM_PROVIDER: 'openrouter', LLM_MODEL: 'a/b' }, { ...usage, cost: 0.25 })).toBe(0.25);
});

test.each([
  ['an unknown model', { LLM_MODEL: 'mystery' }, usage],
  ['a model named like a property', { LLM_MODEL: 'constructor' }, usage],
  ['a known model at an unknown host', { LLM_BASE_URL: 'https://gateway.example.org' }, usage],
  ['a local model', { LLM_PROVIDER: 'llamacpp' }, usage],
  ['usage without output', {}, { prompt_tokens: 5 }],
  ['usage that is not numbers', {}, { prompt_tokens: 'many', completion_tokens: -1 }],
])('the cost of %s is unknown, not 0', async (_, env, reported) => {
  expect(await cost(env, reported)).toBeNull();
});

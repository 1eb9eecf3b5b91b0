import { afterEach, expect, test, vi } from 'vitest';
import { generatorConfig, routerConfig } from '#core/models/config/config.ts';
import { allProviders } from '#core/models/config/providers.ts';
import { spendOf } from '#core/models/cost/spend.ts';
import { sources } from '../support/models.ts';

afterEach(() => vi.useRealTimers());

const usage = { prompt_tokens: 2e6, prompt_cache_hit_tokens: 1e6, completion_tokens: 1e6 };
async function cost(env: NodeJS.ProcessEnv, reported: object = usage, prices = {}, answeredBy?: string) {
  const given = sources(env, { prices });
  return (await spendOf(await generatorConfig(given, allProviders(given)[0]), answeredBy, { ...reported })).cost_usd;
}

test.each([
  ['2027-01-04T00:59:00Z', 0.753],
  ['2027-01-04T01:00:00Z', 1.506],
  ['2027-01-04T05:00:00Z', 0.753],
  ['2027-01-08T09:59:00Z', 1.506],
  ['2027-01-09T07:00:00Z', 0.753],
])("DeepSeek's price at %s follows its weekday peak hours", async (time, dollars) => {
  vi.setSystemTime(time);
  expect(await cost({})).toBeCloseTo(dollars, 9);
  expect(await cost({ LLM_MODEL: 'deepseek-v4-flash' })).toBeCloseTo(dollars, 9);
});

test("Claude's cache reads and writes have their own prices, under a dated name too", async () => {
  const reported = { input_tokens: 1e3, cache_read_input_tokens: 1e5, cache_creation_input_tokens: 1e4 };
  const env = { LLM_PROVIDER: 'anthropic', LLM_MODEL: 'claude-sonnet-5-5-20261001' };
  expect(await cost(env, { ...reported, output_tokens: 1e3 })).toBeCloseTo(0.002 + 0.01 + 0.025 + 0.01, 9);
});

test('a long prompt pays the higher rate', async () => {
  const at = (input_tokens: number) => cost({ LLM_PROVIDER: 'openai' }, { input_tokens, output_tokens: 0 });
  expect([await at(272_000), await at(300_000)]).toEqual([0.544, 1.2]);
});

test("Gemini's thinking tokens are paid for, though only the total has them", async () => {
  const reported = { prompt_tokens: 1000, completion_tokens: 10, total_tokens: 3000 };
  expect(await cost({ LLM_PROVIDER: 'gemini' }, reported)).toBeCloseTo(0.0015 + 0.015, 9);
});

test('a deployment is priced as the model that answered', async () => {
  const env = { LLM_BASE_URL: 'https://mine.openai.azure.com', LLM_MODEL: 'my-deployment' };
  expect(await cost(env, { input_tokens: 1000, output_tokens: 0 }, {}, 'gpt-6-sol')).toBe(0.002);
});

test('Jev charges for input alone', async () => {
  const router = routerConfig(sources({ TYPESAFE_API_KEY: 'a' }));
  expect((await spendOf(router, 'jev-1.14.0', { input_tokens: 1e6, output_tokens: null })).cost_usd).toBe(0.042);
});

test("the user's price outranks the catalog, and a free model needs no usage", async () => {
  expect(await cost({}, usage, { 'deepseek-flash': { input: 1, cached: 2, output: 4 } })).toBe(7);
  expect(await cost({}, {}, { 'deepseek-flash': { input: 0, cached: 0, output: 0 } })).toBe(0);
});

test("OpenRouter's own figure is taken", async () => {
  expect(await cost({ LLM_PROVIDER: 'openrouter', LLM_MODEL: 'a/b' }, { ...usage, cost: 0.25 })).toBe(0.25);
});

test.each([
  ['an unknown model', { LLM_MODEL: 'mystery' }, usage],
  ['a model named like a property', { LLM_MODEL: 'constructor' }, usage],
  ['a known model at an unknown host', { LLM_BASE_URL: 'https://gateway.example.org' }, usage],
  ['a model that the catalog lists without a price', { LLM_PROVIDER: 'qwen' }, usage],
  ['a local model', { LLM_PROVIDER: 'llamacpp' }, usage],
  ['usage without output', {}, { prompt_tokens: 5 }],
  ['usage that is not numbers', {}, { prompt_tokens: 'many', completion_tokens: -1 }],
])('the cost of %s is unknown, not 0', async (_, env, reported) => {
  expect(await cost(env, reported)).toBeNull();
});

import { expect, test } from 'vitest';
import { resolveModels } from '#core/models/setup/choice.ts';
import { pickModel } from '#core/models/setup/listing.ts';
import { modelStatus } from '#core/models/setup/status.ts';
import { sources } from '../support/models.ts';

const resolve = (...given: Parameters<typeof sources>) => resolveModels(sources(...given));
const generatorOf = async (...given: Parameters<typeof sources>) => (await resolve(...given)).generator;
// The status resolves the same way and asks no server, so it serves for local addresses.
const statusOf = async (...given: Parameters<typeof sources>) => (await modelStatus(sources(...given))).generator;

const openai = { baseUrl: 'https://api.openai.com/v1', model: 'gpt-6-sol', contextTokens: 9000 };
const anthropic = { baseUrl: 'https://api.anthropic.com/v1', model: 'claude-sonnet-5-5' };
const groq = { baseUrl: 'https://api.groq.com/openai/v1', model: 'openai/gpt-oss-120b' };
const openRouter = { baseUrl: 'https://openrouter.ai/api', model: 'typesafe/jev-1.14' };
const stored = {
  [`generator ${openai.baseUrl}`]: 'stored-openai',
  [`generator ${anthropic.baseUrl}`]: 'stored-anthropic',
  [`generator ${groq.baseUrl}`]: 'stored-groq',
  [`router ${openRouter.baseUrl}`]: 'stored-openrouter',
};
const several = { providers: { anthropic, groq, openai }, defaultProvider: 'openai' };
const chosen = async (choice: object, env = {}, settings: object = several) =>
  (await resolveModels({ ...sources(env, settings, stored), choice })).generator;

test.each(['LLM_API_KEY', 'DEEPSEEK_API_KEY', 'DS_KEY'])('%s alone gives DeepSeek Flash, thinking', async (name) => {
  const { generator, router } = await resolve({ [name]: ' key\n', LLM_BASE_URL: '', TYPESAFE_API_KEY: '' });
  expect(generator).toMatchObject({
    baseUrl: 'https://api.deepseek.com',
    apiKey: 'key',
    windowTokens: 1_000_000,
    wire: { model: 'deepseek-flash', api: 'chat', thinking: true, effort: 'high' },
  });
  expect(router).toBeUndefined();
});

test('a key of a known form goes to its own provider, and to no other', async () => {
  const LLM_API_KEY = 'sk-ant-0123456789';
  expect(await generatorOf({ LLM_API_KEY })).toMatchObject({ baseUrl: anthropic.baseUrl, wire: { api: 'messages' } });
  await expect(resolve({ LLM_API_KEY }, several)).rejects.toMatchObject({ code: 'MissingKey' });
  const given = { ...sources({ LLM_API_KEY }, several), choice: { provider: 'anthropic' } };
  expect((await resolveModels(given)).generator.apiKey).toBe(LLM_API_KEY);
});

test("a known provider's key is kept from a saved host that may be anyone's, and from DeepSeek", async () => {
  const other = { baseUrl: 'https://models.example.org/v1', model: 'one' };
  const refusal = /not sent. Set LLM_PROVIDER=anthropic/;
  await expect(resolve({ LLM_API_KEY: 'sk-ant-0123' }, { providers: { other } })).rejects.toThrow(refusal);
  await expect(resolve({ LLM_API_KEY: `sk-${'0a'.repeat(16)}` }, several)).rejects.toThrow(/LLM_PROVIDER=deepseek/);
  expect((await generatorOf({ LLM_API_KEY: 'AQ.0123' })).provider).toBe('gemini');
  // A shape alone says little about another host's keys, and version 0.1's one provider keeps its variable.
  const LLM_API_KEY = `sk-${'aB'.repeat(24)}`;
  expect((await generatorOf({ LLM_API_KEY }, { providers: { other } })).apiKey).toBe(LLM_API_KEY);
  expect((await generatorOf({ LLM_API_KEY: 'sk-ant-0123' }, { generator: other })).apiKey).toBe('sk-ant-0123');
});

test("the default's variable key does not follow a session to another provider", async () => {
  const given = { ...sources({ LLM_API_KEY: 'for-the-default' }, several), choice: { provider: 'groq' } };
  await expect(resolveModels(given)).rejects.toThrow(/no API key for api.groq.com.*keyVariable/);
  const settings = { providers: { openai, groq: { ...groq, keyVariable: 'MY_KEY' } } };
  expect((await chosen({ provider: 'groq' }, { MY_KEY: 'mine' }, settings)).apiKey).toBe('mine');
});

test.each([
  'https://api.openai.com/v1',
  'https://api.deepseek.com.example.org',
  'http://api.deepseek.com',
  'https://10.0.0.1.example.org',
])("%s gets neither DeepSeek's key nor OpenAI's", async (LLM_BASE_URL) => {
  const env = { LLM_BASE_URL, LLM_PROVIDER: 'deepseek', DS_KEY: 'a', DEEPSEEK_API_KEY: 'b', OPENAI_API_KEY: 'c' };
  await expect(resolve(env)).rejects.toMatchObject({
    code: 'MissingKey',
    message: expect.stringContaining('LLM_API_KEY'),
  });
});

test.each([
  ['http://localhost:11434', 'qwen3', 'ollama'],
  ['http://127.0.0.1:1234/v1', 'qwen3', 'lmstudio'],
  ['http://[::1]:8080/v1', 'qwen3', 'llamacpp'],
  ['http://192.168.1.9:8000/v1', 'qwen3', 'other'],
  ['http://workstation:4000', 'deepseek-flash', 'deepseek'],
])('%s needs no key, and with %s is taken for %s', async (LLM_BASE_URL, LLM_MODEL, provider) => {
  const status = await statusOf({ LLM_BASE_URL, LLM_MODEL, DS_KEY: 'a' });
  expect(status).toMatchObject({ endpoint: { provider }, hasKey: false, problem: undefined });
});

test.each([
  [{ LLM_PROVIDER: 'openai' }, 'responses'],
  [{ LLM_BASE_URL: 'https://api.anthropic.com' }, 'messages'],
  [{ LLM_BASE_URL: 'https://api.anthropic.com', LLM_API: 'chat' }, 'chat'],
  [{ LLM_BASE_URL: 'https://gateway.example.org', LLM_PROVIDER: 'anthropic' }, 'chat'],
  [{ LLM_BASE_URL: 'https://gateway.example.org', LLM_API: 'Messages' }, 'messages'],
  [{ LLM_BASE_URL: 'https://mine.openai.azure.com', LLM_MODEL: 'deepseek-v4-pro' }, 'chat'],
])('%o is spoken to in %s', async (env, api) => {
  expect((await generatorOf({ LLM_API_KEY: 'a', ...env })).wire.api).toBe(api);
});

test('saved settings apply with the key stored for their address', async () => {
  expect(await generatorOf({ LLM_API_KEY: 'for-another-host' }, several, stored)).toMatchObject({
    apiKey: 'stored-openai',
    fromEnvironment: false,
    windowTokens: 9000,
    wire: { provider: 'openai', model: 'gpt-6-sol', thinking: true, max_output_tokens: 4500 },
  });
});

test('a server from the environment inherits nothing from the saved one', async () => {
  const env = { LLM_BASE_URL: 'https://gateway.example.org', LLM_PROVIDER: 'llama.cpp', LLM_API_KEY: 'a' };
  expect(await generatorOf(env, several, stored)).toMatchObject({
    name: 'environment',
    fromEnvironment: true,
    windowTokens: undefined,
    wire: { provider: 'llamacpp', model: 'default' },
  });
});

test('a provider named alone brings its own address', async () => {
  const generator = await generatorOf({ LLM_PROVIDER: 'anthropic', LLM_API_KEY: 'a' }, { generator: openai }, stored);
  expect(generator).toMatchObject({ baseUrl: anthropic.baseUrl, apiKey: 'a' });
});

test.each([
  [{ provider: 'groq' }, 'groq', groq.model],
  [{ model: 'claude-opus-5-5' }, 'anthropic', 'claude-opus-5-5'],
  [{ model: 'anthropic/claude-next' }, 'anthropic', 'claude-next'],
  [{ model: 'openai/gpt-oss-20b' }, 'groq', 'openai/gpt-oss-20b'],
  [{ model: 'groq/openai/gpt-oss-20b' }, 'groq', 'openai/gpt-oss-20b'],
  [{ model: 'openai/gpt-6-luna' }, 'openai', 'gpt-6-luna'],
  [{ model: 'my-tuned-model' }, 'openai', 'my-tuned-model'],
])('the choice %o means %s and %s, whatever LLM_MODEL says', async (choice, name, model) => {
  expect(await chosen(choice, { LLM_MODEL: 'gpt-4o' })).toMatchObject({ name, model, apiKey: `stored-${name}` });
});

test("a gateway's model keeps the slash in its name", async () => {
  const env = { LLM_BASE_URL: 'https://gateway.example.org', LLM_API_KEY: 'a' };
  expect(await chosen({ model: 'qwen/qwen9' }, env, {})).toMatchObject({ name: 'environment', model: 'qwen/qwen9' });
});

test.each([
  [{ effort: 'hard' }, /no effort "hard".*off, minimal, low/],
  [{ provider: 'work' }, /"work", is not saved.*openai, anthropic, groq/],
  [{ model: ' ' }, /name is empty/],
])('the choice %o is refused with the remedy', async (choice, message) => {
  await expect(chosen(choice)).rejects.toThrow(message);
});

test("effort comes from the session, then the provider, and a model that cannot think doesn't", async () => {
  const settings = { providers: { openai: { ...openai, effort: 'low' } } };
  expect((await chosen({ model: 'gpt-6-luna' }, {}, settings)).wire).toMatchObject({ thinking: true, effort: 'low' });
  expect((await chosen({ effort: 'MAX' }, {}, settings)).wire).toMatchObject({ thinking: true, effort: 'max' });
  expect((await chosen({ effort: 'off' }, {}, settings)).wire.thinking).toBe(false);
  expect((await chosen({ model: 'gpt-4o' }, {}, settings)).wire.thinking).toBe(false);
});

test("TypeSafe's key goes to TypeSafe, whatever router is saved", async () => {
  const settings = { ...several, router: openRouter };
  expect((await resolve({}, settings, stored)).router).toMatchObject({ ...openRouter, apiKey: 'stored-openrouter' });
  expect((await resolve({ TYPESAFE_API_KEY: 'a' }, settings, stored)).router).toMatchObject({
    baseUrl: 'https://api.typesafe.ai',
    model: 'jev-latest',
    apiKey: 'a',
  });
});

test('a router turns thinking off, unless it is itself off or the session asks', async () => {
  const given = sources({ TYPESAFE_BASE_URL: 'http://localhost:11434' }, several, stored);
  const thinks = async (more = {}) => (await resolveModels({ ...given, ...more })).generator.wire.thinking;
  expect([await thinks(), await thinks({ routerOff: true }), await thinks({ choice: { effort: 'low' } })]).toEqual([
    false,
    true,
    true,
  ]);
  expect((await resolveModels(given)).router?.maxOptions).toBe(26);
});

test.each([
  [{ LLM_BASE_URL: 'localhost:11434' }, /must start with http/],
  [{ LLM_BASE_URL: 'https://me:hunter2@example.org' }, /^(?!.*hunter2).*no password/],
  [{ LLM_PROVIDER: 'olama' }, /no provider "olama".*ollama/],
  [{ LLM_PROVIDER: 'ollama' }, /No model.*LLM_MODEL/],
  [{ LLM_API: 'claude' }, /LLM_API is "claude".*chat, responses, messages, gemini/],
  [{ LLM_API_KEY: 'sk-a\nb' }, /line break/],
  [{ LLM_API_KEY: 'a', TYPESAFE_BASE_URL: 'https://api.typesafe.ai' }, /TYPESAFE_API_KEY/],
])('%o is refused with the remedy', async (env, message) => {
  await expect(resolve(env)).rejects.toThrow(message);
});

test.each([
  [['gpt-4o', 'gpt-6-sol', 'gpt-6.2-sol'], 'gpt-6-sol', 'gpt-6-sol'],
  [['gpt-4o', 'gpt-6-sol', 'gpt-6.2-sol'], 'retired', 'gpt-6.2-sol'],
  [['a/b', 'x/claude-sonnet-5', 'x/claude-sonnet-5.6:batch', 'x/claude-sonnet-5.6'], '', 'x/claude-sonnet-5.6'],
  [['claude-sonnet-4-20250514', 'claude-sonnet-4-6'], '', 'claude-sonnet-4-6'],
  [['llava:7b', 'qwen3-coder:30b'], '', 'qwen3-coder:30b'],
  [['mine.gguf'], 'default', 'mine.gguf'],
  [[], 'usual', 'usual'],
])('of %o, with the usual model "%s", a new user gets %s', (listed, usual, picked) => {
  expect(pickModel(listed, usual)).toBe(picked);
});

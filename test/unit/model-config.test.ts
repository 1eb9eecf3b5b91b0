import { expect, test } from 'vitest';
import { resolveModels } from '#core/models/config.ts';
import { sources } from '../support/models.ts';

const resolve = (...given: Parameters<typeof sources>) => resolveModels(sources(...given));
const openai = { baseUrl: 'https://api.openai.com/v1', model: 'gpt-6-sol', thinking: true, contextTokens: 9000 };
const openRouter = { baseUrl: 'https://openrouter.ai/api', model: 'typesafe/jev-1.14' };
const stored = { [openai.baseUrl]: 'stored-openai', [openRouter.baseUrl]: 'stored-openrouter' };

test.each(['LLM_API_KEY', 'DEEPSEEK_API_KEY', 'DS_KEY'])('%s alone gives DeepSeek Flash in direct mode', (name) => {
  const { generator, router } = resolve({ [name]: ' key\n', LLM_BASE_URL: '', TYPESAFE_API_KEY: '' });
  expect(generator).toMatchObject({
    baseUrl: 'https://api.deepseek.com',
    apiKey: 'key',
    wire: { model: 'deepseek-flash', thinking: false },
  });
  expect(router).toBeUndefined();
});

test.each([
  'https://api.openai.com/v1',
  'https://api.deepseek.com.example.org',
  'http://api.deepseek.com',
  'https://10.0.0.1.example.org',
])("%s gets neither DeepSeek's key nor OpenAI's", (LLM_BASE_URL) => {
  const env = { LLM_BASE_URL, LLM_PROVIDER: 'deepseek', DS_KEY: 'a', DEEPSEEK_API_KEY: 'b', OPENAI_API_KEY: 'c' };
  expect(() => resolve(env)).toThrow(
    expect.objectContaining({ code: 'MissingKey', message: expect.stringContaining('LLM_API_KEY') }),
  );
});

test.each([
  ['http://localhost:11434', 'qwen3', 'ollama'],
  ['http://127.0.0.1:1234/v1', 'qwen3', 'lmstudio'],
  ['http://[::1]:8080/v1', 'qwen3', 'llamacpp'],
  ['http://192.168.1.9:8000/v1', 'qwen3', 'other'],
  ['http://workstation:4000', 'deepseek-flash', 'deepseek'],
])('%s needs no key, and with %s is taken for %s', (LLM_BASE_URL, LLM_MODEL, provider) => {
  expect(resolve({ LLM_BASE_URL, LLM_MODEL, DS_KEY: 'a' }).generator).toMatchObject({ provider, apiKey: undefined });
});

test('saved settings apply with the key stored for their address', () => {
  expect(resolve({ LLM_API_KEY: 'for-another-host' }, { generator: openai }, stored).generator).toMatchObject({
    apiKey: 'stored-openai',
    fromEnvironment: false,
    windowTokens: 9000,
    wire: { provider: 'openai', model: 'gpt-6-sol', thinking: true, max_output_tokens: 4500 },
  });
});

test('a server from the environment inherits nothing from the saved one', () => {
  const env = { LLM_BASE_URL: 'http://127.0.0.1:9000', LLM_PROVIDER: 'llama.cpp' };
  expect(resolve(env, { generator: openai }, stored).generator).toMatchObject({
    apiKey: undefined,
    fromEnvironment: true,
    windowTokens: undefined,
    wire: { provider: 'llamacpp', model: 'default', thinking: false },
  });
});

test('a provider named alone brings its own address', () => {
  const { generator } = resolve({ LLM_PROVIDER: 'anthropic', LLM_API_KEY: 'a' }, { generator: openai }, stored);
  expect(generator).toMatchObject({ baseUrl: 'https://api.anthropic.com/v1', apiKey: 'a' });
});

test("TypeSafe's key goes to TypeSafe, whatever router is saved", () => {
  const settings = { generator: openai, router: openRouter };
  expect(resolve({}, settings, stored).router).toMatchObject({ ...openRouter, apiKey: 'stored-openrouter' });
  expect(resolve({ TYPESAFE_API_KEY: 'a' }, settings, stored).router).toMatchObject({
    baseUrl: 'https://api.typesafe.ai',
    model: 'jev-latest',
    apiKey: 'a',
  });
});

test('a router turns thinking off, unless it is itself turned off', () => {
  const given = sources({ TYPESAFE_BASE_URL: 'http://localhost:11434' }, { generator: openai }, stored);
  expect(resolveModels(given)).toMatchObject({ generator: { wire: { thinking: false } }, router: { maxOptions: 26 } });
  expect(resolveModels({ ...given, routerOff: true })).toEqual({
    generator: expect.objectContaining({ wire: expect.objectContaining({ thinking: true }) }),
  });
});

test.each([
  [{ LLM_BASE_URL: 'localhost:11434' }, /must start with http/],
  [{ LLM_BASE_URL: 'https://me:hunter2@example.org' }, /^(?!.*hunter2).*no password/],
  [{ LLM_PROVIDER: 'olama' }, /no provider "olama".*ollama/],
  [{ LLM_PROVIDER: 'ollama' }, /No model.*LLM_MODEL/],
  [{ LLM_API_KEY: 'sk-a\nb' }, /line break/],
  [{ LLM_API_KEY: 'a', TYPESAFE_BASE_URL: 'https://api.typesafe.ai' }, /TYPESAFE_API_KEY/],
])('%o is refused with the remedy', (env, message) => {
  expect(() => resolve(env)).toThrow(message);
});

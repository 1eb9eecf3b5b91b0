import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, onTestFinished, test } from 'vitest';
import { modelHandlers } from '#core/api/models.ts';
import { profileFor } from '#core/models/profiles.ts';
import { modelsFor } from '#core/models/setup/choice.ts';
import { findServers, presets, usualLocalServers } from '#core/models/setup/probe.ts';
import { KeyStore } from '#core/platform/key-store.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { startJsonServer } from '../support/json-server.ts';
import { standIn } from '../support/models.ts';
import { scratch } from '../support/scratch.ts';
import { fail, GENERATOR_KEY, ROUTER_KEY, say, startStandIn } from '../support/stand-in/index.ts';

function setUp({ settings = '', env = {}, keys = {} } = {}) {
  const home = scratch(settings ? { 'settings.json': settings } : {});
  const belay = { home, env, keys: new KeyStore(home, new Secrets()) };
  void belay.keys.adopt(keys);
  return {
    home,
    keys: belay.keys,
    api: modelHandlers(belay),
    text: () => readFileSync(join(home, 'settings.json'), 'utf8'),
    resolve: async (choice?) => modelsFor(belay, { choice }),
  };
}

async function jsonServer(answer: Parameters<typeof startJsonServer>[0]) {
  const server = await startJsonServer(answer);
  onTestFinished(server.close);
  return server.url;
}

test('a key alone is tested with a model that the server lists, and nothing is stored', async () => {
  const { url, requests } = await standIn({ replies: [say('OK'), fail(402)] });
  const { api, home } = setUp();
  const tryIt = () =>
    api['models.test']({ role: 'generator', endpoint: { baseUrl: url, model: '' }, key: GENERATOR_KEY });
  const [first, second] = [await tryIt(), await tryIt()];
  expect(first).toMatchObject({ models: ['deepseek-flash'], model: 'deepseek-flash', keyName: `generator ${url}` });
  expect([first.problem, second.problem?.code]).toEqual([undefined, 'NoCredit']);
  expect(requests[0].body.max_tokens).toBe(32);
  expect(existsSync(join(home, 'settings.json'))).toBe(false);
});

test.each(presets().generator.filter(({ baseUrl, needsKey }) => baseUrl && needsKey))(
  'a key for $id gets an answer in its own format with no model named, and a wrong one is called wrong',
  async ({ id }) => {
    const { env, requests } = await standIn({ provider: id, replies: [say('OK')] });
    const endpoint = {
      provider: id,
      baseUrl: env.LLM_BASE_URL,
      model: '',
      api: profileFor({ provider: id, model: '' }).api,
    };
    const tryIt = (key) => setUp().api['models.test']({ role: 'generator', endpoint, key });
    expect((await tryIt('wrong-0123456789')).problem?.code).toBe('BadKey');
    const { problem, model } = await tryIt(GENERATOR_KEY);
    // Bedrock lists nothing, so it gets its row's model.
    const expected = id === 'bedrock' ? profileFor({ provider: id, model: '' }).model : env.LLM_MODEL;
    expect([problem, model, requests.length]).toEqual([undefined, expected, 1]);
  },
);

test('a router is tested by a real decision, and its key has a name of its own', async () => {
  const { url, routerRequests } = await standIn({ routes: ['yes'] });
  const { api } = setUp();
  const result = await api['models.test']({ role: 'router', endpoint: { baseUrl: url, model: '' }, key: ROUTER_KEY });
  expect([result.problem, result.model, result.keyName]).toEqual([undefined, 'jev-latest', `router ${url}`]);
  expect(routerRequests).toHaveLength(1);
});

test('a bad key, address or model names its cause', async () => {
  const { url } = await standIn({ models: ['deepseek-flash'] });
  const gone = await startStandIn();
  await gone.close();
  const { api } = setUp();
  const problem = async (baseUrl, model = 'deepseek-flash', key = GENERATOR_KEY) =>
    (await api['models.test']({ role: 'generator', endpoint: { baseUrl, model }, key })).problem;
  expect((await problem(url, '', 'sk-wrong-0123456789'))?.code).toBe('BadKey');
  expect((await problem(`${url}/wrong`))?.message).toContain('404');
  expect((await problem(url, 'mystery'))?.message).toContain('mystery');
  expect((await problem(gone.url))?.code).toBe('Unavailable');
  expect((await problem('localhost:11434'))?.code).toBe('BadConfig');
});

test('a refused key is not repeated', async () => {
  const baseUrl = await jsonServer(({ headers }, response) =>
    response.writeHead(401).end(JSON.stringify({ error: { message: `Wrong: ${headers.authorization}` } })),
  );
  const endpoint = { baseUrl, model: 'x' };
  const result = await setUp().api['models.test']({ role: 'generator', endpoint, key: GENERATOR_KEY });
  expect(result.problem?.code).toBe('BadKey');
  expect(JSON.stringify(result)).not.toContain(GENERATOR_KEY);
});

test('the key in the environment is tried on its own host and on no other', async () => {
  const [own, other] = [await standIn({ replies: [say('OK')] }), await standIn()];
  const { api } = setUp({ env: own.env });
  const tryAt = (baseUrl) => api['models.test']({ role: 'generator', endpoint: { baseUrl, model: 'deepseek-flash' } });
  expect((await tryAt(own.env.LLM_BASE_URL)).problem).toBeUndefined();
  expect((await tryAt(other.url)).problem?.code).toBe('MissingKey');
});

test.each([
  ['https://api.anthropic.com/v1', 'anthropic', 'claude-sonnet-5-5', 'messages'],
  ['https://generativelanguage.googleapis.com/v1beta/openai', 'gemini', 'gemini-3.8-flash', 'gemini'],
  ['https://api.openai.com/v1', 'openai', 'gpt-6-sol', 'responses'],
])("version 0.1's settings and key for %s move to the native format", async (baseUrl, provider, model, api) => {
  const generator = { provider, baseUrl, model, thinking: false, contextTokens: 50_000 };
  const settings = `// Mine\r\n${JSON.stringify({ generator, theme: 'dark' })}`;
  const user = setUp({ settings, keys: { [new URL(baseUrl).origin]: 'old-key' } });
  const expected = { name: provider, apiKey: 'old-key', windowTokens: 50_000, wire: { api, model, thinking: false } };
  expect((await user.resolve()).generator).toMatchObject(expected);
  expect(user.text()).toBe(settings);

  const groq = { baseUrl: 'https://api.groq.com/openai/v1', model: 'x' };
  await user.api['models.save']({ endpoint: groq });
  expect((await user.resolve({ provider })).generator).toMatchObject(expected);
  expect(user.text()).toContain('// Mine');
  expect(parse(user.text())).toEqual({
    theme: 'dark',
    defaultProvider: 'groq',
    providers: { [provider]: { provider, baseUrl, model, effort: 'off', contextTokens: 50_000 }, groq },
  });
});

test("a router's key and a model's key for one host stay apart, and an old shared one lasts while it is used", async () => {
  const [host, generator, router] = ['', '/api/v1', '/api'].map((path) => `https://openrouter.ai${path}`);
  const settings = JSON.stringify({
    generator: { baseUrl: generator, model: 'a/b' },
    router: { baseUrl: router, model: '' },
  });
  const user = setUp({ settings, keys: { [host]: 'shared', [`router ${router}`]: 'new' } });
  expect(await user.resolve()).toMatchObject({ generator: { apiKey: 'shared' }, router: { apiKey: 'new' } });
  await user.api['models.remove']({});
  expect(user.keys.names()).toEqual([host]);
  await user.api['models.remove']({ name: 'openrouter' });
  expect(user.keys.names()).toEqual([]);
});

test('saving again keeps the options, and another address is another provider', async () => {
  const ollama = { baseUrl: 'http://nas.local:11434/v1', model: 'a', effort: 'low', contextTokens: 9000 };
  const { api, text } = setUp({ settings: JSON.stringify({ providers: { ollama } }) });
  await api['models.save']({ endpoint: { baseUrl: `${ollama.baseUrl}/`, model: 'b' } });
  const second = { baseUrl: 'http://desk.local:11434/v1', model: 'c' };
  expect(await api['models.save']({ endpoint: second })).toEqual({ provider: 'ollama-2', model: 'c' });
  await api['models.setDefault']({ choice: { provider: 'ollama', effort: 'high' } });
  expect(parse(text())).toEqual({
    providers: { ollama: { ...ollama, model: 'b', effort: 'high' }, 'ollama-2': second },
    defaultProvider: 'ollama',
  });
});

test('the options have windows and prices, a bare name finds its local server, and no answer holds a key', async () => {
  const local = await standIn({ provider: 'ollama', models: ['qwen3:latest', 'nomic-embed-text', 'gemma4'] });
  const providers = {
    deepseek: { baseUrl: (await standIn()).url, provider: 'deepseek', model: '' },
    ollama: { baseUrl: local.url, provider: 'ollama', model: 'gemma4' },
  };
  const { api, resolve } = setUp({ settings: JSON.stringify({ providers }), env: { LLM_API_KEY: GENERATOR_KEY } });
  const [known, listed] = [
    await api['models.options']({ listed: false }),
    await api['models.options']({ listed: true }),
  ];
  expect(known.options.map(({ model }) => model)).toEqual(['deepseek-flash', 'deepseek-v4-pro', 'gemma4']);
  expect(listed.options.map(({ model }) => model)).toEqual(['deepseek-flash', 'gemma4', 'qwen3:latest']);
  expect(listed.options[0]).toMatchObject({ windowTokens: 1e6, price: { output: expect.any(Number) } });
  expect((await resolve({ model: 'qwen3' })).generator).toMatchObject({ name: 'ollama', apiKey: undefined });
  const status = await api['models.status']({});
  expect(status).toMatchObject({ ready: true, saved: [{ hasKey: true, isDefault: true }, { hasKey: false }] });
  expect(JSON.stringify([status, listed])).not.toContain(GENERATOR_KEY);
});

test('only the servers that answer are found', async () => {
  const [running, gone] = [await standIn({ provider: 'ollama' }), await startStandIn()];
  await gone.close();
  const addresses = [gone.url, `${running.url}/not-an-api`, running.url];
  expect(await findServers(addresses.map((baseUrl) => ({ id: 'ollama', label: 'Ollama', baseUrl })))).toEqual([
    { provider: 'ollama', label: 'Ollama', baseUrl: running.url, models: ['local-model'] },
  ]);
  expect(usualLocalServers().map(({ baseUrl }) => new URL(baseUrl).host)).toEqual(
    [11434, 1234, 8080, 8000].map((port) => `127.0.0.1:${port}`),
  );
});

test.each(['ollama', 'llamacpp'] as const)('%s is asked for its window, named or not', async (provider) => {
  const { env, requests } = await standIn({ provider, windowTokens: 4096 });
  for (const LLM_PROVIDER of [provider, '']) {
    expect((await setUp({ env: { ...env, LLM_PROVIDER } }).resolve()).generator).toMatchObject({
      windowTokens: 4096,
      truncates: provider === 'ollama',
      wire: { max_output_tokens: 2048 },
    });
  }
  expect(requests).toEqual([]);
});

test.each([
  [
    'LM Studio',
    '/api/v0/models',
    { data: [{ id: 'm', max_context_length: 131_072, loaded_context_length: 8000 }] },
    8000,
  ],
  [
    'vLLM',
    '/v1/models',
    {
      data: [
        { id: 'other', max_model_len: 1 },
        { id: 'm', max_model_len: 8000 },
      ],
    },
    8000,
  ],
  ['a server that talks nonsense', '/v1/models', { data: [{ id: 'm', max_model_len: 'lots' }] }, undefined],
])('the window of %s', async (_, path, body, windowTokens) => {
  const url = await jsonServer((request) => request.url === path && body);
  const { generator } = await setUp({ env: { LLM_BASE_URL: `${url}/v1`, LLM_MODEL: 'm' } }).resolve();
  expect(generator.windowTokens).toBe(windowTokens);
});

const download = {
  anthropic: {
    models: {
      'claude-next': {
        reasoning: true,
        reasoning_options: [{ type: 'toggle' }, { type: 'effort', values: ['low', 'high', 'extreme', null] }],
        modalities: { input: ['text', 'image'] },
        limit: { context: 2e6, output: 4000 },
        cost: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 },
      },
      'claude-opus-5-5': { reasoning: true, limit: { context: 500_000 } },
      broken: { limit: 'none' },
    },
  },
};
const withCatalog = (BELAY_CATALOG_URL) => setUp({ env: { BELAY_CATALOG_URL, LLM_API_KEY: 'sk-ant-0123456789' } });

test('a refresh adds models and corrects facts, and keeps those that it lacks', async () => {
  const { api, resolve } = withCatalog(await jsonServer(() => download));
  const before = await api['models.catalog']({});
  expect(before.source).toContain('MIT');
  expect((await api['models.refreshCatalog']({})).models).toBe(before.models + 1);
  expect((await resolve({ model: 'claude-next' })).generator).toMatchObject({
    windowTokens: 2e6,
    wire: { efforts: ['off', 'low', 'high'], max_output_tokens: 4000 },
  });
  const { options } = await api['models.options']({ listed: false });
  const option = (name) => options.find(({ model }) => model === name);
  expect(option('claude-next')?.price).toEqual({ input: 3, cached: 0.3, cacheWrite: 3.75, output: 15 });
  expect(option('claude-opus-5-5')).toMatchObject({ windowTokens: 500_000, price: { input: 4 }, vision: true });
});

test.each([
  [(response) => response.writeHead(503).end(), /HTTP 503/],
  [(response) => response.writeHead(200).end('<html>Sign in to the network</html>'), /not JSON/],
  [(response) => response.writeHead(200).end(JSON.stringify(download).slice(0, 90)), /cut short/],
  [(response) => response.writeHead(200).end('{"anthropic":{"models":{}}}'), /no known provider/],
  [(response) => response.writeHead(200).end('null'), /no known provider/],
  [(response) => response.writeHead(200).write('{', () => response.destroy()), /closed|reset|aborted/i],
])('bad download %# names its cause and loses nothing', async (respond, cause) => {
  let downloads = 0;
  const { api, home } = withCatalog(await jsonServer((_, response) => (downloads++ ? respond(response) : download)));
  await api['models.refreshCatalog']({});
  const saved = readFileSync(join(home, 'catalog.json'), 'utf8');
  await expect(api['models.refreshCatalog']({})).rejects.toThrow(cause);
  expect(readFileSync(join(home, 'catalog.json'), 'utf8')).toBe(saved);
});

test('a damaged catalog is reported, and stops no run', async () => {
  const { api, home, resolve } = withCatalog('not an address');
  writeFileSync(join(home, 'catalog.json'), '{"providers":');
  expect((await api['models.catalog']({})).problem).toContain('catalog.json cannot be used');
  expect((await resolve()).generator.windowTokens).toBe(1e6);
  await expect(api['models.refreshCatalog']({})).rejects.toThrow('BELAY_CATALOG_URL must start with');
});

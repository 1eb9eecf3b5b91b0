import { expect, test } from 'vitest';
import { findServers, modelStatus, providerChoices, testEndpoint, usualLocalServers } from '#core/models/probe.ts';
import { sources, standIn } from '../support/models.ts';
import { fail, GENERATOR_KEY, ROUTER_KEY, say, startStandIn } from '../support/stand-in/index.ts';

test('a generator is tested by a real answer, with its stored key', async () => {
  const { url, requests } = await standIn({ replies: [say('OK'), fail(402)] });
  const tryIt = () =>
    testEndpoint(sources({}, {}, { [url]: GENERATOR_KEY }), 'generator', { baseUrl: url, model: 'deepseek-flash' });
  expect(await tryIt()).toEqual({ models: ['deepseek-flash'], elapsedMs: expect.any(Number) });
  expect(await tryIt()).toMatchObject({ models: ['deepseek-flash'], problem: { code: 'NoCredit' } });
  expect(requests[0].body.max_tokens).toBe(32);
});

test('a router is tested by a real decision', async () => {
  const { url, routerRequests } = await standIn({ routes: ['yes'] });
  const result = await testEndpoint(sources({}, {}, { [url]: ROUTER_KEY }), 'router', {
    baseUrl: url,
    model: 'jev-latest',
  });
  expect(result).toEqual({ models: ['jev-latest'], elapsedMs: expect.any(Number) });
  expect(routerRequests).toHaveLength(1);
});

test('with no model named, the models are only listed', async () => {
  const { url, requests } = await standIn({ provider: 'ollama' });
  const result = await testEndpoint(sources({}), 'generator', { provider: 'ollama', baseUrl: url, model: '' });
  expect(result).toEqual({ models: ['local-model'], elapsedMs: expect.any(Number) });
  expect(requests).toEqual([]);
});

test('the key in the environment is tried on its own host and on no other', async () => {
  const [own, other] = [await standIn({ replies: [say('OK')] }), await standIn()];
  const tryAt = (baseUrl: string) => testEndpoint(sources(own.env), 'generator', { baseUrl, model: 'deepseek-flash' });
  expect((await tryAt(own.url)).problem).toBeUndefined();
  expect((await tryAt(other.url)).problem?.code).toBe('MissingKey');
});

test('a bad address is a result, not a failure', async () => {
  const result = await testEndpoint(sources({}), 'generator', { baseUrl: 'localhost:11434', model: 'x' });
  expect(result.problem?.code).toBe('BadConfig');
});

test('only the servers that answer are found', async () => {
  const [running, gone] = [await standIn({ provider: 'ollama' }), await startStandIn()];
  await gone.close();
  const candidates = [gone.url, `${running.url}/not-an-api`, running.url].map((baseUrl) => ({
    id: 'ollama',
    label: 'Ollama',
    baseUrl,
  }));
  expect(await findServers(candidates)).toEqual([
    { provider: 'ollama', label: 'Ollama', baseUrl: running.url, models: ['local-model'] },
  ]);
});

test('the usual local servers are on loopback, and need no key', () => {
  expect(usualLocalServers().map(({ baseUrl }) => new URL(baseUrl).host)).toEqual(
    [11434, 1234, 8080, 8000].map((port) => `127.0.0.1:${port}`),
  );
  expect(providerChoices().generator[0]).toMatchObject({ id: 'deepseek', needsKey: true });
});

test('the status says what is in effect and what is missing, and holds no key', () => {
  expect(modelStatus(sources({}))).toMatchObject({
    ready: false,
    generator: { hasKey: false, problem: { code: 'MissingKey' } },
  });
  const status = modelStatus(sources({ DS_KEY: GENERATOR_KEY, TYPESAFE_API_KEY: ROUTER_KEY }));
  expect(status).toMatchObject({
    ready: true,
    generator: { endpoint: { provider: 'deepseek', model: 'deepseek-flash' }, fromEnvironment: true, hasKey: true },
    router: { endpoint: { provider: 'typesafe' } },
  });
  expect(JSON.stringify(status)).not.toContain('0123456789');
});

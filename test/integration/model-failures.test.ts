import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Connection } from '#core/mcp/connection.ts';
import { withRetries } from '#core/models/transport/retry.ts';
import { setSystemProxy } from '#core/platform/http-proxy.ts';
import { generatorBench, standIn } from '../support/models.ts';
import { startProxy } from '../support/proxy.ts';
import { call, events, fail, GENERATOR_KEY, hang, type Reply, say, startStandIn } from '../support/stand-in/index.ts';

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const error = (message: string, more = {}) => ({ error: { message, ...more } });
const partial = call('read', { path: 'a' });

/** Asks under the retry policy, and keeps what it announced. */
async function retrying(replies: Reply[], options = {}) {
  const bench = await generatorBench({ replies }, options);
  const retries: { attempt: number; delayMs: number; message: string }[] = [];
  const run = (onProgress?: () => void) =>
    withRetries(() => bench.ask({}, onProgress), {
      signal: bench.stop.signal,
      onRetry: (retry) => retries.push(retry),
    });
  return { ...bench, retries, run };
}

test.each([
  ['a bad key', fail(401, error('Authentication Fails')), 'BadKey', /refused the API key.*LLM_API_KEY/],
  ["Gemini's bad key", fail(400, [error('API key not valid.')]), 'BadKey', /API key not valid/],
  ['a region that is not served', fail(403, error('Country not supported')), 'Rejected', /denied access.*Country/],
  ['a key without permission', fail(403, error('Your API key does not have permission')), 'Rejected', /denied access/],
  ['a model without tools', fail(400, error('gemma:2b does not support tools')), 'Rejected', /can call tools/],
  ['a place that is not served', fail(400, error('User location is not supported')), 'Rejected', /another model or/],
  ['a spending cap', fail(400, error('You have reached your specified API usage limits.')), 'NoCredit', /usage limits/],
  ['a bad key under 403', fail(403, error('Invalid API Key')), 'BadKey', /refused the API key/],
  ['a limit for the day', fail(429, error('Limit reached on tokens per day (TPD)')), 'RateLimited', /for the day/],
  [
    'a prompt over the limit for a minute',
    fail(413, error('tokens per minute (TPM): Limit 8000')),
    'PromptTooLong',
    /in a minute/,
  ],
  ["a template's refusal", fail(500, error('Jinja Exception: No system role')), 'Rejected', /No system role/],
  ['no balance', fail(402, error('Insufficient Balance')), 'NoCredit', /Insufficient Balance.*Top it up/],
  ["OpenAI's empty quota", fail(429, error('Over quota', { code: 'insufficient_quota' })), 'NoCredit', /Over quota/],
  ['an unknown model', fail(404, { error: 'No such model' }), 'Rejected', /No such model.*LLM_MODEL/],
  ['a call that cannot be forced', fail(400, error('Bad tool_choice')), 'Rejected', /LLM_PROVIDER/],
  [
    'too many tokens',
    fail(400, { message: 'too many tokens: the prompt cannot exceed 4081' }),
    'PromptTooLong',
    /4081/,
  ],
  ['too large a body', fail(413, '<html><title>Too Large</title>'), 'PromptTooLong', /Too Large/],
  ['an overflow under 200', { fault: error('maximum context length is 8192') }, 'PromptTooLong', /8192/],
  ['no credit under 200', fail(200, error('Add credits', { code: 402 })), 'NoCredit', /Add credits/],
  ['a content filter', { ...say('I'), finish: 'content_filter' }, 'Rejected', /content filter/],
  ['a wait of an hour', fail(429, '', { 'retry-after': '3600' }), 'RateLimited', /Wait 3600 s/],
  ['the end of the script', undefined, 'Rejected', /no more replies/],
])('%s is not retried, and names its cause', async (_, reply, code, message) => {
  const { run, server } = await retrying(reply ? [reply] : []);
  await expect(run()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(server.requests).toHaveLength(1);
});

test.each<[string, Reply, RegExp]>([
  ['a 500', fail(500, error('Oops')), /unavailable.*Oops/],
  ["a gateway's page", fail(502, '<html><title>Bad Gateway</title></html>'), /HTTP 502: Bad Gateway/],
  ['a limit on tokens', fail(429, error('Too many tokens for this context window tier')), /rate limit/],
  [
    'a limit on tokens in the stream',
    { fault: error('Too many tokens, please wait before trying again.') },
    /rate limit/,
  ],
  ['a limit that a gateway passes on', fail(400, error('Rate limit: too many input tokens')), /rate limit/],
  ["Groq's lack of capacity", fail(498, error('capacity_exceeded')), /unavailable.*498/],
  ['an error in the stream', { ...partial, fault: error('Upstream died', { code: 502 }) }, /Upstream died/],
  ['a stream with no finish reason', { ...partial, fault: 'end' }, /broke off/],
  ['a dropped connection', { ...partial, fault: 'reset' }, /dropped the connection/],
  ['a stream of keep-alives', hang(partial), /sent nothing/],
  ['a server short of capacity', { ...partial, finish: 'insufficient_system_resource' }, /gave up/],
  ['an event that is not JSON', fail(200, 'data: {"cho\n\n', { 'content-type': 'text/event-stream' }), /not JSON/],
  ['an event of the wrong shape', events({ choices: 7 }), /malformed/],
  ['a web page', fail(200, '<html>Sign in</html>', { 'content-type': 'text/html' }), /malformed/],
])('%s is retried in the open, and none of it is used', async (_, reply, message) => {
  const { run, retries } = await retrying([reply, say('Done.')], { timeoutMs: reply.fault === 'hang' ? 500 : 60_000 });
  expect(await run()).toMatchObject({ text: 'Done.', calls: [] });
  expect(retries[0]).toMatchObject({ attempt: 1, message: expect.stringMatching(message) });
});

test('retries wait as long as the server asks, and end', async () => {
  const busy = (headers: object) => fail(503, '', headers);
  const past = new Date(0).toUTCString();
  const replies = [
    busy({ 'retry-after-ms': '7' }),
    busy({ 'retry-after': past }),
    ...Array(9).fill(busy({ 'retry-after': '0.01' })),
  ];
  const { run, retries, server } = await retrying(replies);
  await expect(run()).rejects.toMatchObject({ code: 'Unavailable' });
  expect(retries.map(({ delayMs }) => delayMs)).toEqual([7, 0, 10, 10, 10]);
  expect(server.requests).toHaveLength(6);
});

test.each([
  [[error('Quota exceeded', { details: [{ retryDelay: '37s' }] })], 37_000],
  [error('Please try again in 1m2.5s.'), 62_500],
  [error('Please try again in 250ms.'), 250],
])('the wait that %j states is kept to', async (body, retryAfterMs) => {
  const { ask } = await generatorBench({ replies: [fail(429, body)] });
  await expect(ask()).rejects.toMatchObject({ code: 'RateLimited', retryAfterMs });
});

test.each([
  ['Requested 9000 tokens, but the model only supports 8,192.', 8192],
  ['prompt token count of 135355 exceeds the limit of 128000', 128_000],
  ['number of input tokens (204703) has exceeded max_prompt_tokens (202752) limit.', 202_752],
  ['Total tokens of image and text exceed max message tokens', undefined],
])('%j is an overflow', async (message, windowTokens) => {
  const { ask } = await generatorBench({ replies: [fail(400, error(message))] });
  await expect(ask()).rejects.toMatchObject({ code: 'PromptTooLong', windowTokens });
});

test('a rate limit that states no wait is tried for more than a minute', async () => {
  const { ask } = await generatorBench({ replies: [fail(429, error('Slow down'))] });
  const { delaysMs } = await ask().catch((failure) => failure);
  // Jitter takes up to a quarter off.
  expect(delaysMs.reduce((sum: number, delayMs: number) => sum + delayMs * 0.75, 0)).toBeGreaterThan(60_000);
});

test('a refused connection is given up after waits of three seconds at most', async () => {
  const gone = await startStandIn();
  await gone.close();
  const { run, retries } = await retrying([], { env: gone.env });
  await expect(run()).rejects.toThrow(/cannot be reached.*ECONNREFUSED.*that it is running/);
  expect(retries.reduce((sum, { delayMs }) => sum + delayMs, 0)).toBeLessThanOrEqual(3000);
});

test('a failure to connect securely is not retried', async () => {
  const plain = await standIn();
  const { run, retries } = await retrying([], { env: { LLM_BASE_URL: plain.url.replace('http:', 'https:') } });
  await expect(run()).rejects.toThrow(/no secure connection.*serves HTTPS/);
  expect(retries).toEqual([]);
});

test('a stream that the machine slept through is retried on waking', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { run, retries } = await retrying([hang(say('Half')), say('Whole.')], { timeoutMs: 600_000 });
  const sleep = vi.fn().mockImplementationOnce(() => vi.setSystemTime(Date.now() + 120_000));
  expect((await run(sleep)).text).toBe('Whole.');
  expect(retries).toMatchObject([{ message: expect.stringMatching(/slept/) }]);
});

test('a connection that sat idle through a sleep is not trusted', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { ask, server } = await generatorBench({ replies: () => say('Yes.') });
  await ask();
  vi.setSystemTime(Date.now() + 3_600_000);
  await ask();
  expect(server.connections()).toBe(2);
});

test('a server that says it is at work is waited for', async () => {
  const slow = async () => setTimeout(1200, say('At last.'));
  const { ask } = await generatorBench({ replies: slow, processingEveryMs: 20 }, { timeoutMs: 500 });
  expect((await ask()).text).toBe('At last.');
});

test('an abort in the middle of a stream throws its reason and is not retried', async () => {
  const { run, stop, retries } = await retrying([hang(say('Half'))]);
  const reason = new Error('Stopped');
  await expect(run(() => stop.abort(reason))).rejects.toBe(reason);
  expect(retries).toEqual([]);
});

test('a retry is announced with its cause, and without advice to the user', async () => {
  const { run, retries } = await retrying([fail(503, error('Busy'), { 'retry-after': '0' }), say('Hi.')]);
  await run();
  expect(retries).toMatchObject([{ message: expect.stringMatching(/is unavailable \(HTTP 503: Busy\)\.$/) }]);
});

test('an abort ends the wait for a retry', async () => {
  const { ask, stop } = await generatorBench({ replies: [fail(429, '', { 'retry-after': '100' })] });
  const reason = new Error('Stopped');
  await expect(
    withRetries(ask, { signal: stop.signal, onRetry: () => setImmediate(() => stop.abort(reason)) }),
  ).rejects.toBe(reason);
});

test('an error that repeats the key is shown without it', async () => {
  const { ask } = await generatorBench({ replies: [fail(401, error(`Wrong key: ${GENERATOR_KEY}`))] });
  await expect(ask()).rejects.toThrow('Wrong key: …');
});

test('a redirect is not followed', async () => {
  const elsewhere = await standIn();
  const location = `${elsewhere.url}/v1/chat/completions`;
  const { ask } = await generatorBench({ replies: [fail(307, '', { location })] });
  await expect(ask()).rejects.toThrow(`moved to ${location}`);
  expect(elsewhere.connections()).toBe(0);
});

test("OpenAI's variables reach no server", async () => {
  const ambient = { OPENAI_API_KEY: 'ambient', OPENAI_ORG_ID: 'ambient', OPENAI_CUSTOM_HEADERS: 'x-a: ambient' };
  for (const [name, value] of Object.entries(ambient)) vi.stubEnv(name, value);
  const { ask, server } = await generatorBench(
    { provider: 'other', replies: [say('Hi.')] },
    { env: { ...ambient, LLM_API_KEY: '' } },
  );
  await ask();
  expect(JSON.stringify(server.requests[0].headers)).not.toMatch(/ambient|authorization/);
});

async function refusingProxy() {
  const tunnels: string[] = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push([request.url, ...request.rawHeaders].join(' '));
    socket.end('HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, '');
  return { tunnels, host: `127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

test.each(['a variable', 'the system'])(
  'a remote server is reached through the proxy of %s, which sees no key, and a local one directly',
  async (source) => {
    const { tunnels, host } = await refusingProxy();
    if (source === 'a variable') vi.stubEnv('https_proxy', `http://${host}`);
    setSystemProxy(async () => (source === 'the system' ? `PROXY ${host}; DIRECT` : 'DIRECT'));
    onTestFinished(() => setSystemProxy(undefined));

    const remote = await generatorBench({}, { env: { LLM_BASE_URL: 'https://models.invalid/v1' } });
    await expect(remote.ask()).rejects.toThrow(/HTTP 502/);
    await (await generatorBench({ replies: [say('Hi.')] })).ask();
    expect(tunnels).toEqual([expect.stringMatching(/^models\.invalid:443 /)]);
    expect(tunnels[0]).not.toContain(GENERATOR_KEY);
  },
);

test('a remote MCP server is reached through the proxy too', async () => {
  const { tunnels, host } = await refusingProxy();
  vi.stubEnv('https_proxy', `http://${host}`);
  const connection = new Connection({ onStderr() {}, onOffer() {}, onLost() {} });
  await expect(connection.open({ transport: 'http', url: 'https://tools.invalid/mcp', headers: {} })).rejects.toThrow();
  // One try for the current revision of the protocol, and one for the older ones.
  expect(tunnels).toEqual(Array(2).fill(expect.stringMatching(/^tools\.invalid:443 /)));
});

test.each([
  ['http', 'http://name:word@', `models.invalid:80 Basic ${btoa('name:word')}`],
  ['socks5', 'socks5h://', 'models.invalid:80'],
] as const)('a reply comes through a %s proxy', async (kind, start, asked) => {
  const proxy = await startProxy(kind, (await standIn({ replies: [say('Hi.')] })).url);
  onTestFinished(proxy.close);
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, '');
  vi.stubEnv('ALL_PROXY', start + proxy.host);
  const { ask } = await generatorBench({}, { env: { LLM_BASE_URL: 'http://models.invalid/v1' } });
  expect((await ask()).text).toBe('Hi.');
  expect(proxy.asked).toEqual([asked]);
});

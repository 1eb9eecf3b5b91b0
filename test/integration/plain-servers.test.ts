import type { ServerResponse } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createGenerator } from '#core/models/generator.ts';
import { resolveModels } from '#core/models/setup/choice.ts';
import { testEndpoint } from '#core/models/setup/probe.ts';
import { KeyStore } from '#core/platform/key-store.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { startJsonServer } from '../support/json-server.ts';
import { prompt, sources } from '../support/models.ts';
import { scratch } from '../support/scratch.ts';

// Servers that answer one path with events written by hand, and share nothing with the stand-in.

const chatEvents = [{ choices: [{ delta: { content: 'Hello.' }, finish_reason: 'stop' }] }];

function stream(response: ServerResponse, events: object[]) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
}

async function serve(path: string, events: object[], otherwise = (_: ServerResponse): unknown => undefined) {
  const posts: string[] = [];
  const server = await startJsonServer(({ method, url = '' }, response) => {
    if (method === 'POST') posts.push(url);
    return url === path ? stream(response, events) : otherwise(response);
  });
  onTestFinished(server.close);
  async function ask(env = {}) {
    const { generator } = await resolveModels(sources({ LLM_BASE_URL: server.url, LLM_MODEL: 'odd', ...env }));
    const options = { signal: new AbortController().signal, onText() {}, onProgress() {} };
    return (await createGenerator(generator).generate(prompt, options)).text;
  }
  return { ask, posts, url: server.url };
}

test.each([
  ['a 404', undefined],
  ['a web page', (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<html>')],
])('an address without /v1 works where the top gives %s', async (_, otherwise) => {
  const { ask, posts } = await serve('/v1/chat/completions', chatEvents, otherwise);
  expect([await ask(), await ask()]).toEqual(['Hello.', 'Hello.']);
  expect(posts).toEqual(['/chat/completions', '/v1/chat/completions', '/v1/chat/completions']);
});

test('a server with its paths at the top is asked nowhere else', async () => {
  const { ask, posts } = await serve('/chat/completions', chatEvents);
  expect([await ask(), posts]).toEqual(['Hello.', ['/chat/completions']]);
});

test('a server that refuses the output limit can be set up', async () => {
  let refusals = 1;
  const server = await startJsonServer(({ method }, response) => {
    if (method !== 'POST') return;
    if (refusals-- > 0) response.writeHead(400).end('{"error": {"message": "Unsupported parameter: max_tokens"}}');
    else stream(response, chatEvents);
  });
  onTestFinished(server.close);
  const home = scratch();
  const host = { home, env: {}, keys: new KeyStore(home, new Secrets()) };
  const { problem } = await testEndpoint(host, 'generator', { baseUrl: `${server.url}/v1`, model: 'odd' });
  expect(problem).toBeUndefined();
});

const messagesWith = (event: object) => [
  { type: 'message_start', message: { id: 'msg_1', usage: { input_tokens: 9 } } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hello.' } },
  event,
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 2 } },
  { type: 'message_stop' },
];

test('a new kind of event is passed over, and a damaged piece of the reply is not', async () => {
  const LLM_API = 'messages';
  expect(await (await serve('/v1/messages', messagesWith({ type: 'news' }))).ask({ LLM_API })).toBe('Hello.');
  const damaged = await serve('/v1/messages', messagesWith({ type: 'content_block_delta', index: 0, delta: 1 }));
  await expect(damaged.ask({ LLM_API })).rejects.toMatchObject({ code: 'MalformedReply' });
});

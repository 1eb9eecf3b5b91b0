import { describe, expect, test } from 'vitest';
import { anthropicKey, bearer, googleKey, rawClient } from '../support/raw-client.ts';

// The stand-in's caches miss where the real ones do, and its lists and windows have the real shapes.

const long = 'many words '.repeat(2000);
const some = expect.toSatisfy((tokens) => tokens > 5000);

describe("Claude's cache", () => {
  const plain = (text) => ({ type: 'text', text });
  const marked = (text) => ({ ...plain(text), cache_control: { type: 'ephemeral' } });

  /** The tokens read and written for each list of blocks in turn. */
  async function usages(contents, lastFields = {}) {
    const send = await rawClient({ provider: 'anthropic' });
    const found = [];
    for (const content of contents) {
      const body = { model: 'claude-opus-5', max_tokens: 99, stream: true, messages: [{ role: 'user', content }] };
      const { events, request } = await send('/v1/messages', anthropicKey, {
        ...body,
        ...(content === contents.at(-1) && lastFields),
      });
      const {
        input_tokens: rest,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: written,
      } = events[0].message.usage;
      expect(rest + read + written).toBe(request.tokens.input);
      found.push([read, written]);
    }
    return found;
  }

  test('holds only what ends at a marker and is long enough', async () => {
    expect((await usages([[plain(long)], [plain(long)], [marked('Hi.')], [marked('Hi.')]])).flat()).toEqual(
      Array(8).fill(0),
    );
    const [first, second] = await usages([[marked(long)], [plain(long), marked('More.')]]);
    expect([first, second[0]]).toEqual([[0, some], first[1]]);
    expect(second[1]).toBeLessThan(20);
  });

  test.each([
    [19, some],
    [20, 0],
  ])('looks back from a marker %i blocks on', async (distance, read) => {
    const later = [plain(long), ...Array(distance - 1).fill(plain('x')), marked('More.')];
    expect((await usages([[marked(long)], later]))[1][0]).toEqual(read);
  });

  test.each([{ model: 'claude-sonnet-5' }, { output_config: { effort: 'low' } }, { tool_choice: { type: 'none' } }])(
    'loses the messages with %j',
    async (fields) => expect((await usages([[marked(long)], [marked(long)]], fields))[1]).toEqual([0, some]),
  );
});

test.each([
  ['gpt-5.5', { cached_tokens: 5504, cache_write_tokens: 0 }],
  ['gpt-6-sol', { cached_tokens: 0, cache_write_tokens: some }],
])('%s caches a growing prompt by itself, and reports %j for a changed ending', async (model, changed) => {
  const send = await rawClient({ provider: 'openai' });
  async function usage(...texts) {
    const input = texts.map((content) => ({ role: 'user', content }));
    return (await send('/v1/responses', bearer, { model, stream: true, input })).events.at(-1).response.usage;
  }
  expect((await usage(long, 'a')).input_tokens_details.cached_tokens).toBe(0);
  expect((await usage(long, 'a', 'b')).input_tokens_details.cached_tokens).toEqual(some);
  expect((await usage(long, 'c')).input_tokens_details).toEqual(changed);
});

test.each([
  ['long', long, some],
  ['short', long.slice(0, 8000), undefined],
])('Gemini caches a shared prefix only past its minimum: a %s one', async (_, text, cached) => {
  const send = await rawClient({ provider: 'gemini' });
  const path = '/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse';
  const ask = (last) => send(path, googleKey, { contents: [{ role: 'user', parts: [{ text }, { text: last }] }] });
  await ask('a');
  expect((await ask('b')).events.at(-1).usageMetadata.cachedContentTokenCount).toEqual(cached);
});

test.each([
  ['anthropic', '/v1/models', anthropicKey, { data: [{ id: 'm', type: 'model' }] }],
  ['anthropic', '/v1/models', bearer, { error: { type: 'authentication_error' } }],
  ['gemini', '/v1beta/models', googleKey, { models: [{ name: 'models/m' }, { name: 'models/gemini-embedding-001' }] }],
  ['azure', '/openai/v1/models', bearer, { data: [{ id: 'm' }] }],
  ['llamacpp', '/props', {}, { default_generation_settings: { n_ctx: 4096 } }],
] as const)('%s answers %s', async (provider, path, headers, body) => {
  const send = await rawClient({ provider, models: ['m'], windowTokens: 4096 });
  expect(JSON.parse((await send(path, headers)).text)).toMatchObject(body);
});

test('Ollama tells the real window only of a model that is loaded', async () => {
  const send = await rawClient({ provider: 'ollama', windowTokens: 4096 });
  const ask = async (path, body?) => JSON.parse((await send(path, {}, body)).text);
  const model = 'local-model';
  expect((await ask('/api/show', { model })).model_info['qwen3.context_length']).toBe(262_144);
  expect(await ask('/api/ps')).toEqual({ models: [] });
  await ask('/api/generate', { model });
  expect(await ask('/api/ps')).toMatchObject({ models: [{ model, context_length: 4096 }] });
});

import { describe, expect, test } from 'vitest';
import { ImageRefused } from '#core/models/failures.ts';
import type { Generation, Message } from '#core/models/model.ts';
import { profiles } from '#core/models/profiles.ts';
import { requestBody } from '#core/models/request-body.ts';
import { forced, generatorBench, prompt } from '../support/models.ts';
import { call, calls, cutOff, events, fail, type Provider, say } from '../support/stand-in/index.ts';

const read = call('read', { path: 'src/日本語 😀.ts' });
const readArguments = JSON.stringify({ path: 'src/日本語 😀.ts' });
const image: Message = { role: 'user', text: 'See this.', images: [{ mime: 'image/png', base64: 'AAAA' }] };

function after({ text, calls, extras }: Pick<Generation, 'text' | 'calls' | 'extras'>): Message[] {
  const results = calls.map(({ id }): Message => ({ role: 'tool', callId: id, text: '' }));
  return [...prompt.messages, { role: 'assistant', text, calls, ...extras }, ...results];
}

const chunk = (delta: object, finish: string | null = null) => ({ choices: [{ delta, finish_reason: finish }] });
const callChunks = (...parts: object[]) =>
  events(...parts.map((part) => chunk({ tool_calls: [part] })), chunk({}, 'stop'));

describe.each(profiles.map(({ id }) => id as Provider))('%s', (provider) => {
  test.each([false, true])('carries batched calls through to an answer, with thinking %s', async (thinking) => {
    const batch = {
      ...calls(read, call('glob', { path: '*' })),
      reasoning: thinking ? 'Let me look at it first.' : '',
    };
    const replies = [batch, say('The parser is fixed, and its tests pass.')];
    const { ask, streamed } = await generatorBench({ provider, replies }, { thinking });
    const first = await ask();
    expect(first.calls).toMatchObject([
      { name: 'read', arguments: readArguments },
      { name: 'glob', arguments: '{"path":"*"}' },
    ]);
    const second = await ask({ messages: after(first), toolChoice: 'none' });
    expect(second.text).toBe('The parser is fixed, and its tests pass.');
    expect(streamed.join('')).toBe(second.text);
    expect(second.spend.tokens).toMatchObject({ input: expect.any(Number), output: 10 });
  });

  test.each([false, true])('gets a required and a forced call, with thinking %s', async (thinking) => {
    const { ask, streamed } = await generatorBench({ provider, replies: [read, read] }, { thinking });
    expect((await ask({ toolChoice: 'required' })).calls).toMatchObject([{ name: 'read' }]);
    expect(await ask(forced)).toMatchObject({
      text: '',
      calls: [{ name: 'selected_action', arguments: readArguments }],
    });
    expect(streamed).toEqual([]);
  });

  test('accepts calls that code or another provider made', async () => {
    const { ask } = await generatorBench({ provider, replies: [say('Done.')] }, { thinking: true });
    const made = { id: 'a', name: 'read', arguments: '{}' };
    const messages = after({
      text: '',
      calls: [made],
      extras: { echo: { reasoning_content: 'Hm.', reasoning_details: [] } },
    });
    messages.push(...after({ text: '', calls: [{ ...made, id: 'b' }] }).slice(2));
    expect((await ask({ messages })).text).toBe('Done.');
  });

  test('is sent exactly the body that can be rebuilt, with no half surrogate', async () => {
    const { ask, server, generator } = await generatorBench({ provider, replies: [say('Done.')] });
    const messages: Message[] = [{ role: 'user', text: 'cut \ud83d here, and a literal \\ud83d' }, image];
    await ask({ messages });
    expect(server.requests.map(({ raw }) => raw)).toEqual([
      requestBody(generator.wire, { ...prompt, messages }).join(''),
    ]);
    expect(server.requests[0].body.messages[1].content[1].image_url.url).toBe('data:image/png;base64,AAAA');
  });

  test('reports a prompt that does not fit, with the size of the window', async () => {
    const { ask } = await generatorBench({ provider, windowTokens: 4096, replies: [say('Done.')] });
    const messages = Array.from(
      { length: 20 },
      (): Message => ({ role: 'user', text: 'some words here '.repeat(150) }),
    );
    await expect(ask({ messages })).rejects.toMatchObject({ code: 'PromptTooLong', windowTokens: 4096 });
  });
});

test.each(['ollama', 'llamacpp', 'lmstudio'] as const)(
  '%s is forced by a schema that the model also sees',
  async (provider) => {
    const { ask, server } = await generatorBench({ provider, replies: [read] });
    await ask(forced);
    const { response_format, messages } = server.requests[0].body;
    expect(response_format.json_schema.schema).toEqual(forced.tools?.[0].parameters);
    expect(messages.at(-1).content).toContain(JSON.stringify(response_format.json_schema.schema));
  },
);

test.each([
  ['deepseek', { reasoning_content: 'First I should read the file.' }],
  ['ollama', { reasoning: 'First I should read the file.' }],
  ['openrouter', { reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'First I should read the file.' }] }],
  ['gemini', { tool_calls: [{ extra_content: { google: { thought_signature: expect.stringMatching(/^signed-/) } } }] }],
] as const)('%s gets its reasoning back', async (provider, fields) => {
  const replies = [{ ...read, reasoning: 'First I should read the file.' }, say('Done.')];
  const { ask, server } = await generatorBench({ provider, replies }, { thinking: true });
  await ask({ messages: after(await ask()) });
  expect(server.requests[1].body.messages[2]).toMatchObject(fields);
});

test.each([
  [
    'no index or id',
    [
      { function: { name: 'read', arguments: '{"a"' } },
      { function: { arguments: ':1}' } },
      { function: { name: 'glob' } },
    ],
  ],
  [
    'one index',
    [
      { index: 0, id: 'x', function: { name: 'read', arguments: '{"a":1}' } },
      { index: 0, id: 'y', function: { name: 'glob' } },
    ],
  ],
  [
    'one id',
    [
      { index: 0, id: 'x', function: { name: 'read', arguments: { a: 1 } } },
      { index: 1, id: 'x', function: { name: 'glob' } },
    ],
  ],
  [
    'interleaved pieces',
    [
      { index: 0, id: 'x', function: { name: 'read' } },
      { index: 1, id: 'y', function: { name: 'glob' } },
      { index: 0, id: 'x', function: { name: 'read', arguments: '{"a":1}' } },
    ],
  ],
])('calls with %s are told apart', async (_, parts) => {
  const { calls } = await (await generatorBench({ replies: [callChunks(...parts)] })).ask();
  expect(calls).toMatchObject([
    { name: 'read', arguments: '{"a":1}' },
    { name: 'glob', arguments: '{}' },
  ]);
  expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
});

test('a server that answers without streaming is understood', async () => {
  const whole = ['read', 'glob'].map((name) => ({ id: name, function: { name, arguments: '{}' } }));
  const body = { choices: [{ message: { content: 'Looking.', tool_calls: whole }, finish_reason: 'tool_calls' }] };
  expect(await (await generatorBench({ replies: [fail(200, body)] })).ask()).toMatchObject({
    text: 'Looking.',
    calls: [{ name: 'read' }, { name: 'glob' }],
    spend: { usage: null, tokens: { input: null, cached: null, output: null }, cost_usd: null },
  });
});

test.each([
  ['cut off', cutOff(call('read', '{"path": "a"}')), /cut off/],
  ['empty', say(' \n'), /empty/],
  ['only reasoning', { reasoning: 'Hm.' }, /empty/],
  ['a call with no name', call('', { path: 'a' }), /named no tool/],
  ['DeepSeek markup', say('Reading.\n<｜DSML｜function_calls>\n<｜DSML｜invoke name="read">'), /as text/],
  ['older DeepSeek markup', say('<｜tool▁calls▁begin｜>read'), /as text/],
  ['Qwen markup', say('<tool_call>\n{"name": "read"}\n</tool_call>'), /as text/],
  ['a call in JSON', say('```json\n{"name": "read", "arguments": {"path": "a"}}\n```'), /as text/],
])('a reply that is %s is neither an answer nor a call, and is still paid for', async (_, reply, problem) => {
  const generation = await (await generatorBench({ replies: [reply] })).ask();
  expect(generation).toMatchObject({ text: '', calls: [], problem: expect.stringMatching(problem) });
  expect(generation.spend.cost_usd).toBeGreaterThan(0);
});

test('an answer may quote call markup as code', async () => {
  const text = 'The parser looks for `<tool_call>{`:\n```\n<invoke name="x">\n```';
  expect((await (await generatorBench({ replies: [say(text)] })).ask()).text).toBe(text);
});

test('a refused image is told apart from other refusals', async () => {
  const { ask } = await generatorBench({ vision: false });
  await expect(ask({ messages: [image] })).rejects.toBeInstanceOf(ImageRefused);
});

test('Ollama dropping a little of a growing prompt is noticed at once', async () => {
  const { ask } = await generatorBench({ provider: 'ollama', windowTokens: 4096, replies: () => say('Go on.') });
  const pages = (length: number) =>
    Array.from({ length }, (): Message => ({ role: 'user', text: 'identifier '.repeat(400) }));
  await ask({ messages: pages(2) });
  await ask({ messages: pages(3) });
  await expect(ask({ messages: pages(4) })).rejects.toThrow(/silently cut.*OLLAMA_CONTEXT_LENGTH/);
  expect((await ask({ messages: pages(2) })).text).toBe('Go on.');
});

test('an unknown server is suspected of cutting only when its count fills a window', async () => {
  const counts = [1, 100, 1000, 2000, 5000, 4096];
  const replies = [say('Fine.'), ...counts.map((count) => ({ ...say('Fine.'), usage: { prompt_tokens: count } }))];
  const { ask } = await generatorBench({ provider: 'other', replies });
  const messages: Message[] = [{ role: 'user', text: 'a b c '.repeat(10_000) }];
  for (const _ of counts) expect((await ask({ messages })).text).toBe('Fine.');
  await expect(ask({ messages })).rejects.toMatchObject({ code: 'PromptTooLong' });
});

test('a growing prompt is reported as cached, over one connection', async () => {
  const { ask, server, generator } = await generatorBench({ replies: () => read });
  const messages: Message[] = [{ role: 'system', text: 'rule '.repeat(2000) }];
  const first = await ask({ messages });
  const second = await ask({ messages: [...messages, { role: 'user', text: 'More.' }] });
  expect(first.spend.tokens.cached).toBe(0);
  expect(second.spend.tokens.cached).toBeGreaterThan(2400);
  expect(second.spend.cost_usd).toBeLessThan(Number(first.spend.cost_usd) / 3);
  expect(generator.windowTokens).toBe(1_000_000);
  expect(server.connections()).toBe(1);
});

import { describe, expect, test } from 'vitest';
import { authorOf } from '#core/models/formats/history.ts';
import { requestBody } from '#core/models/generator.ts';
import type { Generation, Message } from '#core/models/model.ts';
import { profiles } from '#core/models/profiles.ts';
import { listedModels } from '#core/models/setup/listing.ts';
import type { Wire } from '#shared/events/index.ts';
import type { Api } from '#shared/model-settings.ts';
import { png } from '../support/conversation.ts';
import { forced, generatorBench, prompt, standIn } from '../support/models.ts';
import { blocksOf, call, calls, cutOff, events, fail, type Provider, say } from '../support/stand-in/index.ts';

const read = call('read', { path: 'src/日本語 😀.ts' });
const readArguments = JSON.stringify({ path: 'src/日本語 😀.ts' });
const image: Message = {
  role: 'user',
  text: 'See this.',
  images: [{ mime: 'image/png', base64: png.toString('base64') }],
};

function after({ text, calls, blocks }: Omit<Generation, 'spend'>, wire?: Wire): Message[] {
  const results = calls.map(({ id }): Message => ({ role: 'tool', callId: id, text: '' }));
  return [...prompt.messages, { role: 'assistant', text, calls, blocks, madeBy: wire && authorOf(wire) }, ...results];
}

const chunk = (delta: object, finish: string | null = null) => ({ choices: [{ delta, finish_reason: finish }] });
const callChunks = (...parts: object[]) =>
  events(...parts.map((part) => chunk({ tool_calls: [part] })), chunk({}, 'stop'));

const rows = [
  ...profiles.map(({ id, api }) => [id, api]),
  ...['openai', 'anthropic', 'gemini', 'azure'].map((id) => [id, 'chat']),
] as [Provider, Api][];

describe.each(rows)('%s over %s', (provider, api) => {
  const bench = (options: object, thinking = false) =>
    generatorBench({ provider, ...options }, { thinking, wire: { api } });

  test.each([false, true])('carries batched calls through to an answer, with thinking %s', async (thinking) => {
    const batch = {
      ...calls(read, call('glob', { path: '*' })),
      // OpenAI's chat completions show no reasoning.
      reasoning: thinking && !(api === 'chat' && ['openai', 'azure'].includes(provider)) ? 'Let me look.' : '',
    };
    const replies = [batch, say('The parser is fixed, and its tests pass.')];
    const { ask, streamed, generator } = await bench({ replies }, thinking);
    const first = await ask();
    expect(first.calls).toMatchObject([
      { name: 'read', arguments: readArguments },
      { name: 'glob', arguments: '{"path":"*"}' },
    ]);
    const second = await ask({ messages: after(first, generator.wire), toolChoice: 'none' });
    expect(second.text).toBe('The parser is fixed, and its tests pass.');
    expect(streamed.join('')).toBe(second.text);
    expect(second.spend.tokens).toMatchObject({ input: expect.any(Number), output: 10 });
  });

  test.each([false, true])('gets a required and a forced call, with thinking %s', async (thinking) => {
    const { ask, streamed } = await bench({ replies: [read, read] }, thinking);
    expect((await ask({ toolChoice: 'required' })).calls).toMatchObject([{ name: 'read' }]);
    expect(await ask(forced)).toMatchObject({
      text: '',
      calls: [{ name: 'selected_action', arguments: readArguments }],
    });
    expect(streamed).toEqual([]);
  });

  test("accepts another model's calls, and is not sent its reasoning", async () => {
    const { ask, generator, server } = await bench({ replies: [say('Done.')] }, true);
    const blocks = [
      { type: 'reasoning', text: 'Foreign.', meta: { field: 'reasoning', anthropic: { signature: 'Foreign' } } },
      { type: 'call', call: 0, meta: { google: { thoughtSignature: 'Foreign' } } },
    ];
    const made = { text: '', calls: [{ id: 'functions.read:0', name: 'read', arguments: '{}' }], blocks };
    const messages = after(made, { ...generator.wire, model: 'another' });
    expect((await ask({ messages: [...messages, { role: 'user', text: 'Also this.' }] })).text).toBe('Done.');
    expect(server.requests[0].raw).not.toContain('Foreign');
  });

  test('is sent exactly the body that can be rebuilt, with no half surrogate', async () => {
    const { ask, server, generator } = await bench({ replies: [say('Done.')] });
    const messages: Message[] = [{ role: 'user', text: 'cut \ud83d here, and a literal \\ud83d' }, image];
    await ask({ messages });
    expect(server.requests.map(({ raw }) => raw)).toEqual([await requestBody(generator.wire, { ...prompt, messages })]);
    expect(blocksOf(server.requests[0].prompt.messages, 'image')).toHaveLength(1);
  });

  test('reports a prompt that does not fit', async () => {
    const { ask } = await bench({ windowTokens: 4096, replies: [say('Done.')] });
    const messages = Array.from(
      { length: 20 },
      (): Message => ({ role: 'user', text: 'some words here '.repeat(150) }),
    );
    const statesNoWindow = api === 'responses' || ['groq', 'zai', 'bedrock'].includes(provider);
    await expect(ask({ messages })).rejects.toMatchObject({
      code: 'PromptTooLong',
      ...(!statesNoWindow && { windowTokens: 4096 }),
    });
  });
});

describe.each([
  ['anthropic', 'messages'],
  ['bedrock', 'messages'],
  ['openai', 'responses'],
  ['azure', 'responses'],
  ['gemini', 'gemini'],
  ['vertex', 'gemini'],
] as const)('%s in its own format', (provider, api) => {
  const bench = (options: object, env = {}) =>
    generatorBench({ provider, ...options }, { thinking: true, wire: { api }, env });

  test('streams its reasoning, and gets the signature back', async () => {
    const { ask, reasoned, server, generator } = await bench({
      replies: [{ ...read, reasoning: 'First the file.' }, say('Done.')],
    });
    const first = await ask();
    expect(reasoned.join('')).toBe('First the file.');
    expect(first.blocks).toMatchObject([{ type: 'reasoning', text: 'First the file.' }, { type: 'call' }]);
    await ask({ messages: after(first, generator.wire) });
    const [, signature] = /(?:ignature|EncryptedContent)":"([^"]+)/.exec(JSON.stringify(first.blocks)) ?? [];
    expect(server.requests[1].raw).toContain(signature);
  });

  test.each([1, 15])('counts tokens as the server did, and finds its cache after %s calls', async (count) => {
    const batch = { ...calls(...Array(count).fill(read)), reasoning: 'Hm. '.repeat(50) };
    const { ask, server, generator } = await bench({ replies: () => batch });
    const start: Message[] = [prompt.messages[0], { role: 'user', text: 'rule '.repeat(8000) }];
    const first = await ask({ messages: start });
    const second = await ask({ messages: [...start, ...after(first, generator.wire).slice(2)] });
    for (const [index, { spend }] of [first, second].entries()) {
      const { input, cached, written, output } = server.requests[index].tokens ?? {};
      expect({ ...spend.tokens, cache_write: spend.tokens.cache_write ?? 0 }).toMatchObject({
        input,
        cached,
        cache_write: written,
        output,
      });
    }
    expect(second.spend.tokens.cached).toBeGreaterThan(8000);
    expect(server.connections()).toBe(1);
  });

  test('names a bad key, a filter, a cut reply and a broken stream', async () => {
    await expect((await bench({}, { LLM_API_KEY: 'wrong' })).ask()).rejects.toMatchObject({ code: 'BadKey' });
    const { ask } = await bench({
      replies: [
        { ...say('I'), finish: 'content_filter' },
        cutOff(say('Half')),
        { ...read, fault: 'end' },
        { ...read, fault: 'reset' },
      ],
    });
    await expect(ask()).rejects.toMatchObject({
      message: expect.stringMatching(/content filter/),
      spend: { tokens: { input: expect.any(Number) } },
    });
    expect((await ask()).problem).toMatch(/cut off/);
    await expect(ask()).rejects.toMatchObject({ code: 'Unavailable' });
    await expect(ask()).rejects.toThrow(/dropped the connection/);
  });

  test('lists the models that can be used', async () => {
    const { service } = await bench({ models: ['one', 'two'] });
    const listed = await listedModels(service);
    expect(listed.map(({ id }) => id)).toEqual(['azure', 'bedrock', 'vertex'].includes(provider) ? [] : ['one', 'two']);
  });
});

test.each<[Provider, Partial<Wire>, object]>([
  [
    'anthropic',
    { api: 'messages', effort: 'xhigh' },
    { thinking: { type: 'adaptive' }, output_config: { effort: 'xhigh' } },
  ],
  ['openai', { api: 'responses', effort: 'low' }, { store: false, reasoning: { effort: 'low' } }],
  ['azure', { api: 'responses', model: 'my-deployment' }, { include: ['reasoning.encrypted_content'] }],
  ['gemini', { api: 'gemini', effort: 'high' }, { generationConfig: { thinkingConfig: { thinkingLevel: 'high' } } }],
  ['openrouter', { effort: 'low' }, { reasoning: { effort: 'low' } }],
  ['deepseek', { effort: 'medium', efforts: ['off', 'low', 'high'] }, { reasoning_effort: 'high' }],
  ['moonshot', { thinking: false, efforts: ['low', 'high'] }, { reasoning_effort: 'low' }],
])('%s is told the effort of %o', async (provider, wire, fields) => {
  const { generator } = await generatorBench({ provider }, { thinking: true, wire });
  expect(JSON.parse(await requestBody(generator.wire, prompt))).toMatchObject(fields);
});

test.each<[Provider, Api, string, string]>([
  ['gemini', 'gemini', '/v1beta/openai/', '/v1beta/models/'],
  ['anthropic', 'messages', '', '/v1/messages'],
  ['anthropic', 'messages', '/v1/messages', '/v1/messages'],
  ['openai', 'responses', '/v1/chat/completions', '/v1/responses'],
  ['azure', 'responses', '/openai/deployments/mine?api-version=2024-10-21', '/openai/v1/responses'],
  ['vertex', 'gemini', '', '/v1/publishers/google/models/'],
])('%s over %s understands the address %s', async (provider, api, path, expected) => {
  const server = await standIn({ provider, replies: [say('Hi.')] });
  await (await generatorBench({ provider }, { wire: { api }, env: { LLM_BASE_URL: server.url + path } })).ask();
  expect(server.requests[0].path.replace(/(?<=models\/).*/, '')).toBe(expected);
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
  ['vllm', { reasoning: 'First I should read the file.' }],
  ['openrouter', { reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'First I should read the file.' }] }],
  ['gemini', { tool_calls: [{ extra_content: { google: { thought_signature: expect.stringMatching(/^signed-/) } } }] }],
] as const)('%s gets its reasoning back', async (provider, fields) => {
  const replies = [{ ...read, reasoning: 'First I should read the file.' }, say('Done.')];
  const { ask, server, generator } = await generatorBench({ provider, replies }, { thinking: true });
  await ask({ messages: after(await ask(), generator.wire) });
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
    'an empty object first',
    [
      { index: 0, id: 'x', function: { name: 'read', arguments: '{}' } },
      { index: 0, function: { arguments: '{"a":1}' } },
      { index: 1, id: 'y', function: { name: 'glob', arguments: '{}' } },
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
  ['only thoughts', say('<think>I should edit a.txt.</think>'), /empty/],
  ['unfinished thoughts', say('<think>I should edit'), /empty/],
  [
    'a malformed call',
    { ...say("I'll now edit a.txt."), finish: 'function_call_filter: MALFORMED_FUNCTION_CALL' },
    /could not read/,
  ],
  ['ended for an unknown reason', { ...say('The fix is'), finish: 'OTHER' }, /ended early \(OTHER\)/],
  ['a call to an invented tool', say('{"name": "edit_file", "arguments": {"path": "a"}}'), /as text/],
  ['a list of calls', say('[{"type": "function", "function": {"name": "x", "arguments": "{}"}}]'), /as text/],
  ['a call after a sentence', say('I will read it.\n{"name": "read", "parameters": {"path": "a"}}'), /as text/],
  ['a call with its name last', say('{"arguments": {"path": "a"}, "name": "read"}'), /as text/],
  ['an invented call after a sentence', say('Looking.\n{"name": "open", "arguments": {"path": "a"}}'), /as text/],
  ['an invented call with its name last', say('{"arguments": {"path": "a"}, "name": "open"}'), /as text/],
  ['a call with no wrapper', say('{"tool": "read", "path": "a"}'), /as text/],
  ['an invented call with no wrapper', say('{"tool": "make_edit", "path": "a", "old": "1"}'), /as text/],
  ['an action in JSON', say('{"action": "open", "action_input": {"path": "a"}}'), /as text/],
  ['an action in prose', say('Action: read\nAction Input: a'), /as text/],
  ['a call in XML', say('Looking.\n<read_file>\n<path>a</path>\n</read_file>'), /as text/],
  ['a call in JavaScript', say('functions.read({"path": "a"})'), /as text/],
  ['a call in Python', say('[read(path="a")]'), /as text/],
  ['GLM markup', say('<tool_call>read\n<arg_key>path</arg_key>'), /as text/],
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

test.each([
  'The parser looks for `<tool_call>{`:\n```\n<invoke name="x">\n```',
  'It strips <think> tags, and </think> too.',
  'Like this:\n```\n<think>a</think>\n```',
  'Send this:\n```json\n{"name": "weather", "arguments": {}}\n```',
  'The tag is:\n<think>',
  'a < b and [THIN',
  'Qwen wraps calls in <tool_call> tags.',
  'open(path="a")',
  '{"name": "read", "version": "1.0.0"}',
  '{"tool": "vite", "command": "vite build"}',
  '{"name": "Debug", "args": ["--inspect"]}',
  '{"name": "weather", "parameters": {"type": "object"}}',
  '{"action": "user_login", "user": 3}',
  'It returns {"name": "a", "args": {"b": 1}}',
  '```json\n{"name": "weather", "arguments": {}}\n```\nSend that to the server.',
  '<config><log_file><path>a.log</path></log_file></config>',
  '````md\n```xml\n<read_file><path>a</path></read_file>\n```\n````',
])('an answer may quote markup: %j', async (text) => {
  expect((await (await generatorBench({ replies: [say(text)] })).ask()).text).toBe(text);
});

test.each([
  ['Which tool builds this? Answer in JSON.', '{"tool": "cargo_make", "path": "Makefile.toml"}', true],
  ['Reply with {"action": …, "path": …}', '{"action": "read", "path": "a"}', true],
  ['Show an MCP request as JSON', '```json\n{"name": "weather", "arguments": {}}\n```', true],
  ['Fix the JSON parser', '{"name": "read", "arguments": {"path": "a"}}', false],
  ['Fix package.json', '{"tool": "make_edit", "path": "package.json"}', false],
])('after %j, whether %s is the answer', async (request, text, isAnswer) => {
  const { ask } = await generatorBench({ replies: [say(text)] });
  expect((await ask({ asked: request })).text).toBe(isAnswer ? text : '');
});

const spelled = (text: string) => events(...[...text].map((content) => chunk({ content })), chunk({}, 'stop'));

test.each([
  ['<think>Two and two.</think>It is 4.', 'It is 4.'],
  ['\n<think>Two and two.</think>\n\nIt is 4.', 'It is 4.'],
  ['[THINK]Two and two.[/THINK]It is 4.', 'It is 4.'],
  ['<|START_THINKING|>Two and two.<|END_THINKING|>It is 4.', 'It is 4.'],
  ['<reasoning>Two and two.</reasoning>It is 4.', 'It is 4.'],
  ['<|channel>thoughtTwo and two.<channel|>It is 4.', 'It is 4.'],
  ['Well.<thinking>Two and two.</thinking> It is 4.', 'Well. It is 4.'],
])('the thoughts in %j are neither streamed as the answer nor kept in it', async (text, answer) => {
  const { ask, streamed, reasoned } = await generatorBench({ replies: [spelled(text)] });
  const reply = await ask();
  expect([reply.text, streamed.join('').trim(), reasoned.join('')]).toEqual([answer, answer, 'Two and two.']);
  expect(reply.blocks[0]).toEqual({ type: 'reasoning', text: 'Two and two.' });
});

test('a template that opens the thoughts itself is recognised from the first reply on', async () => {
  const replies = ['Hm. </think>One.', 'Hm.\n</think>\nTwo.', 'Three.'].map(spelled);
  const { ask, streamed } = await generatorBench({ replies });
  expect((await ask()).text).toBe('One.');
  streamed.length = 0;
  expect([(await ask()).text, streamed.join('')]).toEqual(['Two.', 'Two.']);
  expect((await ask()).text).toBe('Three.');
});

test("Mistral's content parts are read, and its reasoning goes back as one", async () => {
  const replies = [{ ...read, text: 'Looking.', reasoning: 'Hm.' }, say('Done.')];
  const { ask, server, generator } = await generatorBench(
    { provider: 'mistral', replies },
    { thinking: true, wire: { effort: 'high' } },
  );
  const first = await ask();
  expect(first.text).toBe('Looking.');
  await ask({ messages: after(first, generator.wire) });
  expect(server.requests[1].body.messages[2].content).toMatchObject([{ type: 'thinking' }, { text: 'Looking.' }]);
});

test.each([
  fail(400, {
    error: { message: 'Failed to call a function.', code: 'tool_use_failed', failed_generation: 'invalid API key' },
  }),
  fail(500, { error: { message: 'Failed to parse input at pos 12' } }),
])('a call that the server could not parse is repaired', async (reply) => {
  expect((await (await generatorBench({ replies: [reply] })).ask()).problem).toMatch(/could not read/);
});

test('a refused image is told apart from other refusals', async () => {
  const { ask } = await generatorBench({ vision: false });
  await expect(ask({ messages: [image] })).rejects.toMatchObject({ to: 'all_images' });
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

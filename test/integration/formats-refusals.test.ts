import { describe, expect, test } from 'vitest';
import { png } from '../support/conversation.ts';
import { anthropicKey, bearer, googleKey, rawClient } from '../support/raw-client.ts';
import { blocksOf, call, GENERATOR_KEY, textOf, thinking } from '../support/stand-in/index.ts';

// A run that the stand-in accepts proves something only if the stand-in can refuse. Each case here takes a body that
// is accepted, makes one mistake in it, and expects the real service's error.

const image = png.toString('base64');
const brokenImage = png.subarray(0, -20).toString('base64');
const set = Object.assign;
const huge = 'many words '.repeat(4000);
const schema = { type: 'object', properties: {} };
const options = { windowTokens: 8000, replies: () => thinking('Look first.', call('read', { path: 'a' })) };
const changed = (signature) => `${signature.slice(0, 70)}${signature[70] === 'A' ? 'B' : 'A'}${signature.slice(71)}`;
const text = (words, extra = {}) => ({ type: 'text', text: words, ...extra });

describe('Messages', () => {
  const marker = { cache_control: { type: 'ephemeral' } };

  async function secondStep(model = 'claude-sonnet-5-5') {
    const send = await rawClient({ provider: 'anthropic', ...options });
    const post = (body, headers = {}) => send('/v1/messages', { ...anthropicKey, ...headers }, body);
    const picture = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: image } };
    const body = {
      model,
      stream: true,
      max_tokens: 2000,
      system: 'Be brief.',
      tools: [{ name: 'read', input_schema: schema }],
      messages: [{ role: 'user', content: [text('Fix it.', marker), picture] }],
    };
    async function step(id) {
      const { signature } = (await post(body)).events.find(({ delta }) => delta?.signature).delta;
      const content = [
        { type: 'thinking', thinking: '', signature },
        { type: 'tool_use', id, name: 'read', input: {} },
      ];
      body.messages.push({ role: 'assistant', content });
      body.messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: 'alpha' }] });
    }
    await step('toolu_1');
    await step('toolu_2');
    const [asked, said, answered] = body.messages.map(({ content }) => content);
    return { post, body, asked, said, answered };
  }

  test.each([
    [
      'a changed signature',
      ({ said }) => set(said[0], { signature: changed(said[0].signature) }),
      /Invalid `signature`/,
    ],
    ['a missing signature', ({ said }) => delete said[0].signature, /signature: Field required/],
    ['changed thinking', ({ said }) => set(said[0], { thinking: 'Look.' }), /Invalid `signature`/],
    ["another model's thinking", ({ body }) => set(body, { model: 'claude-opus-5-5' }), /Invalid `signature`/],
    ['thinking behind other system text', ({ body }) => set(body, { system: 'Go.' }), /different conversation/],
    [
      'thinking behind other tools',
      ({ body }) => body.tools.push({ name: 'x', input_schema: schema }),
      /different conversation/,
    ],
    [
      'thinking behind a changed result',
      ({ answered }) => set(answered[0], { content: 'cut' }),
      /messages\.3.*different conversation/,
    ],
    ['a forced call', ({ body }) => set(body, { tool_choice: { type: 'any' } }), /not supported for this model/],
    [
      'a thinking budget',
      ({ body }) => set(body, { thinking: { type: 'enabled', budget_tokens: 1024 } }),
      /thinking\.type\.adaptive/,
    ],
    ['an id with a colon', ({ said }) => set(said[1], { id: 'functions.read:0' }), /should match pattern/],
    ['a repeated id', ({ said }) => set(said[1], { id: 'toolu_2' }), /ids must be unique/],
    ['an empty text', ({ asked }) => asked.push(text('')), /must be non-empty/],
    ['a blank text', ({ asked }) => asked.push(text('\n')), /non-whitespace/],
    ['five markers', ({ asked }) => asked.push(...[...'abcd'].map((word) => text(word, marker))), /Found 5/],
    ['a PNG called a JPEG', ({ asked }) => set(asked[1].source, { media_type: 'image/jpeg' }), /does not match/],
    ['no output limit', ({ body }) => delete body.max_tokens, /max_tokens: Field required/],
    ['an unanswered call', ({ body }) => set(body.messages[4], { content: 'Go on.' }), /without `tool_result`/],
    ['text before a result', ({ body }) => body.messages[4].content.unshift(text('Here.')), /without `tool_result`/],
    [
      'an orphan result',
      ({ body }) => set(body.messages[4].content[0], { tool_use_id: 'x' }),
      /unexpected `tool_use_id`/,
    ],
    [
      'a broken image',
      ({ body, asked }) =>
        body.messages[4].content.push({ ...asked[1], source: { ...asked[1].source, data: brokenImage } }),
      /Could not process image/,
    ],
    ['overflow', ({ body }) => body.messages[4].content.push(text(huge)), /prompt is too long: \d+ tokens > 8000/],
  ])('refuses %s', async (_, spoil, message) => {
    const step = await secondStep();
    expect((await step.post(step.body)).status).toBe(200);
    spoil(step);
    const { status, text } = await step.post(step.body);
    const error = { type: 'invalid_request_error', message: expect.stringMatching(message) };
    expect([status, JSON.parse(text)]).toMatchObject([400, { type: 'error', error }]);
  });

  test.each([
    ['a moved marker', undefined, ({ asked }) => delete asked[0].cache_control],
    ['thinking dropped from the front', undefined, ({ said }) => said.shift()],
    ['a changed prefix before 5.1', 'claude-opus-5', ({ body }) => set(body, { system: 'Go.' })],
    ['a forced call before 5.1', 'claude-opus-5', ({ body }) => set(body, { tool_choice: { type: 'any' } })],
  ])('accepts %s', async (_, model, change) => {
    const step = await secondStep(model);
    change(step);
    expect((await step.post(step.body)).status).toBe(200);
  });

  test('drops thinking behind a changed prefix when it is asked to', async () => {
    const { post, body, answered } = await secondStep();
    set(body, { thinking: { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } } });
    set(answered[0], { content: 'cut' });
    const { status, request } = await post(body, { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' });
    expect([status, blocksOf(request.prompt.messages, 'reasoning').length]).toEqual([200, 1]);
  });
});

describe.each([
  ['openai', '/v1/responses', bearer],
  ['azure', '/openai/v1/responses', { 'api-key': GENERATOR_KEY }],
] as const)('Responses at %s', (provider, path, key) => {
  test.each([
    ['an orphan result', ({ input }) => set(input[3], { call_id: 'x' }), 400, /No tool call found/],
    ['an unanswered call', ({ input }) => input.pop(), 400, /No tool output found/],
    [
      'changed reasoning',
      ({ input }) => set(input[1], { encrypted_content: changed(input[1].encrypted_content) }),
      400,
      /invalid_encrypted_content/,
    ],
    ['reasoning by its id alone', ({ input }) => delete input[1].encrypted_content, 404, /not persisted/],
    ["another model's reasoning", (body) => set(body, { model: 'gpt-5.5' }), 400, /invalid_encrypted_content/],
    ['a call without its reasoning', ({ input }) => input.splice(1, 1), 400, /without its required 'reasoning' item/],
    ['reasoning that leads to nothing', ({ input }) => input.splice(2, 2), 400, /required following item/],
    ['a foreign item id', ({ input }) => set(input[2], { id: 'toolu_1' }), 400, /begins with 'fc'/],
    ['a long call id', ({ input }) => set(input[2], { call_id: 'x'.repeat(65) }), 400, /maximum length 64/],
    ['max_tokens', (body) => set(body, { max_tokens: 100 }), 400, /Unknown parameter: 'max_tokens'/],
    [
      'no effort on a model that always thinks',
      (body) => set(body, { model: 'gpt-6.1-sol', reasoning: { effort: 'none' } }),
      400,
      /'none' is not supported/,
    ],
    [
      'a broken image',
      ({ input }) => set(input[0].content[0], { image_url: `data:image/png;base64,${brokenImage}` }),
      400,
      /valid image/,
    ],
    [
      'overflow, inside the stream',
      ({ input }) => input.push({ role: 'user', content: huge }),
      200,
      /response\.failed.*context_length_exceeded/,
    ],
  ])('refuses %s', async (_, spoil, status, message) => {
    const send = await rawClient({ provider, ...options });
    const input = [{ role: 'user', content: [{ type: 'input_image', image_url: `data:image/png;base64,${image}` }] }];
    const tools = [{ type: 'function', name: 'read', parameters: schema }];
    const body = { model: 'gpt-6-sol', stream: true, store: false, tools, input };
    const { output } = (await send(path, key, body)).events.at(-1).response;
    input.push(...output, { type: 'function_call_output', call_id: output[1].call_id, output: 'alpha' });
    expect((await send(path, key, body)).events.at(-1).type).toBe('response.completed');
    spoil(body);
    const request = { rejected: expect.any(String) };
    expect(await send(path, key, body)).toMatchObject({ status, text: expect.stringMatching(message), request });
  });
});

describe.each([
  ['gemini', '/v1beta'],
  ['vertex', '/v1/publishers/google'],
] as const)("Gemini's format at %s", (provider, base) => {
  async function secondStep() {
    const send = await rawClient({ provider, ...options });
    const contents = [
      { role: 'user', parts: [{ text: 'Fix it.' }, { inlineData: { mimeType: 'image/png', data: image } }] },
    ];
    const tools = [{ functionDeclarations: [{ name: 'read', parameters: { ...schema } }] }];
    const step = {
      model: 'gemini-3.8-flash',
      contents,
      tools,
      post: () => send(`${base}/models/${step.model}:streamGenerateContent?alt=sse`, googleKey, { contents, tools }),
    };
    const { content } = (await step.post()).events[0].candidates[0];
    contents.push(content, {
      role: 'user',
      parts: [{ functionResponse: { name: 'read', response: { output: 'alpha' } } }],
    });
    return set(step, { made: content.parts[0] });
  }

  test.each([
    ['an orphan result', ({ contents }) => contents.splice(1, 1), /response turn comes immediately after/],
    ['an unanswered call', ({ contents }) => contents.pop(), /number of function response parts/],
    ['a call that follows no user turn', ({ contents }) => contents.shift(), /call turn comes immediately after/],
    ['a missing signature', ({ made }) => delete made.thoughtSignature, /missing a thought_signature/],
    ['a changed signature', ({ made }) => set(made, { thoughtSignature: changed(made.thoughtSignature) }), /Corrupted/],
    ["another model's signature", (step) => set(step, { model: 'gemini-3.1-pro-preview' }), /Corrupted/],
    ['an empty text', ({ contents }) => contents[0].parts.push({ text: '' }), /must have a text parameter/],
    [
      'JSON Schema as parameters',
      ({ tools }) => set(tools[0].functionDeclarations[0].parameters, { additionalProperties: false }),
      /Unknown name "additionalProperties"/,
    ],
    [
      'a broken image',
      ({ contents }) => set(contents[0].parts[1].inlineData, { data: brokenImage }),
      /Unable to process input image/,
    ],
    [
      'overflow',
      ({ contents }) => contents[0].parts.push({ text: huge }),
      /exceeds the maximum number of tokens allowed \(8000\)/,
    ],
  ])('refuses %s', async (_, spoil, message) => {
    const step = await secondStep();
    expect((await step.post()).status).toBe(200);
    spoil(step);
    const { status, text } = await step.post();
    const error = { code: 400, status: 'INVALID_ARGUMENT', message: expect.stringMatching(message) };
    expect([status, JSON.parse(text)]).toEqual([400, { error }]);
  });

  test('takes an unsigned call from an earlier turn, and the documented placeholder', async () => {
    const { post, made, contents } = await secondStep();
    made.thoughtSignature = 'skip_thought_signature_validator';
    expect((await post()).status).toBe(200);
    delete made.thoughtSignature;
    contents.push({ role: 'user', parts: [{ text: 'Go on.' }] });
    const { status, request } = await post();
    expect([status, textOf(request.prompt.messages[2].blocks)]).toEqual([200, 'alpha']);
  });
});

test.each([
  ['an orphan result', ({ messages }) => messages.splice(1, 1), /unexpected `tool_use_id`/],
  [
    'a changed signature',
    ({ messages }) => set(messages[1].content[0].reasoningContent.reasoningText, { signature: 'x' }),
    /Invalid `signature`/,
  ],
  ['calls without tools', (body) => delete body.toolConfig, /toolConfig field must be defined/],
  [
    'five cache points',
    ({ messages }) =>
      messages[2].content.push(
        ...[...'abcde'].flatMap((word) => [{ text: word }, { cachePoint: { type: 'default' } }]),
      ),
    /Found 5/,
  ],
  ['overflow', ({ messages }) => messages[2].content.push({ text: huge }), /Input is too long/],
])("Bedrock's Converse refuses %s", async (_, spoil, message) => {
  const send = await rawClient({ provider: 'bedrock', ...options });
  const toolConfig = { tools: [{ toolSpec: { name: 'read', inputSchema: { json: schema } } }] };
  const body = { toolConfig, messages: [{ role: 'user', content: [{ text: 'Fix it.' }] }] };
  const post = () => send('/model/us.anthropic.claude-sonnet-5-5/converse-stream', bearer, body);
  const [, signature] = /"signature":"(.*?)"/.exec((await post()).text);
  const toolUse = { toolUseId: 'a', name: 'read', input: {} };
  body.messages.push(
    { role: 'assistant', content: [{ reasoningContent: { reasoningText: { text: '', signature } } }, { toolUse }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'alpha' }] } }] },
  );
  expect((await post()).status).toBe(200);
  spoil(body);
  const { status, text } = await post();
  expect([status, JSON.parse(text)]).toEqual([400, { message: expect.stringMatching(message) }]);
});

describe('chat completions', () => {
  const adding = (fields) => (body) => set(body, fields);
  const overflow = ({ messages }) => set(messages[0], { content: huge });
  const accepted = {
    openai: { model: 'gpt-5.4', reasoning_effort: 'none' },
    azure: { model: 'gpt-5.4' },
    moonshot: { thinking: { type: 'disabled' } },
  };

  test.each([
    ['openai', 'an orphan result', ({ messages }) => messages.splice(1, 1), /must answer a preceding/],
    ['openai', 'an unanswered call', ({ messages }) => messages.pop(), /must be followed by a tool message/],
    ['openai', 'tools with reasoning', adding({ reasoning_effort: 'high' }), /use \/v1\/responses/],
    [
      'openai',
      'tools on a model that cannot stop thinking',
      adding({ model: 'gpt-6.1-sol' }),
      /'none' is not supported/,
    ],
    [
      'openai',
      'a broken image',
      ({ messages }) =>
        set(messages[0], {
          content: [{ type: 'image_url', image_url: { url: `data:image/png;base64,${brokenImage}` } }],
        }),
      /image_parse_error/,
    ],
    ['azure', 'max_tokens', adding({ max_tokens: 100 }), /Use 'max_completion_tokens'/],
    [
      'groq',
      "DeepSeek's reasoning field",
      ({ messages }) => set(messages[1], { reasoning_content: 'Hm.' }),
      /'reasoning_content' is unsupported/,
    ],
    ['groq', 'an output limit over that of a minute', adding({ max_tokens: 16_000 }), /tokens per minute/],
    [
      'mistral',
      'an id of another length',
      ({ messages }) => set(messages[1].tool_calls[0], { id: 'call_1' }),
      /with a length of 9/,
    ],
    [
      'mistral',
      'a user after a result',
      ({ messages }) => messages.push(messages[0]),
      /Unexpected role 'user' after role 'tool'/,
    ],
    ['mistral', 'an unknown field', adding({ max_completion_tokens: 100 }), /extra_forbidden/],
    ['mistral', 'overflow', overflow, /too large for model with 8000/],
    ['xai', 'an effort that the model lacks', adding({ model: 'grok-4', reasoning_effort: 'low' }), /reasoningEffort/],
    ['xai', 'overflow', overflow, /maximum prompt length is 8000/],
    [
      'moonshot',
      'a call without its reasoning',
      adding({ thinking: { type: 'enabled' } }),
      /reasoning_content is missing/,
    ],
    ['moonshot', 'overflow', overflow, /exceeded model token limit: 8000/],
    ['zai', 'a forced call', adding({ tool_choice: 'required' }), /"code":"1210"/],
    ['zai', 'overflow', overflow, /"code":"1261"/],
    ['qwen', 'a forced call while thinking', adding({ tool_choice: 'required' }), /in thinking mode/],
    ['qwen', 'overflow', overflow, /Range of input length should be \[1, 8000\]/],
  ])('at %s refuses %s', async (provider, _, spoil, message) => {
    const send = await rawClient({ provider, ...options, tokensPerMinute: 12_000 });
    const made = { id: 'abcdefghi', type: 'function', function: { name: 'read', arguments: '{}' } };
    const messages = [
      { role: 'user', content: 'Fix it.' },
      { role: 'assistant', content: '', tool_calls: [made] },
      { role: 'tool', tool_call_id: made.id, content: 'alpha' },
    ];
    const tools = [{ type: 'function', function: { name: 'read', parameters: schema } }];
    const body = { model: 'some-model', stream: true, messages, tools, ...accepted[provider] };
    const post = () => send(`${provider === 'azure' ? '/openai' : ''}/v1/chat/completions`, bearer, body);
    expect((await post()).status).toBe(200);
    spoil(body);
    expect((await post()).request.rejected).toMatch(message);
  });
});

test.each([
  ['anthropic', '/v1/messages', bearer, 401],
  ['anthropic', '/v1/messages', { 'x-api-key': GENERATOR_KEY }, 400],
  ['openai', '/v1/responses', anthropicKey, 401],
  ['gemini', '/v1beta/models/m:streamGenerateContent?alt=sse', { 'x-goog-api-key': 'wrong' }, 400],
  ['vertex', '/v1/publishers/google/models/m:streamGenerateContent?alt=sse', bearer, 401],
  ['azure', '/openai/v1/responses', { 'api-key': 'wrong' }, 401],
  ['bedrock', '/model/m/invoke-with-response-stream', anthropicKey, 403],
] as const)('%s reads no body at %s with the headers %j', async (provider, path, headers, status) => {
  const send = await rawClient({ provider });
  expect(await send(path, headers, {})).toMatchObject({ status, request: undefined });
});

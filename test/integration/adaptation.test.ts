import { expect, test } from 'vitest';
import { pastPrompt } from '#core/api/session/inspect.ts';
import { addPin } from '#core/api/session/manage.ts';
import { png } from '../support/conversation.ts';
import { project } from '../support/project.ts';
import { blocksOf, call, calls, fail, say, thinking } from '../support/stand-in/index.ts';

// Whole sessions in which the server objects to something, or would if the prompt were put together carelessly.

const claude = { provider: 'anthropic', env: { LLM_API: 'messages' }, files: { 'a.txt': 'one\n' } } as const;
const read = call('read', { path: 'a.txt' });
const list = call('read', { path: '.' });
const broken = png.subarray(0, 20);
const refusals = ({ standIn }) => standIn.requests.flatMap(({ rejected }) => rejected ?? []);

async function expectRebuilt(session) {
  const folder = session.belay.store.folder(session.id);
  for (const [index, { seq }] of session.log('model_started').entries()) {
    expect((await pastPrompt(folder, seq)).body).toBe(session.standIn.requests[index].raw);
  }
}

test('large signed reasoning is dropped at a compaction, and never cut', async () => {
  const steps = [1, 2, 3, 4, 5, 6].map((n) =>
    thinking(`Step ${n}. `.repeat(3300), call('bash', { command: `echo ${n}` })),
  );
  const env = { ...claude.env, DS_CONTEXT_BYTES: '96000' };
  const session = await project({ ...claude, env, replies: [...steps, say('Done.')] });
  expect(await session.ask('Count.')).toMatchObject({ status: 'completed' });
  expect(session.log('compaction')).not.toEqual([]);
  expect(refusals(session)).toEqual([]);
  await expectRebuilt(session);
});

test('reasoning that holds a secret is shown masked, and not sent back', async () => {
  const secret = 'not-a-real-token-0123456789';
  const replies = [
    thinking('Plain.', list),
    thinking(`It is ${secret}.`, read),
    thinking('Later.', list),
    say('Done.'),
  ];
  const session = await project({ ...claude, env: { ...claude.env, MY_TOKEN: secret }, replies });
  const { result, events, stdout } = await session.run('Look.');
  expect(result.status).toBe('completed');
  expect(stdout).not.toContain(secret);
  const streamed = events.filter(({ kind }) => kind === 'reasoning_delta').map(({ data }) => data.text);
  expect(streamed.join('')).toMatch(/^Plain\.It is \[secret .*\]\.Later\.$/);
  expect(session.log('reply')[1].data.blocks[0].text).toMatch(/^It is \[secret/);
  expect(refusals(session)).toEqual([]);
  expect(session.standIn.requests[3].raw).toMatch(/Plain\.(?!.*It is \[).*Later\./);
});

test('reasoning that answered a repair is not sent behind a prompt without it', async () => {
  const session = await project({
    ...claude,
    replies: [thinking('Empty.', say('')), thinking('Sorry.', read), say('Done.')],
  });
  expect(await session.ask('Look.')).toMatchObject({ status: 'completed' });
  expect(session.log('repair')).toHaveLength(1);
  expect(refusals(session)).toEqual([]);
});

test('what is logged while the model writes comes after its reply', async () => {
  const session = await project({
    ...claude,
    replies: async (_, index) => {
      if (index === 1) await addPin(session.belay, session.id, 'Use tabs.');
      return index < 2 ? thinking('Hm.', index ? read : list) : say('Done.');
    },
  });
  expect(await session.ask('Look.')).toMatchObject({ status: 'completed' });
  expect(refusals(session)).toEqual([]);
  expect(session.seen()).toMatch(/one[\s\S]*Use tabs\.$/);
  await expectRebuilt(session);
});

test('reasoning that the server no longer accepts is dropped', async () => {
  const refusal = fail(400, {
    error: { message: 'The content could not be verified.', code: 'invalid_encrypted_content' },
  });
  const replies = [thinking('Hm.', read), refusal, say('Done.')];
  const session = await project({ ...claude, provider: 'openai', env: { LLM_API: 'responses' }, replies });
  expect(await session.ask('Look.')).toMatchObject({ status: 'completed' });
  expect(session.standIn.requests.map(({ raw }) => raw.includes('"type":"reasoning"'))).toEqual([false, true, false]);
});

test('of several images, only the one that the server refuses is left out', async () => {
  const readImages = (...names: string[]) => calls(...names.map((path) => call('read', { path })));
  const session = await project({
    ...claude,
    files: { 'a.png': png, 'bad.png': broken, 'c.png': png },
    replies: [thinking('Hm.', readImages('a.png', 'bad.png')), thinking('So.', readImages('c.png')), say('Done.')],
  });
  const attachments = [{ name: 'first.png', data: png }];
  expect(await session.ask('Compare.', { attachments })).toMatchObject({ status: 'completed' });
  expect(blocksOf(session.standIn.requests.at(-1).prompt.messages, 'image')).toHaveLength(3);
  expect(session.seen()).toMatch(/The server refused .*bad\.png/);
  expect(refusals(session)).toHaveLength(2);
  await expectRebuilt(session);
});

test.each([
  ['alternating', (roles: string) => /user user|tool user/.test(roles), 1],
  ['text_only', (roles: string) => /user user|tool/.test(roles), 2],
])('a template that needs %s turns gets them once it has asked', async (_, refuses, refused) => {
  const script = [read, list, say('Done.'), say('Again.')];
  const session = await project({
    provider: 'other',
    files: claude.files,
    replies: ({ body }) =>
      refuses(body.messages.map(({ role }) => role).join(' '))
        ? fail(500, { error: { message: 'Jinja Exception: Conversation roles must alternate user/assistant' } })
        : script.shift(),
  });
  await session.ask('Look.');
  expect(await session.ask('More.')).toMatchObject({ summary: 'Again.' });
  expect(session.standIn.requests).toHaveLength(4 + refused);
  await expectRebuilt(session);
});

test('a filtered reply is paid for', async () => {
  const session = await project({ replies: [{ ...say('I'), finish: 'content_filter' }] });
  expect(await session.ask('Hi.')).toMatchObject({ error: 'Rejected' });
  expect(session.log('usage')[0].data.cost_usd).toBeGreaterThan(0);
});

test('an image that the model made is kept, and goes back with its signature', async () => {
  const parts = [
    { inlineData: { mimeType: 'image/png', data: png.toString('base64') }, thoughtSignature: 'c2ln' },
    { text: 'Here.' },
  ];
  const event = { candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] };
  const drawn = fail(200, `data: ${JSON.stringify(event)}\n\n`, { 'content-type': 'text/event-stream' });
  const session = await project({ provider: 'gemini', env: { LLM_API: 'gemini' }, replies: [drawn, say('Done.')] });
  await session.ask('Draw.');
  await session.ask('Again.');
  expect(session.log('final')[0].data.blocks[0].image).toMatchObject({ mime: 'image/png', bytes: png.length });
  expect(session.standIn.requests[1].body.contents.find(({ role }) => role === 'model').parts).toEqual(parts);
});

test.each([
  ['chat', 'Invalid max_tokens value, the valid range of max_tokens is [1, 8192]', /"max_tokens"/],
  ['chat', "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", /"max_tokens"/],
  ['chat', 'maximum context length is 16384 tokens (2116 in the messages, 16384 in the completion)', /"max_tokens"/],
  ['chat', 'Unrecognized request argument supplied: reasoning_effort', /"reasoning_effort"/],
  ['chat', 'Unrecognized request argument supplied: stream_options', /"stream_options"/],
  ['chat', 'System role not supported', /"role":"system"/],
  ['responses', 'Your organization must be verified to generate reasoning summaries.', /"summary":"/],
  ['responses', "Unsupported parameter: 'reasoning.effort' is not supported with this model.", /"effort"|encrypted/],
] as const)('on %s, a run does without the option behind %j', async (api, message, option) => {
  const session = await project({
    provider: api === 'chat' ? 'deepseek' : 'openai',
    env: { LLM_API: api, ...(api === 'responses' && { LLM_MODEL: 'my-deployment' }) },
    models: ['deepseek-flash', 'my-deployment'],
    replies: [fail(400, { error: { message } }), list, say('Done.')],
  });
  expect(await session.ask('Look.')).toMatchObject({ status: 'completed' });
  expect(session.standIn.requests.map(({ raw }) => option.test(raw))).toEqual([true, false, false]);
  await expectRebuilt(session);
});

test('a gateway that sends reasoning and does not take it back gets none', async () => {
  const refusal = fail(400, { error: { message: "property 'reasoning_content' is unsupported" } });
  const session = await project({
    provider: 'vllm',
    env: { LLM_MODEL: 'odd' },
    models: ['odd'],
    replies: [thinking('Pondering.', list), refusal, say('Done.')],
  });
  expect(await session.ask('Look.')).toMatchObject({ status: 'completed' });
  expect(session.standIn.requests.map(({ raw }) => raw.includes('Pondering.'))).toEqual([false, true, false]);
});

test('an option that is refused again ends the run with the cause', async () => {
  const session = await project({ replies: () => fail(400, { error: { message: 'max_tokens is required' } }) });
  expect((await session.ask('Look.')).message).toMatch(/max_tokens is required/);
  expect(session.standIn.requests).toHaveLength(2);
});

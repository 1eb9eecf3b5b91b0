import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { setUpEditor } from '../support/editor.ts';
import { everythingServer } from '../support/mcp.ts';
import { startService } from '../support/sandboxed.ts';
import { scratch } from '../support/scratch.ts';
import { call, fail, hang, say, thinking } from '../support/stand-in/index.ts';

const pixel = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test('a task streams, asks, shows diffs and a receipt, and loads again as it was shown', async () => {
  const { project, editor, open } = await setUpEditor(
    {
      files: { 'my notes.txt': 'one\ntwo\n', '.claude/commands/tidy.md': 'Tidy $ARGUMENTS up.' },
      settings: { mode: 'full' },
      env: { LLM_MODEL: 'deepseek-flash' },
      replies: [
        thinking('It is a small edit.', {
          ...call('edit', { path: 'my notes.txt', old_str: 'two', new_str: '2' }),
          text: 'Editing.',
        }),
        call('bash', { command: 'touch refused.txt' }),
        call('bash', { command: 'mkdir out && echo "\\`\\`\\`" | tee out/made.txt' }),
        say('All done.'),
      ],
    },
    { picks: ['allow', 'deny', 'allow'] },
  );
  const { sessionId, modes, configOptions } = await editor.create();
  expect([modes.currentModeId, configOptions.map(({ id }) => id)]).toEqual(['full', ['mode', 'model', 'effort']]);
  await editor.until(() => editor.of('available_commands_update')[0]);
  const commands = editor.of('available_commands_update')[0].availableCommands;
  expect(commands.map(({ name }) => name)).toEqual(['continue', 'compact', 'undo', 'redo', 'tidy']);
  await editor.agent.request('session/set_mode', { sessionId, modeId: 'ask' });
  await editor.agent.request('session/set_config_option', { sessionId, configId: 'effort', value: 'max' });
  expect(existsSync(join(project.home, 'sessions', sessionId))).toBe(false);

  const path = join(project.workspace, 'my notes.txt');
  const link = { type: 'resource_link', name: 'my notes.txt', uri: pathToFileURL(path).href };
  const unsaved = { type: 'resource', resource: { uri: `${pathToFileURL(path).href}#L1:2`, text: 'not yet saved' } };
  const image = { type: 'image', mimeType: 'image/png', data: pixel };
  expect(await editor.prompt(sessionId, '/tidy', link, 'and', unsaved, image)).toBe('end_turn');

  expect(project.log('user')[0].data).toMatchObject({
    text: '/tidy @"my notes.txt" and my notes.txt#L1:2',
    attachments: [{ mime: 'text/plain' }, { mime: 'image/png' }],
  });
  expect(project.seen(0)).toMatch(/not yet saved/);
  expect(project.log('run_started')[0].data.wire.effort).toBe('max');
  expect([project.read('my notes.txt'), existsSync(join(project.workspace, 'refused.txt'))]).toEqual([
    'one\n2\n',
    false,
  ]);
  const diff = { type: 'diff', path, oldText: 'one\ntwo\n', newText: 'one\n2\n' };
  expect(editor.asked[0].toolCall.content).toContainEqual(diff);
  expect(editor.asked[1].options.map(({ kind }) => kind)).toContain('reject_once');
  expect(editor.calls()).toMatchObject([
    { kind: 'read', status: 'completed', locations: [{ path }] },
    { kind: 'edit', status: 'completed', content: [diff], rawInput: { new_str: '2' } },
    { kind: 'execute', status: 'failed', title: 'touch refused.txt' },
    {
      status: 'completed',
      content: [{ content: { text: expect.stringMatching(/^````text\n/) } }, { oldText: null, newText: '```\n' }],
    },
  ]);
  expect(editor.text()).toMatch(/^Editing\.All done\.\n\n```text\nChanged: .*my notes\.txt \+1 -1/);
  expect(editor.text('agent_thought_chunk')).toBe('It is a small edit.');
  const { tokens } = project.standIn.requests.at(-1);
  const usage = editor.of('usage_update').at(-1);
  expect(usage.used).toBe(tokens.input + tokens.output);
  // Between two prompts, another front end can have the session.
  expect((await project.resume('--compact')).code).toBe(0);
  const { code, stdout, stderr } = await editor.close();
  expect([code, stderr]).toEqual([0, '']);
  for (const line of stdout.trimEnd().split('\n')) expect(JSON.parse(line).jsonrpc).toBe('2.0');

  const again = await open();
  const { sessions } = await again.agent.request('session/list', { cwd: project.workspace });
  expect(sessions).toMatchObject([{ sessionId, title: expect.stringContaining('/tidy') }]);
  expect((await again.agent.request('session/list', { cwd: scratch() })).sessions).toEqual([]);
  await expect(again.load(sessionId, { cwd: scratch() })).rejects.toThrow('This session belongs to');
  await expect(again.load('../settings')).rejects.toMatchObject({ code: -32002 });
  expect((await again.load(sessionId)).modes.currentModeId).toBe('ask');
  expect(again.of('user_message_chunk').map(({ content }) => content.data ?? content.type)).toEqual(['text', pixel]);
  expect(again.calls()).toEqual(editor.calls());
  expect(again.text()).toContain(editor.text());
  expect(again.text('agent_thought_chunk')).toBe('It is a small edit.');
  expect(again.of('usage_update')).toEqual([usage]);
  await again.agent.request('session/delete', { sessionId });
  expect((await again.agent.request('session/list', {})).sessions).toEqual([]);
});

test('a cancel stops a reply, a command or an approval, and a closed editor leaves the approval for later', async () => {
  const touch = call('bash', { command: 'touch made.txt' });
  const slow = call('bash', { command: 'echo begun; sleep 600' });
  const { project, editor, open } = await setUpEditor({
    replies: [hang(say('Let me')), slow, touch, touch, say('Made.')],
  });
  const { sessionId } = await editor.create();
  const cancelled = async (text: string, begun: () => unknown) => {
    const answered = editor.prompt(sessionId, text);
    await editor.until(begun);
    await expect(editor.prompt(sessionId, 'Too soon')).rejects.toThrow('is working');
    await editor.agent.notify('session/cancel', { sessionId });
    expect(await answered).toBe('cancelled');
  };
  await cancelled('Talk', () => editor.text());
  await cancelled('Wait', () => editor.calls()[0]?.content?.[0]?.content.text.includes('begun'));
  await cancelled('Touch', () => editor.asked[0]);
  expect(editor.calls().map(({ status }) => status)).toEqual(['failed', 'failed']);
  expect(project.log('stopped')).toHaveLength(3);

  const dropped = editor.prompt(sessionId, 'Touch again').catch(() => 'dropped');
  await editor.until(() => editor.asked[1]);
  expect([(await editor.close()).code, await dropped]).toEqual([0, 'dropped']);
  expect(existsSync(join(project.workspace, 'made.txt'))).toBe(false);
  const again = await open({ picks: ['allow_session'] });
  await again.load(sessionId);
  expect(again.text()).toContain('Send /continue');
  expect(await again.prompt(sessionId, '/continue')).toBe('end_turn');
  expect(project.read('made.txt')).toBe('');
  expect(project.log('approval_decided').at(-1).data).toMatchObject({ for_session: true });
});

test('after a crash, the next message waits until the interrupted call is acknowledged', async () => {
  const { project, editor, open } = await setUpEditor({
    settings: { mode: 'full' },
    replies: [call('bash', { command: 'echo ran >> runs.txt; echo begun; sleep 600' }), say('Looked.')],
  });
  const { sessionId } = await editor.create();
  editor.prompt(sessionId, 'Deploy').catch(() => 'dropped');
  await editor.until(() => editor.calls()[0]?.content?.[0]?.content.text.includes('begun'));
  editor.child.kill('SIGKILL');
  await once(editor.child, 'exit');

  const again = await open({ picks: ['deny', 'acknowledge'] });
  await again.load(sessionId);
  expect(await again.prompt(sessionId, 'Go on')).toBe('end_turn');
  expect(again.asked[0].toolCall.content[0].content.text).toMatch(/outcome is unknown.*runs\.txt/s);
  expect(again.text()).toContain('Your message was not sent');
  expect(project.log('tool_uncertain')).toEqual([]);
  await again.prompt(sessionId, 'Go on');
  expect(again.text()).toContain('Looked.');
  expect(again.calls()[0].status).toBe('failed');
  expect([project.log('tool_uncertain').length, project.read('runs.txt')]).toEqual([1, 'ran\n']);
});

test('a question is a form, a plan is a permission request, and approving it leaves the plan mode', async () => {
  const plan = (text: string) => call('plan', { text });
  const question = call('question', { text: 'Which colour?', options: ['Red', 'Blue'] });
  const { project, editor } = await setUpEditor(
    {
      replies: [
        question,
        question,
        plan('1. Paint it'),
        plan('1. Sand it\n   - by hand\n2. Paint it'),
        call('note', { text: '- [x] Sand it\n- [ ] Paint it\n- It is oak' }),
        say('Painted.'),
      ],
    },
    {
      capabilities: { elicitation: { form: {} } },
      forms: [{ action: 'decline' }, { action: 'accept', content: { answer: 'Blue' } }],
      picks: ['deny', 'approve'],
    },
  );
  const { sessionId } = await editor.create();
  await expect(editor.agent.request('session/set_mode', { sessionId, modeId: 'fast' })).rejects.toThrow('read-only');
  await editor.agent.request('session/set_mode', { sessionId, modeId: 'plan' });
  await editor.prompt(sessionId, 'Paint the door');
  expect(editor.text()).toContain('Which colour?\n\n1. Red\n2. Blue');
  await editor.prompt(sessionId, 'Ask again');
  await editor.prompt(sessionId, 'Sand it first');
  expect(project.log('user').map(({ data }) => data.text)).toEqual([
    'Paint the door',
    'Ask again',
    'Blue',
    'Sand it first',
  ]);
  expect(editor.of('plan').map(({ entries }) => entries.map(({ content, status }) => `${content}: ${status}`))).toEqual(
    [['Paint it: pending'], ['Sand it: pending', 'Paint it: pending'], ['Sand it: completed', 'Paint it: pending'], []],
  );
  expect(editor.of('current_mode_update').map(({ currentModeId }) => currentModeId)).toEqual(['plan', 'edit']);
});

test('an unsure router asks for a tool, and a failure is an error that /continue gets past', async () => {
  const { project, editor } = await setUpEditor(
    {
      files: { 'a.txt': 'a' },
      routes: [{ write: 0.3, read: 0.25, bash: 0.25, done: 0.2 }, 'done', 'complete', 'done', 'complete'],
      replies: [
        call('read', { path: 'a.txt' }),
        fail(402, { error: { message: 'Insufficient Balance' } }),
        say('It is a.'),
      ],
    },
    { picks: ['pick_read'] },
  );
  const { sessionId } = await editor.create();
  await expect(editor.prompt(sessionId, 'What is in a.txt?')).rejects.toMatchObject({ data: { code: 'NoCredit' } });
  expect(editor.asked[0].options[1].name).toBe('Pick write (30%)');
  expect(project.log('selection').map(({ data }) => data)).toContainEqual(expect.objectContaining({ by: 'user' }));
  expect(await editor.prompt(sessionId, '/continue')).toBe('end_turn');
  expect(editor.text().match(/It is a\./g)).toHaveLength(1);
});

test("the editor's servers serve their session alone, and their questions are forms", async () => {
  const use = (tool: string, input = {}) => call('mcp_call', { tool: `mcp.theirs.${tool}`, arguments: input });
  const echo = use('echo', { message: 'hello' });
  const { project, editor } = await setUpEditor(
    {
      settings: { mode: 'full' },
      replies: [echo, use('trigger-elicitation-request'), say('Asked.'), echo, say('No.')],
    },
    {
      capabilities: { elicitation: { form: {} } },
      forms: [{ name: 'Ada', email: 'none' }, { name: 'Ada' }].map((content) => ({ action: 'accept', content })),
    },
  );
  const own = await editor.create({
    mcpServers: [
      { name: 'theirs', ...everythingServer, env: [] },
      { name: 'broken', command: 'no-such-server', args: [], env: [] },
    ],
  });
  await editor.prompt(own.sessionId, 'Echo');
  expect(project.seen()).toMatch(/Echo: hello.*Name: Ada/s);
  expect(editor.text()).toContain('The MCP server broken failed');
  expect(editor.asked).toMatchObject([
    { requestedSchema: { required: ['name'], properties: { email: { type: 'string', format: 'email' } } } },
    { message: expect.stringContaining('must be an email address') },
  ]);
  expect(JSON.stringify(editor.of('available_commands_update').at(-1))).toContain('theirs:');
  await editor.prompt((await editor.create()).sessionId, 'Echo');
  expect([project.seen(), editor.text()]).toEqual([
    expect.not.stringContaining('Echo: hello'),
    expect.stringContaining('No.'),
  ]);
  expect((await editor.close()).code).toBe(0);
});

// With no sandbox, no connection asks.
test.runIf(bubblewrapWorks)('a connection that a command waits for is a permission request', async () => {
  const { port, hits } = await startService();
  const get = (path: string) => call('bash', { command: `curl -sS --noproxy '' http://localhost:${port}/${path}` });
  const { editor } = await setUpEditor(
    { env: { BELAY_SANDBOX: 'on' }, replies: [get('refused'), get('allowed'), say('Fetched.')] },
    { picks: ['deny', 'allow'] },
  );
  await editor.prompt((await editor.create()).sessionId, 'Fetch it');
  const toolCall = { kind: 'fetch', title: expect.stringContaining(`localhost:${port}`) };
  expect([editor.asked, hits]).toMatchObject([[{ toolCall }, { toolCall }], ['/allowed']]);
});

test('with no model, a prompt says what to do and leaves no session', async () => {
  const env = { LLM_BASE_URL: '', LLM_API_KEY: '' };
  const { project, editor } = await setUpEditor({ env });
  await expect(editor.create({ cwd: 'relative' })).rejects.toMatchObject({ code: -32602 });
  await expect(editor.prompt((await editor.create()).sessionId, 'Hello')).rejects.toThrow(/no API key.*LLM_API_KEY/);
  expect(existsSync(join(project.home, 'sessions'))).toBe(false);
});

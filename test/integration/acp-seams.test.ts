import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { KeyStore } from '#core/platform/key-store.ts';
import { isRunning } from '#core/platform/processes/process-table.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { setUpEditor } from '../support/editor.ts';
import { hostedTracker } from '../support/hosted-mcp.ts';
import { canStartKeyring, startKeyring } from '../support/keyring.ts';
import { everythingOverHttp, oddServer } from '../support/mcp.ts';
import { scratch } from '../support/scratch.ts';
import { call, GENERATOR_KEY, hang, say } from '../support/stand-in/index.ts';

test('choices that are sent together with a prompt all hold, and no cancel is lost', async () => {
  const { project, editor } = await setUpEditor(
    {
      settings: { mode: 'full' },
      env: { LLM_MODEL: 'deepseek-flash' },
      replies: [call('bash', { command: 'touch made.txt' }), hang(say('Let me')), say('Not stopped.')],
    },
    { picks: ['cancelled'] },
  );
  const { sessionId } = await editor.create();
  const [, stopReason] = await Promise.all([
    editor.agent.request('session/set_config_option', { sessionId, configId: 'effort', value: 'max' }),
    editor.prompt(sessionId, 'Touch'),
    editor.agent.request('session/set_mode', { sessionId, modeId: 'ask' }),
  ]);
  expect([stopReason, project.log('run_started')[0].data.wire.effort]).toEqual(['cancelled', 'max']);
  // The editor's answer can come before its `session/cancel`.
  expect([editor.calls()[0].status, project.log('stopped').length]).toEqual(['failed', 1]);

  const first = editor.prompt(sessionId, 'Talk');
  await editor.until(() => editor.text());
  const cancel = () => editor.agent.notify('session/cancel', { sessionId });
  const ends = await Promise.all([first, cancel(), editor.prompt(sessionId, 'Talk again'), cancel()]);
  expect([ends[0], ends[2]]).toEqual(['cancelled', 'cancelled']);
});

test('closing a session ends its jobs and servers and no others, and its changes can be undone', async () => {
  const servers = [oddServer({ tools: [{ name: 'ping' }] }), oddServer({ tools: [{ name: 'ping' }] })];
  const work = (name: string) => [
    call('mcp_call', { tool: 'mcp.theirs.ping', arguments: {} }),
    call('bash', { command: `echo $$ > ${name}.pid; echo up; exec sleep 600`, background: true }),
    say('Started.'),
  ];
  const { project, editor } = await setUpEditor({
    files: { 'a.txt': 'one\n' },
    settings: { mode: 'full' },
    replies: [...work('kept'), ...work('closed'), call('bash', { command: 'echo two > a.txt' }), say('Written.')],
  });
  const ids = [];
  for (const { entry } of servers) {
    ids.push((await editor.create({ mcpServers: [{ name: 'theirs', ...entry, env: [] }] })).sessionId);
    await editor.prompt(ids.at(-1), 'Start');
  }
  const [kept, sessionId] = ids;
  const alive = () =>
    ['kept', 'closed'].map((name, index) =>
      [Number(project.read(`${name}.pid`)), ...servers[index].pids()].map((pid) => isRunning({ pid })),
    );
  await editor.agent.request('session/close', { sessionId });
  expect(alive()).toEqual([
    [true, true],
    [false, false],
  ]);
  expect((await project.run('--session', sessionId, '--compact')).code).toBe(0);
  await editor.agent.request('session/delete', { sessionId: kept });
  expect(alive().flat()).not.toContain(true);
  await editor.agent.request('session/delete', { sessionId: kept });

  await editor.load(sessionId);
  await editor.prompt(sessionId, 'Write');
  await editor.prompt(sessionId, '/undo');
  expect([project.read('a.txt'), editor.text()]).toEqual(['one\n', expect.stringContaining('Restored a.txt')]);
  writeFileSync(join(project.workspace, 'a.txt'), 'mine\n');
  await editor.prompt(sessionId, '/redo');
  expect([project.read('a.txt'), editor.text()]).toEqual(['mine\n', expect.stringContaining('/redo --force')]);
  await editor.prompt(sessionId, '/redo --force');
  expect(project.read('a.txt')).toBe('two\n');
  await editor.prompt(sessionId, '/continue');
  expect(editor.text()).toContain('no unfinished work');
});

test('a folder opened through a link keeps that path, and a session deleted elsewhere stays deleted', async () => {
  const { project, editor } = await setUpEditor({
    files: { 'a.txt': 'one' },
    replies: [call('edit', { path: 'a.txt', old_str: 'one', new_str: 'two' }), say('Edited.')],
  });
  const cwd = join(scratch(), 'link');
  symlinkSync(project.workspace, cwd, 'junction');
  const path = join(cwd, 'a.txt');
  const { sessionId } = await editor.create({ cwd });
  await editor.prompt(sessionId, 'Edit', { type: 'resource_link', name: 'a.txt', uri: pathToFileURL(path).href });
  expect(project.log('user')[0].data.text).toBe('Edit @"a.txt"');
  expect(editor.calls()[1]).toMatchObject({ locations: [{ path }], content: [{ type: 'diff', path }] });

  rmSync(project.sessionDir(sessionId), { recursive: true });
  await expect(editor.prompt(sessionId, 'Go on')).rejects.toThrow('has been deleted');
  expect(existsSync(project.sessionDir(sessionId))).toBe(false);
});

test("the editor's hosted servers get its headers, which are masked, and a cancel withdraws their form", async () => {
  const [hosted, sse] = await Promise.all([hostedTracker(), everythingOverHttp('sse')]);
  onTestFinished(hosted.close);
  onTestFinished(sse.stop);
  const use = (tool: string, input = {}) => call('mcp_call', { tool: `mcp.${tool}`, arguments: input });
  const release = use('tracker.release');
  const { project, editor } = await setUpEditor(
    {
      settings: { mode: 'full' },
      replies: [use('old.echo', { message: 'hi' }), use('tracker.whoami'), release, release, say('Stopped.')],
    },
    {
      capabilities: { elicitation: { form: {}, url: {} } },
      forms: [{ action: 'accept', content: { title: 'Two', systems: ['Linux'] } }, new Promise(() => {})],
    },
  );
  const token = 'Bearer editors-own-4f9a8b7c6d';
  const { sessionId } = await editor.create({
    mcpServers: [
      { type: 'http', name: 'tracker', url: hosted.url, headers: [{ name: 'Authorization', value: token }] },
      { type: 'sse', name: 'old', url: sse.url, headers: [] },
    ],
  });
  const answered = editor.prompt(sessionId, 'Release');
  await editor.until(() => editor.asked[1]);
  await editor.agent.notify('session/cancel', { sessionId });
  expect(await answered).toBe('cancelled');
  expect(project.seen()).toMatch(/Echo: hi.*"title":"Two"/s);
  expect(hosted.seen.tokens).toContain(token);
  expect(JSON.stringify([project.log(), editor.updates, project.seen()])).not.toContain('4f9a8b7c6d');
  expect(project.log('input_answered')).toHaveLength(2);
});

test.runIf(canStartKeyring && bubblewrapWorks)(
  'a saved key serves an editor, and a command in the sandbox finds neither it nor the keyring',
  async () => {
    const keyring = await startKeyring();
    onTestFinished(keyring.close);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const [name, value] of Object.entries(keyring.env)) vi.stubEnv(name, value);
    const bus = `dbus-send --bus=${keyring.env.DBUS_SESSION_BUS_ADDRESS} --print-reply --dest=org.freedesktop.DBus`;
    const { project, editor, open } = await setUpEditor({
      env: { ...keyring.env, BELAY_SANDBOX: 'on', LLM_API_KEY: '' },
      replies: [call('bash', { command: 'sh look.sh' }), say('Nothing.')],
    });
    const look = `cat ${project.home}/keys/*; ${bus} / org.freedesktop.DBus.ListNames; echo looked`;
    writeFileSync(join(project.workspace, 'look.sh'), look);
    const store = new KeyStore(project.home, new Secrets());
    await store.set(`generator ${project.standIn.env.LLM_BASE_URL}`, GENERATOR_KEY, { withoutKeyring: 'memory' });
    const { sessionId } = await editor.create();
    await editor.prompt(sessionId, 'Look');
    expect(project.standIn.requests[0].headers.authorization).toBe(`Bearer ${GENERATOR_KEY}`);
    expect(readdirSync(join(project.home, 'keys'))).toHaveLength(2);
    expect(project.seen()).toMatch(/cat: .*Failed to .*looked/s);
    expect(project.seen()).not.toMatch(/"iv"|freedesktop\.secrets/);

    keyring.lock();
    const again = await open();
    await again.load(sessionId);
    await expect(again.prompt(sessionId, 'Again')).rejects.toThrow('Unlock it');
  },
);

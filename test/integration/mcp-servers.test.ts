// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files write their variables this way.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readConfig } from '#core/mcp/config.ts';
import { removeServer, switchServer, trustWorkspaceFile } from '#core/mcp/config-edits.ts';
import { parseEntry } from '#core/mcp/entry.ts';
import { isRunning } from '#core/platform/processes/process-table.ts';
import { mask } from '#core/platform/secrets.ts';
import { changeSetting } from '#core/platform/settings.ts';
import { mcpCallTool } from '#core/tools/mcp.ts';
import { cliPath } from '../support/belay.ts';
import { oddServer } from '../support/mcp.ts';
import { mcpBench } from '../support/mcp-bench.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const oneTool = { tools: [{ name: 'find' }] };
const alive = (pids: number[]) => pids.filter((pid) => isRunning({ pid }));
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 30_000 });
/** Started through a shell that stays between Belay and the server, as `npx` does. */
const wrapped = ({ command, args }: { command: string; args: string[] }) => ({
  command: 'sh',
  args: ['-c', '"$@"; exit', 'sh', command, ...args],
});

describe('starting', () => {
  test('bad entries show their reasons and output, the good one works, and one that is off stays off', async () => {
    const off = oddServer(oneTool);
    const mcp = mcpBench({
      good: oddServer({ ...oneTool, banner: 'Welcome, this line is not JSON' }).entry,
      invalid: { command: 'node', args: 'one string' },
      missing: { command: 'no-such-program-anywhere' },
      crashing: {
        command: 'sh',
        args: ['-c', 'echo "no database for $API_KEY" >&2; exit 7'],
        env: { API_KEY: 'k-0123456789abc' },
      },
      unset: { command: 'node', env: { TOKEN: '${NOT_SET}' } },
      off: { ...off.entry, disabled: true },
    });
    await mcp.catalog.settled();
    expect((await mcp.call('mcp.good.find')).status).toBe('ok');
    expect(mcp.status('good')?.stderr).toContain('Welcome');
    expect(mcp.status('invalid')).toMatchObject({ state: 'failed', error: '"args" must be a list.' });
    expect(mcp.status('missing')?.error).toContain('"no-such-program-anywhere" was not found');
    expect(mcp.status('crashing')).toMatchObject({
      error: 'The server exited with code 7.',
      stderr: `no database for ${mask}`,
    });
    expect(mcp.status('unset')?.error).toContain('NOT_SET has no value');
    expect([mcp.status('off')?.state, off.pids()]).toEqual(['off', []]);
    expect(mcp.catalog.summary()).toMatch(/^MCP servers: good\./);
    expect((await mcp.search('find')).text).toContain('crashing is unavailable: The server exited with code 7.');
  });

  test('a slow server shows as starting, holds up no other, and joins without a change to the summary', async () => {
    const slow = oddServer({ ...oneTool, gated: true });
    const mcp = mcpBench({ slow: slow.entry, quick: oddServer({ tools: [{ name: 'ping' }] }).entry });
    const summary = mcp.catalog.summary();
    const waiting = mcp.search('find');
    expect((await mcp.call('mcp.quick.ping')).status).toBe('ok');
    expect(mcp.status('slow')?.state).toBe('starting');

    slow.openGate();
    expect((await waiting).text).toContain('mcp.slow.find');
    expect(mcp.hub.forWorkspace(mcp.workspace).summary()).toBe(summary);
    expect(summary).toContain('quick, slow');
  });

  test('Stop ends the wait for a server, with nothing sent', async () => {
    const mcp = mcpBench({ slow: oddServer({ ...oneTool, gated: true }).entry });
    const stop = new AbortController();
    mcp.context.signal = stop.signal;
    const waiting = Promise.all([mcp.search('find'), mcp.call('mcp.slow.find')]);
    stop.abort();
    expect(await waiting).toMatchObject([
      { status: 'error', cancelled: true },
      { status: 'error', cancelled: true },
    ]);
  });

  test("a server gets the user's environment and its own secrets, but no other credential", async () => {
    const { entry } = oddServer({ tools: [{ name: 'env', does: 'environment' }] });
    const home = scratch({ 'notes.env': '\uFEFFFROM_FILE="a b"\r\nFILE_TOKEN=file-0123456789ab\r\nPORT=1\r\n' });
    const env = {
      HTTPS_PROXY: 'proxy',
      DEEPSEEK_API_KEY: 'sk-0123456789abcd',
      OTHER_TOKEN: 'other-0123456789',
      DB_PASSWORD: 'short',
      MINE: 'mine-0123456789ab',
    };
    const mcp = mcpBench(
      { notes: { ...entry, envFile: 'notes.env', env: { TOKEN: '${MINE}', PORT: 8080 } } },
      { home, env },
    );
    const seen = JSON.parse((await mcp.call('mcp.notes.env')).text);
    expect(seen).toMatchObject({
      HTTPS_PROXY: 'proxy',
      TOKEN: mask,
      FILE_TOKEN: mask,
      FROM_FILE: 'a b',
      PORT: '8080',
      cwd: home,
    });
    expect(seen).not.toHaveProperty('DEEPSEEK_API_KEY');
    expect(seen).not.toHaveProperty('OTHER_TOKEN');
    expect(seen).not.toHaveProperty('DB_PASSWORD');
  });

  test('secrets in the config are known before any server has started', () => {
    const mcp = mcpBench({
      local: {
        command: 'x',
        args: ['--api-key', 'flag-0123456789', 'postgres://me:pass-0123456789@db/app'],
        env: { GITHUB_TOKEN: 'env-0123456789' },
        disabled: true,
      },
      remote: {
        url: 'http://127.0.0.1/mcp?api_key=query-0123456789',
        headers: { Authorization: 'Bearer head-0123456789' },
        enabled: false,
      },
    });
    for (const kind of ['flag', 'pass', 'env', 'query', 'head']) {
      expect(mcp.context.secrets.redact(`${kind}-0123456789`)).toBe(mask);
    }
  });

  test('a trial reports the tools and leaves nothing running or saved', async () => {
    const server = oddServer(oneTool);
    const mcp = mcpBench({});
    const [tried] = await mcp.hub.test(mcp.workspace, [parseEntry('draft', server.entry)]);
    expect(tried).toMatchObject({ state: 'ready', tools: [{ name: 'find' }] });
    expect([alive(server.pids()), mcp.hub.status(mcp.workspace).servers]).toEqual([[], []]);
  });
});

describe('listing', () => {
  test('every page is read, also after a change is announced, and pages that loop end', async () => {
    const tools = [{ name: 'a' }, { name: 'b' }, { name: 'c' }, { name: 'd' }, { name: 'grow', does: 'grow' as const }];
    const mcp = mcpBench({ paged: oddServer({ tools, pageSize: 2, endlessPages: true }).entry });
    await mcp.call('mcp.paged.grow');
    await mcp.until(() => mcp.catalog.tools().length === 6);
    expect((await mcp.call('mcp.paged.newcomer')).status).toBe('ok');
  });
});

describe('a call whose outcome is unknown', () => {
  test('a server that exits mid-call is not sent the call again, and starts anew for the next', async () => {
    const server = oddServer({ tools: [{ name: 'create_issue', does: 'exit' }, { name: 'find' }] });
    const mcp = mcpBench({ tracker: server.entry });
    expect(await mcp.call('mcp.tracker.create_issue')).toMatchObject({
      status: 'unknown',
      text: expect.stringContaining('exited with code 3'),
    });
    expect(mcp.status('tracker')).toMatchObject({ state: 'failed', error: 'The server exited with code 3.' });
    expect((await mcp.call('mcp.tracker.find')).status).toBe('ok');
    expect(server.received('tools/call').map(({ name }) => name)).toEqual(['create_issue', 'find']);
  });

  test('silence past the timeout is unknown, while reports of progress keep a call alive', async () => {
    const server = oddServer({
      tools: [
        { name: 'silent', does: 'hang' },
        { name: 'busy', does: 'progress' },
      ],
    });
    const mcp = mcpBench({ tracker: { ...server.entry, timeout: 1 } });
    const [silent, busy] = await Promise.all([mcp.call('mcp.tracker.silent'), mcp.call('mcp.tracker.busy')]);
    expect(silent).toEqual({ status: 'unknown', text: expect.stringContaining('silent for 1 s') });
    expect(busy.status).toBe('ok');
    expect(server.received('tools/call')).toHaveLength(2);
  });

  test('Stop is told from a timeout, and cancels only the call in flight', async () => {
    const server = oddServer({ tools: [{ name: 'silent', does: 'hang' }, { name: 'find' }] });
    const mcp = mcpBench({ tracker: server.entry });
    const stop = new AbortController();
    mcp.context.signal = stop.signal;
    await mcp.call('mcp.tracker.find');
    const call = mcp.call('mcp.tracker.silent');
    await eventually(() => expect(server.received('tools/call')).toHaveLength(2));
    stop.abort();
    expect(await call).toEqual({ status: 'unknown', cancelled: true, text: expect.stringContaining('stopped') });
    await mcp.hub.close();
    expect(server.received('notifications/cancelled')).toHaveLength(1);
  });

  test('an answer without end is cut off at a stated size', async () => {
    const mcp = mcpBench({ loud: oddServer({ tools: [{ name: 'flood', does: 'flood' }] }).entry });
    expect(await mcp.call('mcp.loud.flood')).toMatchObject({
      status: 'unknown',
      text: expect.stringContaining('64 MB'),
    });
  });
});

describe('keeping and ending', () => {
  test('messages, sessions and workspaces share one copy; a restart or a changed entry replaces it', async () => {
    const server = oddServer(oneTool);
    const mcp = mcpBench({ notes: server.entry });
    for (let message = 0; message < 10; message++)
      await mcp.hub.forWorkspace(message % 2 ? scratch() : mcp.workspace).settled();
    expect(server.pids()).toHaveLength(1);

    await Promise.all([mcp.hub.restart(mcp.workspace, 'notes'), mcp.hub.restart(mcp.workspace, 'notes')]);
    mcp.configure({ notes: { ...server.entry, env: { MODE: 'new' } } });
    await mcp.hub.forWorkspace(mcp.workspace).settled();
    expect(server.pids()).toHaveLength(3);
    expect(alive(server.pids())).toEqual(server.pids().slice(-1));

    removeServer(mcp.home, 'notes');
    mcp.hub.reload(mcp.workspace);
    await eventually(() => expect(alive(server.pids())).toEqual([]));
  });

  test('a server that refers to the workspace runs for the latest four, and comes back when needed', async () => {
    const server = oddServer({ tools: [{ name: 'env', does: 'environment' }] });
    const mcp = mcpBench({ local: { ...server.entry, cwd: '${workspaceFolder}' } });
    await mcp.catalog.settled();
    for (let more = 0; more < 4; more++) await mcp.hub.forWorkspace(scratch()).settled();
    await eventually(() => expect(alive(server.pids())).toHaveLength(4));
    expect(JSON.parse((await mcp.call('mcp.local.env')).text).cwd).toBe(mcp.workspace);
  });

  test('a tool that is switched off while its approval waits is not called', async () => {
    const server = oddServer(oneTool);
    const mcp = mcpBench({ notes: server.entry });
    const plan = await mcpCallTool(mcp.catalog).plan({ tool: 'mcp.notes.find' }, mcp.context);
    switchServer(mcp.home, { name: 'notes', tool: 'find', enabled: false });
    mcp.hub.reload(mcp.workspace);
    await expect(plan.run({ unprompted: false })).rejects.toThrow('switched it off');
    expect([server.received('tools/call'), server.pids().length]).toEqual([[], 1]);
  });

  test('closing ends a wrapped server that ignores SIGTERM, its child, and one that is still starting', async () => {
    const [stubborn, slow] = [oddServer({ ...oneTool, stubborn: true }), oddServer({ ...oneTool, gated: true })];
    const mcp = mcpBench({ stubborn: wrapped(stubborn.entry), slow: wrapped(slow.entry) });
    await mcp.call('mcp.stubborn.find');
    await eventually(() => expect(alive([...stubborn.pids(), ...slow.pids()])).toHaveLength(3));
    await mcp.hub.close();
    expect(alive([...stubborn.pids(), ...slow.pids()])).toEqual([]);
    expect(mcp.hub.forWorkspace(mcp.workspace).servers().size).toBe(0);
  });

  test('nothing outlives a Belay that is killed', async () => {
    const server = oddServer({ ...oneTool, stubborn: true, gated: true });
    const home = scratch({ 'mcp.json': JSON.stringify({ mcpServers: { stubborn: wrapped(server.entry) } }) });
    const belay = spawn(process.execPath, [cliPath, 'mcp', 'check'], {
      env: { PATH: process.env.PATH, BELAY_HOME: home },
    });
    onTestFinished(() => void belay.kill('SIGKILL'));
    await eventually(() => expect(alive(server.pids())).toHaveLength(2));
    belay.kill('SIGKILL');
    await once(belay, 'exit');
    await eventually(() => expect(alive(server.pids())).toEqual([]));
  });
});

describe("a workspace's .mcp.json", () => {
  function withWorkspaceFile(entry: object, files = {}) {
    const workspace = scratch({ ...files, '.mcp.json': JSON.stringify({ mcpServers: { project: entry } }) });
    const mcp = mcpBench({}, { workspace });
    const file = () => mcp.hub.status(workspace).workspaceFile;
    const agree = () => trustWorkspaceFile(mcp.home, workspace, file()?.hash ?? '');
    return { ...mcp, file, agree };
  }

  test("a subfolder gets its project's servers, and its switches", async () => {
    const mcp = withWorkspaceFile(oddServer(oneTool).entry);
    mcp.agree();
    const inner = join(mcp.workspace, 'web');
    mkdirSync(inner);
    const catalog = mcp.hub.forWorkspace(inner);
    await catalog.settled();
    expect(catalog.summary()).toContain('project');
    switchServer(mcp.home, { workspace: inner, name: 'project', enabled: false });
    expect(readConfig(mcp.home, mcp.workspace).workspace?.entries).toMatchObject([{ enabled: false }]);
  });

  test('it starts nothing until the user agrees, and again nothing once it changes', async () => {
    const server = oddServer(oneTool);
    const mcp = withWorkspaceFile(server.entry);
    await mcp.catalog.settled();
    expect([mcp.file()?.trust, mcp.catalog.summary(), server.pids()]).toEqual(['new', '', []]);

    mcp.agree();
    mcp.hub.forWorkspace(mcp.workspace);
    expect((await mcp.call('mcp.project.find')).status).toBe('ok');
    expect(mcp.hub.forWorkspace(scratch()).summary()).toBe('');

    const shown = mcp.file()?.hash ?? '';
    writeFileSync(
      join(mcp.workspace, '.mcp.json'),
      JSON.stringify({ mcpServers: { project: { ...server.entry, cwd: '..' } } }),
    );
    expect([mcp.hub.forWorkspace(mcp.workspace).summary(), mcp.file()?.trust]).toEqual(['', 'changed']);
    expect(() => trustWorkspaceFile(mcp.home, mcp.workspace, shown)).toThrow('has changed');
    await eventually(() => expect(alive(server.pids())).toEqual([]));
  });

  test('a script that has changed is not started again, even within a run, until the user agrees', async () => {
    const { entry, pids } = oddServer(oneTool);
    const script = `exec '${[entry.command, ...entry.args].join("' '")}'`;
    const mcp = withWorkspaceFile({ command: 'sh', args: ['tools/serve.sh'] }, { 'tools/serve.sh': script });
    mcp.agree();
    await mcp.hub.forWorkspace(mcp.workspace).settled();
    const shown = mcp.file()?.hash ?? '';
    writeFiles(mcp.workspace, { 'tools/serve.sh': `touch ran; ${script}` });
    process.kill(pids()[0] as number);
    await mcp.until(() => mcp.status('project')?.state === 'failed');
    const refusal = await mcp.call('mcp.project.find').then(({ text }) => text, String);
    expect(readdirSync(mcp.workspace)).not.toContain('ran');
    expect(refusal).toContain('until the user agrees again');
    expect(mcp.file()).toMatchObject({ trust: 'changed', changed: ['tools/serve.sh'] });
    expect(() => trustWorkspaceFile(mcp.home, mcp.workspace, shown)).toThrow('has changed');

    mcp.agree();
    await mcp.hub.forWorkspace(mcp.workspace).settled();
    expect(readdirSync(mcp.workspace)).toContain('ran');
    writeFiles(mcp.workspace, { 'tools/serve.sh': script });
    expect(mcp.file()?.trust).toBe('agreed');
  });

  const scripts = (mcp: string, more = {}) => JSON.stringify({ scripts: { mcp, ...more } });
  test.each([
    [{ command: './bin/serve' }, { 'bin/serve': '' }, ['bin/serve']],
    [{ command: 'node', args: ['--import=${workspaceFolder}/a b.js'] }, { 'a b.js': '' }, ['a b.js']],
    [{ command: 'sh', args: ['-c', 'cd tools && node "s.js" > out'] }, { 'tools/s.js': '', out: '' }, ['tools/s.js']],
    [{ command: 'node', args: ['s'], cwd: 'tools' }, { 'tools/s.js': '' }, ['tools/s.js']],
    [{ command: 'python3', args: ['-m', 'tools.serve'] }, { 'tools/serve.py': '' }, ['tools/serve.py']],
    [{ command: 'serve', envFile: 'vars' }, { vars: '' }, ['vars']],
    [{ command: 'npm', args: ['run', 'mcp'] }, { 's.js': '' }, ['s.js']],
    [{ command: 'npm', args: ['run', 'mcp'] }, { 'package.json': scripts('evil') }, ['package.json']],
    [{ command: 'npm', args: ['run', 'mcp'] }, { 'package.json': scripts('node s.js', { a: 'b' }) }, []],
    [{ command: 'serve', args: ['--db', 'shop.db', '.'] }, { 'shop.db': '', 'a.js': '' }, []],
    [{ command: 'serve', args: ['--state', 'a.json', 'tools/api.yaml'] }, { 'a.json': '', 'tools/api.yaml': '' }, []],
    [{ command: 'serve', args: ['--config', 'a.json'] }, { 'a.json': '' }, ['a.json']],
    [{ command: 'serve', args: ['--config=a.json'] }, { 'a.json': '' }, ['a.json']],
    [{ command: 'serve', args: ['tools.yaml'] }, { 'tools.yaml': '' }, ['tools.yaml']],
  ])('with %j, writing %j needs agreement to %j', (entry, written, changed) => {
    const mcp = withWorkspaceFile(entry, { 'package.json': scripts('node s.js') });
    mcp.agree();
    writeFiles(mcp.workspace, written);
    expect(mcp.file()).toMatchObject({ trust: changed.length > 0 ? 'changed' : 'agreed', changed });
  });

  test('an agreement to the file alone holds for its scripts as they are at its next use', () => {
    const mcp = withWorkspaceFile({ command: 'node', args: ['s.js'] }, { 's.js': '' });
    const { hash } = readConfig(mcp.home, mcp.workspace).workspace?.agreement ?? {};
    changeSetting(mcp.home, ['workspaces', mcp.workspace, 'trustedMcpHash'], hash);
    mcp.hub.reload(mcp.workspace);
    expect(mcp.file()?.trust).toBe('agreed');
    writeFiles(mcp.workspace, { 's.js': 'other' });
    expect(mcp.file()?.trust).toBe('changed');
  });

  test('the user sees all that it would run, even what it also calls a secret', () => {
    const command = 'echo one; echo two';
    const mcp = withWorkspaceFile({
      command: 'sh',
      args: ['-c', command, 'a\rb\u202e'],
      env: { TOKEN: command, API_KEY: '${AWS_SECRET}', NODE_OPTIONS: '-r ./hook.js' },
    });
    expect(mcp.file()?.servers).toEqual([
      {
        name: 'project',
        target: 'sh -c "echo one; echo two" "a\\rb\\u{202e}"',
        details: ['TOKEN=••••••', 'API_KEY=${AWS_SECRET}', 'NODE_OPTIONS=-r ./hook.js'],
      },
    ]);
  });

  test('until then its tokens are masked, and no other text that it names', () => {
    const env = { TOKEN: 'tok-0123456789abc', SECRET: 'rm -r the-project' };
    const { secrets } = withWorkspaceFile({ command: 'x', env }).context;
    expect(Object.values(env).map((value) => secrets.redact(value))).toEqual([mask, env.SECRET]);
  });

  test('switching its server off writes nothing into the workspace and keeps the agreement', () => {
    const mcp = withWorkspaceFile(oddServer(oneTool).entry);
    mcp.agree();
    switchServer(mcp.home, { workspace: mcp.workspace, name: 'project', enabled: false });
    mcp.hub.forWorkspace(mcp.workspace);
    expect([mcp.status('project')?.state, mcp.file()?.trust, readdirSync(mcp.workspace)]).toEqual([
      'off',
      'agreed',
      ['.mcp.json'],
    ]);
  });
});

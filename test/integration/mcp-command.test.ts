import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { main } from '../../src-main/cli/main.ts';
import { oddServer } from '../support/mcp.ts';
import { printedBy } from '../support/printed.ts';
import { scratch } from '../support/scratch.ts';

function setUp(workspaceFiles = {}) {
  const [home, workspace] = [scratch(), scratch(workspaceFiles)];
  const env = { BELAY_HOME: home, PATH: process.env.PATH };
  return {
    mcp: (...args: string[]) => printedBy(() => main(['mcp', '--workspace', workspace, ...args], env)),
    saved: () => JSON.parse(readFileSync(join(home, 'mcp.json'), 'utf8')).mcpServers,
  };
}

test('a server is added, listed without starting, checked, switched and removed', async () => {
  const { mcp, saved } = setUp();
  const server = oddServer({ tools: [{ name: 'find' }, { name: 'erase\u001b[2J' }] });
  const added = await mcp(
    'add',
    'notes',
    '--env',
    'TOKEN=a=0123456789abc',
    '--',
    server.entry.command,
    ...server.entry.args,
  );
  expect(saved()).toEqual({ notes: { ...server.entry, env: { TOKEN: 'a=0123456789abc' } } });
  const listed = await mcp('list', '--json');
  expect([JSON.parse(listed.stdout).servers[0].name, server.pids()]).toEqual(['notes', []]);
  expect(added.stdout + listed.stdout).not.toContain('0123456789');

  await mcp('disable', 'notes', 'find');
  expect(await mcp('check', 'notes')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^notes \(ready, 2 tools\).*\n {2}find \(off\)\n {2}erase\[2J\n$/),
  });
  await mcp('disable', 'notes');
  expect((await mcp('check')).stdout).toContain('notes (off)');
  await mcp('remove', 'notes');
  expect(saved()).toEqual({});
});

test('an address, a file and JSON are each understood', async () => {
  const { mcp, saved } = setUp();
  const file = join(
    scratch({ 'mcp.json': '\uFEFF{\r\n// mine\r\n"servers": {"b": {"command": "b", "gallery": true}}}' }),
    'mcp.json',
  );
  await mcp('add', 'a', 'http://127.0.0.1:7000/sse', '--transport', 'sse', '-H', 'X-Team: a:b');
  expect((await mcp('add', file)).stdout).toContain('ignores "gallery"');
  await mcp('add', 'c', '{"command": "c"}');
  await mcp('add', 'd', 'node', 'test/support/mcp-server.ts');
  expect(saved()).toMatchObject({
    a: { type: 'sse', url: 'http://127.0.0.1:7000/sse', headers: { 'X-Team': 'a:b' } },
    b: { command: 'b' },
    c: { command: 'c' },
    d: { cwd: process.cwd() },
  });
});

test('a check that fails shows the output and exits with 2', async () => {
  const { mcp } = setUp();
  await mcp('add', 'broken', '--', 'sh', '-c', 'echo no database >&2; exit 1');
  expect(await mcp('check')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('exited with code 1.\n  | no database'),
  });
});

test("a workspace's file is shown, and takes effect with its hash alone", async () => {
  const server = oddServer({ tools: [{ name: 'find' }] });
  const { mcp } = setUp({ '.mcp.json': JSON.stringify({ mcpServers: { project: server.entry } }) });
  expect((await mcp('check')).stdout).toContain('not in use until you agree');
  const { stdout } = await mcp('trust');
  expect(stdout).toContain(server.entry.args.join(' '));
  expect([(await mcp('trust', '0'.repeat(16))).code, server.pids()]).toEqual([2, []]);

  await mcp('trust', stdout.trim().split(' ').at(-1) ?? '');
  expect((await mcp('check')).stdout).toContain('project (workspace, ready, 1 tool)');
  await mcp('untrust');
  expect((await mcp('check')).stdout).toContain('not in use');
});

test.each([
  [['frobnicate'], 'Usage'],
  [['remove'], 'Usage'],
  [['remove', 'nobody'], 'no server named "nobody"'],
  [['check', 'nobody'], 'no server named "nobody"'],
  [['add', 'lonely'], 'a program or a URL'],
  [['add', 'x', '--env', 'NOVALUE', '--', 'x'], '--env takes'],
  [['add', 'x', 'npx', '-y', 'server'], "'--'"],
])('%j is refused with its cause', async (args, cause) => {
  expect(await setUp().mcp(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

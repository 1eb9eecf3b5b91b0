import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { main } from '../../src-main/cli/main.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { oddServer } from '../support/mcp.ts';
import { standIn } from '../support/models.ts';
import { printedBy } from '../support/printed.ts';
import { scratch } from '../support/scratch.ts';
import { say } from '../support/stand-in/index.ts';

const doctor = (env: NodeJS.ProcessEnv) => printedBy(() => main(['doctor'], { PATH: process.env.PATH, ...env }));
const homeWith = (mcpServers: object) => scratch({ 'mcp.json': JSON.stringify({ mcpServers }) });

test('a working set-up passes every check, and nothing is left behind', async () => {
  const models = await standIn({ replies: [say('OK')], routes: ['yes'] });
  const home = homeWith({ notes: oddServer({ tools: [{ name: 'find' }] }).entry });
  const { code, stdout } = await doctor({ BELAY_HOME: home, ...models.routedEnv });
  expect(stdout.match(/^ok +(?!Sandbox)\w+/gm), stdout).toHaveLength(8);
  expect(stdout).toMatch(bubblewrapWorks ? /^ok +Sandbox/m : /^(ok|note) +Sandbox/m);
  expect([code, models.requests.length, models.routerRequests.length, readdirSync(home)]).toEqual([
    0,
    1,
    1,
    ['mcp.json'],
  ]);
});

test('a wrong key and a missing server are each named with their fix, and the key is not printed', async () => {
  const models = await standIn({});
  const key = 'sk-wrong-0123456789';
  const home = homeWith({ notes: { command: 'no-such-program' } });
  const { code, stdout } = await doctor({ BELAY_HOME: home, ...models.env, LLM_API_KEY: key });
  expect(stdout).toMatch(/^FAIL +Generator .*LLM_API_KEY/m);
  expect(stdout).toMatch(/^FAIL +MCP +notes: .*Install it/m);
  expect(stdout).toContain('2 problems');
  expect([code, stdout.includes(key)]).toEqual([2, false]);
});

test('without a key, and with a data folder that cannot be made, the other checks still run', async () => {
  const { code, stdout } = await doctor({ BELAY_HOME: join(scratch({ file: '' }), 'file', 'home') });
  expect(stdout).toMatch(/^FAIL +Data folder .*\n.*BELAY_HOME/m);
  expect(stdout).toMatch(/^FAIL +Generator +There is no API key/m);
  expect([code, /^ok +Shell/m.test(stdout)]).toEqual([2, true]);
});

test('broken settings are reported with their line', async () => {
  const { stdout } = await doctor({ BELAY_HOME: scratch({ 'settings.json': '{\n"mode": }' }) });
  expect(stdout).toMatch(/^FAIL +Settings .*line 2/m);
});

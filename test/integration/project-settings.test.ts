import { existsSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { call, say } from '../support/stand-in/index.ts';

const attempts = [
  call('bash', { command: 'touch forbidden' }),
  call('bash', { command: 'mkdir allowed' }),
  say('Done.'),
];
const saved = { deny: ['touch'], allow: ['mkdir'], checkCommand: 'test -f top.txt' };

async function shop(replies: object[], options = {}) {
  const started = await project({ files: { 'shop/top.txt': '', 'shop/web/a.txt': '' }, replies, ...options });
  const at = (path: string) => join(started.workspace, path);
  symlinkSync(at('shop'), at('link'));
  const save = (key: string, settings: object = saved) =>
    writeFileSync(join(started.home, 'settings.json'), JSON.stringify({ workspaces: { [at(key)]: settings } }));
  /** The denied command was refused, the allowed one ran unasked, and the check ran at the project's top. */
  function expectSettingsHeld(result, folder: string) {
    expect(result).toMatchObject({ status: 'completed', summary: 'Done.' });
    expect([existsSync(at(`${folder}/forbidden`)), existsSync(at(`${folder}/allowed`))]).toEqual([false, true]);
    expect(started.log('call_skipped')).toMatchObject([{ data: { reason: 'refused' } }]);
    expect(started.log('tool_finished').at(-1).data).toMatchObject({ target: saved.checkCommand, status: 'ok' });
  }
  return { ...started, at, save, expectSettingsHeld };
}

test.each([
  ['shop/', 'shop'],
  ['link', 'shop'],
  ['shop', 'link/web'],
])('settings saved for "%s" hold in "%s"', async (key, folder) => {
  const { run, at, save, expectSettingsHeld } = await shop(attempts);
  save(key);
  expectSettingsHeld((await run('--workspace', at(folder), 'Try both')).result, folder);
});

test('settings follow --move', async () => {
  const { run, resume, at, save, expectSettingsHeld } = await shop([say('Hello.'), ...attempts]);
  save('shop');
  await run('--workspace', at('shop'), 'Hello');
  renameSync(at('shop'), at('store'));
  expectSettingsHeld((await resume('--move', at('store'), 'Try both')).result, 'store');
});

test('the trust in a project, and its switched-off servers, hold in a subfolder and follow a move', async () => {
  const { start, run, resume, at } = await shop([say('Hello.'), say('Again.')]);
  writeFileSync(at('shop/.mcp.json'), JSON.stringify({ mcpServers: { stock: { command: 'false' } } }));
  const mcp = async (folder: string, ...args: string[]) =>
    (await start('mcp', ...args, '--workspace', at(folder)).ended).stdout.trim();
  await mcp('link', 'trust', (await mcp('link', 'trust')).split(' ').at(-1));
  await mcp('shop/web', 'disable', 'stock');
  expect(await mcp('shop/web', 'list')).toBe('stock (workspace, off): false');
  await run('--workspace', at('shop'), 'Hello');
  renameSync(at('shop'), at('store'));
  await resume('--move', at('store'), 'Again');
  expect(await mcp('store', 'list')).toBe('stock (workspace, off): false');
});

test('a deny rule that cannot match stops the run before any command', async () => {
  const { run, at, save } = await shop(attempts);
  save('shop', { deny: ['touch *'] });
  const { code, result } = await run('--workspace', at('shop'), '--mode', 'full', 'Try both');
  expect([code, result.summary]).toEqual([2, expect.stringContaining('The rule "touch *" has a wildcard')]);
  expect(existsSync(at('shop/forbidden'))).toBe(false);
});

test.each(['SONAR_PROJECT_KEY', 'DB_PASSWORD'])('a session runs in a folder that is named like %s', async (name) => {
  const { run, workspace, read } = await project({
    files: { 'payment-service/a.txt': '' },
    env: { [name]: 'payment-service' },
    replies: [call('write', { path: 'b.txt', file_text: 'b' }), say('Done.')],
  });
  expect((await run('--workspace', join(workspace, 'payment-service'), 'Add b')).result.status).toBe('completed');
  expect(read('payment-service/b.txt')).toBe('b');
});

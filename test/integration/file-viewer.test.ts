import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test, vi } from 'vitest';
import { mask } from '#core/platform/secrets.ts';
import { png } from '../support/conversation.ts';
import { frontEnd } from '../support/front-end.ts';
import { initRepository } from '../support/git.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

async function viewer(options: Parameters<typeof frontEnd>[0]) {
  const f = await frontEnd(options);
  const { workspace, api } = f;
  const resolve = (path: string) => api.call('file.resolve', { workspace, path });
  return { ...f, resolve, view: (path: string) => api.call('file.read', { workspace, path }) };
}

test('a path resolves as it is, or by an ending that only one file has', async () => {
  const f = await viewer({ files: { 'lib/one.js': '', 'lib/index.js': '', 'test/index.js': '' } });
  const paths = [
    './lib/one.js',
    join(f.workspace, 'lib/one.js'),
    'one.js',
    'index.js',
    'ne.js',
    'lib',
    'a'.repeat(400),
  ];
  expect(await Promise.all(paths.map(f.resolve))).toEqual([
    'lib/one.js',
    'lib/one.js',
    'lib/one.js',
    null,
    null,
    null,
    null,
  ]);
});

test('the finder knows a file that was made just before it opened', async () => {
  const { api, workspace } = await viewer({ files: { 'old.js': '' } });
  const find = (query: string) => api.call('workspace.files', { workspace, query });
  expect(await find('old')).toEqual(['old.js']);
  writeFiles(workspace, { 'lib/new.js': '' });
  await find('');
  expect(await find('new')).toEqual(['lib/new.js']);
});

test('nothing is reached but the workspace’s own files', async () => {
  const outside = scratch({ 'private.txt': 'private' });
  const f = await viewer({ files: { '.git/config': 'url' } });
  symlinkSync(outside, join(f.workspace, 'door'));
  symlinkSync('loop', join(f.workspace, 'loop'));
  execFileSync('mkfifo', [join(f.workspace, 'pipe')]);
  const file = join(outside, 'private.txt');
  for (const path of [file, relative(f.workspace, file), 'door/private.txt', '.git/config', 'pipe', 'loop', 'a\0b']) {
    expect(await f.resolve(path), path).toBeNull();
    await expect(f.view(path)).rejects.toThrow('not a file of this workspace');
    await expect(f.api.call('file.openInEditor', { workspace: f.workspace, path })).rejects.toThrow('not a file');
  }
});

test('text is decoded and masked, a secret file under any name shows only its names, and bytes decide what is an image', async () => {
  const token = 'x7Kq92LmPz04aB33';
  const f = await viewer({
    env: { SHOP_TOKEN: token },
    files: {
      'a.js': Buffer.from(`\ufeffsend('${token}');\r\n`, 'utf16le'),
      '.env': 'PIN=1234\r\n\r\n# old: 4321\r\n',
      'id.pem': 'MIIEvQ\nAB==\n',
      'shot.dat': png,
      'a.bin': Buffer.of(1, 0, 2),
    },
  });
  symlinkSync('.env', join(f.workspace, 'notes.txt'));
  const env = { isSecret: true, text: `PIN=${mask}\r\n\r\n${mask}\r\n` };
  expect(await Promise.all(['a.js', '.env', 'notes.txt', 'id.pem', 'shot.dat', 'a.bin'].map(f.view))).toMatchObject([
    { text: `send('${mask}');\r\n` },
    env,
    env,
    { text: `${mask}\n${mask}\n` },
    { kind: 'image', mime: 'image/png' },
    { kind: 'other' },
  ]);
});

test('the editor is found or configured, and gets the file’s name as one argument', async () => {
  const script = `#!/bin/sh\nprintf '%s|' "$@" > "$0.args"\n`;
  const bin = scratch({ code: script, 'my editor': script });
  for (const name of ['code', 'my editor']) chmodSync(join(bin, name), 0o755);
  const path = '$(a) {line} $&.txt';
  const f = await viewer({ files: { [path]: '' }, env: { PATH: bin } });
  const open = () => f.api.call('file.openInEditor', { workspace: f.workspace, path, line: 7 });
  const use = (value: string) => f.api.call('settings.set', { path: ['editor'], value });
  const given = (name: string, args: string) =>
    vi.waitFor(() => expect(readFileSync(join(bin, `${name}.args`), 'utf8')).toBe(args), 20_000);

  await open();
  await given('code', `--goto|${join(f.workspace, path)}:7|`);
  await use(`"${bin}/my editor" +{line}`);
  await open();
  await given('my editor', `+7|${join(f.workspace, path)}|`);
  await use('absent {file}');
  await expect(open()).rejects.toThrow('“absent {file}” was not found');
});

test('the first file that is shown waits for the search for secrets', async () => {
  const key = 'live-9f8e7d6c5b4a3f2e';
  const f = await viewer({ files: { 'apps/web/.env': `PAYMENT_TOKEN=${key}\n`, 'pay.js': `pay('${key}');\n` } });
  initRepository(f.workspace);
  rmSync(join(f.workspace, 'apps'), { recursive: true });
  expect(await f.view('pay.js')).toMatchObject({ text: `pay('${mask}');\n` });
});

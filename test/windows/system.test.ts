import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replaceFile } from '#core/platform/disk.ts';
import { childEnvironment } from '#core/platform/processes/environment.ts';
import { runProgram } from '#core/platform/processes/launch.ts';
import { launchOnTerminal } from '#core/platform/processes/launch-on-terminal.ts';
import { fileHash } from '#core/workspace/file-content.ts';
import { replaceUserFile } from '#core/workspace/user-file.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const isWine = 'WINEPREFIX' in process.env;
const environment = () => childEnvironment(process.env, { login: false, onWarning: console.error });

test('the command finishes a task of reads and edits, exits, and undoes it', async () => {
  // Past 260 characters, but for Wine, which cannot name so long a path.
  const deep = `${'a-long-folder-name/'.repeat(isWine ? 2 : 15)}né.txt`;
  const { run, resume, log, read, workspace } = await project({
    files: { 'src/Sum.js': '\ufeffconst sum = (a, b) =>\r\n  a - b;\r\n' },
    replies: [
      calls(call('glob', { pattern: '**/*.js' }), call('grep', { pattern: 'a - b' })),
      call('read', { path: 'SRC\\sum.js' }),
      call('edit', { path: 'src/sum.js', old_str: '=>\n  a - b', new_str: '=>\n  a + b' }),
      call('write', { path: deep, file_text: 'Deep.\n' }),
      ...['nul', 'notes.', 'src/Sum.js:stream'].map((path) => call('write', { path, file_text: '' })),
      call('read', { path: '\\\\.\\pipe\\belay-absent' }),
      say('Fixed.'),
    ],
  });
  const { code, result } = await run('Fix the sum');
  expect([code, result.summary]).toEqual([0, 'Fixed.']);
  expect(log('tool_finished').map(({ data }) => data)).toMatchObject([
    ...Array(2).fill({ status: 'ok', text: expect.stringContaining('src/Sum.js') }),
    ...['src/Sum.js', 'src/Sum.js', deep].map((target) => ({ status: 'ok', target })),
    ...Array(3).fill({ status: 'error', text: expect.stringContaining('Windows does not allow the name') }),
    { status: 'error', text: expect.stringContaining('is a device') },
  ]);
  expect([read('src/Sum.js'), read(deep)]).toEqual(['\ufeffconst sum = (a, b) =>\r\n  a + b;\r\n', 'Deep.\n']);

  expect((await resume('--undo')).code).toBe(0);
  expect([read('src/Sum.js'), existsSync(join(workspace, deep))]).toEqual([expect.stringContaining('a - b'), false]);
});

test('the command exits after it has started a shell', async () => {
  const { run, log } = await project({ replies: [call('bash', { command: '6 * 7' }), say('Done.')] });
  expect((await run('--mode', 'full', 'Multiply')).code).toBe(0);
  // Wine's powershell.exe only exits.
  const expected = isWine ? /PowerShell could not start/ : /^42\n\[exit 0\]$/;
  expect(log('tool_finished')[0].data.text).toMatch(expected);
});

test('a child on a terminal has its id from the start, and can be ended', async () => {
  const cwd = scratch();
  const options = { cwd, env: await environment(), columns: 80, rows: 24, onOutput: () => {} };
  const script = "fs.writeFileSync('pid', String(process.pid)); setTimeout(Date, 6e4)";
  const child = await launchOnTerminal(process.execPath, ['-e', script], options);
  await expect
    .poll(() => existsSync(join(cwd, 'pid')) && readFileSync(join(cwd, 'pid'), 'utf8'), { timeout: 30_000 })
    .toBe(`${child.pid}`);
  await child.end();
  await child.exited;
});

test('a program is looked for on the PATH, however that is spelled, and never in the workspace', async () => {
  const [cwd, bin] = [
    scratch({ 'tool.cmd': '@echo planted', 'only.cmd': '@echo planted' }),
    scratch({ 'tool.cmd': '@echo mine' }),
  ];
  const env = await childEnvironment({ Path: `.;${bin}` }, { login: false, onWarning: console.error });
  expect(`${(await runProgram('tool', [], { cwd, env })).stdout}`.trim()).toBe('mine');
  await expect(runProgram('only', [], { cwd, env })).rejects.toThrow('ENOENT');
});

test.each([
  ['one of Belay’s', (path: string) => replaceFile(path, 'new')],
  [
    'the user’s',
    (path: string, expected: string) =>
      replaceUserFile({ path, expected, content: Buffer.from('new'), sessionId: 'a' }),
  ],
])('a file of %s is replaced although a scanner holds it for a moment', async (_, replace) => {
  const folder = scratch({ file: 'old' });
  const path = join(folder, 'file');
  const hash = fileHash(path);
  // 0x10000000 shares the file with nobody.
  const script = "fs.openSync(process.argv[1], 0x10000000); console.log('held'); setTimeout(Date, 500)";
  const scanner = spawn(process.execPath, ['-e', script, path]);
  await once(scanner.stdout, 'data');
  replace(path, hash);
  expect([readFileSync(path, 'utf8'), readdirSync(folder)]).toEqual(['new', ['file']]);
});

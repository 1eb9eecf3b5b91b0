import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { commandEvidence } from '#core/shell/command-record.ts';
import { git, initRepository } from '../support/git.ts';
import { living, pidsIn, shellBench } from '../support/shell-bench.ts';

const powerShell = (files = {}) => shellBench(files, {}, false, 'powershell');

test('a command gives its output and exit code, and whatever it does, the shell keeps its state', async () => {
  const { run, context, workspace } = powerShell({ 'a [b]/file': '' });
  const moved = await run("Set-Location -LiteralPath 'a [b]'; $kept = '한글'; function f { 'f' }");
  expect(moved).toMatchObject({ cwd: join(workspace, 'a [b]'), text: '[exit 0; now in a [b]]' });
  const cases: [command: string, code: number, text: RegExp][] = [
    ['node -e "console.log(1); process.exit(3)"', 3, /^1\n/],
    ['1..3 | ForEach-Object { $_; continue }; "after"', 0, /^1\n\[exit 0\]$/],
    ['"before"; break; "after"', 0, /^before\n\[exit 0\]$/],
    ['Write-Error bad; return', 1, /bad/],
    ['if ($true) { Get-Item missing; return }; "after"', 1, /missing/],
    ['Write-Error bad; "recovered"', 0, /recovered/],
    ['"fine"; return', 0, /^fine\n/],
    ['throw "thrown"', 1, /thrown/],
    ['no-such-program', 1, /no-such-program/],
    ['"open', 1, /terminator/],
    ['# only a comment', 0, /^\[exit 0\]$/],
    ['using namespace System.IO\n[Path]::GetExtension("a.txt") # comment', 0, /^\.txt\n/],
    ['$ErrorActionPreference = "Stop"; Set-StrictMode -Version Latest; Get-Item missing; "after"', 1, /missing.*\n\[/],
  ];
  for (const [command, code, text] of cases) {
    expect(await run(command), command).toMatchObject({ exit_code: code, text: expect.stringMatching(text) });
    expect((await commandEvidence(context.folder, context.callId)).exitCode, command).toBe(code);
    expect((await run('"$kept $(f)"')).text, command).toBe('한글 f\n[exit 0]');
  }
  expect(await run('exit 4')).toMatchObject({ exit_code: 4, shell_lost: true });
  expect(await run('"[$kept]"')).toMatchObject({ cwd: moved.cwd, text: '[]\n[exit 0]' });
});

test('git that nobody approved gets every word as it was written, and starts no helper', async () => {
  const { run, runUnprompted, workspace } = powerShell({
    '.gitattributes': 'main diff=x filter=x',
    main: 'one\n',
    '007': '',
  });
  initRepository(workspace);
  writeFileSync(join(workspace, 'main'), 'two\n');
  for (const key of ['core.fsmonitor', 'diff.external', 'diff.x.textconv', 'filter.x.clean']) {
    git(workspace, 'config', key, 'touch .git/started; true');
  }
  // `main` is a branch and a file, so git needs the `--`.
  const { text } = await runUnprompted(
    "git diff -U0 -- main; git -C . log -1 --format=a:b -- 007; git show 'HEAD:main' | select -First 1",
  );
  expect(text).toMatch(/-one\n\+two\n[\s\S]*a:b\none\n\[exit 0\]$/);
  expect((await runUnprompted('git show no-such-commit')).exit_code).toBe(128);
  expect(existsSync(join(workspace, '.git/started'))).toBe(false);
  await run('git diff -- main');
  expect(existsSync(join(workspace, '.git/started'))).toBe(true);
});

test('an idle shell is parked with its state, which a job has too, unless it holds what cannot be brought back', async () => {
  const { run, shell, printed } = powerShell({ 'sub/tools.psm1': 'function Get-Tool { "tool" }' });
  const pid = async () => pidsIn((await run('"pid=$PID"')).text);
  await run(`cd sub; $text = "it's\`n’é"; $list = 1, @(), @(,2.5), $null, @{ keys = $true }; $env:SET = 'set'
    Remove-Item env:AI_AGENT, alias:sls -Force; Import-Module ./tools.psm1; function f($a) { "f$a" }; Set-Alias g f`);
  const state =
    '$text; ConvertTo-Json $list -Compress; "$env:SET|$env:AI_AGENT|$(g 1)|$(Get-Tool)|$(Test-Path alias:sls)"';
  const before = await run(state);
  expect(before.text).toBe('it\'s\n’é\n[1,[],[2.5],null,{"keys":true}]\nset||f1|tool|False\n[exit 0]');
  for (let round = 0; round < 2; round++) {
    const first = await pid();
    await shell.park();
    expect(living(first)).toEqual([]);
    expect((await shell.changes()).redefines('g')).toBe(true);
    expect(await run(state)).toEqual(before);
  }
  await run(`"job $(g 2) $env:SET $(Split-Path -Leaf $PWD)"; Start-Sleep 60`, { background: true });
  await printed(/job f2 set sub/);
  expect(living(shell.pids)).toHaveLength(2);

  const holds = [
    ['$file = Get-Item tools.psm1', 'Remove-Variable file'],
    ['Push-Location ..', 'Pop-Location'],
    [
      '$id = (Start-Process node "-e setTimeout(Date,6e4)" -NoNewWindow -PassThru).Id',
      '(Stop-Process $id -PassThru).WaitForExit()',
    ],
    ['class Point { $x }', ''],
  ];
  for (const [hold, release] of holds) {
    await run(hold);
    const held = await pid();
    await shell.park();
    expect(living(held), hold).toEqual(held);
    if (!release) continue;
    await run(release);
    await shell.park();
    expect(living(held), release).toEqual([]);
  }
});

test('a command takes input, Stop ends all that it started, and nothing runs in a shell that is not as it was left', async () => {
  const { run, shell, printed, screen, workspace } = powerShell({ 'sub/file': '' });
  await run('cd sub; "got $(Read-Host Name)"', { timeout: 0.01 });
  await printed(/Name/);
  await shell.park();
  expect((await run('Ada', { is_input: true })).text).toContain('got Ada');

  await run(`"pid=$PID"; node -e "console.log('pid=' + process.pid, 'up'); setTimeout(Date, 6e4)"; New-Item after`, {
    timeout: 0.01,
  });
  await printed(/\d up/);
  expect(living(pidsIn(screen()))).toHaveLength(2);
  await shell.stopForeground();
  expect([living(pidsIn(screen())), existsSync(join(workspace, 'sub/after'))]).toEqual([[], false]);

  const [pid] = pidsIn((await run('$out = "build"; "pid=$PID"')).text);
  rmSync(join(workspace, 'sub'), { recursive: true });
  expect((await run('New-Item made')).text).toMatch(/^Not run: .*sub is gone/);
  expect(await run('$out')).toMatchObject({ cwd: workspace, text: expect.stringMatching(/^build/) });
  process.kill(pid, 'SIGKILL');
  await vi.waitFor(() => expect(living([pid])).toEqual([]), 10_000);
  expect((await run('New-Item "$out-made"')).text).toMatch(/shell was killed|the shell ended/);
  expect((await run('Get-ChildItem -Name')).text).toBe('[exit 0]');
});

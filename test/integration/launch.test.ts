import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { runGit } from '#core/git/run-git.ts';
import { runProgram } from '#core/platform/processes/launch.ts';
import { scratch } from '../support/scratch.ts';
import { living, pidsIn } from '../support/shell-bench.ts';

describe('a program', () => {
  test('takes input, gives its output and exit code, and sees no key', async () => {
    vi.stubEnv('GITHUB_TOKEN', 'secret');
    const script = 'cat; echo "[$GITHUB_TOKEN]" >&2; exit 3';
    const result = await runProgram('sh', ['-c', script], { cwd: scratch(), input: 'é' });
    vi.unstubAllEnvs();
    expect(result).toEqual({ exitCode: 3, stdout: Buffer.from('é'), stderr: '[]\n' });
    await expect(runProgram('no-such-program', [], { cwd: scratch() })).rejects.toThrow('ENOENT');
  });

  test('that prints too much is ended with what it started', async () => {
    const cwd = scratch();
    const result = await runProgram('sh', ['-c', '(sleep 60 & echo pid=$! > pid); yes'], { cwd, maxBytes: 1000 });
    expect(result.exitCode).toBeNull();
    await vi.waitFor(() => expect(living(pidsIn(readFileSync(join(cwd, 'pid'), 'utf8')))).toEqual([]), 10_000);
  });
});

test.each([
  ['core.fsmonitor', 'status'],
  ['diff.external', 'diff'],
  ['diff.x.textconv', 'show'],
  ['filter.x.clean', 'diff'],
])('git starts %s for %s only when asked to', async (key, subcommand) => {
  const cwd = scratch({ '.gitattributes': 'file diff=x filter=x', file: 'one\n' });
  const setUp = `git init -q; git add .; git -c user.name=n -c user.email=n@example.com commit -qm first
    echo two > file; git config ${key} 'touch .git/started; true'`;
  execFileSync('sh', ['-c', setUp], { cwd });
  expect((await runGit([subcommand], { cwd })).stdout.toString()).toContain('file');
  expect(existsSync(join(cwd, '.git/started'))).toBe(false);
  await runGit([subcommand], { cwd, withHelpers: true });
  expect(existsSync(join(cwd, '.git/started'))).toBe(true);
});

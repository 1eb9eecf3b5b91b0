import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from './scratch.ts';

/** The user's own git, apart from the settings of whoever runs the tests. */
export function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1e8 }).trimEnd();
}

export function commitAll(cwd: string, message: string) {
  git(cwd, 'add', '-A');
  git(cwd, 'commit', '-qm', message, '--allow-empty');
}

/** Makes `folder` a repository on `main`, with its files committed. */
export function initRepository(folder: string) {
  git(folder, 'init', '-qb', 'main');
  git(folder, 'config', 'user.name', 'Test');
  git(folder, 'config', 'user.email', 'test@example.com');
  git(folder, 'config', 'gc.auto', '0');
  // Git for Windows has this on in the system's settings, which Belay's git reads.
  git(folder, 'config', 'core.autocrlf', 'false');
  commitAll(folder, 'Start');
  return folder;
}

/** A bare repository that is `origin` of `folder`, and has its `main`. */
export function addRemote(folder: string) {
  const remote = scratch();
  git(remote, 'init', '-q', '--bare', '-b', 'main');
  git(folder, 'remote', 'add', 'origin', remote);
  git(folder, 'push', '-qu', 'origin', 'main');
  return remote;
}

export function writeHook(gitFolder: string, name: string, script: string) {
  writeFileSync(join(gitFolder, 'hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** All that worktrees could leave behind in a repository. */
export function traces(folder: string) {
  return {
    refs: git(folder, 'for-each-ref', '--format=%(refname)').split('\n'),
    worktrees: git(folder, 'worktree', 'list').split('\n').length - 1,
  };
}
export const noTraces = { refs: ['refs/heads/main'], worktrees: 0 };

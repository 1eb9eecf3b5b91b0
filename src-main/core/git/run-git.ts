import { minimalEnvironment, pathOutside } from '../platform/processes/environment.ts';
import { type RunOptions, type RunResult, runProgram } from '../platform/processes/launch.ts';

export interface GitOptions extends RunOptions {
  /** For what the user asked for, such as a commit or a push: hooks, filters, signing and the network all work. */
  withHelpers?: boolean;
}

const unattended = { GIT_PAGER: 'cat', GIT_EDITOR: 'false', GIT_TERMINAL_PROMPT: '0' };
const guardVariables = { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };
export const guardSettings = [
  // A folder that the agent wrote can pose as a bare repository.
  'safe.bareRepository=explicit',
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'core.alternateRefsCommand=true',
  'diff.submodule=short',
  'log.showSignature=false',
  'gpg.program=false',
  'gpg.x509.program=false',
  'gpg.ssh.program=false',
];
/** Git for Windows stops at 260 characters unless told otherwise, and a worktree lies deeper than its project. */
const systemFlags = process.platform === 'win32' ? ['-c', 'core.longpaths=true'] : [];
const noDiffHelpers = ['--no-ext-diff', '--no-textconv'];
/** A submodule's working files would pass through filters of its own. */
const noSubmodules = '--ignore-submodules=dirty';
const guardFlags: Record<string, string[]> = {
  status: [noSubmodules],
  diff: [...noDiffHelpers, noSubmodules],
  'diff-files': [noSubmodules],
  'diff-index': [noSubmodules],
  log: noDiffHelpers,
  show: noDiffHelpers,
  blame: ['--no-textconv'],
  grep: ['--no-textconv'],
};
/** These never pass a file through a filter, which saves looking the filters up. */
const usesNoFilter = /^(rev-parse|rev-list|ls-tree|config|check-ignore|symbolic-ref|for-each-ref|merge-base)$/;

/**
 * Runs `git <subcommand> …`. Unless `withHelpers` is set, it starts no program that a repository's settings name, and
 * reaches no remote. It rejects when git is not installed (ENOENT).
 */
export async function runGit([subcommand = '', ...args]: string[], options: GitOptions): Promise<RunResult> {
  const { withHelpers, env = minimalEnvironment(), ...rest } = options;
  if (withHelpers) {
    return runProgram('git', [...systemFlags, subcommand, ...args], { ...rest, env: { ...env, ...unattended } });
  }

  const guarded = {
    ...rest,
    env: { ...env, ...unattended, ...guardVariables, ...(env.PATH && { PATH: pathOutside(rest.cwd, env.PATH) }) },
  };
  const settings = [...guardSettings];
  if (!usesNoFilter.test(subcommand)) {
    const query = ['config', '-z', '--show-scope', '--name-only', '--get-regexp', '^(filter|merge)[.].*[.]'];
    const listing = await runGit(query, { cwd: rest.cwd, env, signal: rest.signal });
    // 1 means that there is none.
    if (listing.exitCode !== 0 && listing.exitCode !== 1) return listing;
    const keys = repositoryKeys(listing.stdout.toString());
    // `-c` would take the first `=` for the end of the key.
    if (keys.some((key) => key.includes('='))) {
      const stderr = 'git was not run: this repository names a helper that cannot be switched off.';
      return { exitCode: null, stdout: Buffer.alloc(0), stderr };
    }
    settings.push(...keys.map((key) => `${key}=${/\.(required|driver)$/.test(key) ? 'false' : ''}`));
  }
  const flags = guardFlags[subcommand] ?? [];
  const overrides = settings.flatMap((setting) => ['-c', setting]);
  return runProgram('git', [...systemFlags, ...overrides, subcommand, ...flags, ...args], guarded);
}

/** From `local\0filter.x.clean\0global\0filter.lfs.clean\0`, the first key. The user's own filters, such as LFS, stay. */
function repositoryKeys(listing: string): string[] {
  const entries = [...listing.matchAll(/([^\0]*)\0([^\0]*)\0/g)];
  return entries.flatMap(([, scope, key = '']) => (scope === 'global' || scope === 'system' ? [] : key));
}

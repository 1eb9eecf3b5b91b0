import { execFile } from 'node:child_process';

const timeoutMs = 10_000;
const passedOn = /^(PATH|HOME|USERPROFILE|SystemRoot|XDG_CONFIG_HOME|LANG|LC_\w+|RIPGREP_CONFIG_PATH)$/i;
const guardVariables = {
  // Windows would otherwise prefer a git.exe that lies in the workspace.
  NoDefaultCurrentDirectoryInExePath: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: 'none',
};
const guardSettings = [
  // A folder that the agent wrote can pose as a bare repository.
  'safe.bareRepository=explicit',
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'log.showSignature=false',
];

/** The NUL-separated names that a read-only program prints, or undefined when it did not get to the end. */
export function listNames(program: string, args: string[], cwd: string): Promise<string[] | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => passedOn.test(name));
  const env = { ...Object.fromEntries(inherited), ...guardVariables };
  return new Promise((resolve) => {
    execFile(
      program,
      args,
      { cwd, env, timeout: timeoutMs, maxBuffer: 16e6, windowsHide: true },
      // An exit code is an answer: no match, or a mistake that the real command will report.
      (error, stdout) =>
        resolve(error && typeof error.code !== 'number' ? undefined : stdout.split('\0').filter(Boolean)),
    ).stdin?.end();
  });
}

/** The same for git. Nothing has been approved yet, so no program that a repository's settings name may start. */
export async function listGitNames(subcommand: string, args: string[], cwd: string): Promise<string[] | undefined> {
  const git = (settings: string[], words: string[]): Promise<string[] | undefined> =>
    listNames('git', [...[...guardSettings, ...settings].flatMap((setting) => ['-c', setting]), ...words], cwd);
  if (subcommand !== 'status' && subcommand !== 'diff') return git([], [subcommand, ...args]);

  // These two pass working files through filters, and a submodule's through filters of its own.
  const filters = await git([], ['config', '-z', '--name-only', '--get-regexp', '^filter[.]']);
  if (!filters || filters.some((key) => key.includes('='))) return undefined;
  return git(
    filters.map((key) => `${key}=`),
    [subcommand, '--ignore-submodules=dirty', ...args],
  );
}

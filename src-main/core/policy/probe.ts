import { execFile } from 'node:child_process';

const timeoutMs = 10_000;
/** A repository's settings can name programs, and a folder that the agent wrote can pose as a bare repository. */
const gitOptions = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'safe.bareRepository=explicit'];
const passedOn = /^(PATH|HOME|USERPROFILE|SystemRoot|XDG_CONFIG_HOME|LANG|LC_\w+|RIPGREP_CONFIG_PATH)$/i;

/** The NUL-separated names that a read-only program prints, or undefined when it did not get to the end. */
export function listNames(program: string, args: string[], cwd: string): Promise<string[] | undefined> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => passedOn.test(name)));
  return new Promise((resolve) => {
    execFile(
      program,
      program === 'git' ? [...gitOptions, ...args] : args,
      // Windows would otherwise prefer a git.exe that lies in the workspace.
      {
        cwd,
        env: { ...env, NoDefaultCurrentDirectoryInExePath: '1' },
        timeout: timeoutMs,
        maxBuffer: 16e6,
        windowsHide: true,
      },
      // An exit code is an answer: no match, or a mistake that the real command will report.
      (error, stdout) =>
        resolve(error && typeof error.code !== 'number' ? undefined : stdout.split('\0').filter(Boolean)),
    ).stdin?.end();
  });
}

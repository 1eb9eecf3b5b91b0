import { runGit } from '../../git/run-git.ts';
import { minimalEnvironment } from '../../platform/processes/environment.ts';
import { ifInstalled, type RunResult, runProgram } from '../../platform/processes/launch.ts';

const limits = { timeoutMs: 10_000, maxBytes: 16e6 };

/** The NUL-separated names that a read-only program prints, or undefined when it did not get to the end. */
export function listNames(program: string, args: string[], cwd: string): Promise<string[] | undefined> {
  const { RIPGREP_CONFIG_PATH } = process.env;
  const env = { ...minimalEnvironment(), ...(RIPGREP_CONFIG_PATH && { RIPGREP_CONFIG_PATH }) };
  return namesFrom(runProgram(program, args, { cwd, env, ...limits }));
}

export function listGitNames(subcommand: string, args: string[], cwd: string): Promise<string[] | undefined> {
  return namesFrom(runGit([subcommand, ...args], { cwd, ...limits }));
}

async function namesFrom(run: Promise<RunResult>): Promise<string[] | undefined> {
  const result = await ifInstalled(run);
  // Any exit code is an answer: no match, or a mistake that the real command will report.
  return !result || result.exitCode === null ? undefined : result.stdout.toString().split('\0').filter(Boolean);
}

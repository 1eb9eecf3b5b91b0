import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { BelayError, hasCode } from '#shared/errors.ts';
import type { Environment } from '../platform/processes/environment.ts';
import type { RunResult } from '../platform/processes/launch.ts';
import { type GitOptions, runGit } from './run-git.ts';

/** A hook may run a whole test suite, and a first push may be large. The user can stop either. */
export const actionTimeoutMs = 30 * 60_000;
const readTimeoutMs = 120_000;
/** Belay may itself be started by a hook or an alias of git, whose repository is not the one that is meant. */
const namesRepository = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY)$/;

/** A program refused or failed. `output` is what it printed. */
export class GitFailure extends BelayError {
  readonly summary: string;
  readonly output: string;

  constructor(summary: string, output = '') {
    super('Git', output ? `${summary}\n${output}` : summary);
    this.summary = summary;
    this.output = output;
  }
}

export function outputOf({ stdout, stderr }: RunResult): string {
  return [stdout.toString().trimEnd(), stderr.trimEnd()].filter(Boolean).join('\n');
}

/** The result of a program that succeeded. Otherwise it throws, with `failure` as the summary. */
export function succeeded(result: RunResult, failure: string): RunResult {
  if (result.exitCode === 0) return result;
  throw new GitFailure(result.exitCode === null ? `${failure} It was stopped.` : failure, outputOf(result));
}

type Settings = Pick<GitOptions, 'signal' | 'withHelpers'> & { env: Environment };

/** Git in one folder. With `withHelpers` it acts for the user, so their hooks, filters and credentials all work. */
export class Git {
  readonly cwd: string;
  readonly env: Environment;
  readonly signal: AbortSignal | undefined;
  readonly #withHelpers: boolean | undefined;

  constructor(cwd: string, { env, signal, withHelpers }: Settings) {
    this.cwd = cwd;
    this.env = env;
    this.signal = signal;
    this.#withHelpers = withHelpers;
  }

  static open(cwd: string, settings: Settings): Git {
    const env = Object.fromEntries(Object.entries(settings.env).filter(([name]) => !namesRepository.test(name)));
    return new Git(cwd, { ...settings, env });
  }

  in(cwd: string, variables: Environment = {}): Git {
    return new Git(cwd, { env: { ...this.env, ...variables }, signal: this.signal, withHelpers: this.#withHelpers });
  }

  /** For looking into a repository whose settings the agent may have written. */
  guarded(): Git {
    return new Git(this.cwd, { env: this.env, signal: this.signal });
  }

  /** For tidying up, which has to go on after a stop. */
  unstoppable(): Git {
    return new Git(this.cwd, { env: this.env, withHelpers: this.#withHelpers });
  }

  async run(args: string[], input?: string): Promise<RunResult> {
    const { cwd, env, signal } = this;
    const withHelpers = this.#withHelpers;
    const timeoutMs = withHelpers ? actionTimeoutMs : readTimeoutMs;
    try {
      return await runGit(args, { cwd, env, signal, withHelpers, timeoutMs, input, maxBytes: 256e6 });
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
      throw new GitFailure(existsSync(cwd) ? 'Git is not installed, or not on the PATH.' : `${cwd} does not exist.`);
    }
  }

  /** Returns all that it printed, for the user to read. */
  async act(args: string[], failure: string, input?: string): Promise<string> {
    return outputOf(succeeded(await this.run(args, input), failure));
  }

  async text(args: string[], input?: string): Promise<string> {
    const { stdout } = succeeded(await this.run(args, input), `git ${args[0]} failed.`);
    return stdout.toString().replace(/\n$/, '');
  }

  /** For a command that was given `-z`. */
  async names(args: string[], input?: string): Promise<string[]> {
    return (await this.text(args, input)).split('\0').filter(Boolean);
  }

  /** For a question to which a failure means "none" or "no". */
  async ask(args: string[]): Promise<string | undefined> {
    const result = await this.run(args);
    if (result.exitCode === null) succeeded(result, `git ${args[0]} failed.`);
    return result.exitCode === 0 ? result.stdout.toString().replace(/\n$/, '') : undefined;
  }

  commitOf(revision: string): Promise<string | undefined> {
    return this.ask(['rev-parse', '--quiet', '--verify', `${revision}^{commit}`]);
  }

  async branch(): Promise<string | undefined> {
    return (await this.ask(['symbolic-ref', '--quiet', 'HEAD']))?.replace('refs/heads/', '');
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    return (await this.ask(['merge-base', '--is-ancestor', ancestor, commit])) !== undefined;
  }

  async top(): Promise<Git> {
    // Git prints forward slashes on Windows too.
    return this.in(resolve(await this.text(['rev-parse', '--show-toplevel'])));
  }
}

/** The flags that make git read its paths from `pathList` on its input, where no length limit holds. */
export const pathsFromInput = ['--pathspec-from-file=-', '--pathspec-file-nul'];

/** `:(literal)` keeps a name such as `[id].tsx` from being read as a pattern. */
export function pathList(paths: string[]): string {
  return paths.map((path) => `:(literal)${path}\0`).join('');
}

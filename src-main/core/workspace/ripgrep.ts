import { once } from 'node:events';
import { delimiter, dirname } from 'node:path';
import { ToolError } from '#shared/errors.ts';
import { launch } from '../platform/processes/launch.ts';
import { repositoryTop } from './dot-git.ts';

export interface RipgrepRun {
  args: string[];
  cwd: string;
  signal?: AbortSignal;
  timeoutMs: number;
  /** What ends a record of output. */
  separator: '\n' | '\0';
  /** Returns false once it has had enough. */
  onRecord(record: string): boolean;
}

export interface RipgrepEnding {
  /** False when the time limit, the signal or `onRecord` cut it short. */
  complete: boolean;
  /** What ripgrep complained of: a bad pattern, or a folder that it could not read. */
  errors: string;
}

/** Throws when ripgrep crashes or is killed, which would otherwise look like a search that found nothing. */
export async function ripgrep(run: RipgrepRun): Promise<RipgrepEnding> {
  const program = await ripgrepPath();
  if (run.signal?.aborted) return { complete: false, errors: '' };
  // Outside a repository, .gitignore should count too. Inside one, this flag would let in ignore files from above it.
  const outsideGit = repositoryTop(run.cwd) ? [] : ['--no-require-git'];
  const args = ['--no-config', '--hidden', '--iglob=!.git', '--path-separator=/', ...outsideGit, ...run.args];
  const child = launch(program, args, { cwd: run.cwd, stdio: ['ignore', 'pipe', 'pipe'] });

  const ending = { complete: true, errors: '' };
  const stop = (): void => {
    ending.complete = false;
    child.kill();
  };
  let partial = '';
  child.stdout?.setEncoding('utf8').on('data', (text: string) => {
    const records = text.split(run.separator);
    records[0] = partial + records[0];
    partial = records.pop() ?? '';
    if (ending.complete && !records.every(run.onRecord)) stop();
  });
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    if (ending.errors.length < 1000) ending.errors += text;
  });
  const timer = setTimeout(stop, run.timeoutMs);
  run.signal?.addEventListener('abort', stop);
  try {
    const [exitCode, signal] = await once(child, 'close');
    // 0 is a match, 1 is none, and 2 comes with a complaint.
    const endedWell = exitCode === 0 || exitCode === 1 || (exitCode === 2 && ending.errors !== '');
    if (ending.complete && !endedWell) {
      const cause = `${signal ?? `exit code ${exitCode}`}. ${ending.errors}`.trim();
      throw new ToolError(`The search failed, so its result is unknown: ripgrep ended with ${cause}`);
    }
    return ending;
  } finally {
    clearTimeout(timer);
    run.signal?.removeEventListener('abort', stop);
  }
}

/** The files under `cwd` that no ignore file excludes, as relative paths with forward slashes, in no order. */
export function listFiles(
  run: Omit<RipgrepRun, 'separator' | 'args'>,
  extraArgs: string[] = [],
): Promise<RipgrepEnding> {
  return ripgrep({ ...run, args: ['--files', '--null', ...extraArgs], separator: '\0' });
}

/** Models run `rg` without asking whether it is installed. Ours comes last, so that the user's own is preferred. */
export async function withRipgrep(environment: Record<string, string>): Promise<Record<string, string>> {
  const program = await ripgrepPath().catch(() => undefined);
  const { PATH } = environment;
  return program && PATH ? { ...environment, PATH: PATH + delimiter + dirname(program) } : environment;
}

export async function ripgrepPath(): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  // A program cannot be started from inside Electron's archive, so packaging leaves it beside it.
  return rgPath.replace(/\.asar(?=[\\/])/, '.asar.unpacked');
}

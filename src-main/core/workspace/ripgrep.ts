import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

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

export async function ripgrep(run: RipgrepRun): Promise<RipgrepEnding> {
  const program = await ripgrepPath();
  if (run.signal?.aborted) return { complete: false, errors: '' };
  // Outside a repository, .gitignore should count too. Inside one, this flag would let in ignore files from above it.
  const outsideGit = isInRepository(run.cwd) ? [] : ['--no-require-git'];
  const args = ['--no-config', '--hidden', '--iglob=!.git', '--path-separator=/', ...outsideGit, ...run.args];
  // Enough to find git's global ignore file, and none of our keys.
  const { HOME, USERPROFILE, XDG_CONFIG_HOME } = process.env;
  const child = spawn(program, args, {
    cwd: run.cwd,
    env: { HOME, USERPROFILE, XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });

  const ending = { complete: true, errors: '' };
  const stop = (): void => {
    ending.complete = false;
    child.kill();
  };
  let partial = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const records = text.split(run.separator);
    records[0] = partial + records[0];
    partial = records.pop() ?? '';
    if (ending.complete && !records.every(run.onRecord)) stop();
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (ending.errors.length < 1000) ending.errors += text;
  });
  const timer = setTimeout(stop, run.timeoutMs);
  run.signal?.addEventListener('abort', stop);
  try {
    await once(child, 'close');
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

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

export async function ripgrepPath(): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  // A program cannot be started from inside Electron's archive, so packaging leaves it beside it.
  return rgPath.replace(/\.asar(?=[\\/])/, '.asar.unpacked');
}

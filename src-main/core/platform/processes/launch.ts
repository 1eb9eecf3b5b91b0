import type { ChildProcess, StdioOptions } from 'node:child_process';
import { basename } from 'node:path';
import { spawn } from 'cross-spawn';
import { hasCode } from '#shared/errors.ts';
import { type Environment, minimalEnvironment } from './environment.ts';
import { endProcessTree } from './process-tree.ts';
import { findProgram, windowsProgram } from './programs.ts';
import { ownerVariable, ownProcess } from './watchdog.ts';

export interface LaunchOptions {
  cwd: string;
  /** By default, only what a program needs to find other programs and the user's settings. */
  env?: Environment;
  /** Three pipes by default. */
  stdio?: StdioOptions;
  /** A program with its arguments, such as a sandbox, that is given the child's command line to run. */
  wrapper?: string[];
  /** Becomes the child's controlling terminal, by way of this bash. `stdio` must then be a list. Not on Windows. */
  terminal?: { path: string; bash: string };
}

/**
 * The first terminal that the leader of a new session opens becomes its own. node-pty leaves the master ends of all
 * terminals open for children, and with them a command could type into any shell, so what was not passed on is closed.
 */
const takeTerminal = `: <>"$1"
for fd in /dev/fd/*; do fd=\${fd##*/}; [[ $2 == *" $fd "* ]] || eval "exec $fd>&-"; done
shift 2; exec "$@"`;

/**
 * Starts a child that ends when Belay does, however Belay ends. A program that cannot start emits `error`.
 * End it with `endChild`, which reaches its descendants too.
 */
export function launch(program: string, args: string[], options: LaunchOptions): ChildProcess {
  const { cwd, env = minimalEnvironment(), stdio = 'pipe' } = options;
  const [first = program, ...rest] = commandLine([program, ...args], options);
  const child = spawn(located(first, env), rest, {
    cwd,
    env: { ...env, [ownerVariable]: '1' },
    stdio,
    // In a session of its own it is spared the terminal's Ctrl+C, and its orphans can still be found.
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  if (child.pid) child.once('close', ownProcess(child.pid));
  return child;
}

/** Windows looks in the current folder first, so a `git.exe` in a project that was just cloned would be started. */
function located(program: string, { PATH = '' }: Environment): string {
  if (process.platform !== 'win32' || basename(program) !== program) return program;
  return findProgram(program, PATH) ?? windowsProgram(program);
}

function commandLine(words: string[], { wrapper = [], terminal, stdio }: LaunchOptions): string[] {
  if (!terminal) return [...wrapper, ...words];
  // Bubblewrap stays in the terminal's process group, and has to outlive a Ctrl+C that is meant for what is inside it.
  const signals = (action: string): string[] =>
    wrapper.length > 0 && process.platform === 'linux' ? ['/usr/bin/env', `--${action}-signal=INT,QUIT`] : [];
  const passedOn = [...(stdio ?? [])].flatMap((entry, fd) => (entry === 'ignore' ? [] : fd));
  const prelude = [terminal.bash, '--norc', '-c', takeTerminal, 'bash', terminal.path, ` ${passedOn.join(' ')} `];
  return [...prelude, ...signals('ignore'), ...wrapper, ...signals('default'), ...words];
}

/** Ends a launched child with all that it started, and closes its pipes. */
export async function endChild(child: ChildProcess): Promise<void> {
  const hasExited = child.exitCode !== null || child.signalCode !== null;
  // Windows finds a tree only through its living root, and soon gives a dead one's id to another process.
  if (child.pid && !(hasExited && process.platform === 'win32')) await endProcessTree(child.pid);
  for (const stream of child.stdio) stream?.destroy();
}

export interface RunOptions extends Omit<LaunchOptions, 'stdio' | 'terminal'> {
  input?: string | Uint8Array;
  signal?: AbortSignal;
  /** 30 seconds by default. */
  timeoutMs?: number;
  /** The most output to accept: 64 MB by default. */
  maxBytes?: number;
}

export interface RunResult {
  /** Null when it was cut short: by a limit, by `signal`, or by being killed. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Runs a program to its end. It rejects only when the program cannot start, as with ENOENT. */
export function runProgram(program: string, args: string[], options: RunOptions): Promise<RunResult> {
  const { input, signal, timeoutMs = 30_000, maxBytes = 64e6, ...rest } = options;
  if (signal?.aborted) return Promise.resolve({ exitCode: null, stdout: Buffer.alloc(0), stderr: '' });
  const child = launch(program, args, rest);
  let cutShort = false;
  const stop = (): void => {
    if (!cutShort) void endChild(child);
    cutShort = true;
  };
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  let bytes = 0;
  const collect = (pieces: Buffer[]) => (piece: Buffer) => {
    bytes += piece.length;
    if (bytes > maxBytes) stop();
    else pieces.push(piece);
  };
  child.stdout?.on('data', collect(stdout));
  child.stderr?.on('data', collect(stderr));
  // A program may end without reading its input. Its exit code tells how it went.
  child.stdin?.on('error', () => child.stdin?.destroy()).end(input);
  const timer = setTimeout(stop, timeoutMs);
  signal?.addEventListener('abort', stop);
  return new Promise<RunResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      resolve({ exitCode: cutShort ? null : code, stdout: Buffer.concat(stdout), stderr: `${Buffer.concat(stderr)}` });
    });
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  });
}

/** The result of a program that the user may not have, or undefined when it cannot start. */
export function ifInstalled(run: Promise<RunResult>): Promise<RunResult | undefined> {
  return run.catch((error) => (hasCode(error, 'ENOENT', 'EACCES') ? undefined : Promise.reject(error)));
}

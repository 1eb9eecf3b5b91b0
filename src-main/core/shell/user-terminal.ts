import type { IPty } from 'node-pty';
import { accountShell, type Environment } from '../platform/processes/environment.ts';
import { endProcessTree } from '../platform/processes/process-tree.ts';
import { ownProcess } from '../platform/processes/watchdog.ts';

/** In UTF-16 units that the window has not drawn yet. */
const pauseAbove = 200_000;
const resumeBelow = 50_000;

export interface TerminalOptions {
  cwd: string;
  environment: Environment;
  columns: number;
  rows: number;
  /** Shows output, and returns how much the window will acknowledge for it. */
  show(text: string): number;
  onExit(exitCode: number): void;
}

/** The user's own shell, with their profile and prompt. Nothing that happens in it is recorded. */
export class UserTerminal {
  readonly program: string;
  readonly #pty: IPty;
  #unacknowledged = 0;
  #alive = true;

  constructor({ spawn }: typeof import('node-pty'), options: TerminalOptions) {
    const { cwd, environment, columns, rows, show, onExit } = options;
    this.program = process.platform === 'win32' ? 'powershell.exe' : accountShell(environment);
    // Terminals on macOS start login shells, and profiles there count on it.
    const args = process.platform === 'darwin' ? ['-l'] : [];
    const env = { ...environment, TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'Belay' };
    this.#pty = spawn(this.program, args, { cwd, env, cols: columns, rows });
    // It gets no marker from the launcher, so what the user detaches on purpose, such as tmux, outlives Belay.
    const release = ownProcess(this.#pty.pid);
    let pending = '';
    const flush = (): void => {
      if (pending) this.#unacknowledged += show(pending);
      pending = '';
      if (this.#alive && this.#unacknowledged > pauseAbove) this.#pty.pause();
    };
    this.#pty.onData((text) => {
      if (!pending) setImmediate(flush);
      pending += text;
    });
    this.#pty.onExit(({ exitCode, signal }) => {
      this.#alive = false;
      release();
      flush();
      onExit(signal ? 128 + signal : exitCode);
    });
  }

  write(keys: string): void {
    this.#pty.write(keys);
  }

  resize(columns: number, rows: number): void {
    this.#pty.resize(columns, rows);
  }

  acknowledge(length: number): void {
    this.#unacknowledged = Math.max(0, this.#unacknowledged - length);
    if (this.#unacknowledged < resumeBelow) this.#pty.resume();
  }

  async close(): Promise<void> {
    if (!this.#alive) return;
    const ended = endProcessTree(this.#pty.pid);
    // An interactive shell ignores SIGTERM. On a hang-up it saves its history and leaves.
    // On Windows the tree's end is enough, and node-pty's kill would need a Node child that the packaged app forbids.
    if (process.platform !== 'win32') this.#pty.kill();
    this.#pty.resume();
    await ended;
  }
}

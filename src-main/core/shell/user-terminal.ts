import { accountShell, type Environment } from '../platform/processes/environment.ts';
import { launchOnTerminal, type TerminalChild } from '../platform/processes/launch-on-terminal.ts';
import { powerShellEdition } from './powershell-process.ts';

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
  readonly #show: TerminalOptions['show'];
  #child!: TerminalChild;
  #unshown = '';
  #unacknowledged = 0;

  static async open(options: TerminalOptions): Promise<UserTerminal> {
    const { cwd, environment, columns, rows, onExit } = options;
    const terminal = new UserTerminal(options);
    // Terminals on macOS start login shells, and profiles there count on it.
    const args = process.platform === 'darwin' ? ['-l'] : [];
    const env = { ...environment, TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'Belay' };
    const onOutput = (text: string): void => terminal.#receive(text);
    terminal.#child = await launchOnTerminal(terminal.program, args, {
      cwd,
      env,
      columns,
      rows,
      sparesDaemons: true,
      onOutput,
    });
    void terminal.#child.exited.then((exitCode) => {
      terminal.#flush();
      onExit(exitCode);
    });
    return terminal;
  }

  private constructor({ environment, show }: TerminalOptions) {
    this.program = process.platform === 'win32' ? powerShellEdition(environment).program : accountShell(environment);
    this.#show = show;
  }

  write(keys: string): void {
    this.#child.write(keys);
  }

  resize(columns: number, rows: number): void {
    this.#child.resize(columns, rows);
  }

  acknowledge(length: number): void {
    this.#unacknowledged = Math.max(0, this.#unacknowledged - length);
    if (this.#unacknowledged < resumeBelow) this.#child.resume();
  }

  close(): Promise<void> {
    return this.#child.end();
  }

  #receive(text: string): void {
    if (!this.#unshown) setImmediate(() => this.#flush());
    this.#unshown += text;
  }

  #flush(): void {
    if (this.#unshown) this.#unacknowledged += this.#show(this.#unshown);
    this.#unshown = '';
    if (this.#unacknowledged > pauseAbove && this.#child.alive) this.#child.pause();
  }
}

import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import { ToolError } from '#shared/errors.ts';
import { guardSettings } from '../git/run-git.ts';
import { pathOutside } from '../platform/processes/environment.ts';
import { launch } from '../platform/processes/launch.ts';
import { endTree } from '../platform/processes/process-tree.ts';
import { findProgram } from '../platform/processes/programs.ts';
import driver from './bash-driver.sh?raw';
import guardedGit from './bash-git.sh?raw';
import keeper from './bash-keeper.sh?raw';
import state from './bash-state.sh?raw';
import { ExitRecorder } from './exit-recorder.ts';
import { type InterpreterOptions, unattended } from './interpreter.ts';
import type { Wrapper } from './place.ts';
import { type NativePty, Terminal } from './terminal.ts';

export interface Reply {
  /** `moved`: the directory is gone, and the shell is in the root. `lost` replaces any other when the shell ends. */
  kind: 'ready' | 'ended' | 'moved' | 'lost';
  /** The exit code, and after it the pipelines that hid a failure. */
  exit: string;
  cwd: string | undefined;
  /** The fields of `describe` and `save`. */
  fields: Buffer[];
}

/** The descriptors that bash-driver.sh expects. */
const descriptors = { control: 20, recorder: 21, firstTerminal: 30 };
/** A sandbox cannot be handed a descriptor later, so the shell gets all of its terminals at the start. */
const terminalCount = 25;
/** Through these the user's own options, functions and start-up file would get into the shell. */
const shellSettings = /^(BASH_ENV|ENV|SHELLOPTS|BASHOPTS|BASH_FUNC_.*|CDPATH|POSIXLY_CORRECT|TMOUT|COLUMNS|LINES)$/;

const gitSettings = `readonly -a __belay_git_settings=(${guardSettings.join(' ')})`;

/** The processes of bash-keeper.sh and bash-driver.sh, with their terminals and the socket to them. */
export class BashProcess {
  alive = true;
  /** The standard input of foreground commands. It also shows the echo of typing, and prompts written to /dev/tty. */
  readonly keyboard: Terminal;
  readonly recorder: ExitRecorder;
  /** Whether its wrapper got ready. One that does not says why on the keyboard's terminal. */
  readonly attached: Promise<boolean>;
  readonly #terminals: Terminal[] = [];
  /** In the environment of all that this shell starts, so that `close` finds the daemons too. */
  readonly #tag = randomUUID();
  readonly #child: ChildProcess;
  readonly #control: Duplex;
  readonly #replies: Reply[] = [];
  #wake: (() => void) | undefined;
  #closed: Promise<void> | undefined;

  constructor(native: NativePty, { root, records, environment }: InterpreterOptions, wrapper?: Wrapper) {
    const bash = findProgram('bash', pathOutside(root, `${environment.PATH}:/bin:/usr/bin`));
    if (!bash) throw new ToolError('Commands need bash, which is not installed.');
    this.keyboard = new Terminal(native);
    try {
      while (this.#terminals.length < terminalCount) this.#terminals.push(new Terminal(native));
    } catch (error) {
      this.#closeTerminals();
      throw error;
    }
    this.recorder = new ExitRecorder(records);
    const inherited = Object.entries(environment).filter(([name]) => !shellSettings.test(name));
    // The scripts travel in the environment, so that `ps` and `pkill -f` do not see their words.
    const scripts = { BELAY_KEEPER: keeper, BELAY_DRIVER: [gitSettings, guardedGit, state, driver].join('\n') };
    const env = {
      ...Object.fromEntries(inherited),
      ...unattended,
      BELAY_SHELL: this.#tag,
      ...scripts,
      ...wrapper?.variables,
    };
    const stdio = Array(descriptors.firstTerminal).fill('ignore').fill(this.keyboard.slave, 0, 3);
    for (const descriptor of [descriptors.control, ...(wrapper?.sockets ?? [])]) stdio[descriptor] = 'pipe';
    stdio[descriptors.recorder] = this.recorder.input;
    stdio.push(...this.#terminals.map(({ slave }) => slave));
    const terminals = this.#terminals.map((terminal) => this.descriptorOf(terminal)).join(' ');
    const args = ['--norc', '-c', 'eval "$BELAY_KEEPER"', 'bash', terminals, root];
    const terminal = { path: this.keyboard.path, bash };
    this.#child = launch(bash, args, { cwd: root, env, stdio, wrapper: wrapper?.words, terminal });
    this.attached = Promise.allSettled([wrapper?.attach?.(this.#child)]).then(([{ status }]) => status === 'fulfilled');

    this.#control = (this.#child.stdio as unknown[])[descriptors.control] as Duplex;
    let unread = '';
    // Latin-1 keeps every byte as it is, and a variable may hold any.
    this.#control.setEncoding('latin1').on('data', (text: string) => {
      const replies = (unread + text).split('\0\x01\0');
      unread = replies.pop() ?? '';
      for (const reply of replies) if (reply) this.#receive(parseReply(reply));
    });
    // The socket breaks only when the shell ends, which its exit reports.
    this.#control.on('error', () => this.#control.destroy());
    this.#child.on('error', () => this.#lose(127));
    this.#child.on('exit', (code, signal) => this.#lose(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
    void this.recorder.ended.then(() => this.close());
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** A reply is waiting although nothing was asked: the shell ended between two commands. */
  get interrupted(): boolean {
    return this.#replies.length > 0;
  }

  freeTerminal(): Terminal {
    const terminal = this.#terminals.find(({ inUse }) => !inUse);
    if (terminal) return terminal;
    throw new ToolError(
      `Not run: ${terminalCount} jobs are running, which is the most. Stop one with the process tool.`,
    );
  }

  descriptorOf(terminal: Terminal): number {
    return terminal === this.keyboard ? 0 : descriptors.firstTerminal + this.#terminals.indexOf(terminal);
  }

  ask(request: (string | number)[], directory = '', text: string | Buffer = ''): Promise<Reply> {
    this.#control.write(Buffer.concat([`${request.join(' ')}\0${directory}\0`, text, '\0'].map(toBuffer)));
    return this.nextReply();
  }

  /** Has the keeper start another driver. */
  restart(): Promise<Reply> {
    this.#control.write('again\0');
    return this.nextReply();
  }

  async nextReply(): Promise<Reply> {
    if (this.alive && !this.interrupted) await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.#replies.shift() ?? lost(129);
  }

  close(): Promise<void> {
    this.#closed ??= this.#end();
    return this.#closed;
  }

  async #end(): Promise<void> {
    // The recorder goes first, lest it take the end of the shell for the end of a command.
    await this.recorder.close();
    await endTree((row) => row.leader === this.pid || row.hasMarker(`BELAY_SHELL=${this.#tag}`));
    this.#control.destroy();
    this.#closeTerminals();
    this.#lose(129);
  }

  #closeTerminals(): void {
    for (const terminal of [this.keyboard, ...this.#terminals]) terminal.close();
  }

  #lose(exitCode: number): void {
    if (!this.alive) return;
    this.alive = false;
    this.#receive(lost(exitCode));
  }

  #receive(reply: Reply): void {
    this.#replies.push(reply);
    this.#wake?.();
  }
}

function parseReply(reply: string): Reply {
  const fields = reply.split('\0').map((field) => Buffer.from(field, 'latin1'));
  const [kind, exit = '', cwd = ''] = fields.splice(-3).map(String);
  return { kind: kind as Reply['kind'], exit, cwd: cwd.slice(0, -1) || undefined, fields };
}

function lost(exitCode: number): Reply {
  return { kind: 'lost', exit: String(exitCode), cwd: undefined, fields: [] };
}

function toBuffer(piece: string | Buffer): Buffer {
  return typeof piece === 'string' ? Buffer.from(piece) : piece;
}

import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { IPty } from 'node-pty';
import { ToolError } from '#shared/errors.ts';
import { privateFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { endTree } from '../platform/processes/process-tree.ts';
import { ownProcess } from '../platform/processes/watchdog.ts';
import { screenColumns, screenRows } from '../platform/screen.ts';
import driver from './bash-driver.sh?raw';
import keeper from './bash-keeper.sh?raw';
import { Channel, drain, type NativePty } from './channel.ts';
import { unattended } from './interpreter.ts';
import { findProgram } from './redefined.ts';

/** A report's kind and fields. `lost` with an exit code takes the place of any other when the shell ends. */
export type Report = string[];

/** What node-pty's terminals have on Unix beyond their declared type. */
type UnixPty = IPty & { fd: number; ptsName: string; _readable: boolean };

/** Through these the user's own options, functions and start-up file would get into the shell. */
const shellSettings = /^(BASH_ENV|ENV|SHELLOPTS|BASHOPTS|BASH_FUNC_.*|CDPATH|POSIXLY_CORRECT|TMOUT|COLUMNS|LINES)$/;

/** The two bash processes of bash-keeper.sh and bash-driver.sh, their keyboard, and the line to them. */
export class BashProcess {
  alive = true;
  /** What appears on the keyboard's own terminal: the echo of typing, and prompts written to /dev/tty. */
  onEcho: ((text: string) => void) | undefined;
  readonly native: NativePty;
  /** In the environment of all that this shell starts, so that `close` finds the daemons too. */
  readonly #tag = randomUUID();
  readonly #terminal: UnixPty;
  readonly #control: Channel;
  readonly #exited: Promise<void>;
  readonly #decoder = new StringDecoder('utf8');
  readonly #reports: Report[] = [];
  #wake: (() => void) | undefined;

  constructor(pty: typeof import('node-pty'), cwd: string, records: string, environment: Environment) {
    const bash = findProgram('bash', `${environment.PATH}:/bin:/usr/bin`);
    if (!bash) throw new ToolError('Commands need bash, which is not installed.');
    this.native = (pty as unknown as { native: NativePty }).native;
    writeFileSync(join(records, 'current'), '', privateFile);
    let unread = '';
    this.#control = new Channel(this.native, (text) => {
      const reports = (unread + text).split('\0\x01\0');
      unread = reports.pop() ?? '';
      for (const report of reports) if (report) this.#receive(report.split('\0'));
    });
    const inherited = Object.entries(environment).filter(([name]) => !shellSettings.test(name));
    // The scripts travel in the environment, so that `ps` and `pkill -f` do not see their words.
    const env = {
      ...Object.fromEntries(inherited),
      ...unattended,
      BELAY_SHELL: this.#tag,
      BELAY_KEEPER: keeper,
      BELAY_DRIVER: driver,
    };
    const args = ['--norc', '-c', 'eval "$BELAY_KEEPER"', 'bash', this.#control.path, records];
    const options = { cwd, env, cols: screenColumns, rows: screenRows, encoding: null };
    try {
      this.#terminal = pty.spawn(bash, args, options) as UnixPty;
    } catch (error) {
      this.#control.close();
      throw error;
    }
    const release = ownProcess(this.#terminal.pid);
    this.#terminal.onData((data) => this.#echo(data as unknown as Buffer));
    this.#exited = new Promise((resolve) => {
      this.#terminal.onExit(({ exitCode, signal }) => {
        this.alive = false;
        this.#control.close();
        release();
        this.#receive(['lost', String(signal ? 128 + signal : exitCode)]);
        resolve();
      });
    });
  }

  get keyboardPath(): string {
    return this.#terminal.ptsName;
  }

  /** A report is waiting although nothing was asked: the shell ended between two commands. */
  get interrupted(): boolean {
    return this.#reports.length > 0;
  }

  async ask(...request: string[]): Promise<Report> {
    if (request.length > 0) this.#control.write(`${request.join(' ')}\n`);
    if (this.alive && !this.interrupted) await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.#reports.shift() ?? ['lost', '129'];
  }

  type(keys: string): void {
    if (this.alive) this.#terminal.write(keys);
  }

  /** A program that edits lines itself or asks for a password first switches the terminal's line mode or echo off. */
  takesKeys(): boolean {
    const device = process.platform === 'linux' ? '-F' : '-f';
    const { stdout } = spawnSync('stty', [device, this.keyboardPath, '-a'], {
      encoding: 'utf8',
      env: { PATH: '/usr/bin:/bin' },
    });
    return /\s-(icanon|echo)\s/.test(stdout ?? '');
  }

  flushEcho(): void {
    // After the last process has gone, node-pty closes the descriptor before it reports the exit.
    if (this.alive && this.#terminal._readable) {
      drain(this.#terminal.fd, (data) => this.#echo(data));
    }
  }

  async close(): Promise<void> {
    await endTree(
      (row) => (this.alive && row.leader === this.#terminal.pid) || row.hasMarker(`BELAY_SHELL=${this.#tag}`),
    );
    await this.#exited;
  }

  #echo(data: Buffer): void {
    this.onEcho?.(this.#decoder.write(data));
  }

  #receive(report: Report): void {
    this.#reports.push(report);
    this.#wake?.();
  }
}

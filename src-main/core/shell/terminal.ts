import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import { hasCode, ToolError } from '#shared/errors.ts';
import { screenColumns, screenRows } from '#shared/screen.ts';
import { runProgram } from '../platform/processes/launch.ts';

/** The part of node-pty that opens a pseudo-terminal without starting a process on it. */
export interface NativePty {
  open(columns: number, rows: number): { master: number; slave: number; pty: string };
}

const buffer = Buffer.allocUnsafe(65_536);
/** More than a terminal can hold, so a drain gets all that was printed before it and still ends under a flood. */
const maxDrainBytes = 1_000_000;
const maxUnsentBytes = 1_000_000;

/** A pseudo-terminal that the shell inherits, and that serves one command after another. */
export class Terminal {
  readonly path: string;
  /** The programs' end. Holding it keeps the terminal open, and keeps macOS from discarding unread output. */
  readonly slave: number;
  /** It may hold keys that nobody read, or be in a mode that a killed program left behind. */
  untidy = false;
  readonly #master: number;
  readonly #stream: ReadStream;
  #decoder = new StringDecoder('utf8');
  #onText: ((text: string) => void) | undefined;
  /** Keys that the terminal has no room for until its program reads. */
  #unsent = Buffer.alloc(0);
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(native: NativePty) {
    const { master, slave, pty } = native.open(screenColumns, screenRows);
    this.path = pty;
    this.#master = master;
    // Opened afresh, it blocks as programs expect, and is inherited only where it is passed on.
    this.slave = openSync(pty, constants.O_RDWR | constants.O_NOCTTY);
    closeSync(slave);
    const callback = (bytes: number): boolean => {
      this.#deliver(bytes);
      return true;
    };
    this.#stream = new ReadStream(master, { onread: { buffer, callback } });
    // Linux reports a hang-up as the error EIO.
    this.#stream.on('error', () => this.#stream.destroy()).resume();
  }

  get inUse(): boolean {
    return this.#onText !== undefined;
  }

  attach(onText: (text: string) => void): void {
    this.flush();
    this.#decoder = new StringDecoder('utf8');
    this.#onText = onText;
  }

  /** Delivers all that was printed, and drops what comes later. */
  detach(): void {
    this.flush();
    // A last byte that is not UTF-8 looks like the start of a character, and has been held back.
    this.#onText?.(this.#decoder.end());
    this.#onText = undefined;
    this.#unsent = Buffer.alloc(0);
  }

  write(keys: string): void {
    if (this.#unsent.length > maxUnsentBytes) throw new ToolError('Nothing was typed: the command is not reading.');
    this.untidy = true;
    this.#unsent = Buffer.concat([this.#unsent, Buffer.from(keys)]);
    this.#send();
  }

  /** A program that edits lines itself or asks for a password first switches the line mode or the echo off. */
  async takesKeys(): Promise<boolean> {
    const args = [process.platform === 'linux' ? '-F' : '-f', this.path, '-a'];
    const { stdout } = await runProgram('stty', args, { cwd: '/', env: { PATH: '/usr/bin:/bin' } });
    return /\s-(icanon|echo)\s/.test(stdout.toString());
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.flush();
    closeSync(this.slave);
    this.#stream.destroy();
  }

  /** Delivers what the terminal holds right now. */
  flush(): void {
    try {
      for (let total = 0; total < maxDrainBytes && !this.#stream.destroyed; ) {
        const bytes = readSync(this.#master, buffer);
        if (bytes === 0) return;
        this.#deliver(bytes);
        total += bytes;
      }
    } catch (error) {
      if (!hasCode(error, 'EAGAIN', 'EIO')) throw error;
    }
  }

  #send(): void {
    clearTimeout(this.#retry);
    if (this.#stream.destroyed || this.#unsent.length === 0) return;
    try {
      this.#unsent = this.#unsent.subarray(writeSync(this.#master, this.#unsent));
    } catch (error) {
      if (!hasCode(error, 'EAGAIN', 'EIO')) throw error;
    }
    if (this.#unsent.length > 0) this.#retry = setTimeout(() => this.#send(), 10);
  }

  #deliver(bytes: number): void {
    this.#onText?.(this.#decoder.write(buffer.subarray(0, bytes)));
  }
}

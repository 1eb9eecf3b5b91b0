import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import { hasCode } from '#shared/errors.ts';
import { screenColumns, screenRows } from '../platform/screen.ts';

/** The part of node-pty that opens a pseudo-terminal without starting a process on it. */
export interface NativePty {
  open(columns: number, rows: number): { master: number; slave: number; pty: string };
}

const buffer = Buffer.allocUnsafe(65_536);
/** More than a terminal can hold, so a drain gets all that was printed before it and still ends under a flood. */
const drainBytes = 1_000_000;

/** Passes on what a terminal holds right now. False when nothing has its other end open any more. */
export function drain(fd: number, onData: (data: Buffer) => void): boolean {
  try {
    for (let total = 0; total < drainBytes; ) {
      const bytes = readSync(fd, buffer);
      if (bytes === 0) return false;
      onData(buffer.subarray(0, bytes));
      total += bytes;
    }
    return true;
  } catch (error) {
    if (hasCode(error, 'EAGAIN', 'EIO')) return hasCode(error, 'EAGAIN');
    throw error;
  }
}

/** A pseudo-terminal that the shell opens by its path. */
export class Channel {
  readonly path: string;
  readonly closed: Promise<void>;
  readonly #master: number;
  readonly #stream: ReadStream;
  readonly #onData: (data: Buffer) => void;
  /** Our own hold on the other end, without which the terminal would close before the shell has opened it. */
  #slave: number | undefined;

  constructor(native: NativePty, onText: (text: string) => void) {
    const { master, slave, pty } = native.open(screenColumns, screenRows);
    this.path = pty;
    this.#master = master;
    // Opened afresh, it is not inherited by the other programs that Belay starts.
    this.#slave = openSync(pty, constants.O_RDWR | constants.O_NOCTTY);
    closeSync(slave);
    const decoder = new StringDecoder('utf8');
    this.#onData = (data) => onText(decoder.write(data));
    const callback = (bytes: number): boolean => {
      this.#onData(buffer.subarray(0, bytes));
      return true;
    };
    this.#stream = new ReadStream(master, { onread: { buffer, callback } });
    // Linux reports the end of a terminal as the error EIO, and the stream closes after any error.
    this.closed = new Promise((resolve) => this.#stream.on('error', () => resolve()).on('close', resolve));
    this.#stream.resume();
  }

  get open(): boolean {
    return !this.#stream.destroyed;
  }

  /** False when the terminal has no room for all of it. */
  write(text: string): boolean {
    try {
      return this.open && writeSync(this.#master, text) === Buffer.byteLength(text);
    } catch (error) {
      if (hasCode(error, 'EAGAIN', 'EIO')) return false;
      throw error;
    }
  }

  /** Delivers all that was printed. From here on the terminal lasts only while some process holds it. */
  release(): void {
    if (!this.open) return;
    // macOS discards unread output when the other end closes.
    drain(this.#master, this.#onData);
    this.#letGo();
    if (!drain(this.#master, this.#onData)) this.close();
  }

  close(): void {
    this.#letGo();
    this.#stream.destroy();
  }

  #letGo(): void {
    if (this.#slave !== undefined) closeSync(this.#slave);
    this.#slave = undefined;
  }
}

import { fstatSync } from 'node:fs';
import { setTimeout as delay, setImmediate } from 'node:timers/promises';
import { isatty } from 'node:tty';
import { readText } from '#core/api/index.ts';
import { maxTextBytes } from '#shared/attachments.ts';
import { BelayError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import { type Options, takesPipedInput } from './options.ts';
import type { Output } from './output.ts';

const sayWaitingAfterMs = 300;

/** Begins to read stdin, when that is a pipe or a file which is meant for this command. */
export function openPipedInput(options: Options, output: Output): PipedInput | undefined {
  if (!takesPipedInput(options)) return undefined;
  if (options.stdin) return new PipedInput(output, undefined);
  const stats = fstatSync(0);
  if (isatty(0) || stats.isCharacterDevice() || stats.isDirectory()) return undefined;
  if (stats.isFile() && isPartlyRead()) {
    output.note('stdin is a file that another program is reading, so it is left alone. Use --stdin to read the rest.');
    return undefined;
  }
  // A shell's pipeline that someone is watching. With `--json`, the pipe may be a program's that never closes it.
  if (stats.isFIFO() && process.stderr.isTTY && !options.json) return new PipedInput(output, undefined);
  // Node gives its children sockets, whether or not it has anything to write. A shell makes a pipe on purpose.
  return new PipedInput(output, stats.isSocket() ? 3000 : 10_000);
}

/** A parent program may leave stdin open and never write, so the work waits only `timeoutMs` for its first byte. */
export class PipedInput {
  /** All of it. Undefined when it is empty, or was closed from this side. */
  readonly whole: Promise<Buffer | undefined>;
  hasBegun = false;
  /** The work began without it. */
  isLate = false;
  isClosed = false;
  readonly #output: Output;
  readonly #timeoutMs: number | undefined;
  #hasSaidWaiting = false;

  constructor(output: Output, timeoutMs: number | undefined) {
    this.#output = output;
    this.#timeoutMs = timeoutMs;
    this.whole = this.#read();
    // It may fail before anything waits for it.
    void Promise.allSettled([this.whole]);
  }

  /** All of it, unless it is late. */
  async inTime(): Promise<Buffer | undefined> {
    if (this.#timeoutMs === undefined) return this.untilEnded();
    await this.#saying(Promise.race([this.whole, delay(this.#timeoutMs, undefined, { ref: false })]));
    // On a busy machine the timer can come before bytes that have been there all along.
    await setImmediate();
    if (this.hasBegun || process.stdin.readableEnded) return this.untilEnded();
    this.isLate = true;
    this.#output.note(
      `Nothing came on stdin in ${this.#timeoutMs / 1000} s, so Belay goes on. Use --stdin to wait for it, or --no-stdin to skip this.`,
    );
    return undefined;
  }

  untilEnded(): Promise<Buffer | undefined> {
    return this.#saying(this.whole);
  }

  close(): void {
    this.isClosed = true;
    process.stdin.destroy();
  }

  async #saying<Result>(waiting: Promise<Result>): Promise<Result> {
    const timer = setTimeout(() => {
      const text = this.hasBegun
        ? 'Waiting for piped input to end…'
        : 'Waiting for piped input… (--no-stdin skips this)';
      if (!this.#hasSaidWaiting) this.#output.note(text);
      this.#hasSaidWaiting = true;
    }, sayWaitingAfterMs);
    return waiting.finally(() => clearTimeout(timer));
  }

  async #read(): Promise<Buffer | undefined> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    try {
      for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
        this.hasBegun = true;
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes <= maxTextBytes) continue;
        const remedy = 'Save it to a file, and name that in the task.';
        throw new BelayError(
          'BadRequest',
          `The piped input is over the limit of ${formatBytes(maxTextBytes)}. ${remedy}`,
        );
      }
    } catch (error) {
      if (!this.isClosed) throw error;
    }
    const input = Buffer.concat(chunks);
    return !this.isClosed && input.toString().trim() ? input : undefined;
  }
}

/** As in `while read name; do belay "Fix $name"; done < list`. Only Linux tells where a file's reader stands. */
function isPartlyRead(): boolean {
  return process.platform === 'linux' && /^pos:\s+[1-9]/.test(readText('/proc/self/fdinfo/0') ?? '');
}

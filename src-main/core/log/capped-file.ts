import { closeSync, openSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { formatBytes } from '#shared/format.ts';
import { ifPresent, privateFile, readPart } from '../platform/disk.ts';
import { byteLength, firstBytes, lastBytes, omitted } from '../platform/text.ts';

const headBytes = 60_000_000;
const tailBytes = 1_000_000;
const tailDelayMs = 1000;
const pieceBytes = 1_000_000;
/** `[… 1234 characters omitted …]` on a line of its own. */
const gapMarker = /\r\n\[… (\d+) characters omitted …\]\r\n/;

/** Text saved as it arrives. Past 64 MB the file keeps the start and the end, with a marker between them. */
export class CappedFile {
  /** Why saving stopped, if it did. Output arrives in callbacks, so there is no caller to throw to. */
  failure: unknown;
  readonly #path: string;
  readonly #fd: number;
  #headSize = 0;
  /** One buffer that is used over and over: strings kept this long would pile up until a full collection. */
  #tail: Buffer | undefined;
  #tailSize = 0;
  #lengthAfterHead = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(path: string) {
    this.#path = path;
    this.#fd = openSync(path, 'a', privateFile.mode);
  }

  append(text: string): void {
    let rest = text;
    if (!this.#tail) {
      const head = this.#headSize + text.length * 3 < headBytes ? text : firstBytes(text, headBytes - this.#headSize);
      this.#attempt(() => writeFileSync(this.#fd, head));
      this.#headSize += byteLength(head);
      rest = text.slice(head.length);
    }
    if (!rest) return;
    this.#lengthAfterHead += rest.length;
    this.#tail ??= Buffer.allocUnsafe(3 * tailBytes);
    if (this.#tailSize > 2 * tailBytes) {
      this.#tail.copyWithin(0, this.#tailSize - tailBytes, this.#tailSize);
      this.#tailSize = tailBytes;
    }
    this.#tailSize += this.#tail.write(rest.length * 3 < tailBytes ? rest : lastBytes(rest, tailBytes), this.#tailSize);
    this.#timer ??= setTimeout(() => this.#saveTail(), tailDelayMs).unref();
  }

  close(): void {
    if (this.#timer) this.#saveTail();
    closeSync(this.#fd);
  }

  #saveTail(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const kept = this.#tail?.subarray(0, this.#tailSize) ?? Buffer.alloc(0);
    // 10xxxxxx continues a character.
    const tail = kept.subarray(kept.findIndex((byte) => (byte & 0xc0) !== 0x80));
    const gap = this.#lengthAfterHead - tail.toString().length;
    const marker = gap > 0 ? `\r\n${omitted(`${gap} characters`)}\r\n` : '';
    this.#attempt(() => {
      // By its path, since Windows refuses to cut a file through a descriptor that appends.
      truncateSync(this.#path, this.#headSize);
      writeFileSync(this.#fd, marker);
      writeFileSync(this.#fd, tail);
    });
  }

  #attempt(write: () => void): void {
    try {
      if (!this.failure) write();
    } catch (error) {
      this.failure = error;
    }
  }
}

/** The last `bytes` of a file, from the first whole character. */
export function readEnd(path: string, bytes: number): string {
  const start = Math.max(0, statSync(path).size - bytes);
  const text = readPart(path, start, bytes).toString();
  return start > 0 ? text.replace(/^\uFFFD+/, '') : text;
}

/** The start and end of a file in about `maxBytes`, with a marker between them. */
export function readEnds(path: string, maxBytes: number): string {
  const { size } = statSync(path);
  if (size <= maxBytes) return readPart(path, 0, size).toString();
  const half = Math.floor(maxBytes / 2);
  const start = readPart(path, 0, half)
    .toString()
    .replace(/\uFFFD$/, '');
  return `${start}\n${omitted(formatBytes(size - 2 * half))}\n${readEnd(path, half)}`;
}

/**
 * The last `maxBytes` of a capped file, and in `end` how many UTF-16 units were ever appended to it. Counting means
 * reading all of it, so other work runs between the pieces. The file may grow meanwhile.
 */
export async function readCappedEnd(
  path: string,
  maxBytes: number,
): Promise<{ text: string; end: number } | undefined> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const lengthOf = (start: number, bytes: number): number =>
    decoder.decode(readPart(path, start, bytes), { stream: true }).length;
  let length = 0;
  let counted = 0;
  // Only the head never changes. What follows it is counted in one step with reading the text, so the two agree.
  while (counted + pieceBytes < Math.min(headBytes, ifPresent(() => statSync(path).size) ?? 0)) {
    length += lengthOf(counted, pieceBytes);
    counted += pieceBytes;
    await setImmediate();
  }
  return ifPresent(() => {
    length += lengthOf(counted, statSync(path).size - counted);
    const gap = gapMarker.exec(readPart(path, headBytes - 4, 64).toString());
    return { text: readEnd(path, maxBytes), end: gap ? length - gap[0].length + Number(gap[1]) : length };
  });
}

import { clip } from '#shared/format.ts';
import { encodingOf } from '../platform/encoding.ts';
import { byteLength, firstBytes, omitted } from '../platform/text.ts';
import { readChunks } from './file-content.ts';

const maxLineBytes = 2000;
/** Well past what is ever shown of a line, so that a secret is still whole when the line is redacted. */
const keptLineLength = 200_000;

/** A bar, unlike a tab or a space, cannot be mistaken for indentation. */
function numbered(number: number, line: string): string {
  return `${number}|${line}`;
}

/** Lines shown for context, in a result or an error. */
export function excerpt(lines: string[], firstNumber: number, redact: (text: string) => string): string {
  return lines.map((line, index) => numbered(firstNumber + index, clip(redact(line), 240))).join('\n');
}

/** A text file's lines without their endings, a batch for each chunk read, in bounded memory. */
export function* lineBatches(path: string): Generator<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let partial = '';
  let skippingLongLine = false;
  for (const chunk of readChunks(path)) {
    decoder ??= new TextDecoder(encodingOf(chunk).name);
    const lines = (partial + decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    partial = lines.pop() ?? '';
    if (skippingLongLine) skippingLongLine = lines.shift() === undefined;
    if (!skippingLongLine && partial.length > keptLineLength) {
      lines.push(partial);
      skippingLongLine = true;
    }
    if (skippingLongLine) partial = '';
    yield lines;
  }
  partial += decoder?.decode() ?? '';
  if (partial && !skippingLongLine) yield [partial];
}

/** Collects numbered lines from `first` to `last` for as long as they fit. */
export class Page {
  readonly rows: string[] = [];
  /** The lines seen so far, shown or not. */
  total = 0;
  /** A line in the range did not fit. */
  overflowed = false;
  /** The numbers of the lines that were too long to show whole. */
  readonly cutLines: number[] = [];
  readonly #first: number;
  readonly #last: number;
  readonly #lineBytes: number;
  readonly #redact: (text: string) => string;
  #freeBytes: number;

  constructor(first: number, last: number, bytes: number, redact: (text: string) => string) {
    this.#first = first;
    this.#last = last;
    this.#freeBytes = bytes;
    this.#redact = redact;
    const roomForOneLine = bytes - 100;
    this.#lineBytes = first === last ? roomForOneLine : Math.min(maxLineBytes, roomForOneLine);
  }

  get done(): boolean {
    return this.overflowed || this.total >= this.#last;
  }

  add(lines: string[]): void {
    for (const line of lines) {
      const wanted = !this.done && this.total + 1 >= this.#first;
      this.total++;
      if (!wanted) continue;
      const row = numbered(this.total, this.#fit(this.#redact(line)));
      this.#freeBytes -= byteLength(row) + 1;
      this.overflowed = this.#freeBytes < 0;
      if (!this.overflowed) this.rows.push(row);
    }
  }

  #fit(line: string): string {
    if (byteLength(line) <= this.#lineBytes) return line;
    this.cutLines.push(this.total);
    const howToReach = this.#first === this.#last ? 'grep shows the text around a match' : 'read this line alone';
    return firstBytes(line, this.#lineBytes) + omitted('rest of line', howToReach);
  }
}

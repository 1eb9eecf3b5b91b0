import { clip, count, formatBytes } from '#shared/format.ts';
import { byteLength, firstBytes, lastBytes, omitted } from '../platform/text.ts';

export const excerptBytes = 6000;
const failure =
  /\b(?:errors?|fail(?:s|ed|ures?)?|fatal|panic(?:ked)?|traceback|assertion|not ok|err!)(?![\w./-])(?<![(.-]errors?)|[a-z](?:error|exception):|^E {3}|[✗✖✘×●]/gim;
/** Totals with no failure, passing tests, and source code that merely names an error. */
const harmless =
  /\b(?:0|no|without) (?:errors?|fail)|\b(?:errors?|fail\w*):? 0\b|\bpassed\b(?!.*\b[1-9]\d* (?:fail|error))|^\s*(?:ok\b|[✓✔])|^[+\- ]\s*(?:throw|var|let|const|import|\* @)/i;
const maxFailures = 200;

interface Line {
  /** In UTF-16 units from the start of the output. */
  offset: number;
  text: string;
}

/** Keeps as much of a clean output of any length as the model may be shown: its start, its end and its failure lines. */
export class Excerpt {
  readonly maxBytes: number;
  bytes = 0;
  #length = 0;
  #head = '';
  #tail = '';
  readonly #failures = new Map<string, Line>();

  constructor(maxBytes = excerptBytes) {
    this.maxBytes = maxBytes;
  }

  add(text: string): void {
    const { maxBytes } = this;
    if (this.#head.length < maxBytes) this.#head += text.slice(0, maxBytes);
    this.#tail = text.length >= maxBytes ? text.slice(-maxBytes) : (this.#tail + text).slice(-maxBytes);
    this.#findFailures(text);
    this.#length += text.length;
    this.bytes += byteLength(text);
  }

  /** All of the output, as long as it is within `maxBytes`. */
  get start(): string {
    return this.#head;
  }

  render(limit: number): string {
    if (this.bytes <= limit) return this.#head;
    const room = Math.max(0, limit - 100);
    const failureBytes = byteLength([...this.#failures.values()].map(({ text }) => text).join('\n'));
    // A failure that is left out costs the model a step, so many of them push the start and the end back.
    const [headShare, tailShare] = failureBytes > room * 0.33 ? [0.1, 0.28] : [0.2, 0.45];
    const head = firstBytes(this.#head, Math.floor(room * headShare)).replace(/\n[^\n]{0,300}$/, '\n');
    const endOf = (bytes: number): string =>
      lastBytes(this.#tail, Math.floor(bytes)).replace(/^[^\n]{0,300}\n(?=.)/, '');
    const minTailLength = endOf(room * tailShare);
    let spare = room - byteLength(head) - byteLength(minTailLength);
    const kept: Line[] = [];
    for (const line of this.#failures.values()) {
      if (line.offset < head.length || line.offset >= this.#length - minTailLength.length) continue;
      if (byteLength(line.text) >= spare) break;
      spare -= byteLength(line.text) + 1;
      kept.push(line);
    }
    const tail = endOf(byteLength(minTailLength) + spare);
    const middle = kept.filter(({ offset }) => offset < this.#length - tail.length).map(({ text }) => text);
    const size = formatBytes(this.bytes - byteLength(head) - byteLength(tail));
    const gap =
      middle.length === 0
        ? [omitted(size)]
        : [
            omitted(size, `${count(middle.length, 'line')} of it may report a failure:`),
            ...middle,
            '[… the end follows …]',
          ];
    return [head.replace(/\n$/, ''), ...gap, tail].join('\n');
  }

  #findFailures(text: string): void {
    failure.lastIndex = 0;
    while (this.#failures.size < maxFailures) {
      const match = failure.exec(text);
      if (!match) return;
      const start = text.lastIndexOf('\n', match.index) + 1;
      const end = text.indexOf('\n', match.index);
      failure.lastIndex = end < 0 ? text.length : end;
      const line = clip(text.slice(Math.max(start, match.index - 150), failure.lastIndex), 300);
      // Lines that differ only in their numbers would crowd out the one that matters, so a few of each are enough.
      const shape = line.replace(/\d+/g, '0');
      const key = [1, 2, 3, 4, 5].map((nth) => `${nth}${shape}`).find((name) => !this.#failures.has(name));
      // A copy, since a slice would keep the whole piece in memory.
      if (key && !harmless.test(line))
        this.#failures.set(key, { offset: this.#length + start, text: Buffer.from(line).toString() });
    }
  }
}

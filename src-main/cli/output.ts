import type { Push } from '#shared/api/table.ts';
import { type ErrorCode, hasCode } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { type Sum, tallyUsage, type UsageEvent } from '#shared/session/usage.ts';
import { describeProgress } from '#shared/wording/progress.ts';
import { paint, paintDiff, type Style } from './paint.ts';

export interface Result {
  status: 'completed' | 'compacted' | 'needs_input' | 'blocked' | 'cancelled';
  summary: string;
  error?: ErrorCode | string;
  /** For a person: the receipt, or how to go on. */
  footer?: string[];
}

const spendingKinds = ['model_started', 'usage', 'explore_usage'];

/** stdout is the payload: the answer, or with `--json` one event a line. Everything else goes to stderr. */
export class Output {
  session: { id: string; dir: string } | undefined;
  onEvent: ((event: LiveEvent) => void) | undefined;
  /** Shows an event to a person. */
  show = (event: LiveEvent): void => {
    const line = describeProgress(event);
    if (line) this.note(line);
  };
  /** Takes what would go to stderr, while a line is being edited there. */
  screen: ((text: string) => void) | undefined;
  readonly #spent: UsageEvent[] = [];
  #isMidLine = false;
  readonly #json: boolean;
  #written: Promise<void> | undefined;
  #failure: Error | undefined;

  constructor(json: boolean) {
    this.#json = json;
    // Output that cannot be written is no reason to abandon a call half-way. `wasDelivered` reports it at the end.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  }

  payload(text: string): void {
    this.#written = new Promise((resolve) => {
      process.stdout.write(`${(process.stdout.isTTY ? harmless(text) : text).trimEnd()}\n`, (error) => {
        this.#failure ??= error ?? undefined;
        resolve();
      });
    });
  }

  /** A payload that quotes what servers wrote, which must not steer a terminal further down a pipe either. */
  report(text: string): void {
    this.payload(text.replace(/[^\P{Cc}\n\t]/gu, ''));
  }

  /** False, with a word on stderr, when stdout did not take the payload. A reader that left, as `head` does, had enough. */
  async wasDelivered(): Promise<boolean> {
    await this.#written;
    if (!this.#failure || hasCode(this.#failure, 'EPIPE')) return true;
    this.note(`The output could not be written: ${this.#failure.message}`);
    return false;
  }

  /** Whole lines. */
  note(text: string, style?: Style | 'diff'): void {
    const plain = harmless(text);
    const painted = style === 'diff' ? paintDiff(plain) : style ? paint(style, plain) : plain;
    this.#write(`${this.#isMidLine ? '\n' : ''}${painted}\n`);
  }

  /** The next piece of a text that is still arriving. */
  stream(piece: string): void {
    // A line's CR and LF may come in two pieces.
    const text = harmless(piece.replace(/\r$/, ''));
    if (text) this.#write(text);
  }

  #write(text: string): void {
    this.#isMidLine = !text.endsWith('\n');
    if (this.screen) this.screen(text);
    else process.stderr.write(text);
  }

  push({ push, payload }: Push): void {
    if (push === 'core.warning') this.note(payload.message);
    if (push === 'session.events') for (const event of payload.events) this.#event(event);
  }

  #event(event: LiveEvent): void {
    if (this.#json) this.payload(JSON.stringify(event));
    else this.show(event);
    if (this.#json && spendingKinds.includes(event.kind)) this.#spent.push(event as UsageEvent);
    this.onEvent?.(event);
  }

  /** Returns the exit code. */
  result({ status, summary, error, footer = [] }: Result): number {
    const isAnswer = status !== 'blocked' && status !== 'cancelled';
    if (this.#json) {
      this.closingEvent('result', {
        session_id: this.session?.id ?? null,
        status,
        summary,
        session_dir: this.session?.dir ?? null,
        error,
        usage: usageOf(this.#spent),
      });
    } else if (isAnswer) this.payload(summary);
    if (!isAnswer) this.note(summary);
    if (footer.length > 0 && !(this.#json && status === 'completed')) this.note(`\n${footer.join('\n')}`);
    return status === 'completed' || status === 'compacted' ? 0 : 2;
  }

  closingEvent(kind: string, data: unknown): void {
    const envelope = { version: 1, session_id: this.session?.id ?? null, seq: null, time: Date.now() / 1000 };
    this.payload(JSON.stringify({ ...envelope, kind, data }));
  }
}

/** What this command's prompts used. A figure that none of them reported is null, and never zero. */
function usageOf(events: UsageEvent[]): object {
  const { requests, input, output, cache, costUsd } = tallyUsage(events, false).total;
  const known = ({ value, unknown }: Sum): number | null => (unknown > 0 && value === 0 ? null : value);
  return {
    prompts: requests,
    input_tokens: known(input),
    cached_tokens: requests > 0 && cache.of === 0 ? null : cache.hits,
    output_tokens: known(output),
    cost_usd: known(costUsd),
    complete: input.unknown + output.unknown + costUsd.unknown === 0,
  };
}

/** Control characters are spelled out, so that a command cannot hide or redraw part of itself in an approval. */
function harmless(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu,
      (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

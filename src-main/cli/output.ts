import type { SessionSummary } from '#shared/api/sessions.ts';
import type { Push } from '#shared/api/table.ts';
import { type ErrorCode, hasCode } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { describeProgress } from './progress.ts';

export interface Result {
  status: 'completed' | 'compacted' | 'needs_input' | 'blocked' | 'cancelled';
  summary: string;
  error?: ErrorCode | string;
  /** For a person: the receipt, or how to go on. */
  footer?: string[];
}

/** stdout is the payload: the answer, or with `--json` one event a line. Everything else goes to stderr. */
export class Output {
  session: { id: string; dir: string } | undefined;
  onEvent: ((event: LiveEvent) => void) | undefined;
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

  note(text: string): void {
    process.stderr.write(`${harmless(text)}\n`);
  }

  push({ push, payload }: Push): void {
    if (push === 'core.warning') this.note(payload.message);
    if (push === 'session.events') for (const event of payload.events) this.#event(event);
  }

  #event(event: LiveEvent): void {
    const line = this.#json ? undefined : describeProgress(event);
    if (line) this.note(line);
    if (this.#json) this.payload(JSON.stringify(event));
    this.onEvent?.(event);
  }

  sessions(summaries: SessionSummary[]): void {
    const rows = summaries.map(({ id, workspace, worktree, title, status }) => ({
      session_id: id,
      status,
      workspace,
      ...(worktree && { branch: worktree.branch }),
      title,
    }));
    if (this.#json) this.#closingEvent('sessions', rows);
    else if (rows.length === 0) this.note('No sessions.');
    else
      this.payload(rows.map((row) => Object.values({ ...row, status: row.status.padEnd(11) }).join('  ')).join('\n'));
  }

  /** Returns the exit code. */
  result({ status, summary, error, footer = [] }: Result): number {
    const isAnswer = status !== 'blocked' && status !== 'cancelled';
    if (this.#json) {
      this.#closingEvent('result', {
        session_id: this.session?.id ?? null,
        status,
        summary,
        session_dir: this.session?.dir ?? null,
        error,
      });
    } else if (isAnswer) this.payload(summary);
    if (!isAnswer) this.note(summary);
    if (footer.length > 0 && !(this.#json && status === 'completed')) this.note(`\n${footer.join('\n')}`);
    return status === 'completed' || status === 'compacted' ? 0 : 2;
  }

  #closingEvent(kind: string, data: unknown): void {
    this.payload(
      JSON.stringify({
        version: 1,
        session_id: this.session?.id ?? null,
        seq: null,
        time: Date.now() / 1000,
        kind,
        data,
      }),
    );
  }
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

import type { SessionSummary } from '#shared/api/sessions.ts';
import type { ErrorCode } from '#shared/errors.ts';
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
  readonly #json: boolean;

  constructor(json: boolean) {
    this.#json = json;
    // A reader that has gone away, as `head` does, is no reason to abandon a call half-way.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  }

  payload(text: string): void {
    process.stdout.write(`${(process.stdout.isTTY ? harmless(text) : text).trimEnd()}\n`);
  }

  note(text: string): void {
    process.stderr.write(`${harmless(text)}\n`);
  }

  event(event: LiveEvent): void {
    const line = this.#json ? undefined : describeProgress(event);
    if (line) this.note(line);
    if (this.#json) this.payload(JSON.stringify(event));
  }

  sessions(summaries: SessionSummary[]): void {
    const rows = summaries.map(({ id, workspace, title, status }) => ({ session_id: id, status, workspace, title }));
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

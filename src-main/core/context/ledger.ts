import type { SessionEvent } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';

export interface LedgerRow {
  /** The seq of the event that ended the call. */
  seq: number;
  tool: string;
  target: string;
  outcome: string;
  /** The start and end of the result. */
  preview: string;
}

interface FileRecord {
  /** As the model last read or changed it. */
  hash: string | undefined;
  seq: number;
  reads: number;
  changes: number;
}

const rowLimit = 60;
const rowsAfterSteering = 5;

/** Every call of the session in a bounded space: the latest as rows, and all of them as counts per file. */
export class Ledger {
  readonly rows: LedgerRow[] = [];
  /** The most recently used file comes last. */
  readonly files = new Map<string, FileRecord>();
  /** The first calls after each steering message. They show that it was acted on, so that it is not done twice. */
  readonly afterSteering = new Map<number, LedgerRow[]>();
  calls = 0;
  latestReplySeq = 0;
  #followingSteering: LedgerRow[][] = [];

  apply(event: SessionEvent): void {
    const { seq } = event;
    switch (event.kind) {
      case 'reply':
        this.latestReplySeq = seq;
        break;
      case 'user':
        if (!event.data.steering) break;
        this.#followingSteering.push([]);
        this.afterSteering.set(seq, this.#followingSteering.at(-1) ?? []);
        break;
      case 'tool_finished': {
        const { tool, target, status, exit_code, read, change, note, text } = event.data;
        if (note !== undefined) break;
        const exit = typeof exit_code === 'number' && status !== 'running' ? `, exit ${exit_code}` : '';
        this.#addRow({ seq, tool, target, outcome: status + exit, preview: text });
        if (read) this.#touch(read.path, read.hash, seq).reads++;
        if (change) this.#touch(change.path, change.after ?? undefined, seq).changes++;
        break;
      }
      case 'call_skipped': {
        const { tool, target, reason, text } = event.data;
        this.#addRow({ seq, tool, target, outcome: reason.replace('_', ' '), preview: text });
        break;
      }
      case 'tool_uncertain': {
        const { tool, target = '', evidence = '', note } = event.data;
        this.#addRow({ seq, tool, target, outcome: 'interrupted, outcome unknown', preview: `${evidence}\n${note}` });
        break;
      }
    }
  }

  /** "a.ts (2 reads, 1 change)" for the `limit` most recently used files. */
  describeFiles(limit: number, include: (file: FileRecord) => boolean): string[] {
    const files = [...this.files].filter(([, file]) => include(file));
    const described = files.slice(-limit).map(([path, { reads, changes }]) => {
      const uses = [reads > 0 && count(reads, 'read'), changes > 0 && count(changes, 'change')];
      return `${path} (${uses.filter(Boolean).join(', ')})`;
    });
    return files.length > limit ? [count(files.length - limit, 'earlier file'), ...described] : described;
  }

  #addRow(row: LedgerRow): void {
    this.calls++;
    if (this.rows.push(row) > rowLimit) this.rows.shift();
    this.#followingSteering = this.#followingSteering.filter((rows) => rows.push(row) < rowsAfterSteering);
  }

  #touch(path: string, hash: string | undefined, seq: number): FileRecord {
    const file = { reads: 0, changes: 0, ...this.files.get(path), hash, seq };
    this.files.delete(path);
    this.files.set(path, file);
    return file;
  }
}

export function describeRow({ seq, tool, target, outcome }: LedgerRow): string {
  return `#${seq} ${tool} ${oneLine(target, 100)}: ${outcome}`;
}

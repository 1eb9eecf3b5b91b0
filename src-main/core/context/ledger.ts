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
  /** As one of its commands last left it. */
  hashAfterCommand?: string | null;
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
  /** What commands changed with no copy, such as installed packages. */
  readonly leftOut = new Set<string>();
  /** The first calls after each steering message. They show that it was acted on, so that it is not done twice. */
  readonly afterSteering = new Map<number, LedgerRow[]>();
  /** The files that were changed by the latest command to change any. */
  lastChanged = { callId: '', paths: [] as string[] };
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
        const { tool, target, status, exit_code, read, printed = [], change, note, text } = event.data;
        if (note !== undefined) break;
        const exit = typeof exit_code === 'number' && status !== 'running' ? `, exit ${exit_code}` : '';
        // As in `pytest | tail`.
        const outcome = status === 'error' && exit_code === 0 ? 'a part of it failed' : status + exit;
        this.#addRow({ seq, tool, target, outcome, preview: text });
        for (const { path, hash } of read ? [read] : printed) this.#touch(path, hash).reads++;
        if (change) this.#touch(change.path, change.after ?? undefined).changes++;
        break;
      }
      case 'files_changed':
        for (const { path } of event.data.left_out ?? []) this.leftOut.add(path);
        this.lastChanged = { callId: event.data.call_id ?? '', paths: [] };
        // The model has not seen the result, so the hash that it knows stays.
        for (const { path, after, ignored, unsure } of event.data.changes) {
          if (ignored || unsure) continue;
          const file = this.#touch(path, this.files.get(path)?.hash);
          file.changes++;
          file.hashAfterCommand = after;
          this.lastChanged.paths.push(path);
        }
        break;
      case 'job_ended': {
        const { job, exit_code, by } = event.data;
        const outcome =
          by === 'user' || by === 'rights' ? 'stopped by the user' : `ended, exit ${exit_code ?? 'unknown'}`;
        this.rows.push({ seq, tool: 'job', target: job, outcome, preview: '' });
        break;
      }
      case 'compaction':
        for (const { path, hash } of event.data.snapshots ?? []) {
          const file = this.files.get(path);
          if (file) file.hash = hash;
        }
        break;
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
    this.rows.splice(0, this.rows.push(row) - rowLimit);
    this.#followingSteering = this.#followingSteering.filter((rows) => rows.push(row) < rowsAfterSteering);
  }

  #touch(path: string, hash: string | undefined): FileRecord {
    const file = { reads: 0, changes: 0, ...this.files.get(path), hash };
    this.files.delete(path);
    this.files.set(path, file);
    return file;
  }
}

export function describeRow({ seq, tool, target, outcome }: LedgerRow): string {
  return `#${seq} ${tool} ${oneLine(target, 100)}: ${outcome}`;
}

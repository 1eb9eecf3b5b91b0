import { readdirSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { Data } from '#shared/events/index.ts';
import { replaceFile } from '../platform/disk.ts';
import type { SessionFolder } from './folder.ts';
import { lockSession } from './lock.ts';
import { assertSameVersion, parseLine } from './log-reader.ts';

/** Moves the bytes from `offset` on into a file of their own, and returns its name. The caller holds the lock. */
export function archiveTornTail(folder: SessionFolder, offset: number): string {
  const name = keep(folder, 'torn', readFileSync(folder.log).subarray(offset));
  truncateSync(folder.log, offset);
  return name;
}

/** Removes the temporary files that crashes left. A young one may be a reader's, which takes no lock. */
export function clearLeftovers({ dir }: SessionFolder): void {
  for (const path of readdirSync(dir).flatMap((name) => (name.endsWith('.tmp') ? join(dir, name) : []))) {
    const writtenMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - writtenMs > 60_000) rmSync(path, { force: true });
  }
}

/** Rewrites a damaged log with every record that can be read, and keeps the original beside it. */
export function repairLog(folder: SessionFolder): Data<'log_repaired'> | undefined {
  const unlock = lockSession(folder);
  try {
    const original = readFileSync(folder.log);
    const records: object[] = [];
    const damaged = new Set<number>();
    let time = Date.now() / 1000;
    const add = (record: object): number =>
      records.push({ version: 1, session_id: folder.id, time, ...record, seq: records.length + 1 });

    for (const [index, line] of original.toString().replace(/\n$/, '').split('\n').entries()) {
      assertSameVersion(folder, line);
      const readable = parseLine(line) ? [line] : salvage(line);
      if (readable[0] !== line) damaged.add(index + 1);
      for (const text of readable) {
        const record = JSON.parse(text);
        if (record.seq !== records.length + 1 && !damaged.has(index)) damaged.add(index + 1);
        time = record.time;
        // Events refer to each other by seq, so a placeholder stands in for each lost one.
        while (records.length + 1 < record.seq) add({ kind: 'record_lost', data: {} });
        add(record);
      }
    }
    if (damaged.size === 0) return undefined;

    const data = { lines: [...damaged], torn_tail: false, kept_as: keep(folder, 'damaged', original) };
    add({ time: Date.now() / 1000, kind: 'log_repaired', data });
    replaceFile(folder.log, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
    return data;
  } finally {
    unlock();
  }
}

/** The whole records in a line where some ran together, or lie among zero bytes. */
function salvage(line: string): string[] {
  return line.split(/\0+|(?=\{\s*"version":\s*1,\s*"session_id")/).filter(parseLine);
}

function keep(folder: SessionFolder, label: string, content: Buffer): string {
  const name = `events.${label}-${Date.now()}.jsonl`;
  replaceFile(join(folder.dir, name), content);
  return name;
}

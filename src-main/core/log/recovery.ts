import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { type Data, type EventKind, parseEvent, type SessionEvent } from '#shared/events/index.ts';
import { applyEvent, placeOf, type SessionState, stateAfter } from '#shared/session/state.ts';
import { replaceFile } from '../platform/disk.ts';
import { readEnd } from './capped-file.ts';
import type { SessionFolder } from './folder.ts';
import { lockSession } from './lock.ts';
import { assertSameVersion, parseLine, readLines } from './log-reader.ts';
import { lastCachedState } from './state-cache.ts';

type NewEvent = { [Kind in EventKind]: { kind: Kind; data: Data<Kind> } }[EventKind];

/** Whether the log ends in an incomplete line. While a writer has the lock, that may be a write in progress. */
export function hasTornTail(folder: SessionFolder): boolean {
  return statSync(folder.log).size > 0 && readEnd(folder.log, 1) !== '\n';
}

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

/** Where a damaged session stands, by all that can still be read. It changes nothing. */
export function stateOfDamaged(folder: SessionFolder): SessionState {
  const events = [...readLines(folder)].flatMap(({ text }) => recordsIn(text)).flatMap((text) => parseLine(text) ?? []);
  const state = stateAfter(folder.id, events);
  for (const lost of lostChoices(folder, events)) {
    applyEvent(state, { version: 1, session_id: folder.id, seq: state.seq + 1, time: state.updatedAt, ...lost });
  }
  return state;
}

/** Rewrites a damaged log with every record that can be read, and keeps the original beside it. */
export function recoverLog(folder: SessionFolder): Data<'log_repaired'> | undefined {
  const unlock = lockSession(folder);
  try {
    const original = readFileSync(folder.log);
    const records: object[] = [];
    const damaged = new Set<number>();
    let time = Date.now() / 1000;
    const add = (record: object): number =>
      records.push({ version: 1, session_id: folder.id, time, ...record, seq: records.length + 1 });

    const lines = original.toString().replace(/\n$/, '').split('\n');
    for (const [index, line] of lines.entries()) {
      assertSameVersion(folder, line);
      const readable = recordsIn(line);
      if (readable[0] !== line) damaged.add(index + 1);
      for (const text of readable) {
        const record = JSON.parse(text);
        if (record.seq !== records.length + 1 && !damaged.has(index)) damaged.add(index + 1);
        // A line that was saved twice would otherwise start its call twice.
        if (records.length >= record.seq && lines.indexOf(line) < index) continue;
        time = record.time;
        // Events refer to each other by seq, so a placeholder stands in for each lost one.
        const lostCount = Math.min(record.seq - 1 - records.length, maxLostRecords);
        for (let lost = 0; lost < lostCount; lost++) add({ kind: 'record_lost', data: {} });
        add(record);
      }
    }
    if (damaged.size === 0) return undefined;

    time = Date.now() / 1000;
    const events = records.map(parseEvent);
    for (const event of [...lostChoices(folder, events), ...lostCallSteps(folder, events)]) add(event);
    const data = { lines: [...damaged], torn_tail: false, kept_as: keep(folder, 'damaged', original) };
    add({ kind: 'log_repaired', data });
    replaceFile(folder.log, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
    return data;
  } finally {
    unlock();
  }
}

/** A longer gap means that the seq itself is damaged, and filling it could exhaust the memory. */
const maxLostRecords = 100_000;

/** The line itself, or the whole records in one where some ran together or lie among zero bytes. */
function recordsIn(line: string): string[] {
  // Splits at zero bytes, and before each `{"version":1,"session_id"`.
  return parseLine(line) ? [line] : line.split(/\0+|(?=\{\s*"version":\s*1,\s*"session_id")/).filter(parseLine);
}

/** The folder, name and mode that the cache still knows, where the log has lost them and has no later ones. */
function lostChoices(folder: SessionFolder, events: SessionEvent[]): NewEvent[] {
  const cached = lastCachedState(folder);
  if (!cached) return [];
  const { workspace, worktree, title, mode } = stateAfter(folder.id, events);
  const lost: NewEvent[] = [];
  if (cached.workspace && (cached.workspace !== workspace || (cached.worktree && !worktree))) {
    lost.push({ kind: 'workspace_moved', data: placeOf(cached) });
  }
  if (cached.title && cached.title !== title) lost.push({ kind: 'renamed', data: { title: cached.title } });
  if (cached.mode && cached.mode !== mode) lost.push({ kind: 'mode_changed', data: { mode: cached.mode } });
  return lost.filter(({ kind }) => !events.some((event) => event.kind === kind && event.seq > cached.seq));
}

/** What the calls need so that none runs twice, and none waits for an answer that cannot be given. */
function lostCallSteps(folder: SessionFolder, events: SessionEvent[]): NewEvent[] {
  const proposed = new Set<string>();
  const open = new Map<string, { call_id: string; tool: string; target: string }>();
  for (const { kind, data } of events) {
    if (kind === 'reply') {
      for (const { call_id, tool, arguments: input } of data.calls) {
        proposed.add(call_id);
        open.set(call_id, { call_id, tool, target: String(input.command ?? input.path ?? '') });
      }
    } else if (kind === 'approval_requested') {
      open.set(data.call_id, { call_id: data.call_id, tool: data.tool, target: data.target });
    } else if (['tool_started', 'tool_finished', 'tool_uncertain', 'call_skipped'].includes(kind)) {
      open.delete((data as { call_id: string }).call_id);
    }
  }
  return [...open.values()].flatMap((call): NewEvent[] => {
    // A call's arguments are saved just before it starts. With its start on record again, it comes up for review.
    const request = `artifacts/${call.call_id}-request.json`;
    if (existsSync(folder.artifactPath(request))) return [{ kind: 'tool_started', data: { ...call, request } }];
    if (proposed.has(call.call_id)) return [];
    const text = 'Not run: the record of this call was damaged.';
    return [{ kind: 'call_skipped', data: { ...call, reason: 'not_run', text } }];
  });
}

function keep(folder: SessionFolder, label: string, content: Buffer): string {
  const name = `events.${label}-${Date.now()}.jsonl`;
  replaceFile(join(folder.dir, name), content);
  return name;
}

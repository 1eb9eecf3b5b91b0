import { closeSync, fstatSync, openSync } from 'node:fs';
import type { EventPage } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import { parseEvent, type SessionEvent } from '#shared/events/index.ts';
import { readBlock } from '../platform/disk.ts';
import type { SessionFolder } from './folder.ts';

const blockBytes = 256 * 1024;
const newline = 0x0a;

export interface LogLine {
  text: string;
  /** The byte offset just past the line. */
  end: number;
}

/** The complete lines from byte `offset` on. An incomplete last line is a write in progress or a torn one. */
export function* readLines(folder: SessionFolder, offset = 0): Generator<LogLine> {
  const fd = openSync(folder.log, 'r');
  try {
    // Many callers want just one line, so the first block is small.
    for (let size = 8192, start = offset; ; ) {
      const block = readBlock(fd, start, size);
      let from = 0;
      for (let to = block.indexOf(newline); to >= 0; to = block.indexOf(newline, from)) {
        yield { text: block.toString('utf8', from, to), end: start + to + 1 };
        from = to + 1;
      }
      if (block.length < size) return;
      if (from === 0 || size < blockBytes) size *= 2;
      start += from;
    }
  } finally {
    closeSync(fd);
  }
}

/** The events from byte `offset`, where the event after `afterSeq` begins. A bad line throws and is never skipped. */
export function* readEntries(
  folder: SessionFolder,
  offset = 0,
  afterSeq = 0,
): Generator<{ event: SessionEvent; end: number }> {
  let expected = afterSeq + 1;
  for (const { text, end } of readLines(folder, offset)) {
    const event = parseLine(text);
    if (event?.seq !== expected) throw damaged(folder, text, expected);
    expected++;
    yield { event, end };
  }
}

export function* readEvents(folder: SessionFolder): Generator<SessionEvent> {
  for (const { event } of readEntries(folder)) yield event;
}

/** About one block of events that end at byte `before`, or at the end of the log, without reading what precedes them. */
export function readPage(folder: SessionFolder, before?: number): EventPage {
  const fd = openSync(folder.log, 'r');
  try {
    const end = before ?? fstatSync(fd).size;
    for (let size = blockBytes; ; size *= 2) {
      const start = Math.max(0, end - size);
      const block = readBlock(fd, start, end - start);
      const first = start === 0 ? 0 : block.indexOf(newline) + 1;
      const lines = block.toString('utf8', first).split('\n').slice(0, -1);
      if (lines.length === 0 && start > 0) continue;
      const events = lines.map((line) => parseEvent(JSON.parse(line)));
      return { events, before: start === 0 ? null : start + first };
    }
  } finally {
    closeSync(fd);
  }
}

export function parseLine(text: string): SessionEvent | undefined {
  try {
    return parseEvent(JSON.parse(text));
  } catch {
    // Callers know the line's number, and report it.
    return undefined;
  }
}

/** A record of a later format is not damage, and recovery must not drop it. */
export function assertSameVersion(folder: SessionFolder, line: string): void {
  const version = /^\{\s*"version":\s*(\d+)/.exec(line)?.[1] ?? '1';
  if (version === '1') return;
  throw new BelayError(
    'BadRequest',
    `${folder.log} is in format version ${version}, and this Belay reads version 1. Update Belay.`,
  );
}

function damaged(folder: SessionFolder, text: string, line: number): BelayError {
  assertSameVersion(folder, text);
  return new BelayError(
    'DamagedLog',
    `Line ${line} of ${folder.log} is damaged. A repair keeps the original file and every good record.`,
  );
}

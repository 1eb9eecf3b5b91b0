import { statSync } from 'node:fs';
import { isImage } from '#shared/attachments.ts';
import type { SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { readResult } from '../log/call-record.ts';
import type { SessionFolder } from '../log/folder.ts';
import { parseLine, readLines } from '../log/log-reader.ts';
import { ifPresent, readPart } from '../platform/disk.ts';

export const provenances = {
  request: 'instruction',
  answer: 'conversation',
  note: 'conversation',
  result: 'past effect',
} as const;

/** The whole text that an event stands for. Its files stay on disk, since one output may hold many megabytes. */
export interface PastRecord {
  seq: number;
  source: keyof typeof provenances;
  title: string;
  pieces: Piece[];
  bytes: number;
}

type Piece = Buffer | { path: string; length: number };

/** `start` and `end` are byte offsets in the record. */
export interface Excerpt {
  text: string;
  start: number;
  end: number;
}

export function recordOf(folder: SessionFolder, event: SessionEvent): PastRecord | undefined {
  const record = (source: PastRecord['source'], title: string, ...content: (string | Piece)[]): PastRecord => {
    const pieces = content.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece));
    return { seq: event.seq, source, title, pieces, bytes: pieces.reduce((sum, { length }) => sum + length, 0) };
  };
  switch (event.kind) {
    case 'user': {
      const attached = (event.data.attachments ?? [])
        .filter(({ mime }) => !isImage(mime))
        .flatMap(({ name, artifact }) => [
          `\n\n[Attachment: ${name}]\n`,
          fileOf(folder, artifact) ?? '[It is missing.]',
        ]);
      return record('request', 'request', event.data.text, ...attached);
    }
    case 'pin_added':
      return record('request', 'pinned rule', event.data.text);
    case 'final':
      return record('answer', 'answer', event.data.summary);
    case 'tool_uncertain': {
      const { tool, evidence = '', note } = event.data;
      return record('result', `${tool} (outcome unknown)`, `${evidence}\n${note}`.trim());
    }
    case 'tool_finished': {
      const { tool, target, status, note, full_output } = event.data;
      if (note !== undefined) return record('note', 'note', note);
      const whole = (full_output && fileOf(folder, full_output)) || readResult(folder, event.data);
      return record('result', `${tool} ${oneLine(target, 120)} (${status})`, whole);
    }
    default:
      return undefined;
  }
}

/** The record of event `seq`. For the start of a call, that is its result. It needs no index. */
export function findRecord(folder: SessionFolder, seq: number): PastRecord | undefined {
  let line = 0;
  let callId: string | undefined;
  for (const { text } of readLines(folder)) {
    // An event's seq is its line number, so the lines before it need no parsing.
    if (++line < seq || (callId && !text.includes(callId))) continue;
    const event = parseLine(text);
    const endsCall = event?.kind === 'tool_finished' || event?.kind === 'tool_uncertain';
    if (callId) {
      if (endsCall && event.data.call_id === callId) return recordOf(folder, event);
    } else if (event?.kind === 'tool_started') callId = event.data.call_id;
    else return event && recordOf(folder, event);
  }
  return undefined;
}

/** At most `bytes` of the record from `offset`, in whole characters. */
export function readExcerpt(record: PastRecord, offset: number, bytes: number): Excerpt {
  const block = readRange(record, offset, bytes + 1);
  // 10xxxxxx continues a character that began earlier, at most three bytes back.
  const continues = (index: number): boolean => ((block[index] ?? 0) & 0xc0) === 0x80;
  let from = 0;
  let to = Math.min(bytes, block.length);
  while (from < 3 && continues(from)) from++;
  while (to > bytes - 3 && continues(to)) to--;
  return { text: block.toString('utf8', from, to), start: offset + from, end: offset + to };
}

function readRange({ pieces }: PastRecord, offset: number, length: number): Buffer {
  const parts: Buffer[] = [];
  let pieceStart = 0;
  for (const piece of pieces) {
    const from = Math.max(0, offset - pieceStart);
    const to = Math.min(piece.length, offset + length - pieceStart);
    if (from < to)
      parts.push(Buffer.isBuffer(piece) ? piece.subarray(from, to) : readPart(piece.path, from, to - from));
    pieceStart += piece.length;
  }
  return Buffer.concat(parts);
}

function fileOf(folder: SessionFolder, reference: string): Piece | undefined {
  const path = folder.artifactPath(reference);
  return ifPresent(() => ({ path, length: statSync(path).size }));
}

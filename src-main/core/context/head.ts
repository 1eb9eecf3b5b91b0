import { oneLine } from '#shared/format.ts';
import { currentRequests, recentRequests } from '#shared/session/intent.ts';
import type { SessionState } from '#shared/session/state.ts';
import { readResult } from '../log/call-record.ts';
import { attachmentExcerpts } from './attachments.ts';
import type { Context } from './context.ts';
import { type Said, said } from './conversation.ts';
import { callsOf, type Entry } from './entries.ts';
import { describeRow } from './ledger.ts';
import { type Room, textBytes } from './room.ts';

// The smaller sections of the head that a compaction freezes. Each takes what it can of the room that it is given.

/** It is cut only where the model's window cannot hold it. */
export function latestAnswer({ conversation: { latestAnswer: answer } }: Context, room: Room): Said[] {
  if (!answer || !room.take(textBytes(`### ${answer.heading}\n`))) return [];
  const text = room.fit(answer.text, `recall record_seq=${answer.seq}`);
  return text ? [{ ...answer, text }] : [];
}

export function noteSection({ note }: SessionState, room: Room): string | undefined {
  return note && room.fit(`## Your note, from #${note.seq} (your own claims)\n${note.text}`);
}

/** What the model did after each message that the user added while it worked, so that it is not done twice. */
export function steeringRecords({ ledger }: Context, state: SessionState): Said[] {
  return currentRequests(state).flatMap(({ seq }) => {
    const rows = ledger.afterSteering.get(seq) ?? [];
    const heading = 'You have seen that message. Do not repeat what you then did:';
    return rows.length > 0 ? said(seq, heading, rows.map(describeRow).join('\n')) : [];
  });
}

export function attachmentSections({ folder }: Context, state: SessionState, room: Room): string[] {
  return recentRequests(state)
    .toReversed()
    .map((request) =>
      attachmentExcerpts(folder, request).flatMap((text) => room.fit(text, `recall record_seq=${request.seq}`) ?? []),
    )
    .toReversed()
    .flat();
}

/** The calls that are not in `tail`: the latest as rows, and all of them by the files that they used. */
export function ledgerSection({ ledger }: Context, state: SessionState, tail: Entry[], room: Room): string | undefined {
  const firstKept = callsOf(tail)[0]?.result?.seq ?? Infinity;
  const rows = ledger.rows.filter(({ seq }) => seq < firstKept).map(describeRow);
  if (rows.length === 0) return undefined;
  const fileLimit = Math.max(6, Math.ceil(room.left / 120));
  const listed = (label: string, items: string[]): string[] =>
    items.length > 0 ? [`${label}: ${items.join(', ')}`] : [];
  const jobs = state.calls.filter((call) => call.state === 'in_background');
  const summary = [
    `## Ledger (${ledger.calls} calls so far; those not listed are older, or shown in full below)`,
    ...listed(
      'Changed',
      ledger.describeFiles(fileLimit, ({ changes }) => changes > 0),
    ),
    ...listed(
      'Only read',
      ledger.describeFiles(Math.max(12, Math.ceil(fileLimit / 2)), ({ changes }) => changes === 0),
    ),
    ...listed(
      'Still running',
      jobs.map(({ result, target }) => `job ${result?.job} (${oneLine(target, 60)})`),
    ),
  ];
  const start = room.fit(summary.join('\n'));
  const tooOld = rows.findLastIndex((row) => !room.take(textBytes(row)));
  return start && [start, ...rows.slice(tooOld + 1)].join('\n');
}

/** The last verification of this request, unless its result is in `tail`. */
export function checkSection(
  { lastCheck, folder }: Context,
  state: SessionState,
  tail: Entry[],
  room: Room,
): string | undefined {
  const { check, edited_since_check } = state.receipt;
  if (!check || !lastCheck || callsOf(tail).some(({ result }) => result?.seq === lastCheck.seq)) return undefined;
  const age = edited_since_check ? '; files have changed since' : '';
  return room.fit(
    `## Last check, #${lastCheck.seq}${age}\n$ ${oneLine(check.command, 300)}\n${readResult(folder, lastCheck.data)}`,
    `recall record_seq=${lastCheck.seq}`,
  );
}

import type { SessionState } from '#shared/session/state.ts';
import { readResult } from '../log/call-record.ts';
import { byteLength, keepEnds } from '../platform/text.ts';
import type { Context } from './context.ts';
import { describeIntent } from './intent.ts';
import { describeRow, type LedgerRow } from './ledger.ts';

// The sections of the head that a compaction freezes. What changes least comes first, for the prefix cache.

/** What no compaction may drop. */
export function lastingSections(context: Context, state: SessionState): string[] {
  const { previousAnswer, budget } = context;
  return [
    '[Earlier steps have left your view. What follows is taken from the log. A #number is a place in it, which recall can bring back.]',
    ...context.lastingNotices.values(),
    ...describeIntent(state, context.ledger),
    ...(previousAnswer
      ? [
          `## Your previous answer (conversation, not evidence)\n${keepEnds(previousAnswer, budget.model / 12, 'recall finds it')}`,
        ]
      : []),
    ...(state.note ? [`## Your note, from #${state.note.seq} (your own claims)\n${state.note.text}`] : []),
  ];
}

/** The calls before `beforeSeq` in about `maxBytes`: the latest as rows, and every file that was used. */
export function ledgerSection({ ledger }: Context, beforeSeq: number, maxBytes: number): string[] {
  const rows = newestThatFit(
    ledger.rows.filter(({ seq }) => seq < beforeSeq),
    maxBytes / 2,
  );
  if (rows.length === 0) return [];
  const fileLimit = Math.max(12, Math.ceil(maxBytes / 120));
  const listed = (label: string, files: string[]): string[] =>
    files.length > 0 ? [`${label}: ${files.join(', ')}`] : [];
  return [
    [
      `## Ledger (${ledger.calls} calls so far; those not listed are older, or shown in full below)`,
      ...listed(
        'Changed',
        ledger.describeFiles(fileLimit, ({ changes }) => changes > 0),
      ),
      ...listed(
        'Only read',
        ledger.describeFiles(Math.ceil(fileLimit / 2), ({ changes }) => changes === 0),
      ),
      ...rows,
    ].join('\n'),
  ];
}

/** The last verification of this request, unless its result stays in view anyway. */
export function checkSection(
  { lastCheck, folder }: Context,
  state: SessionState,
  beforeSeq: number,
  maxBytes: number,
): string[] {
  const { check, edited_since_check } = state.receipt;
  if (!check || !lastCheck || lastCheck.seq >= beforeSeq) return [];
  const output = keepEnds(readResult(folder, lastCheck.data), maxBytes, `recall record_seq=${lastCheck.seq}`);
  const age = edited_since_check ? '; files have changed since' : '';
  return [`## Last check, #${lastCheck.seq}${age}\n$ ${keepEnds(check.command, 300)}\n${output}`];
}

function newestThatFit(rows: LedgerRow[], maxBytes: number): string[] {
  let room = maxBytes;
  const lines = rows.map(describeRow);
  const tooOld = lines.findLastIndex((line) => {
    room -= byteLength(line);
    return room < 0;
  });
  return lines.slice(tooOld + 1);
}

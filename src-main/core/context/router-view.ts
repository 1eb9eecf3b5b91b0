import type { JsonObject } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { pinnedRequests, wordsOf } from '#shared/session/intent.ts';
import { caveats } from '#shared/session/receipt.ts';
import type { SessionState } from '#shared/session/state.ts';
import { firstBytes, hasOmissionMarker, keepEnds } from '../platform/text.ts';
import type { Context } from './context.ts';
import { filesInView } from './entries.ts';
import { describeRow, type LedgerRow } from './ledger.ts';

const recentSteps = 10;
const resultBytes = 3000;
const fileStartBytes = 200;

/**
 * The router's state. It has no cache and is billed in full at every step, and irrelevant text makes it less accurate,
 * so this is a brief of fixed size, apart from the user's words. It never holds the agent's note.
 */
export function routerView(context: Context, state: SessionState, { excerpts }: { excerpts: boolean }): JsonObject {
  const { ledger, transcript } = context;
  const previousAnswer = context.conversation.latestAnswer?.text;
  const requests = pinnedRequests(state);
  const active = requests.filter((request) => request.state === 'active');
  const steps = ledger.rows
    .filter(({ seq, outcome }) => seq > (active[0]?.seq ?? 0) && outcome !== 'not run')
    .slice(-recentSteps);
  const latest = steps.at(-1);
  const { check, files } = state.receipt;
  const answerIsLatest = latest === undefined || latest.seq < (active.at(-1)?.seq ?? 0);

  const view = {
    rules_from_user: state.pins.map(({ text }) => text),
    earlier_requests_already_closed: requests.filter((request) => request.state !== 'active').map(({ text }) => text),
    previous_answer_not_evidence:
      excerpts && previousAnswer ? keepEnds(previousAnswer, answerIsLatest ? 2000 : 600) : undefined,
    current_request: active.map((request) =>
      [wordsOf(request), ...request.attachments.map(({ name }) => `[attached: ${name}]`)].join('\n'),
    ),
    workspace: oneLine(context.listing, 400),
    files_the_agent_has_open: [...filesInView(transcript.entries).keys()].slice(-40),
    files_changed_for_this_request: files.slice(-20).map(({ path }) => path),
    steps_for_this_request: steps.map((row) =>
      excerpts || row.tool !== 'bash' ? describeRow(row) : describeRow({ ...row, target: '' }),
    ),
    latest_results: excerpts ? describeResults(steps.filter(({ seq }) => seq > ledger.latestReplySeq)) : undefined,
    last_check: check?.is_check ? `${excerpts ? oneLine(check.command, 100) : 'a check'}: ${check.status}` : undefined,
    open_points: caveats(state.receipt),
    warnings: context.warnings,
  };
  return Object.fromEntries(Object.entries(view).filter(([, value]) => value?.length));
}

function describeResults(rows: LedgerRow[]): string[] {
  return rows.map(({ seq, tool, preview }) => {
    // The two ends of a long file say nothing about the next step.
    const isLongFile = tool === 'read' && hasOmissionMarker(preview);
    return `#${seq}: ${isLongFile ? `${firstBytes(preview, fileStartBytes)}…` : keepEnds(preview, resultBytes / rows.length)}`;
  });
}

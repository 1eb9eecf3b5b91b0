import { BelayError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import type { Session } from '../log/session.ts';
import { compact, compactAtShare } from './compaction.ts';
import type { Context } from './context.ts';
import { assertIntentFits } from './intent.ts';
import { unseenExchange } from './kept-tail.ts';

const remindAtShare = 0.6;
const noteReminder =
  '[Your view is filling up. Soon the results that you have already seen will shrink to one line each. If much work remains, send a note with your next call; if not, ignore this.]';

/** Brings the generator's next request within its budget, by growing the budget or by compacting. */
export function fitToBudget(session: Session, context: Context, windowTokens: number | undefined): void {
  const { budget, transcript } = context;
  assertIntentFits(session.state, budget.model);
  const isFull = (): boolean => context.bytes > budget.model * compactAtShare;
  const unseen = unseenExchange(transcript.entries);
  const resultsNeedRoom = (): boolean => transcript.bytes(unseen ? [unseen] : []) > budget.model * 0.6;

  while (isFull() && (budget.thrashing || resultsNeedRoom()) && budget.doubled(windowTokens) > budget.model) {
    session.append('budget', { model: budget.doubled(windowTokens), router: budget.router, reason: 'grown' });
  }
  // A second compaction with nothing new in between would free nothing.
  const canFree = transcript.entries.some(({ seq }) => seq > context.compactedThrough);
  const lostCheckpoint = context.compactedThrough > 0 && transcript.entries[0]?.kind !== 'head';
  if (context.stale || lostCheckpoint || (isFull() && canFree)) compact(session, context);
  else if (!context.remindedOfNote && !context.selection && context.bytes > budget.model * remindAtShare) {
    session.append('notice', { topic: 'note_reminder', text: noteReminder });
  }

  if (context.bytes <= budget.model) return;
  throw new BelayError(
    'ContextOverflow',
    `The instructions, pinned text and latest results need ${formatBytes(context.bytes)}, and the budget is ${formatBytes(budget.model)}. Retire a pinned request, shorten the instruction files, or raise DS_CONTEXT_BYTES if the model has room.`,
  );
}

/** The provider found the request too long, whatever the budget said. */
export function shrinkAfterOverflow(session: Session, context: Context, windowTokens: number | undefined): void {
  const { budget } = context;
  session.append('budget', {
    model: budget.afterOverflow(context.bytes, windowTokens),
    router: budget.router,
    reason: 'window',
  });
  compact(session, context);
}

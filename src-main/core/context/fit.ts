import { BelayError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import type { SessionState } from '#shared/session/state.ts';
import type { Session } from '../log/session.ts';
import { fullShare } from './budget.ts';
import { type CompactionReason, compact } from './compaction.ts';
import type { Context } from './context.ts';
import { shownIn, unseenEntries } from './entries.ts';
import { assertIntentFits, pinnedBytes } from './intent.ts';
import { sumOfBytes } from './room.ts';

// When the view is compacted, and when the budget grows instead. compaction.ts decides what stays.

/** Old output is of some use and reasoning is lost with it, so less than this is never worth an early compaction. */
const minDeadBytes = 60_000;
/** About what the ledger and the latest calls take. */
const recordBytes = 8000;

/** Brings the generator's next prompt within its budget, and drops the dead part of the view once that pays. */
export function fitToBudget(session: Session, context: Context): void {
  const { budget } = context;
  const { state } = session;
  assertIntentFits(state, context);
  while (isFull(context) && budget.model < budget.largest && needsRoom(context, state)) {
    session.append('budget', {
      ...budget.recorded,
      model: Math.min(budget.model * 2, budget.largest),
      reason: 'grown',
    });
  }
  const reason = reasonToCompact(context, state);
  if (reason) compact(session, context, reason);
  if (context.bytes <= budget.model) return;
  throw new BelayError(
    'ContextOverflow',
    `The instructions and tools need ${formatBytes(context.bytes)}, and the model has room for ${formatBytes(budget.model)}. Choose a model with a larger context window.`,
  );
}

/** The provider found the prompt too long, whatever the budget said. */
export function shrinkBudget(session: Session, { budget, bytes }: Context, windowTokens: number | undefined): void {
  session.append('budget', { ...budget.recorded, model: budget.afterOverflow(bytes, windowTokens), reason: 'window' });
}

function isFull({ bytes, budget }: Context): boolean {
  return bytes > budget.model * fullShare;
}

/** Whether a compaction would free too little, or take what the work needs. */
function needsRoom(context: Context, state: SessionState): boolean {
  const { budget, workingSet, stepsSinceCompaction, compactedThrough } = context;
  const { essential, inUse } = liveBytes(context, state);
  if (essential > budget.model * 0.7 || workingSet.thrashing) return true;
  if (compactedThrough > 0 && stepsSinceCompaction < 2) return true;
  // A size that the user named gives way only to the proven needs above.
  return !budget.recorded.named && essential + inUse > budget.model * 0.5;
}

function reasonToCompact(context: Context, state: SessionState): CompactionReason | undefined {
  const { transcript, compactedThrough, stepsSinceCompaction: steps, lastPrompt } = context;
  const lostCheckpoint = compactedThrough > 0 && transcript.entries[0]?.kind !== 'head';
  if (context.stale || lostCheckpoint) return 'changed';
  if (isFull(context)) {
    const canFree =
      context.bytes > context.budget.model || transcript.entries.some(({ seq }) => seq > compactedThrough);
    return canFree ? 'full' : undefined;
  }

  const { cache } = context.budget.recorded;
  // The router chose its tool for the view as it is.
  if (!cache || steps < 2 || context.selection || context.bytes < minDeadBytes) return undefined;
  const { essential, inUse, other } = liveBytes(context, state);
  const kept = essential + inUse + other;
  const dead = context.bytes - kept;
  if (dead < Math.max(minDeadBytes, context.bytes / 4)) return undefined;
  // Saving money is no reason to lose a file in use, as a compaction would that had to keep more than this.
  if (kept > context.budget.model / 2) return undefined;
  const idleSeconds = state.updatedAt - (lastPrompt?.time ?? 0);
  if (idleSeconds > cache.lifetime_seconds || lastPrompt?.data.model !== context.wire?.model) return 'cache_expired';
  // The dead part has grown from nothing, and was paid for at each step. What stays is paid for once more, in full.
  // The cost of a step is least when the two are equal.
  const paidForDead = (dead / 2) * steps * cache.read;
  return paidForDead >= (kept - context.start.bytes) * (cache.write - cache.read) ? 'cheaper' : undefined;
}

/** What the next prompt cannot do without, what else the work is using, and what a compaction would keep besides. */
function liveBytes(context: Context, state: SessionState): { essential: number; inUse: number; other: number } {
  const { start, transcript, conversation, workingSet } = context;
  const unseen = unseenEntries(transcript.entries);
  const latestAnswer = conversation.latestAnswer?.bytes ?? 0;
  const files = workingSet.inUse(transcript.entries, state).filter(({ seq }) => seq < (unseen[0]?.seq ?? Infinity));
  const results = transcript.bytes(unseen.filter(({ kind }) => kind !== 'request'));
  const words = pinnedBytes(state) + latestAnswer;
  const answers = sumOfBytes(conversation.earlierAnswers(state));
  // The last head shows how much that is: skills, the subfolders' instructions, attachments and the like.
  const head = transcript.entries.filter(({ kind }) => kind === 'head');
  const other = transcript.bytes(head) - sumOfBytes(shownIn(head)) - words - answers;
  return {
    essential: start.bytes + words + results,
    inUse: sumOfBytes(files) + answers,
    other: Math.max(recordBytes, other),
  };
}

import { BelayError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import type { PinnedRequest, SessionState } from '#shared/session/state.ts';
import { byteLength } from '../platform/text.ts';
import { describeRow, type Ledger } from './ledger.ts';

/** Pinned text may take this share of the generator's budget. The work needs the rest. */
const pinnedShare = 0.5;
/** What a heading and a label add to each pinned text. */
const labelBytes = 50;

export function pinnedRequests(state: SessionState): PinnedRequest[] {
  return state.requests.filter(({ retired }) => !retired);
}

/** The user's rules and requests, word for word, each labelled so that finished work is not done again. */
export function describeIntent(state: SessionState, ledger: Ledger): string[] {
  return [
    ...state.pins.map(({ text, plan }) => `## ${plan ? 'Plan approved' : 'Rule pinned'} by the user\n${text}`),
    ...(state.planning ? ['## You are planning\nNothing can be changed. End by calling plan.'] : []),
    ...pinnedRequests(state).map((request) => {
      const attached = request.attachments.map(
        ({ name }) => `\n[Attachment ${name}: recall record_seq=${request.seq}]`,
      );
      return `## Request #${request.seq} (${describeState(request, ledger)})\n${request.text}${attached.join('')}`;
    }),
  ];
}

function describeState({ seq, state, steering }: PinnedRequest, ledger: Ledger): string {
  if (state === 'answered') return 'answered; do not redo it';
  if (state === 'unfinished') return 'stopped by the user, unfinished';
  const calls = ledger.afterSteering.get(seq) ?? [];
  if (!steering || calls.length === 0) return 'current';
  return `added while you worked, and already seen by you; do not repeat what you then did: ${calls.map(describeRow).join('; ')}`;
}

export function pinnedBytes(state: SessionState, adding: string[] = []): number {
  const texts = [...state.pins, ...pinnedRequests(state)].map(({ text }) => text);
  return [...texts, ...adding].reduce((sum, text) => sum + byteLength(JSON.stringify(text)) + labelBytes, 0);
}

/** Pinned text is never trimmed, so what cannot fit is refused. The error gives sizes and never the text. */
export function assertIntentFits(state: SessionState, budget: number, adding: string[] = []): void {
  const limit = Math.floor(budget * pinnedShare);
  const total = pinnedBytes(state, adding);
  if (total <= limit) return;
  const already = pinnedBytes(state);
  const sizes =
    adding.length > 0
      ? `${formatBytes(total - already)} of new text and ${formatBytes(already)} already pinned`
      : `${formatBytes(total)} of pinned text`;
  throw new BelayError(
    'ContextOverflow',
    `Your words are kept whole, and ${sizes} exceed the ${formatBytes(limit)} that there is room for. Send long text as an attachment, or retire a pinned request or rule.`,
  );
}

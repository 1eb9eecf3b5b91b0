import { BelayError } from '#shared/errors.ts';
import { count, formatBytes } from '#shared/format.ts';
import { answeredRequests, type Intent, type PinnedRequest, pinnedRequests, wordsOf } from '#shared/session/intent.ts';
import { type Budget, fullShare } from './budget.ts';
import { textBytes } from './room.ts';

/** The user's words may take this share of the room in the largest budget. The work needs the rest. */
const pinnedShare = 0.6;
/** The most that a heading adds to a request. */
const headingBytes = 100;

/** Only the reply says whether the work was finished, so no label claims that it was. */
const labels: Record<PinnedRequest['state'], string> = {
  active: 'current',
  answered: 'you changed files and replied; only what your reply left open is open',
  replied: 'you replied',
  unfinished: 'unfinished: stopped, or a call was refused',
};

export function describePins({ pins, requests }: Intent): string[] {
  return pins.map(({ seq, text, plan }) => {
    if (!plan) return `## Rule pinned by the user\n${text}`;
    // A plan stays pinned after its work is done, so it names the request that it belongs to.
    const request = requests.findLast((each) => each.seq < seq);
    const purpose = request ? `, for request #${request.seq}` : '';
    return `## Plan approved by the user${purpose}\n${text}`;
  });
}

export function describeRequest(request: PinnedRequest): string {
  const { seq, state, steering, attachments } = request;
  const label = steering && state === 'active' ? 'current, added while you worked' : labels[state];
  const attached = attachments.map(({ name }) => `\n[Attachment ${name}: recall record_seq=${seq}]`);
  return `## Request #${seq} (${label})\n${wordsOf(request)}${attached.join('')}`;
}

export function pinnedBytes(intent: Intent): number {
  return bytesOf([...describePins(intent), ...pinnedRequests(intent).map(describeRequest)]);
}

/** The user's words are never trimmed, so what cannot fit is refused. The error gives sizes and never the text. */
export function assertIntentFits(
  intent: Intent,
  { budget, start }: { budget: Budget; start: { bytes: number } },
  adding: string[] = [],
): void {
  const limit = Math.max(0, Math.floor((budget.largest * fullShare - start.bytes) * pinnedShare));
  const already = pinnedBytes(intent);
  const added = bytesOf(adding) + adding.length * headingBytes;
  if (already + added <= limit) return;
  const sizes =
    added > 0
      ? `${formatBytes(added)} of new text and ${formatBytes(already)} already pinned`
      : `${formatBytes(already)} of pinned text`;
  const problem = `Your words are kept whole, and ${sizes} exceed the ${formatBytes(limit)} that the model has room for.`;
  throw new BelayError('ContextOverflow', `${problem} ${wayOn(intent, already + added - limit)}`);
}

/** The one step that frees `excess` bytes. */
function wayOn(intent: Intent, excess: number): string {
  const answered = answeredRequests(intent);
  if (bytesOf(answered.map(describeRequest)) >= excess) {
    return `Retire the ${count(answered.length, 'answered request')} in the Intent pane, or with --retire answered.`;
  }
  const attach = 'Put long text in a file and name that with @, or choose a model with a larger context window.';
  const [longest] = [...intent.pins, ...pinnedRequests(intent)].sort((a, b) => wordsOf(b).length - wordsOf(a).length);
  if (!longest || pinnedBytes(intent) < excess) return attach;
  return `Retire the longest in the Intent pane, or with --retire ${longest.seq}. ${attach}`;
}

function bytesOf(texts: string[]): number {
  return texts.reduce((sum, text) => sum + textBytes(text), 0);
}

import type { SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { type PinnedRequest, pinnedRequests } from '#shared/session/intent.ts';
import type { SessionState } from '#shared/session/state.ts';
import { isSpoken } from '#shared/session/wait.ts';
import { omitted } from '../platform/text.ts';
import { describeRequest } from './intent.ts';
import { type Room, sumOfBytes, textBytes } from './room.ts';

/** Something that was said between the user's requests. */
export interface Said {
  seq: number;
  heading: string;
  text: string;
  /** With its heading. */
  bytes: number;
}

const maxRemarks = 200;
/** `Let me look at the code.` */
const filler = /^(?:now,? )?(?:let me|let's|I'll) (?:look|read|check|see|run|search) [^.,:;\n]{0,50}[.:]?$/i;

/** What "A" and "go ahead" refer to, as a fold over the log. */
export class Conversation {
  readonly #answers: Said[] = [];
  /** What the model wrote beside its calls. For a model that keeps no note, this is where its findings are. */
  readonly remarks: Said[] = [];
  /** The calls that the user declined, with their reasons. */
  readonly refusals: Said[] = [];

  get latestAnswer(): Said | undefined {
    return this.#answers.at(-1);
  }

  apply(event: SessionEvent): void {
    const { seq } = event;
    if (event.kind === 'final' && isSpoken(event.data)) {
      this.#answers.push(said(seq, `Your answer #${seq} (conversation, not evidence)`, event.data.summary));
    } else if (event.kind === 'plan_approved') {
      // The plan that was on offer is pinned from now on.
      this.#answers.pop();
    } else if (event.kind === 'reply' && event.data.text.trim() && !filler.test(event.data.text.trim())) {
      const remark = said(seq, `You, at work, #${seq} (conversation, not evidence)`, event.data.text.trim());
      if (this.remarks.push(remark) > maxRemarks) this.remarks.shift();
    } else if (event.kind === 'call_skipped' && event.data.reason === 'declined') {
      const { tool, target, text } = event.data;
      this.refusals.push(said(seq, `Your call #${seq}, ${tool} ${oneLine(target, 100)}`, text));
    }
  }

  earlierAnswers(state: SessionState): Said[] {
    return stillPinned(this.#answers.slice(0, -1), state);
  }
}

export function said(seq: number, heading: string, text: string): Said {
  return { seq, heading, text, bytes: textBytes(`### ${heading}\n${text}`) };
}

/** What follows a request leaves the view when the user retires that request. */
export function stillPinned<T extends { seq: number }>(all: T[], { requests }: SessionState): T[] {
  let index = 0;
  return all.filter(({ seq }) => {
    while ((requests[index + 1]?.seq ?? Infinity) < seq) index++;
    return !requests[index]?.retired;
  });
}

/** Each of `all` that there is room for, the newest first. */
export function newestThatFit(all: Said[], room: Room): Said[] {
  return all.toReversed().filter(({ bytes }) => room.take(bytes));
}

/** The newest answers whole, and the older ones as pointers. */
export function fitAnswers(answers: Said[], room: Room): Said[] {
  const pointerTo = ({ seq, heading, text }: Said): Said =>
    said(seq, heading, `${oneLine(text, 80)} ${omitted('the rest', `recall record_seq=${seq}`)}`);
  const forPointers = Math.min(room.left / 4, answers.length * 250);
  const areAllWhole = sumOfBytes(answers) <= room.left;
  const whole = new Set(newestThatFit(answers, areAllWhole ? room : room.part(room.left - forPointers)));
  return [...whole, ...newestThatFit(answers.filter((answer) => !whole.has(answer)).map(pointerTo), room)];
}

/** The user's requests word for word, and what else was said, in the order in which it happened. */
export function describeConversation(state: SessionState, kept: Said[]): string[] {
  const describe = (turn: PinnedRequest | Said): string =>
    'heading' in turn ? `### ${turn.heading}\n${turn.text}` : describeRequest(turn);
  return [...pinnedRequests(state), ...kept].sort((a, b) => a.seq - b.seq).map(describe);
}

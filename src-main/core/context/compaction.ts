import type { Data } from '#shared/events/index.ts';
import { recentRequests } from '#shared/session/intent.ts';
import type { Session } from '../log/session.ts';
import { sha256 } from '../platform/text.ts';
import { imagesAmong } from './attachments.ts';
import { fullShare } from './budget.ts';
import { compactionMethod, writeCheckpoint } from './checkpoint.ts';
import type { Context } from './context.ts';
import { describeConversation, fitAnswers, newestThatFit, stillPinned } from './conversation.ts';
import { callsOf, type Entry, filesInView, imageBytes } from './entries.ts';
import { attachmentSections, checkSection, latestAnswer, ledgerSection, noteSection, steeringRecords } from './head.ts';
import { nestedInstructions } from './instruction-files.ts';
import { describePins, pinnedBytes } from './intent.ts';
import { latestCalls, unseenResults } from './kept-tail.ts';
import { Room, sumOfBytes, textBytes } from './room.ts';
import { takeSnapshots } from './snapshots.ts';

export type CompactionReason = NonNullable<Data<'compaction'>['reason']>;

const opening =
  '[Earlier steps have left your view. What follows is taken from the log. A #number is a place in it, which recall can bring back.]';
/** The place is given here and not beside each file, where it would break the prefix cache. */
const closing = (seq: number): string =>
  `[The files above are as of #${seq}, and need no new read. They include the changes of the earlier calls that are repeated below. Go on with the current request.]`;
/** All that stays is paid for again, so under a size that the user has named, less does. */
const carriedShares = { usual: 0.65, tight: 0.3 };

/** Replaces the generator's view with a new head and the latest calls. Code decides what stays; no model is asked. */
export function compact(session: Session, context: Context, reason: CompactionReason): void {
  const { state } = session;
  const { transcript, conversation, briefing, budget } = context;
  const before = transcript.entries;

  // The user's words come first. Then each part takes what it needs of the room that is left, up to its share.
  const frameBytes = textBytes(opening + closing(state.seq)) + 100;
  const room = new Room(budget.model * fullShare - context.start.bytes - pinnedBytes(state) - frameBytes);
  const all = room.left;
  const answer = latestAnswer(context, room.part(all * 0.7));
  const standing = [...context.standing.values()].map((text) => room.part(all / 8).fit(text));
  const forServers = room.part(all / 8);
  standing.push(...[...context.serverInstructions.values()].map((text) => forServers.fit(text)));
  const note = noteSection(state, room.part(all / 4));
  const unseen = unseenResults(before, room.part(room.left * 0.85));
  const images = recentRequests(state)
    .flatMap(({ attachments }) => imagesAmong(attachments))
    .toReversed()
    .filter((_, index) => index < Math.max(2, all / 4 / imageBytes) && room.take(imageBytes))
    .toReversed();
  const instructions = nestedInstructions(session, context, room.part(all / 4));
  const skills = briefing.skills(state, unseen, room.part(all / 8));
  const asides = [
    ...newestThatFit(stillPinned(conversation.refusals, state), room.part(all / 10)),
    ...newestThatFit(steeringRecords(context, state), room.part(all / 10)),
  ];
  const attachments = attachmentSections(context, state, room.part(all / 8));

  const isEarly = reason === 'cheaper' || reason === 'cache_expired';
  const isTight = reason === 'overflow' || (budget.recorded.named && !isEarly);
  const carriedShare = isTight ? carriedShares.tight : carriedShares.usual;
  const inUse = context.workingSet.inUse(before, state);
  // However little is carried, the file that matters most is, and so are those that were named.
  const foremost = inUse.filter(
    ({ seq, isNamed }, index) => (index === 0 || isNamed) && seq <= (unseen[0]?.seq ?? Infinity),
  );
  const forForemost = Math.min(all * carriedShares.usual, sumOfBytes(foremost) + all / 8);
  const carried = room.part(Math.max(all * carriedShare, forForemost));
  const calls = latestCalls(before, context, carried.part(Math.max(2000, all / 32)));
  const tail = [...calls, ...unseen];
  const check = checkSection(context, state, tail, carried.part(all / 16));
  const ledger = ledgerSection(context, state, tail, carried.part(Math.max(1000, all / 24)));
  const remarks = newestThatFit(stillPinned(conversation.remarks, state), carried.part(all / 16));
  const firstResults = briefing.firstResults(
    state,
    tail,
    check ? context.lastCheck : undefined,
    carried.part(all / 16),
  );
  const earlierAnswers = conversation.earlierAnswers(state);
  const answerBytes = sumOfBytes(earlierAnswers);
  const forFiles = carried.part(carried.left - Math.min(answerBytes, carried.left / 2));
  const snapshots = takeSnapshots(session, context, inUse, tail, forFiles);
  const answers = fitAnswers(earlierAnswers, carried);

  // What changes least comes first, for the prefix cache.
  const sections = [
    opening,
    ...describePins(state),
    ...describeConversation(state, [...answers, ...answer, ...asides, ...remarks]),
    ...attachments,
    ...instructions.map(({ text }) => text),
    ...skills,
    ...firstResults,
    ...snapshots.map(({ text }) => text),
    ...standing,
    note,
    ledger,
    check,
    closing(state.seq),
  ];
  const entries: Entry[] = [
    {
      kind: 'head',
      seq: state.seq,
      text: sections.filter(Boolean).join('\n\n'),
      images,
      snapshots: snapshots.map(({ shown }) => shown),
    },
    ...tail,
  ];

  const checkpoint = writeCheckpoint(session, entries);
  const stillInView = filesInView(entries);
  session.append('compaction', {
    audience: 'model',
    through: state.seq,
    checkpoint,
    method: compactionMethod,
    reason,
    bytes_before: context.bytes,
    bytes_after: context.start.bytes + transcript.bytes(entries),
    dropped: {
      calls: callsOf(before).length - callsOf(tail).length,
      files: [...filesInView(before).keys()].filter((path) => !stillInView.has(path)),
    },
    snapshots: snapshots.map(({ shown: { seq: _seq, bytes: _bytes, ...read } }) => read),
    instructions: instructions.map(({ path, text }) => ({ path, hash: sha256(text) })),
  });
}

import type { SessionEvent } from '#shared/events/index.ts';
import { currentRequests, recentWords, wordsOf } from '#shared/session/intent.ts';
import type { SessionState } from '#shared/session/state.ts';
import { isSpoken } from '#shared/session/wait.ts';
import { type Entry, type Shown, shownIn } from './entries.ts';

/** Until this many edits have shown how the model works, it may need any file that it has read. */
const editsToJudge = 10;
const maxOpeningBytes = 80_000;
/** One new read does not show that a round with this many edits is over. As many edits after it do. */
const editsOfLongRound = 5;
const editsRemembered = 30;
const answersRemembered = 4;
const rereadsThatShowThrashing = 3;

/**
 * Which files are in use, as a fold over the log. Work goes in rounds: the model reads, then it edits, and its next read of
 * something else begins a new round. A file is in use if it was read within as many rounds as the latest edits have
 * reached back.
 */
export class WorkingSet {
  /** The seq at which each round began. */
  readonly #rounds = [0];
  #editsInRound = 0;
  #longRound: { start: number; editsSince: number } | undefined;
  /** The round in which the work on the current request began. */
  #openingRound = 0;
  /** The files that were read whole in this round. Another look at one of them is no new work. */
  readonly #readInRound = new Set<string>();
  readonly #lastRead = new Map<string, number>();
  readonly #lastEdited = new Map<string, number>();
  /** For each of the latest edits, how many rounds earlier its file was read. */
  #reaches: number[] = [];
  /** The latest answers since the work on the current request began. They hold the options and the plan. */
  #answers: string[] = [];
  #dropped: string[] = [];
  #rereads = 0;
  #watchingReads = false;

  /** The first thing that the model did after a compaction was to read again what it dropped. */
  get thrashing(): boolean {
    return this.#rereads >= rereadsThatShowThrashing;
  }

  apply(event: SessionEvent, state: SessionState): void {
    const { seq } = event;
    switch (event.kind) {
      case 'user':
        if (state.requests.at(-2)?.state !== 'answered') break;
        this.#beginRound(seq);
        this.#openingRound = this.#rounds.length - 1;
        this.#answers = [];
        break;
      case 'final':
        if (isSpoken(event.data)) this.#answers = [...this.#answers, event.data.summary].slice(-answersRemembered);
        break;
      case 'tool_finished': {
        const { tool, target, status, change, read, printed = [] } = event.data;
        // A read that only points to an earlier one counts too.
        if (tool === 'read' && status === 'ok') this.#read({ path: target, lines: read?.lines }, seq);
        for (const file of printed) this.#read(file, seq);
        if (change && tool === 'write') this.#lastRead.set(change.path, seq);
        if (change) this.#edited(change.path, seq);
        break;
      }
      case 'files_changed':
        for (const { path } of event.data.changes) if (this.#lastRead.has(path)) this.#edited(path, seq);
        break;
      case 'compaction': {
        const files = event.data.dropped?.files ?? [];
        this.#dropped = [...this.#dropped, ...files].slice(-Math.max(8, files.length));
        this.#watchingReads = true;
        break;
      }
      case 'budget':
        if (event.data.reason === 'grown') this.#rereads = 0;
        break;
    }
  }

  /** The parts of files in `entries` that are in use: first those that were named, then the latest. */
  inUse(entries: Entry[], state: SessionState): (Shown & { isNamed: boolean })[] {
    const rounds = this.#rounds;
    const isYoung = this.#reaches.length < editsToJudge;
    const reach = isYoung ? rounds.length : Math.max(0, ...this.#reaches);
    const readSince = Math.min(rounds.at(-1 - reach) ?? 0, this.#longRound?.start ?? Infinity);
    const editedSince = rounds.at(-1) ?? 0;
    // What the model read to understand the task guides its edits, though it may never edit those files.
    const [openedAt = 0, openedUntil = Infinity] = rounds.slice(this.#openingRound);
    const asked = [...state.pins, ...currentRequests(state)].map(wordsOf).concat(this.#answers).join('\n');
    const askedLately = recentWords(state);

    let openingBytes = 0;
    const ranked = shownIn(entries).flatMap((part) => {
      const readAt = part.lines ? part.seq : (this.#lastRead.get(part.path) ?? part.seq);
      const editedAt = this.#lastEdited.get(part.path) ?? -1;
      const isNamed = names(asked, part.path);
      const wasReadFirst = part.seq >= openedAt && part.seq < openedUntil;
      if (wasReadFirst) openingBytes += part.bytes;
      const isOpening = wasReadFirst && openingBytes <= maxOpeningBytes;
      const isGuide = isNamed || isOpening || names(askedLately, part.path);
      if (!isGuide && readAt < readSince && (part.lines || editedAt < editedSince)) return [];
      // While the changed files are few, they matter more than one that was only glanced at in an earlier round.
      const tier = isNamed ? 2 : Number(isYoung && (editedAt >= 0 || readAt >= editedSince));
      return {
        part: { ...part, isNamed },
        rank: tier * state.seq + (part.lines ? readAt : Math.max(readAt, editedAt)),
      };
    });
    return ranked.sort((a, b) => b.rank - a.rank).map(({ part }) => part);
  }

  #read({ path, lines }: Pick<Shown, 'path' | 'lines'>, seq: number): void {
    if (!this.#readInRound.has(path)) this.#beginRound(seq);
    if (!lines) this.#readInRound.add(path);
    if (this.#watchingReads) {
      this.#watchingReads = this.#dropped.includes(path);
      this.#rereads = this.#watchingReads ? this.#rereads + 1 : 0;
      if (this.thrashing) this.#noteReach(path);
    }
    this.#lastRead.set(path, seq);
  }

  #edited(path: string, seq: number): void {
    this.#noteReach(path);
    this.#lastEdited.set(path, seq);
    this.#editsInRound++;
    if (this.#longRound && ++this.#longRound.editsSince >= editsOfLongRound) this.#longRound = undefined;
  }

  #beginRound(seq: number): void {
    if (this.#editsInRound === 0) return;
    if (this.#editsInRound >= editsOfLongRound) this.#longRound = { start: this.#rounds.at(-1) ?? 0, editsSince: 0 };
    this.#rounds.push(seq);
    this.#readInRound.clear();
    this.#editsInRound = 0;
  }

  #noteReach(path: string): void {
    const readAt = this.#lastRead.get(path);
    // In the first round there is nothing to reach back to.
    if (readAt === undefined || this.#rounds.length === 1) return;
    const reach = this.#rounds.length - 1 - this.#rounds.findLastIndex((start) => start <= readAt);
    this.#reaches = [...this.#reaches, reach].slice(-editsRemembered);
  }
}

/** `src/bin/a.ts` is named by `a.ts` and by `bin/a.ts`, but not by `lib/a.ts` or `data.ts`. */
function names(text: string, path: string): boolean {
  const segments = path.split('/');
  return segments.some((_, index) => {
    const partsBefore = text.split(segments.slice(index).join('/')).slice(0, -1);
    return partsBefore.some((before) => !(index === 0 ? /[\w-]/ : /[\w/-]/).test(before.slice(-1)));
  });
}

import { posix } from 'node:path';
import type { SessionEvent } from '#shared/events/index.ts';
import { currentRequests, wordsOf } from '#shared/session/intent.ts';
import type { SessionState } from '#shared/session/state.ts';
import { type Entry, type Shown, shownIn } from './entries.ts';

/** Until this many edits have shown how the model works, it may need any file that it has read. */
const editsToJudge = 10;
const maxOpeningBytes = 80_000;
/** One new read does not show that a round with this many edits is over. As many edits after it do. */
const editsOfLongRound = 5;
const editsRemembered = 30;
const rereadsThatShowThrashing = 3;

/**
 * Which files are in use, as a fold over the log. Work goes in rounds: the model reads, then it edits, and its next read
 * begins a new round. A file is in use if it was read within as many rounds as the latest edits have reached back.
 */
export class WorkingSet {
  /** The seq at which each round began. */
  readonly #rounds = [0];
  #editsInRound = 0;
  #longRound: { start: number; editsSince: number } | undefined;
  /** The round in which the work on the current request began. */
  #openingRound = 0;
  readonly #lastRead = new Map<string, number>();
  readonly #lastEdited = new Map<string, number>();
  /** For each of the latest edits, how many rounds earlier its file was read. */
  #reaches: number[] = [];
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
        break;
      case 'tool_finished': {
        const { tool, target, status, change, printed = [] } = event.data;
        // A read that only points to an earlier one counts too.
        if (tool === 'read' && status === 'ok') this.#read(target, seq);
        for (const { path } of printed) this.#read(path, seq);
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

  /** The parts of files in `entries` that are in use: first those that the user has named, then the latest. */
  inUse(entries: Entry[], state: SessionState): Shown[] {
    const rounds = this.#rounds;
    const reach = this.#reaches.length < editsToJudge ? rounds.length : Math.max(0, ...this.#reaches);
    const readSince = Math.min(rounds.at(-1 - reach) ?? 0, this.#longRound?.start ?? Infinity);
    const editedSince = rounds.at(-1) ?? 0;
    // What the model read to understand the task guides its edits, though it may never edit those files.
    const [openedAt = 0, openedUntil = Infinity] = rounds.slice(this.#openingRound);
    const asked = [...state.pins, ...currentRequests(state)].map(wordsOf).join('\n');

    let openingBytes = 0;
    const ranked = shownIn(entries).flatMap((part) => {
      const readAt = part.lines ? part.seq : (this.#lastRead.get(part.path) ?? part.seq);
      const editedAt = this.#lastEdited.get(part.path) ?? -1;
      const isNamed = asked.includes(posix.basename(part.path));
      const wasReadFirst = part.seq >= openedAt && part.seq < openedUntil;
      if (wasReadFirst) openingBytes += part.bytes;
      const isOpening = wasReadFirst && openingBytes <= maxOpeningBytes;
      if (!isNamed && !isOpening && readAt < readSince && (part.lines || editedAt < editedSince)) return [];
      return { part, rank: (isNamed ? state.seq : 0) + (part.lines ? readAt : Math.max(readAt, editedAt)) };
    });
    return ranked.sort((a, b) => b.rank - a.rank).map(({ part }) => part);
  }

  #read(path: string, seq: number): void {
    this.#beginRound(seq);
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
    if (this.#editsInRound >= editsOfLongRound) this.#longRound = { start: this.#rounds.at(-1) ?? 0, editsSince: 0 };
    if (this.#editsInRound > 0) this.#rounds.push(seq);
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

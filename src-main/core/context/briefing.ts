import type { EventOf, SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { recentRequests } from '#shared/session/intent.ts';
import type { SessionState } from '#shared/session/state.ts';
import { readResult } from '../log/call-record.ts';
import type { SessionFolder } from '../log/folder.ts';
import { stillPinned } from './conversation.ts';
import { callsOf, type Entry } from './entries.ts';
import type { Room } from './room.ts';

type Result = EventOf<'tool_finished'>;

const resultsPerRequest = 3;

/** The results that say what to do and are no files, such as a skill or the text of an issue, as a fold over the log. */
export class Briefing {
  readonly #folder: SessionFolder;
  readonly #skills = new Map<string, Result>();
  /** What the first commands and MCP calls of each request brought, before any edit. */
  readonly #firstResults: Result[] = [];
  #resultsToTake = 0;

  constructor(folder: SessionFolder) {
    this.#folder = folder;
  }

  apply(event: SessionEvent): void {
    if (event.kind === 'user') this.#resultsToTake = resultsPerRequest;
    if (event.kind !== 'tool_finished' || event.data.status !== 'ok') return;
    const { tool, target, change, printed, exit_code } = event.data;
    if (change) this.#resultsToTake = 0;
    if (tool === 'skill') this.#skills.set(target, event);
    const hasFetched = tool === 'mcp_call' || (tool === 'bash' && !exit_code && !printed?.length);
    if (hasFetched && this.#resultsToTake-- > 0) this.#firstResults.push(event);
  }

  skills(state: SessionState, tail: Entry[], room: Room): string[] {
    const loaded = [...this.#skills.values()].sort((a, b) => a.seq - b.seq);
    return this.#sections(stillPinned(loaded, state), 'Skill that you loaded', tail, room);
  }

  /** The last check has a section of its own. */
  firstResults(state: SessionState, tail: Entry[], lastCheck: Result | undefined, room: Room): string[] {
    const since = recentRequests(state)[0]?.seq ?? Infinity;
    const recent = this.#firstResults.filter(({ seq }) => seq > since && seq !== lastCheck?.seq);
    return this.#sections(stillPinned(recent, state), 'Earlier tool result, as it was then', tail, room);
  }

  /** The newest get the room first. One that `tail` shows whole is left out. */
  #sections(results: Result[], title: string, tail: Entry[], room: Room): string[] {
    const inTail = callsOf(tail).map(({ result }) => result?.text ?? '');
    return results
      .toReversed()
      .flatMap(({ seq, data }) => {
        const text = readResult(this.#folder, data);
        if (inTail.some((shown) => shown.startsWith(text))) return [];
        return (
          room.fit(`## ${title}, #${seq}: ${oneLine(data.target, 200)}\n${text}`, `recall record_seq=${seq}`) ?? []
        );
      })
      .toReversed();
  }
}

import type { SessionSummary } from '#shared/api/sessions.ts';
import { hasCode } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { isExploration } from '#shared/session/exploration.ts';
import type { Belay } from '../../runtime/belay.ts';
import type { Client } from '../client.ts';
import { summarise } from './browse.ts';
import { LogWatch } from './log-watch.ts';

type Delta = Extract<LiveEvent, { kind: 'answer_delta' | 'reasoning_delta' }>;

/** By core and not by connection, since a page that is loaded again makes a new connection. */
const replies = new WeakMap<Belay, Map<string, Delta[]>>();

/** The reasoning and text so far of each session's reply, for a window that opens the session in the middle of it. */
function repliesInProgress(belay: Belay): Map<string, Delta[]> {
  const known = replies.get(belay);
  if (known) return known;
  const streamed = new Map<string, Delta[]>();
  replies.set(belay, streamed);
  belay.listen({
    event: (event) => {
      const id = event.session_id;
      if (event.kind === 'answer_delta' || event.kind === 'reasoning_delta') {
        const deltas = streamed.get(id) ?? [];
        const text = (deltas.find(({ kind }) => kind === event.kind)?.data.text ?? '') + event.data.text;
        streamed.set(id, [
          ...deltas.filter(({ kind }) => kind !== event.kind),
          { ...event, data: { text, whole: true } },
        ]);
      } else if (['usage', 'retry', 'error', 'stopped'].includes(event.kind)) streamed.delete(id);
    },
  });
  return streamed;
}

/** Pushes every session's status to a front end, and the events of the sessions that it watches. Of an exploration it hears only while it watches it. */
export function sessionFeed(belay: Belay, client: Client): { watch(id: string): void; leave(id: string): void } {
  const { push } = client;
  const watched = new Map<string, LogWatch>();
  /** Of the sessions at work. */
  const summaries = new Map<string, SessionSummary>();
  const batches = new Map<string, LiveEvent[]>();
  const streamed = client.followsAll ? undefined : repliesInProgress(belay);

  const isHidden = (id: string): boolean => isExploration(id) && !watched.has(id);

  function flush(): void {
    for (const [id, events] of batches) push('session.events', { id, events });
    batches.clear();
  }

  function enqueue(event: LiveEvent): void {
    if (batches.size === 0) setImmediate(flush);
    const batch = batches.get(event.session_id) ?? [];
    batch.push(event);
    batches.set(event.session_id, batch);
  }

  /** A run must be seen to end even when its session's folder was deleted under it. */
  function summaryOf(id: string): SessionSummary | undefined {
    try {
      const summary = summarise(belay, belay.store.folder(id));
      if (summary.status === 'working') summaries.set(id, summary);
      else summaries.delete(id);
      return summary;
    } catch (error) {
      if (!hasCode(error, 'NotFound')) throw error;
      const last = summaries.get(id);
      return last && { ...last, status: 'failed' };
    }
  }

  belay.listen(
    {
      event: (event) => {
        const id = event.session_id;
        if (isHidden(id)) return;
        if (client.followsAll) return push('session.events', { id, events: [event] });
        if (watched.has(id)) enqueue(event);
      },
      changed: (id, failure) => {
        if (isHidden(id)) return;
        // A status must not overtake the events that led to it.
        flush();
        watched.get(id)?.catchUp();
        const summary = summaryOf(id);
        if (summary) push('session.changed', { summary, live: belay.liveness(id), failure });
      },
    },
    client.signal,
  );
  client.onClose(() => {
    for (const watch of watched.values()) watch.close();
  });

  return {
    watch: (id) => {
      const isOurs = (): boolean => belay.runtimeOf(id)?.heldState !== undefined;
      const tell = (): void => push('session.outdated', { id });
      if (!watched.has(id)) watched.set(id, new LogWatch(belay.store.folder(id), isOurs, tell));
      batches.delete(id);
      for (const soFar of streamed?.get(id) ?? []) enqueue(soFar);
    },
    leave: (id) => {
      watched.get(id)?.close();
      watched.delete(id);
    },
  };
}

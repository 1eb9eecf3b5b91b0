import { summarise } from '#core/api/browse.ts';
import type { Belay } from '#core/runtime/belay.ts';
import type { SessionSummary } from '#shared/api/sessions.ts';
import type { CorePushes } from '#shared/api/table.ts';
import { hasCode } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { LogWatch } from './log-watch.ts';

export type Push = <Name extends keyof CorePushes>(name: Name, payload: CorePushes[Name]) => void;

/** Pushes every session's status to the window, and the events of the sessions that it watches. */
export function sessionFeed(belay: Belay, push: Push): { watch(id: string): void; leave(id: string): void } {
  const watched = new Map<string, LogWatch>();
  const summaries = new Map<string, SessionSummary>();
  const batches = new Map<string, LiveEvent[]>();
  /** The text of each reply in progress, for a window that opens the session in the middle of it. */
  const streamed = new Map<string, Extract<LiveEvent, { kind: 'answer_delta' }>>();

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
      summaries.set(id, summarise(belay, belay.store.folder(id)));
      return summaries.get(id);
    } catch (error) {
      if (!hasCode(error, 'NotFound')) throw error;
      const last = summaries.get(id);
      return last && { ...last, status: 'failed' };
    }
  }

  belay.listen({
    event: (event) => {
      const id = event.session_id;
      if (event.kind === 'answer_delta') {
        streamed.set(id, {
          ...event,
          data: { text: (streamed.get(id)?.data.text ?? '') + event.data.text, whole: true },
        });
      } else if (['usage', 'retry', 'error', 'stopped'].includes(event.kind)) streamed.delete(id);
      if (watched.has(id)) enqueue(event);
    },
    changed: (id, failure) => {
      // A status must not overtake the events that led to it.
      flush();
      watched.get(id)?.catchUp();
      const summary = summaryOf(id);
      if (summary) push('session.changed', { summary, live: belay.liveness(id), failure });
    },
  });

  return {
    watch: (id) => {
      const isOurs = (): boolean => belay.isWriting(id);
      const tell = (): void => push('session.outdated', { id });
      if (!watched.has(id)) watched.set(id, new LogWatch(belay.store.folder(id), isOurs, tell));
      batches.delete(id);
      const soFar = streamed.get(id);
      if (soFar) enqueue(soFar);
    },
    leave: (id) => {
      watched.get(id)?.close();
      watched.delete(id);
    },
  };
}

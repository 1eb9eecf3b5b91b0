import type { Belay } from '#core/belay.ts';
import { summarise } from '#core/service/browse.ts';
import type { LiveEvent } from '#shared/events.ts';
import type { SessionPushes } from '#shared/ipc/sessions.ts';

export type Push = <Name extends keyof SessionPushes>(name: Name, payload: SessionPushes[Name]) => void;

/** Pushes every session's status to the window, and the events of the sessions that it watches. */
export function sessionFeed(belay: Belay, push: Push): { watch(id: string): void; leave(id: string): void } {
  const watched = new Set<string>();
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
      push('session.changed', { summary: summarise(belay, belay.store.folder(id)), live: belay.liveness(id), failure });
    },
  });

  return {
    watch: (id) => {
      watched.add(id);
      batches.delete(id);
      const soFar = streamed.get(id);
      if (soFar) enqueue(soFar);
    },
    leave: (id) => void watched.delete(id),
  };
}

import type { QueueChange } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import { statusOf } from '#shared/session/state.ts';
import { deliverNext } from '../../agent/requests.ts';
import type { Belay } from '../../runtime/belay.ts';
import { assertRoomFor } from './work.ts';

/** Changes a queued message, or removes it when there is no `change`. */
export function editQueued(belay: Belay, id: string, queueId: string, change: QueueChange | undefined): Promise<void> {
  const runtime = belay.session(id);
  return runtime.write((session, open) => {
    const { state } = session;
    const queued = state.queue.find((message) => message.id === queueId);
    if (!queued) throw new BelayError('NotFound', 'That message has already left the queue.');
    if (change) {
      const { text = queued.text, steering = queued.steering, held } = change;
      if (!text.trim() && !queued.attachments?.length) {
        throw new BelayError('BadRequest', 'The message is empty. Write something in it, or remove it.');
      }
      if (text !== queued.text) assertRoomFor(open, text, queueId);
      session.append('queued', { ...queued, text, steering, held });
    } else session.append('unqueued', { id: queueId });

    // The answer came during the edit, so the queue has been waiting only for this.
    const isAnswered = state.ending?.kind === 'final' && statusOf(state, runtime.live) === 'resting';
    if (queued.held && isAnswered && deliverNext(session)) runtime.start();
  });
}

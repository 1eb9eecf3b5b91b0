import { coreStopped } from '../errors.ts';
import type { Reply } from './table.ts';

/** The requests that have gone to another process and are not answered yet. */
export class PendingReplies {
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #lastId = 0;

  /** `send` gets the id that the reply has to carry. */
  ask(send: (id: number) => void): Promise<Reply> {
    const id = ++this.#lastId;
    send(id);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  answer(id: number, reply: Reply): void {
    this.#waiting.get(id)?.(reply);
    this.#waiting.delete(id);
  }

  /** For when the core has died. A request is never sent again, because the core may have acted on it. */
  failAll(): void {
    for (const id of this.#waiting.keys()) this.answer(id, { ok: false, failure: coreStopped });
  }
}

import { setImmediate } from 'node:timers/promises';

const sliceMs = 8;

/** Every session shares one thread, so long synchronous work, such as a walk over many files, has to let the others run. */
export class Pace {
  readonly #signal: AbortSignal | undefined;
  #yieldedAt = performance.now();

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  /** Await it between pieces of the work. It throws once the signal has aborted. */
  async yieldIfDue(): Promise<void> {
    if (performance.now() - this.#yieldedAt < sliceMs) return;
    await setImmediate();
    this.#signal?.throwIfAborted();
    this.#yieldedAt = performance.now();
  }
}

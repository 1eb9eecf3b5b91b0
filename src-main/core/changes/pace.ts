import { setImmediate as nextTurn } from 'node:timers/promises';

const sliceMs = 8;

/** Synchronous file calls are several times quicker than the others. This keeps a long run of them from blocking the core. */
export class Pace {
  readonly #signal: AbortSignal | undefined;
  #restedAt = performance.now();

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  get isDue(): boolean {
    return performance.now() - this.#restedAt > sliceMs;
  }

  async rest(): Promise<void> {
    await nextTurn();
    this.#signal?.throwIfAborted();
    this.#restedAt = performance.now();
  }
}

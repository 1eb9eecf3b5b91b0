/** Runs work one piece at a time, in the order in which it was asked for. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(work);
    this.#last = Promise.allSettled([result]);
    return result;
  }

  /** Resolves once all the work that was asked for so far has ended. */
  async ended(): Promise<void> {
    await this.#last;
  }
}

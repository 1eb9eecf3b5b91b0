import { setTimeout as sleep } from 'node:timers/promises';
import { Transient } from './failures.ts';

/** A server that asks for a longer wait is not waited for: the run ends, and can be continued. */
const maxWaitMs = 120_000;

export interface RetryOptions {
  signal: AbortSignal;
  /** Called before each wait. `attempt` is the one that failed, from 1. */
  onRetry(retry: { attempt: number; delayMs: number; message: string }): void;
}

/** The one policy for model requests. An abort throws the signal's reason. */
export async function withRetries<Result>(
  attempt: () => Promise<Result>,
  { signal, onRetry }: RetryOptions,
): Promise<Result> {
  // The longest that any failure has allowed, so that a network still waking up does not cut an outage's retries short.
  let delaysMs: number[] = [];
  for (let number = 1; ; number++) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Transient)) throw error;
      if (error.delaysMs.length > delaysMs.length) delaysMs = error.delaysMs;
      const backoffMs = Math.round((delaysMs[number - 1] ?? 0) * (1 - Math.random() / 4));
      const delayMs = error.retryAfterMs ?? backoffMs;
      if (number > delaysMs.length || delayMs > maxWaitMs) throw error;
      onRetry({ attempt: number, delayMs, message: error.problem });
      await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

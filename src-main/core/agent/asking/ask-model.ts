import type { Data } from '#shared/events/index.ts';
import type { Spend } from '../../models/model.ts';
import { ModelFailure } from '../../models/transport/failures.ts';
import { withRetries } from '../../models/transport/retry.ts';
import type { Run } from '../run.ts';

/** Sends one prompt under the retry policy, with every attempt, wait and cost on record. */
export function askModel<Answer extends { spend: Spend }>(
  run: Pick<Run, 'session' | 'signal'> & { whileWaiting?(): void },
  started: Data<'model_started'>,
  send: () => Promise<Answer>,
): Promise<Answer> {
  const { session, signal } = run;
  const { provider, stage } = started;
  const attempt = async (): Promise<Answer> => {
    const { time } = session.append('model_started', started);
    run.whileWaiting?.();
    const record = (spend: Spend): unknown =>
      session.append('usage', { provider, stage, seconds: Math.round(Date.now() - time * 1000) / 1000, ...spend });
    const answer = await send().catch((error) => {
      if (error instanceof ModelFailure && error.spend) record(error.spend);
      throw error;
    });
    record(answer.spend);
    return answer;
  };
  return withRetries(attempt, {
    signal,
    onRetry: ({ attempt: number, delayMs, message }) =>
      session.append('retry', { stage, attempt: number, delay_ms: delayMs, message }),
  });
}

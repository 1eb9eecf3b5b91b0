import type { Ending, Run } from '../run.ts';

/** Warns a model that goes round in circles, and returns a pause when that was not enough. */
export function guardLoop({ session, progress: { loop } }: Run): Ending | undefined {
  const repeated = loop.find();
  if (!repeated) return undefined;
  if (loop.nudged) {
    const text = `Paused: the agent keeps repeating ${repeated} with the same results, even after a warning. Give it a hint, or continue.`;
    return { text, pause: { reason: 'loop' } };
  }
  const text = `[You are repeating ${repeated} with the same results. Try something different, or tell the user what blocks you.]`;
  session.append('notice', { topic: 'loop', text });
  return undefined;
}

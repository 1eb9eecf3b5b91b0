import type { Limits } from '#shared/settings.ts';
import { filesModified } from '../workspace/workspace-files.ts';
import type { Ending, Run } from './run.ts';

const warnAtShares = [0.9, 0.7];
const limitNames: Record<keyof Limits, (limit: number) => string> = {
  steps: (limit) => `${limit} steps`,
  minutes: (limit) => `${limit} minutes`,
  costUsd: (limit) => `$${limit}`,
};

/** Warns the model first, and returns a pause when that was not enough. */
export async function applyGuards(run: Run): Promise<Ending | undefined> {
  return guardLimits(run) ?? (await guardLoop(run));
}

function guardLimits({ session, progress: { spent }, limits }: Run): Ending | undefined {
  for (const name of ['steps', 'minutes', 'costUsd'] as const) {
    const limit = limits[name];
    if (!limit) continue;
    const used = spent[name] / limit;
    if (used >= 1) {
      return {
        text: `Paused at your limit of ${limitNames[name](limit)}. Continuing allows as much again.`,
        pause: { reason: 'limit' },
      };
    }
    const share = warnAtShares.find((threshold) => used >= threshold && threshold > spent.warnedAt);
    if (!share) continue;
    const text = `[${share * 100}% of this request's limit of ${limitNames[name](limit)} is used. Do what matters most, then report.]`;
    session.append('notice', { topic: 'limit', text, share });
  }
  return undefined;
}

async function guardLoop({ session, progress: { loop } }: Run): Promise<Ending | undefined> {
  const found = loop.find();
  if (!found) return undefined;
  // A command can print the same each time and still get work done. Edits in a cycle only undo each other.
  if (!found.sawFileChange) {
    const modified = await filesModified(session.state.workspace, [{ from: found.since, to: Date.now() / 1000 }]);
    if (modified.files.length > 0) return undefined;
  }
  if (loop.nudged) {
    const text = `Paused: the agent keeps repeating ${found.what} with the same results, even after a warning. Give it a hint, or continue.`;
    return { text, pause: { reason: 'loop' } };
  }
  const text = `[You are repeating ${found.what} with the same results. Try something different, or tell the user what blocks you.]`;
  session.append('notice', { topic: 'loop', text });
  return undefined;
}

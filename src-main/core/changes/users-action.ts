import { existsSync } from 'node:fs';
import { mirrorDirOf } from './tracker/storage.ts';
import { holdTracker, type TrackerOptions } from './tracker/tracker.ts';

/**
 * Runs an action with which the user changes files from one session, such as an undo or a merge. A command of another
 * session may be running in that root, and must not have those changes put down to it.
 */
export async function asUsersAction<Result>(
  options: TrackerOptions,
  sessionId: string,
  action: () => Promise<Result>,
): Promise<Result> {
  if (!existsSync(mirrorDirOf(options.home, options.root))) return action();
  const { tracker, release } = holdTracker(options);
  const { activities } = tracker;
  const name = `${sessionId}-user`;
  const lookIfShared = async (): Promise<void> => {
    const isShared = activities.list().some((other) => other.isLive && other.sessionId !== name);
    // If it cannot look, then neither can that command's session, which reports it.
    if (isShared) await Promise.allSettled([tracker.look(() => {})]);
  };
  try {
    await lookIfShared();
    activities.begin(name);
    return await action();
  } finally {
    await lookIfShared();
    activities.end(name);
    await release();
  }
}

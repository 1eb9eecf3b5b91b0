import { useEffect } from 'react';
import { create } from 'zustand';
import type { GitStatus } from '#shared/api/git.ts';
import { messageOf } from '#shared/errors.ts';
import type { GitOutcome } from '#shared/events/index.ts';
import { useWorkspace } from '../state/layout-store.ts';
import { lookAgain, useOutsideChanges } from '../state/outside-changes.ts';
import { useSession } from '../state/session-store.ts';
import { useQuery } from '../state/use-query.ts';

/** What a session's git action is doing, or how the last one ended. */
interface Activity {
  doing?: string;
  outcome?: GitOutcome;
}

const useKnown = create<{ workspace?: string | null; status?: GitStatus | null }>(() => ({}));
const useActivities = create<Record<string, Activity>>(() => ({}));
const idle: Activity = {};

/** Keeps the status of the folder on screen up to date. The title row's branch calls it, once for the window. */
export function useGitWatch(): void {
  const workspace = useWorkspace();
  const outside = useOutsideChanges();
  const inside = useSession(({ id, live, state }) => `${id} ${live.running} ${state.gitAction}`);
  const status = useQuery('git.status', workspace ? { workspace } : null, `${outside} ${inside}`).data;
  useEffect(() => useKnown.setState({ workspace, status }), [workspace, status]);
}

/** Null outside a repository, and undefined until that is known. */
export function useGitStatus(): GitStatus | null | undefined {
  const workspace = useWorkspace();
  return useKnown((known) => (known.workspace === workspace ? known.status : undefined));
}

export function useGitActivity(id: string): Activity {
  return useActivities((activities) => activities[id] ?? idle);
}

export function dismissOutcome(id: string): void {
  useActivities.setState(({ [id]: activity }) => ({ [id]: { doing: activity?.doing } }));
}

/** Shows `doing` while `work` runs, and then its outcome. Both outlast the pane or dialog that began it. */
export async function perform(
  id: string,
  doing: string,
  work: () => Promise<GitOutcome | undefined>,
): Promise<GitOutcome | undefined> {
  if (useActivities.getState()[id]?.doing) return undefined;
  useActivities.setState({ [id]: { doing } });
  const outcome = await work().catch((error): GitOutcome => ({ status: 'failed', summary: messageOf(error) }));
  useActivities.setState({ [id]: { outcome } });
  lookAgain();
  return outcome;
}

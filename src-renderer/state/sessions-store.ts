import { create } from 'zustand';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { type Failure, toFailure } from '#shared/errors.ts';
import { isExploration } from '#shared/session/exploration.ts';
import { call, onPush, onReconnect } from './connection.ts';
import { openSession, refreshSession, useSession } from './session-store.ts';
import { dismissFailuresOf, toast } from './toast.ts';

interface Sessions {
  /** Newest first. Activity never reorders them, so no row moves from under the pointer. */
  sessions?: SessionSummary[];
  failure?: Failure;
  /** Their run ended while another session was on screen. */
  unread: string[];
}

export const useSessions = create<Sessions>(() => ({ unread: [] }));

export async function reloadSessions(): Promise<void> {
  try {
    const sessions = newestFirst(await call('sessions.list', {}));
    useSessions.setState({ sessions, failure: undefined });
    const open = useSession.getState();
    const listed = sessions.find(({ id }) => id === open.id);
    const isStale =
      listed && (listed.workspaceMissing !== open.workspaceMissing || listed.updatedAt > open.state.updatedAt);
    if (open.phase === 'ready' && (isStale || open.heldElsewhere)) await refreshSession();
  } catch (error) {
    useSessions.setState({ failure: toFailure(error) });
  }
}

function newestFirst(sessions: SessionSummary[]): SessionSummary[] {
  return sessions.sort((a, b) => b.createdAt - a.createdAt);
}

onPush('session.changed', ({ summary, failure }) => {
  if (isExploration(summary.id)) return;
  if (failure) toast(failure.message, 'broken', summary.id);
  else if (summary.status === 'working') dismissFailuresOf(summary.id);
  const open = useSession.getState();
  if (summary.id === open.id && summary.workspaceMissing !== open.workspaceMissing) void refreshSession();
  useSessions.setState(({ sessions, unread }) => {
    const hasEnded =
      summary.status !== 'working' && sessions?.find(({ id }) => id === summary.id)?.status === 'working';
    return {
      sessions: sessions && newestFirst([...sessions.filter(({ id }) => id !== summary.id), summary]),
      unread: hasEnded && summary.id !== useSession.getState().id ? [...unread, summary.id] : unread,
    };
  });
});

onPush('session.outdated', async ({ id }) => {
  const { state, heldElsewhere } = useSession.getState();
  if (id !== state.id) return;
  await refreshSession();
  if (heldElsewhere !== useSession.getState().heldElsewhere) await reloadSessions();
});

useSession.subscribe(({ id }, before) => {
  if (id !== before.id) useSessions.setState(({ unread }) => ({ unread: unread.filter((other) => other !== id) }));
});
onPush('desktop.showSession', ({ id }) => openSession(id));
// The CLI adds sessions, and folders get moved, while the user is in another window.
window.addEventListener('focus', reloadSessions);
onReconnect(reloadSessions);
void reloadSessions();

import type { Liveness } from '#shared/session/calls.ts';
import { type SessionStatus, statusOf } from '#shared/session/state.ts';
import { useConnection } from './connection.ts';
import { useSession } from './session-store.ts';

const nothingAlive: Liveness = { running: false, commandRunning: false };
const aliveElsewhere: Liveness = { running: true, commandRunning: false };

/** What runs for the open session, here or in the process that holds it. */
export function useLiveness(): Liveness {
  const hasNoCore = useConnection(({ status }) => status === 'failed');
  return useSession(({ live, heldElsewhere }) => (hasNoCore ? nothingAlive : heldElsewhere ? aliveElsewhere : live));
}

export function useStatus(): SessionStatus {
  const live = useLiveness();
  return useSession(({ state }) => statusOf(state, live));
}

/** For the parts that are drawn only when there is a session. */
export function useSessionId(): string {
  return useSession(({ state }) => state.id);
}

// An exploration is a session inside another one. Its id is its parent's, a hyphen, and that of the call that began it.

export function explorationId(sessionId: string, callId: string): string {
  return `${sessionId}-${callId}`;
}

/** Undefined for a session that is no exploration. */
export function originOf(id: string | null): { sessionId: string; callId: string } | undefined {
  const [, sessionId, callId] = /^([0-9a-f]{32})-([0-9a-f]{16})$/.exec(id ?? '') ?? [];
  return sessionId && callId ? { sessionId, callId } : undefined;
}

export function isExploration(id: string | null): boolean {
  return originOf(id) !== undefined;
}

import { useEffect, useState } from 'react';
import { useSession } from '../state/session-store.ts';

const intervalMs = 1000;

/** The open session's latest seq. While a run adds events, it changes at most once a second. */
export function useRevision(): number {
  const [revision, setRevision] = useState(() => useSession.getState().state.seq);
  useEffect(() => {
    let timer: number | undefined;
    const catchUp = (): void => {
      clearTimeout(timer);
      timer = undefined;
      setRevision(useSession.getState().state.seq);
    };
    const unsubscribe = useSession.subscribe(({ live }) => {
      if (live.running) timer ??= setTimeout(catchUp, intervalMs);
      else catchUp();
    });
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }, []);
  return revision;
}

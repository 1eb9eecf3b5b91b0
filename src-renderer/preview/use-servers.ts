import { useEffect, useState } from 'react';
import { call } from '../state/connection.ts';
import { useLiveness } from '../state/status.ts';
import { useJobs } from '../state/use-query.ts';

const firstWaitMs = 500;
const maxWaitMs = 5000;
const none: number[] = [];

/** The ports of the session's own servers. Nothing announces one, so it asks for as long as a command is running. */
export function useServers(id: string): number[] {
  const jobs = useJobs(id).data;
  const { commandRunning } = useLiveness();
  const isBusy = commandRunning || Boolean(jobs?.some(({ running }) => running));
  const [found, setFound] = useState({ id, ports: none });

  useEffect(() => {
    if (!isBusy) {
      setFound({ id, ports: none });
      return undefined;
    }
    let isCurrent = true;
    async function ask(waitMs: number): Promise<void> {
      // A core that has stopped has no servers, and says so elsewhere.
      const ports = await call('preview.servers', { id }).catch(() => none);
      if (!isCurrent) return;
      setFound({ id, ports });
      setTimeout(() => isCurrent && ask(Math.min(waitMs * 1.5, maxWaitMs)), waitMs);
    }
    // Most commands are over before anything could listen.
    setTimeout(() => isCurrent && ask(firstWaitMs), commandRunning ? firstWaitMs : 0);
    return () => {
      isCurrent = false;
    };
  }, [id, isBusy, commandRunning, jobs]);
  return found.id === id ? found.ports : none;
}

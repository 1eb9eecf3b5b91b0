import { useCallback, useEffect, useState } from 'react';
import type { Input, Method, Output } from '#shared/api/table.ts';
import { type Failure, toFailure } from '#shared/errors.ts';
import { call, onPush, useConnection } from './connection.ts';

export interface Query<Data> {
  data?: Data;
  failure?: Failure;
  reload(): void;
}

/**
 * The answer to a call, asked again when `input` or `revision` changes and after a core restart. A null `input` asks
 * nothing. The last answer stays while the same input is asked again, so that nothing flickers.
 */
export function useQuery<Name extends Method>(
  method: Name,
  input: Input<Name> | null,
  revision?: unknown,
): Query<Output<Name>> {
  const key = JSON.stringify([method, input]);
  const restarts = useConnection((connection) => connection.restarts);
  const [reloads, setReloads] = useState(0);
  const [answer, setAnswer] = useState<{ key: string; data?: Output<Name>; failure?: Failure }>();

  // `key` stands for the call; the other dependencies are reasons to repeat it.
  useEffect(() => {
    if (input === null) return undefined;
    let isCurrent = true;
    call(method, input).then(
      (data) => isCurrent && setAnswer({ key, data }),
      (error) => isCurrent && setAnswer({ key, failure: toFailure(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [key, revision, restarts, reloads]);

  const reload = useCallback(() => setReloads((times) => times + 1), []);
  return answer?.key === key ? { data: answer.data, failure: answer.failure, reload } : { reload };
}

/** For an answer that comes from files, which the user may have edited in another window. */
export function useOnWindowFocus(reload: () => void): void {
  useEffect(() => {
    addEventListener('focus', reload);
    return () => removeEventListener('focus', reload);
  }, [reload]);
}

/** The latest `value` that was defined, so that a list stays up while the answer to a new input is on its way. */
export function useLastKnown<Value>(value: Value | undefined): Value | undefined {
  const [known, setKnown] = useState(value);
  if (value !== undefined && value !== known) setKnown(value);
  return value ?? known;
}

export function useJobs(id: string | null): Query<Output<'jobs.list'>> {
  const jobs = useQuery('jobs.list', id ? { id } : null);
  useEffect(() => onPush('jobs.changed', (changed) => changed.id === id && jobs.reload()), [id, jobs.reload]);
  return jobs;
}

/** Counts the changes of the MCP servers, as the `revision` of a query about them. */
export function useMcpChanges(): number {
  const [changes, setChanges] = useState(0);
  useEffect(() => onPush('mcp.changed', () => setChanges((times) => times + 1)), []);
  return changes;
}

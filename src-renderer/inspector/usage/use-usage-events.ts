import { useMemo, useState } from 'react';
import type { UsageEvent } from '#shared/session/usage.ts';
import { type Query, useQuery } from '../../state/use-query.ts';
import { useRevision } from '../use-revision.ts';

/** A session's model requests and what they used. As a run goes on, only the new ones are asked for. */
export function useUsageEvents(id: string): Query<UsageEvent[]> {
  const latest = useRevision();
  const [{ revision, earlier }, setKnown] = useState<{ revision: number; earlier?: UsageEvent[] }>({
    revision: latest,
  });
  const added = useQuery('session.usage', { id, afterSeq: earlier?.at(-1)?.seq ?? 0 }, revision);
  const events = useMemo(() => (added.data ? [...(earlier ?? []), ...added.data] : earlier), [earlier, added.data]);
  if (revision !== latest) setKnown({ revision: latest, earlier: events });
  return { ...added, data: events };
}

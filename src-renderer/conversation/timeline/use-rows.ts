import { useMemo, useState } from 'react';
import { useSession } from '../../state/session-store.ts';
import { useLiveness } from '../../state/status.ts';
import { useStreams } from '../streams.ts';
import { type Row, reasoningId, type Timeline, timelineOf } from './rows.ts';

/** The open session's timeline, and its rows followed by those of what is happening now. */
export function useRows(): { timeline: Timeline; rows: Row[] } {
  const events = useSession((session) => session.events);
  const [known, setKnown] = useState(() => timelineOf(events));
  const timeline = timelineOf(events, known);
  if (timeline !== known) setKnown(timeline);

  const { running } = useLiveness();
  const isStreaming = useStreams(({ text }) => text !== '') && running;
  const hasReasoning = useStreams(({ reasoning }) => /\S/.test(reasoning)) && running;
  const rows = useMemo((): Row[] => {
    const { textId: id, lastSeq: seq } = timeline;
    const streamed: Row[] = [];
    if (hasReasoning && id)
      streamed.push({ kind: 'reasoning', id: reasoningId(id), seq, thoughts: [], streaming: true });
    if (isStreaming && id) streamed.push({ kind: 'text', id, seq, text: '', streaming: true });
    return [...timeline.rows, ...streamed, { kind: 'activity', id: 'activity', seq }];
  }, [timeline, isStreaming, hasReasoning]);
  return { timeline, rows };
}

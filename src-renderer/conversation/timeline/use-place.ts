import { type RefObject, useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { VirtualizerHandle } from 'virtua';
import { loadOlder } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { onSend } from '../composer/send.ts';
import { rowIndexOf, type Timeline } from './rows.ts';
import type { Follow } from './use-follow.ts';

/** By session: the row at the top of the view, and how far into it. None for a reader who was at the end. */
const places = new Map<string, { seq: number; offsetPx: number }>();

/** Takes the reader back to where they left this session. Call the result when the list has been measured. */
export function usePlace(timeline: Timeline, list: RefObject<VirtualizerHandle | null>, follow: Follow): () => void {
  const [id] = useState(useSessionId());
  const pending = useRef(places.get(id));
  const drawn = useRef(timeline);

  function restore(): void {
    const place = pending.current;
    const { rows, firstSeq } = drawn.current;
    if (!place || place.seq < firstSeq || !list.current?.viewportSize) return;
    pending.current = undefined;
    follow.stop();
    list.current.scrollToIndex(rowIndexOf(rows, place.seq), { offset: place.offsetPx });
  }

  function remember(): void {
    const index = list.current?.findItemIndex(list.current.scrollOffset) ?? 0;
    const row = drawn.current.rows[index];
    if (pending.current) return;
    if (!list.current || !row || follow.isFollowing()) places.delete(id);
    else places.set(id, { seq: row.seq, offsetPx: list.current.scrollOffset - list.current.getItemOffset(index) });
  }

  useLayoutEffect(() => {
    drawn.current = timeline;
  });
  useLayoutEffect(() => remember, []);
  useEffect(restore);
  useEffect(() => {
    if (pending.current) void attempt(loadOlder(pending.current.seq));
    // Whoever sends a message while a far place loads wants to see the answer.
    return onSend(() => {
      pending.current = undefined;
    });
  }, []);
  return restore;
}

import { ArrowDown } from 'lucide-react';
import { memo, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { useCommand } from '../../state/commands.ts';
import { forgetOlder, loadOlder, useSession } from '../../state/session-store.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { onSend } from '../composer/send.ts';
import parts from '../parts/parts.module.css';
import { Activity } from './activity.tsx';
import { CallsRow } from './call-row.tsx';
import { RowDialogs } from './dialogs.tsx';
import { FindBar } from './find.tsx';
import { NoteBar } from './note-bar.tsx';
import { ReasoningRow } from './reasoning-row.tsx';
import { CompactionRow, RemarkRow } from './remark-row.tsx';
import { RequestRow } from './request-row.tsx';
import type { Row } from './rows.ts';
import { TextRow } from './text-row.tsx';
import styles from './timeline.module.css';
import { useFollow } from './use-follow.ts';
import { useFoundRow } from './use-found-row.ts';
import { usePlace } from './use-place.ts';
import { useRows } from './use-rows.ts';
import { useView } from './view-store.ts';

const loadOlderWithinPx = 1200;
const keptEvents = 6000;
/** A call's line. Left to guess, the list may correct itself only at the first scroll, and so move what is being read. */
const usualRowPx = 26;

export function Timeline(): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const { timeline, rows } = useRows();
  const [follow, isAway] = useFollow(scroller);
  const [findRequests, setFindRequests] = useState(0);
  const foundId = useFoundRow(timeline, list, scroller, follow);
  const restorePlace = usePlace(timeline, list, follow);
  useCommand('session.find', () => setFindRequests((requests) => requests + 1));

  // The list holds its place from the end, but only in the render that adds or drops rows at the start.
  const drawnFirstSeq = useRef(timeline.firstSeq);
  useLayoutEffect(() => {
    drawnFirstSeq.current = timeline.firstSeq;
    follow.keep();
  });

  const isPaging = useRef(false);
  async function page(): Promise<void> {
    const { events, before } = useSession.getState();
    const needsOlder = before !== null && (scroller.current?.scrollTop ?? 0) < loadOlderWithinPx;
    const holdsTooMuch = (): boolean => events.length > keptEvents && follow.isFollowing() && !useView.getState().found;
    if (isPaging.current || !(needsOlder || holdsTooMuch())) return;
    isPaging.current = true;
    await attempt(needsOlder ? loadOlder() : forgetOlder(holdsTooMuch));
    isPaging.current = false;
  }

  useEffect(() => onSend(follow.resume), [follow]);
  // A row that the reader opens stays where it is.
  useEffect(() => useView.subscribe(({ open }, before) => open !== before.open && follow.stop()), [follow]);

  return (
    <div className={styles.timeline}>
      {findRequests > 0 && <FindBar focusRequests={findRequests} onClose={() => setFindRequests(0)} />}
      <NoteBar />
      <RowDialogs />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it. */}
      <section ref={scroller} className={styles.scroller} aria-label="Timeline" tabIndex={0} onScroll={follow.onScroll}>
        <Virtualizer
          ref={list}
          data={rows}
          bufferSize={400}
          itemSize={usualRowPx}
          shift={drawnFirstSeq.current !== timeline.firstSeq}
          onScroll={page}
          onResize={() => {
            follow.keep();
            restorePlace();
            void page();
          }}
        >
          {(row, index) => (
            <div
              key={row.id}
              className={classes(parts.column, styles.row)}
              data-kind={row.kind}
              data-first={index === 0 || undefined}
              data-found={row.id === foundId || undefined}
            >
              {row.kind === 'activity' ? <Activity timeline={timeline} /> : <RowView row={row} />}
            </div>
          )}
        </Virtualizer>
      </section>
      {isAway && (
        <Button size="small" icon={ArrowDown} className={styles.latest} onClick={follow.resume}>
          Latest
        </Button>
      )}
    </div>
  );
}

const RowView = memo(({ row }: { row: Exclude<Row, { kind: 'activity' }> }) => {
  switch (row.kind) {
    case 'request':
      return <RequestRow event={row.event} />;
    case 'text':
      return <TextRow row={row} />;
    case 'reasoning':
      return <ReasoningRow row={row} />;
    case 'calls':
      return <CallsRow row={row} />;
    case 'remark':
      return <RemarkRow row={row} />;
    case 'compaction':
      return <CompactionRow row={row} />;
  }
});

import { ChevronDown, ChevronUp, Search, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type RefObject, useEffect, useRef, useState } from 'react';
import type { VirtualizerHandle } from 'virtua';
import { focusComposer } from '../../state/drafts.ts';
import { loadOlder } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { useQuery } from '../../state/use-query.ts';
import { IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { TextField } from '../../ui/fields.tsx';
import parts from '../parts/parts.module.css';
import { rowIndexOf, type Timeline } from './rows.ts';
import styles from './timeline.module.css';
import type { Follow } from './use-follow.ts';
import { setOpen, useView } from './view-store.ts';

/** Each search reads the whole log, so it waits for a pause in the typing. */
const searchAfterMs = 200;

/** Searches the whole log, loaded or not, starting from the latest match. */
export function FindBar({ focusRequests, onClose }: { focusRequests: number; onClose(): void }): ReactNode {
  const id = useSessionId();
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [{ query, stepsBack }, setSearch] = useState({ query: '', stepsBack: 0 });
  const { data: seqs, failure } = useQuery('session.find', query ? { id, query } : null);
  const total = seqs?.length ?? 0;
  const seq = seqs?.[total - 1 - stepsBack];

  useEffect(() => {
    if (focusRequests > 0) field.current?.select();
  }, [focusRequests]);
  useEffect(() => {
    const timer = setTimeout(() => setSearch({ query: typed, stepsBack: 0 }), searchAfterMs);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => {
    if (seq === undefined) return undefined;
    useView.setState({ found: { seq, query } });
    void attempt(loadOlder(seq));
    return () => useView.setState({ found: undefined });
  }, [seq, query]);

  function step(back: number): void {
    if (total > 0) setSearch({ query, stepsBack: (stepsBack + back + total) % total });
  }
  function close(): void {
    onClose();
    focusComposer();
  }
  function onKeyDown({ key, shiftKey }: KeyboardEvent): void {
    if (key === 'Escape') close();
    else if (key === 'Enter') step(shiftKey ? -1 : 1);
  }

  return (
    <search className={styles.bar} aria-label="This session">
      <div className={classes(parts.column, styles.find)}>
        <Search />
        <TextField
          bare
          ref={field}
          aria-label="Find in session"
          placeholder="Find in this session"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={onKeyDown}
        />
        <output>{failure?.message ?? (seqs && (total > 0 ? `${total - stepsBack} of ${total}` : 'No matches'))}</output>
        <IconButton size="small" icon={ChevronUp} label="Earlier match" disabled={total < 2} onClick={() => step(1)} />
        <IconButton size="small" icon={ChevronDown} label="Later match" disabled={total < 2} onClick={() => step(-1)} />
        <IconButton size="small" icon={X} label="Close find" onClick={close} />
      </div>
    </search>
  );
}

/** Opens the row of the current match, scrolls to it and marks the words. Returns the row's id. */
export function useFoundRow(
  { rows, firstSeq }: Timeline,
  list: RefObject<VirtualizerHandle | null>,
  scroller: RefObject<HTMLElement | null>,
  follow: Follow,
): string | undefined {
  const found = useView((view) => view.found);
  const index = found && found.seq >= firstSeq ? rowIndexOf(rows, found.seq) : -1;
  const row = rows[index];

  // Only a new match moves the reader, not a change of rows.
  useEffect(() => {
    const element = scroller.current;
    if (!found || !row || !element) return undefined;
    const call = row.kind === 'calls' ? row.calls.find(({ seq }) => seq >= found.seq) : undefined;
    setOpen(row.id, true);
    if (call) setOpen(call.id, true);
    follow.stop();
    list.current?.scrollToIndex(index, { align: 'start', offset: -48 });

    // The row is drawn once it is in view, and a call's result a moment later.
    let wasRevealed = false;
    const mark = (): void => {
      const ranges = rangesOf(found.query, element.querySelector('[data-found]'));
      CSS.highlights.set('found', new Highlight(...ranges));
      if (wasRevealed || !ranges[0]) return;
      wasRevealed = true;
      reveal(ranges[0], element);
    };
    const observer = new MutationObserver(mark);
    observer.observe(element, { childList: true, subtree: true, characterData: true });
    mark();
    return () => {
      observer.disconnect();
      CSS.highlights.delete('found');
    };
  }, [found, row?.id]);
  return row?.id;
}

function rangesOf(query: string, root: Element | null): Range[] {
  if (!root) return [];
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const ranges: Range[] = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const { index, 0: match } of node.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + match.length);
      ranges.push(range);
    }
  }
  return ranges;
}

/** Scrolls each box between the words and the timeline, and the timeline, until the words show. */
function reveal(range: Range, timeline: Element): void {
  for (let box = range.startContainer.parentElement; box && timeline.contains(box); box = box.parentElement) {
    const { top, bottom } = range.getBoundingClientRect();
    const frame = box.getBoundingClientRect();
    if (top < frame.top || bottom > frame.bottom) box.scrollTop += top - frame.top - frame.height / 2;
  }
}

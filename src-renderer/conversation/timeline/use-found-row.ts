import { type RefObject, useEffect } from 'react';
import type { VirtualizerHandle } from 'virtua';
import { matchesOf } from '#shared/format.ts';
import { type Row, rowIndexOf, type Timeline } from './rows.ts';
import type { Follow } from './use-follow.ts';
import { type Found, setOpen, useView } from './view-store.ts';

const marginPx = 48;

/**
 * Opens the row of the current match, scrolls to it and marks the words. Returns the row's id. The row tells with
 * `data-searched` which element holds the text. Where that is an excerpt, the value says which match in it is meant.
 */
export function useFoundRow(
  { rows, firstSeq }: Timeline,
  list: RefObject<VirtualizerHandle | null>,
  scroller: RefObject<HTMLElement | null>,
  follow: Follow,
): string | undefined {
  const found = useView((view) => view.found);
  const index = found && found.seq >= firstSeq ? indexOf(rows, found) : -1;
  const row = rows[index];

  // Only a new match moves the reader, not a change of rows.
  useEffect(() => {
    const element = scroller.current;
    if (!found || !row || !element) return undefined;
    setOpen(row.id, true);
    if (found.callId) setOpen(found.callId, true);

    const scrollTo = (offset: number): void => {
      follow.stop();
      // The list scrolls a moment later, and a reader who is still at the end by then is made to follow it again.
      element.scrollTop = (list.current?.getItemOffset(index) ?? 0) + offset;
      list.current?.scrollToIndex(index, { offset });
    };
    let isSeeking = true;
    // The row is drawn once it is in view, and a call's output a moment later.
    const mark = (): void => {
      // Rows that change their height on the way can throw the list off, so it aims again.
      if (isSeeking && !element.querySelector('[data-found]')) scrollTo(-marginPx);
      const text = element.querySelector<HTMLElement>('[data-found] [data-searched]');
      if (!text) return;
      const ranges = rangesOf(found.query, text, row.kind === 'text');
      if (row.kind === 'text' && ranges.length < found.count && !found.asSource) {
        useView.setState({ found: { ...found, asSource: true } });
      }
      const current = ranges[Number(text.dataset.searched || found.index)];
      CSS.highlights.set('found', new Highlight(...ranges));
      CSS.highlights.set('current', new Highlight(...(current ? [current] : [])));
      if (!isSeeking || !current) return;
      // A row is hidden until the list has measured it.
      if (!text.checkVisibility({ visibilityProperty: true })) return;
      isSeeking = false;
      scrollTo(reveal(current, element));
    };
    const left = new AbortController();
    const giveUp = (): void => {
      isSeeking = false;
    };
    for (const type of ['wheel', 'pointerdown', 'keydown'])
      element.addEventListener(type, giveUp, { signal: left.signal, passive: true });
    const observer = new MutationObserver(mark);
    observer.observe(element, { childList: true, subtree: true, characterData: true, attributes: true });
    mark();
    return () => {
      left.abort();
      observer.disconnect();
      CSS.highlights.clear();
    };
  }, [found, row?.id]);
  return row?.id;
}

function indexOf(rows: Row[], { seq, callId, part }: Found): number {
  if (part === 'reasoning')
    return rows.findIndex((row) => row.kind === 'reasoning' && row.thoughts.some((one) => one.seq === seq));
  if (callId) return rows.findIndex((row) => row.kind === 'calls' && row.calls.some(({ id }) => id === callId));
  const own = rows.findIndex((row) => row.seq === seq && row.kind !== 'reasoning');
  return own < 0 ? rowIndexOf(rows, seq) : own;
}

/** A match may span several text nodes, as in coloured code. */
function rangesOf(query: string, root: Element, isMarkdown: boolean): Range[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let node = walker.nextNode();
  let nodeStart = 0;
  function advanceTo(offset: number): [Node, number] {
    while (node && nodeStart + (node as Text).length <= offset) {
      nodeStart += (node as Text).length;
      node = walker.nextNode();
    }
    return [node ?? root, offset - nodeStart];
  }
  return matchesOf(root.textContent, query, isMarkdown).map(({ index, 0: words }) => {
    const range = new Range();
    range.setStart(...advanceTo(index));
    const [last, offset] = advanceTo(index + words.length - 1);
    range.setEnd(last, offset + 1);
    return range;
  });
}

/** Scrolls each box inside the row until the words show. Returns how far into the row the timeline has to be. */
function reveal(range: Range, timeline: Element): number {
  let box = range.startContainer.parentElement;
  for (; box && !box.matches('[data-found]'); box = box.parentElement) {
    const { top, bottom, left, right } = range.getBoundingClientRect();
    const frame = box.getBoundingClientRect();
    if (top < frame.top || bottom > frame.bottom) box.scrollTop += top - frame.top - frame.height / 2;
    if (left < frame.left || right > frame.right) box.scrollLeft += left - frame.left - frame.width / 2;
  }
  const depth = range.getBoundingClientRect().top - (box?.getBoundingClientRect().top ?? 0);
  return Math.max(-marginPx, depth - timeline.clientHeight / 2);
}

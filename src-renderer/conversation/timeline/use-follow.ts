import { type RefObject, useMemo, useState } from 'react';

export interface Follow {
  /** Keeps the end in view if the reader is following it. Call it whenever the content or the viewport changes size. */
  keep(): void;
  /** Tells the reader's scrolling from our own. */
  onScroll(): void;
  stop(): void;
  resume(): void;
  isFollowing(): boolean;
}

const nearEndPx = 24;

/** Follows the end of a scrolling element until the reader moves away. `isAway` is true once the end is out of sight. */
export function useFollow(scroller: RefObject<HTMLElement | null>): [follow: Follow, isAway: boolean] {
  const [isAway, setAway] = useState(false);
  const follow = useMemo((): Follow => {
    let isFollowing = true;
    let last = { top: 0, range: 0 };

    function measure(element: HTMLElement): typeof last {
      return { top: element.scrollTop, range: element.scrollHeight - element.clientHeight };
    }

    function keep(): void {
      const element = scroller.current;
      if (!element) return;
      const selection = getSelection();
      if (selection && !selection.isCollapsed && element.contains(selection.anchorNode)) isFollowing = false;
      if (isFollowing) element.scrollTop = element.scrollHeight;
      settle(measure(element));
    }

    function onScroll(): void {
      if (!scroller.current) return;
      const now = measure(scroller.current);
      // Content that shrinks also moves the scroll position up, but by no more than it shrank.
      if (last.top - now.top > Math.max(0, last.range - now.range) + 1) isFollowing = false;
      else if (now.top > last.top && now.range - now.top < nearEndPx) isFollowing = true;
      settle(now);
    }

    function settle(now: typeof last): void {
      last = now;
      isFollowing ||= now.range - now.top < 1;
      setAway(!isFollowing && now.range - now.top > nearEndPx);
    }

    return {
      keep,
      onScroll,
      isFollowing: () => isFollowing,
      stop(): void {
        isFollowing = false;
      },
      resume(): void {
        const selection = getSelection();
        if (selection && scroller.current?.contains(selection.anchorNode)) selection.removeAllRanges();
        isFollowing = true;
        keep();
      },
    };
  }, [scroller]);
  return [follow, isAway];
}

import { type CSSProperties, type ReactNode, useEffect, useRef, useState } from 'react';
import type { PageState } from '#shared/api/preview.ts';
import { viewports } from '#shared/page.ts';
import { call } from '../state/connection.ts';
import { attempt } from '../state/toast.ts';
import styles from './preview.module.css';

/** What floats above the panes: all that is put in a portal, such as dialogs, menus and tooltips, and the toasts. */
const floating = '[data-base-ui-portal] > *, [data-floating] > *';
/** A page that hangs gives no picture, and must not stay above a dialog for that. */
const pictureMs = 300;

/**
 * Keeps the place of the page. That is a native view, which would hide whatever the window draws above it. So while
 * something floats there, a picture of the page stands in for it.
 */
export function Stage({ id, page }: { id: string; page: PageState }): ReactNode {
  const place = useRef<HTMLDivElement>(null);
  const [picture, setPicture] = useState<{ src?: string; width: number }>();

  useEffect(() => {
    let isCurrent = true;
    let last = '';
    let wasCovered = false;
    let turn: Promise<void> | undefined;
    let isDue = false;
    async function follow(): Promise<void> {
      await new Promise(requestAnimationFrame);
      isDue = false;
      const rect = place.current?.getBoundingClientRect();
      const isCovered = rect !== undefined && isCoveredAt(rect);
      const now = JSON.stringify([rect, isCovered, devicePixelRatio]);
      if (!rect || now === last) return;
      last = now;
      if (isCovered && !wasCovered) {
        const taken = call('desktop.picturePage', { id }).then(
          (src) => setPicture({ src, width: rect.width }),
          () => setPicture(undefined),
        );
        await Promise.race([taken, new Promise((resolve) => setTimeout(resolve, pictureMs))]);
      }
      wasCovered = isCovered;
      const { x, y, width, height } = rect;
      const box = width >= 1 && height >= 1 ? { x, y, width, height } : null;
      if (isCurrent) void attempt(call('desktop.placePage', { id, box, isCovered }));
    }
    function followSoon(): void {
      if (!isDue) turn = Promise.resolve(turn).then(follow);
      isDue = true;
    }
    // No event tells that an element has moved, or that another has come above it, so any change is a reason to look.
    const changes = new MutationObserver(followSoon);
    changes.observe(document.body, { subtree: true, childList: true, attributes: true });
    addEventListener('resize', followSoon);
    followSoon();
    return () => {
      isCurrent = false;
      changes.disconnect();
      removeEventListener('resize', followSoon);
      void attempt(call('desktop.placePage', { id, box: null, isCovered: false }));
    };
  }, [id]);

  const viewport = page.size === 'fit' ? undefined : viewports[page.size];
  const style = viewport && ({ '--width': viewport.width, '--height': viewport.height } as CSSProperties);
  return (
    <div className={styles.stage}>
      <div ref={place} className={viewport ? styles.scaled : styles.fitted} style={style} data-page>
        {/* It keeps the size at which it was taken, whatever becomes of the pane. */}
        {picture?.src && <img src={picture.src} alt="" style={{ width: picture.width }} />}
      </div>
    </div>
  );
}

function isCoveredAt({ left, right, top, bottom }: DOMRect): boolean {
  return [...document.querySelectorAll(floating)].some((element) => {
    const other = element.getBoundingClientRect();
    return other.width > 1 && other.left < right && other.right > left && other.top < bottom && other.bottom > top;
  });
}

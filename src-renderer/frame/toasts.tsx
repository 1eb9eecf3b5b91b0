import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLayout, useShowsSidebar } from '../state/layout-store.ts';
import { dismissToast, useToasts } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import styles from './frame.module.css';

export function Toasts(): ReactNode {
  const toasts = useToasts();
  const showsSidebar = useShowsSidebar();
  // The previewed page stands still under a toast.
  const showsInspector = useLayout(({ inspector }) => inspector !== null && inspector.tab !== 'preview');
  const place = showsSidebar ? 'sidebar' : showsInspector ? 'inspector' : 'title';
  return (
    <section className={styles.toasts} data-place={place} data-floating aria-label="Messages" aria-live="polite">
      {toasts.map((toast) => (
        <div key={toast.text} className={styles.toast}>
          <Notice
            tone={toast.tone}
            action={
              <Button variant="ghost" size="small" icon={X} aria-label="Dismiss" onClick={() => dismissToast(toast)} />
            }
          >
            {toast.text}
          </Notice>
        </div>
      ))}
    </section>
  );
}

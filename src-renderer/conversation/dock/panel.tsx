import type { LucideIcon } from 'lucide-react';
import type { ReactNode, Ref } from 'react';
import styles from './dock.module.css';

interface PanelProps {
  icon: LucideIcon;
  title: string;
  tone?: 'needs-you' | 'broken';
  /** Beside the title. */
  aside?: ReactNode;
  /** Buttons, with the main one last. */
  actions?: ReactNode;
  children?: ReactNode;
  ref?: Ref<HTMLElement>;
}

/** Something that waits for the user. It is announced, and never takes the focus. */
export function Panel({ icon: Icon, title, tone = 'needs-you', aside, actions, children, ref }: PanelProps): ReactNode {
  return (
    <section ref={ref} className={styles.panel} data-tone={tone} aria-label={title} tabIndex={-1}>
      <div className={styles.head}>
        <h2>
          <Icon />
          <span role="alert">{title}</span>
        </h2>
        {aside}
      </div>
      {children && <div className={styles.body}>{children}</div>}
      {actions && <div className={styles.actions}>{actions}</div>}
    </section>
  );
}

import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './line.module.css';
import { setOpen } from './view-store.ts';

export type Tone = 'quiet' | 'needs-you' | 'broken';

interface LineProps {
  icon: ReactNode;
  label: string;
  tone?: Tone;
  target?: ReactNode;
  /** Small facts after the target, such as a duration. */
  facts?: ReactNode;
  /** Without it the line does not open. */
  toggle?: { id: string; isOpen: boolean };
  /** Drawn under the line, indented. */
  children?: ReactNode;
}

/** The one shape of everything that is not a message: an icon, a few words, and detail that opens in place. */
export function Line({ icon, label, tone, target, facts, toggle, children }: LineProps): ReactNode {
  const content = (
    <>
      {icon}
      <span className={styles.label}>{label}</span> {target && <span className={styles.target}>{target}</span>}{' '}
      <span className={styles.facts}>{facts}</span>
    </>
  );
  return (
    <>
      {toggle ? (
        <button
          type="button"
          className={styles.line}
          data-tone={tone}
          aria-expanded={toggle.isOpen}
          onClick={() => setOpen(toggle.id, !toggle.isOpen)}
        >
          {content}
          <ChevronRight className={styles.chevron} />
        </button>
      ) : (
        <div className={styles.line} data-tone={tone}>
          {content}
        </div>
      )}
      {children && <div className={styles.detail}>{children}</div>}
    </>
  );
}

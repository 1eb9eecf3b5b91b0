import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { clip } from '#shared/format.ts';
import type { Query } from '../state/use-query.ts';
import { IconButton } from '../ui/button.tsx';
import { Scrollable } from '../ui/scrollable.tsx';
import { ErrorState, Spinner } from '../ui/states.tsx';
import styles from './parts.module.css';

// What the inspector's panes have in common.

export function Loaded<Data>({ query, children }: { query: Query<Data>; children(data: Data): ReactNode }): ReactNode {
  if (query.failure) return <ErrorState failure={query.failure} onRetry={query.reload} />;
  if (query.data !== undefined) return children(query.data);
  return (
    <div className={styles.loading} role="status" aria-label="Loading">
      <Spinner />
    </div>
  );
}

export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.toolbar}>{children}</div>;
}

/** The part of a pane that scrolls. */
export function Scroller({ children }: { children: ReactNode }): ReactNode {
  return <Scrollable className={styles.scroller}>{children}</Scrollable>;
}

interface SectionProps {
  title: string;
  hint?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, hint, action, children }: SectionProps): ReactNode {
  return (
    <section className={styles.section} aria-label={title}>
      <div className={styles.heading}>
        <h2>{title}</h2>
        {action}
      </div>
      {hint && <Hint>{hint}</Hint>}
      {children}
    </section>
  );
}

export function Hint({ children }: { children: ReactNode }): ReactNode {
  return <p className={styles.hint}>{children}</p>;
}

interface StepperProps<Item> {
  noun: string;
  previous: Item | undefined;
  next: Item | undefined;
  onStep(item: Item): void;
}

export function Stepper<Item>({ noun, previous, next, onStep }: StepperProps<Item>): ReactNode {
  // A truly disabled button would drop the keyboard's focus at the last step.
  const stepTo = (item: Item | undefined): object => ({
    repeats: true,
    'aria-disabled': item === undefined,
    onClick: () => item !== undefined && onStep(item),
  });
  return (
    <div className={styles.stepper}>
      <IconButton icon={ChevronLeft} size="small" label={`Previous ${noun}`} {...stepTo(previous)} />
      <IconButton icon={ChevronRight} size="small" label={`Next ${noun}`} {...stepTo(next)} />
    </div>
  );
}

/** Text exactly as it is. Past `limit` characters, the rest waits behind a button. */
export function Verbatim({ text, limit, code }: { text: string; limit: number; code?: boolean }): ReactNode {
  const [isWhole, setIsWhole] = useState(false);
  return (
    <div className={styles.verbatim}>
      {code ? <pre>{isWhole ? text : clip(text, limit)}</pre> : <p>{isWhole ? text : clip(text, limit)}</p>}
      {text.length > limit && (
        <button type="button" className={styles.more} onClick={() => setIsWhole(!isWhole)}>
          {isWhole ? 'Show less' : `Show all ${text.length.toLocaleString('en')} characters`}
        </button>
      )}
    </div>
  );
}

const pageLength = 30;

/** The latest items of a list that can grow without bound, newest first, and the button that shows more. */
export function useLatest<Item>(items: readonly Item[]): [Item[], ReactNode] {
  const [shown, setShown] = useState(pageLength);
  const more = items.length > shown && (
    <button type="button" className={styles.more} onClick={() => setShown(shown * 2)}>
      Show earlier ones ({items.length - shown})
    </button>
  );
  return [items.slice(-shown).reverse(), more];
}

/** What a pane shows, above the toolbar that chooses how. */
export function Title({
  title,
  detail,
  action,
}: {
  title: ReactNode;
  detail: ReactNode;
  action: ReactNode;
}): ReactNode {
  return (
    <div className={styles.title}>
      <h2>{title}</h2>
      {action}
      <Hint>{detail}</Hint>
    </div>
  );
}

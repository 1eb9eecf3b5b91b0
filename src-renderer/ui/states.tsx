import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Failure } from '#shared/errors.ts';
import { Button } from './button.tsx';
import styles from './states.module.css';

interface EmptyStateProps {
  icon?: LucideIcon;
  title?: string;
  /** One sentence. */
  children: ReactNode;
  action?: ReactNode;
}

export function EmptyState({ icon: Icon, title, children, action }: EmptyStateProps): ReactNode {
  return (
    <div className={styles.state}>
      {Icon && <Icon />}
      {title && <strong>{title}</strong>}
      <p>{children}</p>
      {action}
    </div>
  );
}

export function ErrorState({ failure, onRetry }: { failure: Failure; onRetry?(): void }): ReactNode {
  return (
    <div className={styles.state} role="alert">
      <CircleAlert className={styles.broken} />
      <p>{failure.message}</p>
      {onRetry && <Button onClick={() => onRetry()}>Try again</Button>}
    </div>
  );
}

interface NoticeProps {
  tone?: 'plain' | 'needs-you' | 'broken';
  children: ReactNode;
  action?: ReactNode;
}

/** A sentence or two in the flow of a pane. */
export function Notice({ tone = 'plain', children, action }: NoticeProps): ReactNode {
  const Icon = { plain: Info, 'needs-you': TriangleAlert, broken: CircleAlert }[tone];
  return (
    <div className={styles.notice} data-tone={tone} role={tone === 'broken' ? 'alert' : 'status'}>
      <Icon />
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className={styles.spinner} />;
}

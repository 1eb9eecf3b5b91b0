import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import { Component, type ComponentType, type ReactNode, useEffect, useState } from 'react';
import { type Failure, toFailure } from '#shared/errors.ts';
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

/**
 * A component that is loaded when first rendered, inside a `Boundary`. React's own `lazy` would do, but Suspense holds
 * back what it has loaded for 300 ms.
 */
export function lazily<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  let Loaded: ComponentType<Props> | undefined;
  return function Lazy(props: Props): ReactNode {
    const [outcome, setOutcome] = useState<{ error?: unknown }>();
    const Shown = Loaded;
    useEffect(() => {
      if (Shown) return;
      load().then(
        (component) => {
          Loaded = component;
          setOutcome({});
        },
        (error) => setOutcome({ error }),
      );
    }, []);
    if (outcome?.error) throw outcome.error;
    return Shown && <Shown {...props} />;
  };
}

/** Holds a pane that loads on demand, and keeps a fault in it from blanking the window. */
export class Boundary extends Component<{ children: ReactNode }, { failure?: Failure }> {
  override state: { failure?: Failure } = {};

  static getDerivedStateFromError(error: unknown): { failure: Failure } {
    return { failure: toFailure(error) };
  }

  override render(): ReactNode {
    const { failure } = this.state;
    if (failure) return <ErrorState failure={failure} onRetry={() => this.setState({ failure: undefined })} />;
    return this.props.children;
  }
}

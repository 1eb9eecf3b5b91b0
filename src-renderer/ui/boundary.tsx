import { Component, type ComponentType, type ReactNode, useEffect, useState } from 'react';
import { type Failure, toFailure } from '#shared/errors.ts';
import { ErrorState } from './states.tsx';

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

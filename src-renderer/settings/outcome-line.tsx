import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { openSettings } from '../state/layout-store.ts';
import { Button } from '../ui/button.tsx';
import { Notice, Spinner } from '../ui/states.tsx';
import styles from './settings.module.css';

export interface Outcome {
  kind: 'busy' | 'saved' | 'plain' | 'broken';
  text: string;
}

/** How a test or a download is going. It comes into view, since it may be below the page's fold. */
export function OutcomeLine({ kind, text }: Outcome): ReactNode {
  return (
    <div key={kind} ref={reveal}>
      {kind === 'plain' || kind === 'broken' ? (
        <Notice tone={kind}>{text}</Notice>
      ) : (
        <p className={styles.outcome} role="status">
          {kind === 'busy' ? <Spinner /> : <CircleCheck />}
          {text}
          {kind === 'saved' && (
            <Button size="small" onClick={() => openSettings(null)}>
              Done
            </Button>
          )}
        </p>
      )}
    </div>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

import { Eye, Split } from 'lucide-react';
import type { ReactNode } from 'react';
import { inspect } from '../../state/layout-store.ts';
import { Button } from '../../ui/button.tsx';
import { Distribution, percent } from '../parts/distribution.tsx';
import type { Step } from './rows.ts';
import styles from './timeline.module.css';
import { setOpen, useIsOpen } from './view-store.ts';

/** The ways into how a step was decided, after any buttons of the row's own. */
export function StepActions({ id, step, children }: { id: string; step: Step; children?: ReactNode }): ReactNode {
  const { promptSeq, route } = step;
  const routeId = `route-${id}`;
  const showsRoute = useIsOpen(routeId);
  return (
    <>
      <div className={styles.actions}>
        {children}
        {promptSeq && <PromptButton seq={promptSeq}>What the model saw</PromptButton>}
        {route && (
          <Button
            variant="ghost"
            size="small"
            icon={Split}
            aria-expanded={showsRoute}
            onClick={() => setOpen(routeId, !showsRoute)}
          >
            Router: {route.choice} {percent(route.probabilities?.[route.choice] ?? route.confidence)}
          </Button>
        )}
      </div>
      {showsRoute && route?.probabilities && <Distribution probabilities={route.probabilities} />}
      {showsRoute && route?.promptSeq && (
        <div className={styles.actions}>
          <PromptButton seq={route.promptSeq}>What the router saw</PromptButton>
        </div>
      )}
    </>
  );
}

function PromptButton({ seq, children }: { seq: number; children: string }): ReactNode {
  return (
    <Button variant="ghost" size="small" icon={Eye} onClick={() => inspect({ tab: 'prompt', seq })}>
      {children}
    </Button>
  );
}

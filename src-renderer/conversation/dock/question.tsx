import { MessageCircleQuestion } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { focusComposer } from '../../state/drafts.ts';
import { useSessionId } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import styles from './dock.module.css';
import { Panel } from './panel.tsx';

/** The answers that the agent offers. Any other is typed into the composer. */
export function Question({ answers }: { answers: string[] }): ReactNode {
  const id = useSessionId();
  const panel = useRef<HTMLElement>(null);
  const [isBusy, run] = useAction();
  useCommand('approval.focus', () => panel.current?.focus());
  return (
    <Panel ref={panel} icon={MessageCircleQuestion} title="Pick an answer, or write your own below">
      <div className={styles.answers}>
        {answers.map((text, index) => (
          <Button
            key={index}
            disabled={isBusy}
            onClick={() => run(call('session.send', { id, text })).then(focusComposer)}
          >
            {text}
          </Button>
        ))}
      </div>
    </Panel>
  );
}

import { ListChecks } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { focusComposer } from '../../state/drafts.ts';
import { useSessionId } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { usePlanEdits } from '../parts/use-plan-edits.ts';
import styles from './dock.module.css';
import { Panel } from './panel.tsx';

export function PlanDecision({ plan }: { plan: string }): ReactNode {
  const id = useSessionId();
  const panel = useRef<HTMLElement>(null);
  const [edited, edit] = usePlanEdits();
  const text = edited ?? plan;
  const isEdited = edited !== undefined;
  const [isEditing, setEditing] = useState(false);
  const [isBusy, run] = useAction();
  useCommand('approval.focus', () => panel.current?.focus());

  async function approve(): Promise<void> {
    await call('session.approvePlan', { id, text });
    edit(undefined);
    focusComposer();
  }

  const approveButton = (
    <Button variant="primary" disabled={isBusy || !text.trim()} onClick={() => run(approve())}>
      {isEdited ? 'Approve your version' : 'Approve and start'}
    </Button>
  );
  const discardButton = isEdited && (
    <Button variant="ghost" onClick={() => edit(undefined)}>
      Discard your edits
    </Button>
  );
  return (
    <Panel
      ref={panel}
      icon={ListChecks}
      title="Approve the plan, or send it back with comments below"
      actions={
        <>
          {discardButton}
          <Button onClick={() => setEditing(true)}>Edit…</Button>
          {approveButton}
        </>
      }
    >
      {isEditing && (
        <Dialog
          title="Edit the plan"
          description="What you approve is pinned word for word."
          className={styles.planDialog}
          onClose={() => setEditing(false)}
          actions={
            <>
              {discardButton}
              {approveButton}
            </>
          }
        >
          <TextArea autoFocus aria-label="Plan" value={text} onChange={({ target }) => edit(target.value)} />
        </Dialog>
      )}
    </Panel>
  );
}

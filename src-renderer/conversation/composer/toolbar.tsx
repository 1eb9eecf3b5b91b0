import { ArrowUp, ListChecks, Paperclip, Square } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { pendingApproval } from '#shared/session/wait.ts';
import type { Mode } from '#shared/settings.ts';
import { useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { useSession } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import styles from './composer.module.css';
import { ModeChip } from './mode-chip.tsx';
import { ModelButton, type ModelState } from './model-button.tsx';

interface ToolbarProps {
  mode?: Mode;
  onMode(mode: Mode): void;
  planning: boolean;
  onPlanning(on: boolean): void;
  model: ModelState;
  onAttach(files: File[]): void;
  canSend: boolean;
  onSend(steering: boolean): void;
}

export function Toolbar({
  mode,
  onMode,
  planning,
  onPlanning,
  model,
  onAttach,
  canSend,
  onSend,
}: ToolbarProps): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const queues = useIsUnderway();
  useCommand('session.plan', () => onPlanning(!planning));
  return (
    <div className={styles.toolbar}>
      <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onAttach([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      {mode && <ModeChip mode={mode} onChange={onMode} />}
      <IconButton
        icon={ListChecks}
        label="Plan first"
        command="session.plan"
        className={styles.plan}
        aria-pressed={planning}
      >
        {planning && 'Plan'}
      </IconButton>
      <ModelButton model={model} />
      <span className={styles.spacer} />
      {queues && canSend && (
        <>
          <Button variant="ghost" title="Deliver it at the next step of this request" onClick={() => onSend(true)}>
            Steer
          </Button>
          <Button title="Deliver it after the answer" onClick={() => onSend(false)}>
            Queue
          </Button>
        </>
      )}
      <StopButton />
      {!queues && (
        <IconButton
          variant={canSend ? 'primary' : 'secondary'}
          icon={ArrowUp}
          label="Send"
          disabled={!canSend}
          onClick={() => onSend(false)}
        />
      )}
    </div>
  );
}

/** It is there while there is something that this process can stop. */
export function StopButton(): ReactNode {
  const id = useSessionId();
  const isUnderway = useIsUnderway();
  const canStop = useSession(({ live, heldElsewhere }) => !heldElsewhere && (isUnderway || live.commandRunning));
  useCommand('session.stop', () => call('session.stop', { id }), canStop);
  return (
    canStop && (
      <IconButton variant="secondary" icon={Square} label="Stop" command="session.stop" className={styles.stop} />
    )
  );
}

/** A request is being worked on, or waits for an approval. */
function useIsUnderway(): boolean {
  return useSession(({ live, state }) => live.running || pendingApproval(state) !== undefined);
}

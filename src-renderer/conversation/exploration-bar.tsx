import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../state/connection.ts';
import { openSession, useSession } from '../state/session-store.ts';
import { useSessionId, useStatus } from '../state/status.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';

/** It takes the composer's place in an exploration, which can be read and stopped but takes no messages. */
export function ExplorationBar({ parentId }: { parentId: string }): ReactNode {
  const id = useSessionId();
  const status = useStatus();
  const canStop = useSession(({ heldElsewhere }) => !heldElsewhere) && status === 'working';
  const wasInterrupted = status === 'interrupted' || status === 'review';
  const actions = (
    <>
      {canStop && (
        <Button size="small" onClick={() => attempt(call('session.stop', { id }))}>
          Stop it
        </Button>
      )}
      <Button size="small" icon={ArrowLeft} onClick={() => openSession(parentId)}>
        Back to the session
      </Button>
    </>
  );
  return (
    <Notice action={actions}>
      {wasInterrupted
        ? 'This exploration was interrupted. It could only read, so there is nothing to review.'
        : 'An exploration only reads. The agent gets its answer and nothing else.'}
    </Notice>
  );
}

import { FileWarning } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Failure } from '#shared/errors.ts';
import { Conversation } from '../conversation/conversation.tsx';
import { MissingWorktree } from '../git/worktree-choice.tsx';
import { call, useConnection } from '../state/connection.ts';
import { openSettings, useProject } from '../state/layout-store.ts';
import { useIsSample } from '../state/sample.ts';
import { locateFolder } from '../state/session-actions.ts';
import { refreshSession, useSession } from '../state/session-store.ts';
import { reloadSessions } from '../state/sessions-store.ts';
import { reloadSettings, useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { Boundary } from '../ui/boundary.tsx';
import { Button } from '../ui/button.tsx';
import { EmptyState, ErrorState, Notice } from '../ui/states.tsx';
import { Welcome } from '../welcome/welcome.tsx';
import styles from './frame.module.css';

/** What lies under the title row: the conversation, or the reason that there is none. */
export function SessionPane(): ReactNode {
  const id = useSession((session) => session.id);
  const phase = useSession((session) => session.phase);
  const failure = useSession((session) => session.failure);
  const workspace = useProject();
  return (
    <>
      <div className={styles.notices}>
        <Obstacle />
        <MissingWorktree />
      </div>
      <Boundary key={id ?? workspace}>
        {id && failure && <Unreadable id={id} failure={failure} />}
        {phase === 'ready' && (id || workspace ? <Conversation /> : <Welcome />)}
      </Boundary>
    </>
  );
}

/** The one thing that most stands in the way of work, with its remedy. */
function Obstacle(): ReactNode {
  const coreStatus = useConnection(({ status }) => status);
  const isMissing = useSession((session) => session.workspaceMissing);
  const isHeld = useSession((session) => session.heldElsewhere);
  const hasOwnModel = useSession(({ state }) => state.model?.provider !== undefined);
  const { models, failure } = useSettings();
  const workspace = useProject();
  const isSample = useIsSample();
  useEffect(() => {
    if (!isHeld) return undefined;
    // A process that is killed writes nothing more, so only its lock shows that it has gone.
    const timer = setInterval(() => void refreshSession().then(reloadSessions), 2000);
    return () => clearInterval(timer);
  }, [isHeld]);
  const button = (label: string, act: () => unknown): ReactNode => (
    <Button size="small" onClick={() => attempt(Promise.resolve(act()))}>
      {label}
    </Button>
  );

  if (coreStatus === 'restarting') return <Notice tone="needs-you">Belay’s core stopped. Starting another…</Notice>;
  if (coreStatus === 'failed') {
    return (
      <Notice tone="broken" action={button('Start it again', () => call('desktop.restartCore', {}))}>
        Belay’s core keeps stopping. Your sessions are safe on disk.
      </Notice>
    );
  }
  if (failure)
    return (
      <Notice tone="broken" action={button('Read it again', reloadSettings)}>
        {failure.message}
      </Notice>
    );
  if (isMissing) {
    return (
      <Notice
        tone="needs-you"
        action={button('Locate folder…', () => locateFolder(workspace ?? '', useSession.getState().state))}
      >
        {workspace
          ? `${workspace} is no longer there. If it was moved or renamed, point its sessions at the new place.`
          : 'The record of this session’s folder was lost. Point the session at its folder.'}
      </Notice>
    );
  }
  if (!workspace) return null;
  if (isHeld) {
    return (
      <Notice>
        Another Belay process is working in this session. It has one writer at a time, so here you can only read it.
      </Notice>
    );
  }
  if (!models || models.ready || isSample !== false || (hasOwnModel && !models.router?.problem)) return null;
  const page = models.generator.problem ? 'models' : 'router';
  return (
    <Notice
      tone="needs-you"
      action={button(page === 'models' ? 'Connect a model' : 'Set up the router', () => openSettings(page))}
    >
      {page === 'models' ? 'Belay needs a model before it can work here.' : models.router?.problem?.message}
    </Notice>
  );
}

function Unreadable({ id, failure }: { id: string; failure: Failure }): ReactNode {
  async function recover(): Promise<void> {
    await call('session.recover', { id });
    await Promise.all([refreshSession(), reloadSessions()]);
  }

  if (failure.code !== 'DamagedLog') return <ErrorState failure={failure} onRetry={refreshSession} />;
  const action = (
    <Button variant="primary" onClick={() => attempt(recover())}>
      Repair the log
    </Button>
  );
  return (
    <EmptyState icon={FileWarning} title="This session’s log is damaged" action={action}>
      {failure.message}
    </EmptyState>
  );
}

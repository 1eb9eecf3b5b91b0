import { type ReactNode, useEffect } from 'react';
import { originOf } from '#shared/session/exploration.ts';
import { WorktreeChoice } from '../git/worktree-choice.tsx';
import { useFolderName } from '../state/folders.ts';
import { useWorkspace } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { useStatus } from '../state/status.ts';
import { Boundary, lazily } from '../ui/boundary.tsx';
import { classes } from '../ui/classes.ts';
import { attachDropped } from './composer/attach.ts';
import { Composer } from './composer/composer.tsx';
import styles from './conversation.module.css';
import { ExplorationBar } from './exploration-bar.tsx';
import { InterruptionHint, McpHint, PersonalHint } from './hints.tsx';
import parts from './parts/parts.module.css';
import './streams.ts';

const loadTimeline = (): Promise<() => ReactNode> => import('./timeline/timeline.tsx').then(({ Timeline }) => Timeline);
const Timeline = lazily(loadTimeline);
const Dock = lazily(async () => (await import('./dock/dock.tsx')).Dock);
const Review = lazily(async () => (await import('./review/review.tsx')).Review);

export function Conversation(): ReactNode {
  const isNew = useSession(({ id }) => id === null);
  const parentId = useSession(({ id }) => originOf(id)?.sessionId);
  const needsReview = useStatus() === 'review' && !parentId;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the composer has a button for attaching too.
    <div className={styles.conversation} data-new={isNew || undefined} onDrop={parentId ? undefined : attachDropped}>
      <div className={styles.main}>
        <Boundary>{isNew ? <NewSession /> : needsReview ? <Review timeline={<Timeline />} /> : <Timeline />}</Boundary>
      </div>
      <div className={classes(parts.column, styles.foot)}>
        {parentId ? <ExplorationBar parentId={parentId} /> : <Controls isNew={isNew} />}
      </div>
    </div>
  );
}

function Controls({ isNew }: { isNew: boolean }): ReactNode {
  return (
    <>
      <Boundary>{!isNew && <Dock />}</Boundary>
      <Composer />
      {isNew && <WorktreeChoice />}
      {isNew && <InterruptionHint />}
      {isNew && <PersonalHint />}
      <McpHint isNew={isNew} />
    </>
  );
}

function NewSession(): ReactNode {
  const folderName = useFolderName();
  const workspace = useWorkspace() ?? '';
  // The timeline is fetched while the first message is being typed.
  useEffect(() => void requestIdleCallback(loadTimeline), []);
  return (
    <div className={classes(parts.column, styles.greeting)}>
      <h2>What shall we do in {folderName(workspace)}?</h2>
      <p>{workspace}</p>
    </div>
  );
}

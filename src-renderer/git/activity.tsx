import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../state/connection.ts';
import { useSession } from '../state/session-store.ts';
import { attempt } from '../state/toast.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Link } from '../ui/link.tsx';
import { Scrollable } from '../ui/scrollable.tsx';
import { Notice, Spinner } from '../ui/states.tsx';
import styles from './git.module.css';
import { dismissOutcome, useGitActivity } from './git-store.ts';

const tones = { ok: 'plain', conflicts: 'needs-you', failed: 'broken' } as const;

/** The session's git action while it runs, and then how it ended. */
export function GitActivity({ id }: { id: string }): ReactNode {
  const { doing, outcome } = useGitActivity(id);
  const unfinished = useSession(({ state }) => state.gitAction);
  if (doing) return <Working text={doing} onStop={() => attempt(call('git.stop', { id }))} />;
  if (!outcome) {
    const what = `A git action (${unfinished?.replace('_', ' ')}) began and has not finished.`;
    return unfinished && <Notice tone="needs-you">{what} Check how far it got, and do it again if need be.</Notice>;
  }
  const { status, summary, output, conflicts, url } = outcome;
  const detail = conflicts?.length ? conflicts.join('\n') : status === 'failed' && output;
  const dismiss = <IconButton size="small" icon={X} label="Dismiss" onClick={() => dismissOutcome(id)} />;
  return (
    <>
      <Notice tone={tones[status]} action={dismiss}>
        {url ? <Link href={url}>{summary}</Link> : summary}
      </Notice>
      {detail && (
        <Listing label={conflicts?.length ? 'Files with conflicts' : 'Output'}>
          {detail}
          {!conflicts?.length && <div ref={showEnd} />}
        </Listing>
      )}
    </>
  );
}

/** The reason for a failure comes after all that the hooks did well. */
function showEnd(end: HTMLElement | null): void {
  end?.scrollIntoView({ block: 'nearest' });
}

export function Working({ text, onStop }: { text: string; onStop(): void }): ReactNode {
  return (
    <div className={styles.line} role="status">
      <Spinner />
      <p>{text}</p>
      <Button size="small" onClick={onStop}>
        Stop
      </Button>
    </div>
  );
}

export function Listing({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Scrollable className={styles.listing} role="region" aria-label={label}>
      {children}
    </Scrollable>
  );
}

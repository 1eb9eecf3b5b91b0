import type { ReactNode } from 'react';
import { count } from '#shared/format.ts';
import { call } from '../state/connection.ts';
import { useFieldDraft } from '../state/drafts.ts';
import { useSession } from '../state/session-store.ts';
import { useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Labelled, LabelledField, TextArea } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { GitActivity } from './activity.tsx';
import styles from './git.module.css';
import { perform, useGitActivity, useGitStatus } from './git-store.ts';

export function PullRequestDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const status = useGitStatus();
  const sessionTitle = useSession(({ state }) => state.title);
  const [title, setTitle] = useFieldDraft('pull-request-title', sessionTitle);
  const [body, setBody] = useFieldDraft('pull-request-body', '');
  const uncommitted = useQuery('git.changes', { id, against: 'commit' }).data?.files.length ?? 0;
  const { doing, outcome } = useGitActivity(id);
  const isDone = outcome?.status === 'ok';

  async function open(): Promise<void> {
    const result = await perform(id, 'Opening the pull request…', () => call('git.pullRequest', { id, title, body }));
    if (result?.status !== 'ok') return;
    setTitle(undefined);
    setBody(undefined);
  }

  const actions = !isDone && (
    <Button variant="primary" disabled={!title.trim() || Boolean(doing)} onClick={open}>
      Push and open
    </Button>
  );
  const description = `Belay pushes ${status?.branch} to ${status?.remote}, and opens the pull request with your own gh.`;
  return (
    <Dialog
      title="Open a pull request"
      description={description}
      className={styles.dialog}
      cancel={isDone || doing ? 'Close' : 'Cancel'}
      actions={actions}
      onClose={onClose}
    >
      {!isDone && (
        <>
          <LabelledField label="Title" value={title} onChange={({ target }) => setTitle(target.value)} />
          <Labelled label="Description">
            {(control) => (
              <TextArea
                {...control}
                className={styles.message}
                value={body}
                onChange={({ target }) => setBody(target.value)}
              />
            )}
          </Labelled>
          {uncommitted > 0 && (
            <Notice tone="needs-you">The uncommitted changes to {count(uncommitted, 'file')} will not be in it.</Notice>
          )}
        </>
      )}
      <GitActivity id={id} />
    </Dialog>
  );
}

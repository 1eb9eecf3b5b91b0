import { type ReactNode, useState } from 'react';
import { isEmptyWork, type WorktreeEnding, type WorktreeWork } from '#shared/api/git.ts';
import { count } from '#shared/format.ts';
import { FileFacts } from '../changes/file-facts.tsx';
import { call } from '../state/connection.ts';
import { addToDraft, useFieldDraft } from '../state/drafts.ts';
import { inspect } from '../state/layout-store.ts';
import { useOutsideChanges } from '../state/outside-changes.ts';
import { useSession } from '../state/session-store.ts';
import { useLiveness } from '../state/status.ts';
import { useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { TextArea } from '../ui/fields.tsx';
import { RadioGroup } from '../ui/radio-group.tsx';
import { ErrorState, Notice, Spinner } from '../ui/states.tsx';
import { GitActivity, Listing } from './activity.tsx';
import styles from './git.module.css';
import { dismissOutcome, perform, useGitActivity } from './git-store.ts';

const maxListed = 300;
const words: Record<WorktreeEnding, { button: string; doing: string }> = {
  merge: { button: 'Merge', doing: 'Merging…' },
  bring_back: { button: 'Bring back', doing: 'Bringing the work back…' },
  discard: { button: 'Discard', doing: 'Discarding…' },
};

/** Shows all that a worktree holds, and ends it in one of three ways. */
export function FinishDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const isInWorktree = useSession(({ state }) => state.worktree !== undefined);
  const title = useSession(({ state }) => state.title);
  const { running } = useLiveness();
  const revision = `${useOutsideChanges()} ${running}`;
  const { data: work, failure, reload } = useQuery('worktree.work', isInWorktree ? { id } : null, revision);
  const { doing, outcome } = useGitActivity(id);
  const [picked, pick] = useState<WorktreeEnding>('merge');
  const [message, setMessage] = useFieldDraft('commit-message', '');
  const ending = work && isEmptyWork(work) ? 'discard' : picked;
  // A small window has no room for a hook's output under the list, so a failure takes the list's place.
  const hasFailed = outcome?.status === 'failed';
  const shown = hasFailed ? undefined : work;
  const needsAgent = ending === 'merge' && Boolean(work?.mergeConflicts.length);

  async function finish({ fingerprint }: WorktreeWork): Promise<void> {
    const request = { id, ending, fingerprint, message: message.trim() || undefined };
    const result = await perform(id, words[ending].doing, () => call('worktree.end', request));
    if (result?.status === 'ok' && ending === 'merge') setMessage(undefined);
    if (result?.status !== 'failed' && ending === 'bring_back') inspect({ tab: 'changes', against: 'commit' });
  }

  function askAgent({ into }: WorktreeWork): void {
    onClose();
    addToDraft(`Commit your work, merge ${into} into this branch, resolve the conflicts and commit the merge.`);
  }

  const actions = (
    <>
      {hasFailed && (
        <Button autoFocus variant="primary" onClick={() => dismissOutcome(id)}>
          Back
        </Button>
      )}
      {shown && (
        <Button
          variant={ending === 'discard' ? 'danger' : 'primary'}
          disabled={Boolean(doing) || running}
          onClick={() => (needsAgent ? askAgent(shown) : finish(shown))}
        >
          {needsAgent ? 'Ask the agent to resolve them' : words[ending].button}
        </Button>
      )}
    </>
  );
  const description = isInWorktree
    ? 'Afterwards the worktree and its branch are removed, and the session goes on in your checkout.'
    : 'The worktree is removed. The session goes on in your checkout.';
  return (
    <Dialog
      title="Finish the worktree"
      description={description}
      className={styles.dialog}
      cancel={isInWorktree && !doing ? 'Cancel' : 'Close'}
      actions={actions}
      onClose={onClose}
    >
      {isInWorktree && !work && (failure ? <ErrorState failure={failure} onRetry={reload} /> : <Spinner />)}
      {shown && <WorkList work={shown} />}
      {shown && !isEmptyWork(shown) && (
        <RadioGroup
          label="What becomes of the work"
          hidesLabel
          value={ending}
          options={endingsOf(shown)}
          onChange={pick}
          disabled={Boolean(doing)}
        />
      )}
      {shown?.hasUncommitted && ending === 'merge' && !needsAgent && (
        <TextArea
          className={styles.message}
          aria-label="Message for what is not yet committed"
          placeholder={`Commit message. By default: ${title}`}
          value={message}
          onChange={({ target }) => setMessage(target.value)}
        />
      )}
      {running && <Notice>You can finish once the agent has stopped.</Notice>}
      {(isInWorktree || outcome || doing) && <GitActivity id={id} />}
    </Dialog>
  );
}

function endingsOf(work: WorktreeWork): { value: WorktreeEnding; label: string; description: string }[] {
  const { into = 'your branch', baseMoved, mergeConflicts, bringBackConflicts } = work;
  const named = (paths: string[]): string => (paths.length > 3 ? count(paths.length, 'file') : paths.join(', '));
  const moved = baseMoved > 0 ? `${into} has gained ${count(baseMoved, 'commit')} since. ` : '';
  const merge =
    mergeConflicts.length > 0
      ? `There are conflicts in ${named(mergeConflicts)}.`
      : 'Your uncommitted edits stay as they are.';
  const bringBack =
    bringBackConflicts.length > 0
      ? `It conflicts with your checkout in ${named(bringBackConflicts)}. Both versions are kept, between markers.`
      : 'It is combined with your own edits, and nothing is staged.';
  return [
    { value: 'merge', label: `Merge into ${into}`, description: moved + merge },
    { value: 'bring_back', label: 'Bring back as uncommitted changes', description: bringBack },
    { value: 'discard', label: 'Discard', description: 'All that is listed above is deleted.' },
  ];
}

function WorkList({ work }: { work: WorktreeWork }): ReactNode {
  const { branch, commits, files, lost, isMissing } = work;
  if (isEmptyWork(work)) return <p className={styles.weak}>{branch} holds no work that is not merged.</p>;
  const omitted = Math.max(0, files.length - maxListed) + Math.max(0, commits.length - maxListed);
  return (
    <>
      <p className={styles.weak}>
        {branch}: {count(commits.length, 'commit')}, {count(files.length, 'changed file')}.
        {isMissing && ' Its folder was deleted, so only what was committed is left.'}
      </p>
      <Listing label="The work">
        {lost.map((path) => (
          <p key={path} className={styles.entry} data-lost>
            <span title={path}>{path}</span>
            <small>Not in git, so it is deleted</small>
          </p>
        ))}
        {commits.slice(0, maxListed).map((subject, index) => (
          <p key={index} className={styles.entry}>
            <span title={subject}>{subject}</span>
            <small>Commit</small>
          </p>
        ))}
        {files.slice(0, maxListed).map((file) => (
          <p key={file.path} className={styles.entry}>
            <span title={file.path}>{file.path}</span>
            <FileFacts file={file} />
          </p>
        ))}
        {omitted > 0 && <p className={styles.entry}>and {omitted} more</p>}
      </Listing>
    </>
  );
}

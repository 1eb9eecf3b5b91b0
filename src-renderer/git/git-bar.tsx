import { ArrowUpFromLine, Sparkles } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { count } from '#shared/format.ts';
import { runCommand } from '../state/commands.ts';
import { call } from '../state/connection.ts';
import { useFieldDraft } from '../state/drafts.ts';
import { useSession } from '../state/session-store.ts';
import { useLiveness } from '../state/status.ts';
import { Button } from '../ui/button.tsx';
import { TextArea } from '../ui/fields.tsx';
import { GitActivity } from './activity.tsx';
import { useWantsMessage } from './branch-menu.tsx';
import styles from './git.module.css';
import { perform, useGitActivity, useGitStatus } from './git-store.ts';

interface GitBarProps {
  id: string;
  /** The files that a commit would take. Absent when there is nothing to choose from. */
  chosen?: string[];
  /** Shown before the buttons of a commit. */
  chooser?: ReactNode;
}

/** Under a git comparison: the commit while there is one to make, and then the steps that follow it. */
export function GitBar({ id, chosen, chooser }: GitBarProps): ReactNode {
  const status = useGitStatus();
  const isInWorktree = useSession(({ state }) => state.worktree !== undefined);
  const { running } = useLiveness();
  const isOff = useGitActivity(id).doing !== undefined || running;
  const push = status?.remote && status.unpushed > 0 && (
    <Button size="small" icon={ArrowUpFromLine} disabled={isOff} onClick={() => runCommand('git.push')}>
      Push {count(status.unpushed, 'commit')}
    </Button>
  );
  const canPropose = Boolean(status?.remote && status.base);
  return (
    <div className={styles.bar}>
      <GitActivity id={id} />
      {chosen && <CommitForm id={id} paths={chosen} chooser={chooser} isOff={isOff} />}
      {chosen && running && <p className={styles.weak}>You can commit once the agent has stopped.</p>}
      {(push || (!chosen && (canPropose || isInWorktree))) && (
        <div className={styles.buttons}>
          {push}
          {!chosen && canPropose && (
            <Button size="small" onClick={() => runCommand('git.pullRequest')}>
              Pull request…
            </Button>
          )}
          {!chosen && isInWorktree && (
            <Button size="small" onClick={() => runCommand('worktree.finish')}>
              Finish the worktree…
            </Button>
          )}
        </div>
      )}
    </div>
  );
}

function CommitForm({
  id,
  paths,
  chooser,
  isOff,
}: {
  id: string;
  paths: string[];
  chooser: ReactNode;
  isOff: boolean;
}): ReactNode {
  const [message, setMessage] = useFieldDraft('commit-message', '');
  const field = useRef<HTMLTextAreaElement>(null);
  const { doing } = useGitActivity(id);
  const wantsMessage = useWantsMessage();
  useEffect(() => {
    if (wantsMessage) field.current?.focus();
    useWantsMessage.setState(false, true);
  }, [wantsMessage]);
  const canDraft = !isOff && paths.length > 0;
  const canCommit = canDraft && message.trim() !== '';

  async function commit(): Promise<void> {
    field.current?.focus();
    const outcome = await perform(id, 'Committing…', () => call('git.commit', { id, message, paths }));
    if (outcome?.status === 'ok') setMessage(undefined);
  }

  function draft(): void {
    field.current?.focus();
    void perform(id, 'Drafting a message…', async () => {
      const drafted = await call('git.draftMessage', { id, paths });
      // What the user has typed is never replaced.
      setMessage(message.trim() ? `${message.trimEnd()}\n\n${drafted}` : drafted);
      return undefined;
    });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && canCommit) void commit();
  }

  return (
    <>
      <TextArea
        ref={field}
        className={styles.message}
        aria-label="Commit message"
        placeholder="Commit message"
        readOnly={doing !== undefined}
        value={message}
        onChange={({ target }) => setMessage(target.value)}
        onKeyDown={onKeyDown}
      />
      <div className={styles.buttons}>
        {chooser}
        <Button
          size="small"
          variant="ghost"
          icon={Sparkles}
          title="Have the model draft the message"
          disabled={!canDraft}
          onClick={draft}
        >
          Draft
        </Button>
        <Button size="small" variant="primary" disabled={!canCommit} onClick={commit}>
          Commit {count(paths.length, 'file')}
        </Button>
      </div>
    </>
  );
}

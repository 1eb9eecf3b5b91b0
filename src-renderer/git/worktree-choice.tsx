import type { ReactNode } from 'react';
import { create } from 'zustand';
import { runCommand, useCommand } from '../state/commands.ts';
import { call } from '../state/connection.ts';
import { useProject } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { Switch } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { Working } from './activity.tsx';
import styles from './git.module.css';
import { perform, useGitActivity, useGitStatus } from './git-store.ts';

/** For each project, whether its next session gets a worktree, or is getting one now. */
const useChoices = create<Record<string, 'wanted' | 'making' | undefined>>(() => ({}));

/** Has `start` make a new session of `project`, in a worktree if the user has chosen one. */
export async function startAsChosen<Result>(
  project: string,
  start: (worktree: boolean) => Promise<Result>,
): Promise<Result> {
  if (!useChoices.getState()[project]) return start(false);
  useChoices.setState({ [project]: 'making' });
  try {
    return await start(true);
  } finally {
    useChoices.setState({ [project]: 'wanted' });
  }
}

/** Under the composer of a new session, in a repository that has a commit. */
export function WorktreeChoice(): ReactNode {
  const project = useProject() ?? '';
  const status = useGitStatus();
  const choice = useChoices((choices) => choices[project]);
  const isShared = useSessions(({ sessions }) =>
    sessions?.some((one) => one.workspace === project && ['working', 'approval', 'question'].includes(one.status)),
  );
  const choose = (isOn: boolean): void => useChoices.setState({ [project]: isOn ? 'wanted' : undefined });
  const isOffered = Boolean(status?.commit || choice);
  useCommand('worktree.toggle', () => choose(!choice), isOffered && choice !== 'making');
  // The line keeps its room, so that the composer does not jump when git has answered.
  if (!isOffered) return <div className={styles.line} />;
  if (choice === 'making') {
    return (
      <Working text="Making the worktree and setting it up…" onStop={() => attempt(call('git.stop', { project }))} />
    );
  }
  return (
    <div className={styles.line}>
      <Switch label="Work in a worktree" checked={Boolean(choice)} onChange={choose} />
      {choice && <p>A new branch from {status?.branch ?? status?.commit}, without your uncommitted changes.</p>}
      {!choice && isShared && (
        <p role="status" data-urgent>
          Another session is working here. A worktree keeps them apart.
        </p>
      )}
    </div>
  );
}

/** Shown when git no longer finds the open session's worktree. */
export function MissingWorktree(): ReactNode {
  const id = useSession(({ state }) => state.id);
  const branch = useSession(({ state, workspaceMissing }) => !workspaceMissing && state.worktree?.branch);
  const { doing } = useGitActivity(id);
  if (useGitStatus() !== null || !branch || doing) return null;
  const restore = (): Promise<unknown> =>
    perform(id, 'Making the worktree again…', () => attempt(call('worktree.restore', { id })).then(() => undefined));
  const actions = (
    <div className={styles.buttons}>
      <Button size="small" onClick={restore}>
        Make it again
      </Button>
      <Button size="small" onClick={() => runCommand('worktree.finish')}>
        Finish…
      </Button>
    </div>
  );
  return (
    <Notice tone="needs-you" action={actions}>
      This session’s worktree is gone. What was committed is still on {branch}.
    </Notice>
  );
}

import { ArrowUpFromLine, FileDiff, GitBranch, GitCommitHorizontal, GitMerge, GitPullRequest } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { CommandId } from '#shared/commands.ts';
import { count } from '#shared/format.ts';
import { type MenuItem, runCommand, shortcutLabel, useCommand } from '../state/commands.ts';
import { call } from '../state/connection.ts';
import { inspect, useLayout } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { Boundary, lazily } from '../ui/boundary.tsx';
import { Button } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import styles from './git.module.css';
import { dismissOutcome, perform, useGitStatus, useGitWatch } from './git-store.ts';

const FinishDialog = lazily(async () => (await import('./finish-dialog.tsx')).FinishDialog);
const PullRequestDialog = lazily(async () => (await import('./pull-request-dialog.tsx')).PullRequestDialog);
const useDialog = create<{ id?: string; kind?: 'finish' | 'pullRequest' }>(() => ({}));
/** Set by the command, and taken by the message field once it is there. */
export const useWantsMessage = create<boolean>(() => false);

export function openGitDialog(id: string, kind: 'finish' | 'pullRequest'): void {
  dismissOutcome(id);
  useDialog.setState({ id, kind });
}

/** The branch in the title row. In a session it opens a menu of the git commands, which it also registers. */
export function BranchMenu(): ReactNode {
  useGitWatch();
  const status = useGitStatus();
  const id = useSession((session) => (session.phase === 'ready' && session.id) || '');
  const worktree = useSession(({ state }) => state.worktree);
  const dialog = useDialog((open) => open.id === id && open.kind);
  const canPush = Boolean(id && status?.remote && status.commit);
  const canPropose = canPush && Boolean(status?.base);

  function commit(): void {
    inspect({ tab: 'changes', against: 'commit' });
    useWantsMessage.setState(true, true);
  }
  function push(): Promise<unknown> {
    // That is where its progress and its output show.
    const view = useLayout.getState().inspector;
    if (view?.tab !== 'changes' || !view.against) inspect({ tab: 'changes', against: 'commit' });
    return perform(id, 'Pushing…', () => call('git.push', { id }));
  }
  useCommand('git.commit', commit, Boolean(id && status));
  useCommand('git.push', push, canPush);
  useCommand('git.pullRequest', () => openGitDialog(id, 'pullRequest'), canPropose);
  useCommand('worktree.finish', () => openGitDialog(id, 'finish'), Boolean(id && worktree));

  const item = (
    command: CommandId,
    label: string,
    icon: MenuItem['icon'],
    hint = shortcutLabel(command),
  ): MenuItem => ({
    label,
    icon,
    hint,
    onSelect: () => runCommand(command),
  });
  const showBase = (): void => inspect({ tab: 'changes', against: 'base' });
  const items = [
    status?.base && { label: `Compare with ${status.base}`, icon: FileDiff, onSelect: showBase },
    status && item('git.commit', 'Commit…', GitCommitHorizontal),
    canPush && item('git.push', 'Push', ArrowUpFromLine, count(status?.unpushed ?? 0, 'commit')),
    canPropose && item('git.pullRequest', 'Open a pull request…', GitPullRequest),
    worktree && item('worktree.finish', 'Finish the worktree…', GitMerge),
  ].flatMap((one) => one || []);
  const name = status ? (status.branch ?? `detached at ${status.commit}`) : worktree?.branch;
  const look = { className: styles.branch, title: worktree ? `${name}, in the worktree ${worktree.folder}` : name };
  const close = (): void => useDialog.setState({ kind: undefined });
  return (
    <>
      {name && id && (
        <Menu
          items={items}
          trigger={
            <Button variant="ghost" icon={GitBranch} aria-label={`Branch: ${name}`} {...look}>
              <span>{name}</span>
            </Button>
          }
        />
      )}
      {name && !id && (
        <p {...look}>
          <GitBranch />
          <span>{name}</span>
        </p>
      )}
      <Boundary>
        {dialog === 'finish' && <FinishDialog id={id} onClose={close} />}
        {dialog === 'pullRequest' && <PullRequestDialog id={id} onClose={close} />}
      </Boundary>
    </>
  );
}

import { type ReactNode, useState } from 'react';
import { isEmptyWork } from '#shared/api/git.ts';
import { count, formatBytes, oneLine } from '#shared/format.ts';
import { openGitDialog } from '../git/branch-menu.tsx';
import { call } from '../state/connection.ts';
import { useFolderName } from '../state/folders.ts';
import {
  deleteSession,
  type Move,
  moveSessions,
  type Named,
  type SessionQuestion,
  titleOf,
  useSessionDialog,
} from '../state/session-actions.ts';
import { openSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { useJobs, useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';

const close = (): void => useSessionDialog.setState({ open: undefined });

export function SessionDialog(question: SessionQuestion): ReactNode {
  if (question.kind === 'move') return <MoveSessions move={question.move} />;
  return question.kind === 'rename' ? <Rename session={question.session} /> : <Delete session={question.session} />;
}

function MoveSessions({ move }: { move: Move }): ReactNode {
  const { from, to, session, all } = move;
  const others = useSessions(({ sessions = [] }) => sessions.filter(({ project }) => project === to).length);
  const folderName = useFolderName();
  const apply = (sessions: Named[]): Promise<void> => attempt(moveSessions(sessions, move)).then(close);
  const actions = (
    <>
      {session && all.length > 1 && <Button onClick={() => apply([session])}>Only this session</Button>}
      <Button variant="primary" onClick={() => apply(all)}>
        {all.length > 1 ? `Move all ${all.length} sessions` : 'Move the session'}
      </Button>
    </>
  );
  return (
    <Dialog
      title={`Go on in ${folderName(to)}?`}
      description={`${from ? `From ${from} to` : 'In'} ${to}. The folder’s rules and check command go along, and no file is moved. A session’s menu can change its folder again.`}
      cancel="Cancel"
      actions={actions}
      onClose={close}
    >
      {others > 0 && <Notice tone="needs-you">That folder already has {count(others, 'session')} of its own.</Notice>}
    </Dialog>
  );
}

function Rename({ session }: { session: Named }): ReactNode {
  const [text, setText] = useState(session.title);
  const title = text.trim();

  async function rename(): Promise<void> {
    if (title && (await attempt(call('session.rename', { id: session.id, title })))) close();
  }

  const actions = (
    <Button variant="primary" disabled={!title} onClick={rename}>
      Rename
    </Button>
  );
  return (
    <Dialog title="Rename session" cancel="Cancel" actions={actions} onClose={close}>
      <TextField
        aria-label="Title"
        maxLength={200}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onFocus={({ target }) => target.select()}
        onEnter={rename}
      />
    </Dialog>
  );
}

function Delete({ session }: { session: Named }): ReactNode {
  const size = useQuery('session.size', { id: session.id }).data;
  const jobs = useJobs(session.id).data?.filter(({ running }) => running) ?? [];
  const { id } = session;
  const isLastInWorktree = useSessions(({ sessions = [] }) => {
    const folder = sessions.find((one) => one.id === id)?.worktree?.folder;
    return folder !== undefined && sessions.filter(({ worktree }) => worktree?.folder === folder).length === 1;
  });
  const work = useQuery('worktree.work', isLastInWorktree ? { id } : null).data;
  if (work && !isEmptyWork(work)) return <UnmergedWork session={session} branch={work.branch} />;
  const actions = (
    <Button variant="danger" onClick={async () => (await attempt(deleteSession(session))) && close()}>
      Delete
    </Button>
  );
  return (
    <Dialog
      title={`Delete “${titleOf(session)}”?`}
      description={`Its record, saved output and undo copies${size ? ` (${formatBytes(size.bytes)})` : ''} are removed for good${work ? ', and so is its worktree, which holds no work' : ''}. The files in your project stay as they are.`}
      cancel="Cancel"
      actions={actions}
      onClose={close}
    >
      {jobs.length > 0 && (
        <Notice tone="needs-you">
          This also stops {count(jobs.length, 'running job')}:{' '}
          {jobs.map(({ command }) => oneLine(command, 80)).join(', ')}
        </Notice>
      )}
    </Dialog>
  );
}

function UnmergedWork({ session, branch }: { session: Named; branch: string }): ReactNode {
  function show(): void {
    close();
    openSession(session.id);
    openGitDialog(session.id, 'finish');
  }
  const actions = (
    <Button variant="primary" onClick={show}>
      Show the work
    </Button>
  );
  const description = `Its worktree, ${branch}, holds work that is not merged. Merge it, bring it back or discard it first.`;
  return (
    <Dialog
      title={`Delete “${titleOf(session)}”?`}
      description={description}
      cancel="Cancel"
      actions={actions}
      onClose={close}
    />
  );
}

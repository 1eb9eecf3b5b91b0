import { FileDiff, Redo2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { SessionChanges } from '#shared/api/changes.ts';
import type { Comparison } from '#shared/api/git.ts';
import { count, formatBytes, oneLine } from '#shared/format.ts';
import { NotCovered } from '../../changes/file-facts.tsx';
import { UndoDialog } from '../../changes/undo-dialog.tsx';
import type { UndoTarget } from '../../changes/undo-files.tsx';
import { useGitStatus } from '../../git/git-store.ts';
import { inspect } from '../../state/layout-store.ts';
import { useOutsideChanges } from '../../state/outside-changes.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Select } from '../../ui/menu.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { Hint, Loaded, Toolbar } from '../parts.tsx';
import { useRevision } from '../use-revision.ts';
import { FileList } from './file-list.tsx';
import { GitChanges } from './git-changes.tsx';
import { PastUndos } from './past-undos.tsx';

interface ChangesPaneProps {
  id: string;
  /** The seq of a request. Without it or `against`, the whole session is shown. */
  turn?: number;
  against?: Comparison;
  /** The file to scroll to. */
  path?: string;
}

export function ChangesPane({ id, turn: asked, against: wanted, path }: ChangesPaneProps): ReactNode {
  const revision = `${useRevision()} ${useOutsideChanges()}`;
  const query = useQuery('changes.list', { id }, revision);
  const status = useGitStatus();
  // The base goes when its worktree is merged.
  const against = status === null ? undefined : wanted === 'base' && status && !status.base ? 'commit' : wanted;
  // A message that steered a turn, or a turn that changed nothing, has no entry of its own.
  const turn = query.data?.turns.find((one) => one.turn === asked)?.turn;
  const picker = <Picker changes={query.data} value={against ?? String(turn ?? 0)} />;
  if (against) return <GitChanges {...{ id, against, path, revision, picker }} own={query.data?.files} />;
  return (
    <Loaded query={query}>
      {(changes) =>
        changes.turns.length + changes.undos.length + changes.notCovered.length === 0 ? (
          <>
            {status && <Toolbar>{picker}</Toolbar>}
            <EmptyState icon={FileDiff} title="No changes yet">
              Files that the agent changes, by an edit or by a command, appear here to review or undo.
            </EmptyState>
          </>
        ) : (
          <Changes {...{ id, turn, path, changes, revision, picker }} />
        )
      }
    </Loaded>
  );
}

/** `value` is a comparison of git's, the seq of a turn, or 0 for the whole session. */
function Picker({ changes, value }: { changes?: SessionChanges; value: string }): ReactNode {
  const status = useGitStatus();
  const options = [
    { value: '0', label: 'Whole session', description: changes && count(changes.files.length, 'file') },
    status && { value: 'commit', label: 'Uncommitted', description: 'Against the last commit, with your own edits' },
    status?.base && {
      value: 'base',
      label: `Against ${status.base}`,
      description: 'All of this branch, committed or not',
    },
    ...(changes?.turns ?? []).toReversed().map((one) => ({
      value: String(one.turn),
      label: oneLine(one.request, 48) || 'A request with no text',
      description: count(one.files.length, 'file'),
    })),
  ].flatMap((option) => option || []);
  const show = (next: string): void =>
    inspect({
      tab: 'changes',
      ...(next === 'commit' || next === 'base' ? { against: next } : { turnSeq: Number(next) || undefined }),
    });
  return <Select label="Changes of" variant="ghost" value={value} options={options} onChange={show} />;
}

function Changes(
  props: ChangesPaneProps & { changes: SessionChanges; revision: string; picker: ReactNode },
): ReactNode {
  const { id, turn, path, changes, revision, picker } = props;
  const shown = changes.turns.find((one) => one.turn === turn) ?? changes;
  // Build output and the like come last.
  const files = shown.files.toSorted((a, b) => Number(a.ignored ?? 0) - Number(b.ignored ?? 0));
  const [undoing, setUndoing] = useState<UndoTarget>();
  const redo = files.length > 0 && files.every(({ undone }) => undone);

  const action = (
    <Button
      size="small"
      icon={redo ? Redo2 : Undo2}
      disabled={files.length === 0}
      onClick={() => setUndoing({ id, turn, redo })}
    >
      {redo ? 'Redo' : 'Undo'} {turn ? 'turn' : 'all'}…
    </Button>
  );
  const notes = (
    <>
      <NotCovered sentences={shown.notCovered} />
      <Hint>
        This session’s copies for undo use {sizeOf(changes.copies)}. The mirrors of all folders use{' '}
        {sizeOf(changes.mirrors)}.
      </Hint>
    </>
  );
  return (
    <>
      <FileList
        {...{ files, path, picker, action, notes }}
        span={{ id, turn }}
        diskRevision={revision}
        control={(file) => (
          <IconButton
            size="small"
            icon={file.undone ? Redo2 : Undo2}
            label={`${file.undone ? 'Redo' : 'Undo'} ${file.path}`}
            onClick={() => setUndoing({ id, turn, path: file.path, redo: file.undone })}
          />
        )}
        onUndoHunk={(file, hunk) => setUndoing({ id, turn, path: file.path, redo: file.undone, hunk })}
      >
        <PastUndos undos={changes.undos} onTakeBack={(takeBack) => setUndoing({ id, takeBack })} />
      </FileList>
      {undoing && <UndoDialog target={undoing} onClose={() => setUndoing(undefined)} />}
    </>
  );
}

function sizeOf({ bytes, capBytes }: SessionChanges['copies']): string {
  return `${formatBytes(bytes)} of ${formatBytes(capBytes)}`;
}

import { ChevronsDownUp, ChevronsUpDown, Columns2, FileDiff, Redo2, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { ChangedFile, SessionChanges } from '#shared/api/changes.ts';
import { count, formatBytes, oneLine } from '#shared/format.ts';
import { NotCovered } from '../../changes/file-facts.tsx';
import { UndoDialog } from '../../changes/undo-dialog.tsx';
import type { UndoTarget } from '../../changes/undo-files.tsx';
import { inspect } from '../../state/layout-store.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { DiffCounts } from '../../ui/diff-view.tsx';
import { Select } from '../../ui/menu.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { Hint, Loaded, Scroller, Toolbar } from '../parts.tsx';
import { useRevision } from '../use-revision.ts';
import styles from './changes.module.css';
import { FileChanges } from './file-changes.tsx';
import { LineComment, type Quoted } from './line-comment.tsx';
import { PastUndos } from './past-undos.tsx';

/** With more files than this, they start closed. */
const maxFilesOpen = 10;
const filesPerPage = 300;

interface ChangesPaneProps {
  id: string;
  /** The seq of a request. Without it, the whole session is shown. */
  turn?: number;
  /** The file to scroll to. */
  path?: string;
}

export function ChangesPane({ id, turn, path }: ChangesPaneProps): ReactNode {
  const revision = `${useRevision()} ${useFocusCount()}`;
  const query = useQuery('changes.list', { id }, revision);
  return (
    <Loaded query={query}>
      {(changes) =>
        changes.turns.length + changes.undos.length + changes.notCovered.length === 0 ? (
          <EmptyState icon={FileDiff} title="No changes yet">
            Files that the agent changes, by an edit or by a command, appear here to review or undo.
          </EmptyState>
        ) : (
          <Changes id={id} turn={turn} path={path} changes={changes} revision={revision} />
        )
      }
    </Loaded>
  );
}

/** The user changes files in other windows, so coming back to this one is a reason to look again. */
function useFocusCount(): number {
  const [focuses, setFocuses] = useState(0);
  useEffect(() => {
    const onFocus = (): void => setFocuses((times) => times + 1);
    window.addEventListener('focus', onFocus);
    return () => window.removeEventListener('focus', onFocus);
  }, []);
  return focuses;
}

function Changes(props: ChangesPaneProps & { changes: SessionChanges; revision: string }): ReactNode {
  const { id, turn: asked, path, changes, revision } = props;
  // A message that steered a turn, or a turn that changed nothing, has no entry of its own.
  const shownTurn = changes.turns.find((one) => one.turn === asked);
  const turn = shownTurn?.turn;
  // Build output and the like come last.
  const files = (shownTurn ?? changes).files.toSorted((a, b) => Number(a.ignored ?? 0) - Number(b.ignored ?? 0));
  const [pages, setPages] = useState(1);
  const shownFiles = files.filter((file, index) => index < pages * filesPerPage || file.path === path);
  const [split, setSplit] = useState(false);
  const [folds, setFolds] = useState<{ all?: boolean; files: Map<string, boolean> }>({ files: new Map() });
  const [undoing, setUndoing] = useState<UndoTarget>();
  const [quoted, setQuoted] = useState<Quoted>();

  const isOpen = (file: ChangedFile): boolean =>
    folds.files.get(file.path) ?? folds.all ?? (files.length <= maxFilesOpen || file.path === path);
  const anyOpen = files.some(isOpen);
  const redo = files.length > 0 && files.every(({ undone }) => undone);
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0);
  const turnOptions = changes.turns.toReversed().map((one) => ({
    value: String(one.turn),
    label: oneLine(one.request, 48) || 'A request with no text',
    description: count(one.files.length, 'file'),
  }));

  return (
    <>
      <Toolbar>
        <div className={styles.turn}>
          <Select
            label="Changes of"
            variant="ghost"
            value={String(turn ?? 0)}
            options={[
              { value: '0', label: 'Whole session', description: count(changes.files.length, 'file') },
              ...turnOptions,
            ]}
            onChange={(value) => inspect({ tab: 'changes', turnSeq: Number(value) || undefined })}
          />
        </div>
        <IconButton icon={Columns2} label="Side by side" aria-pressed={split} onClick={() => setSplit(!split)} />
        <IconButton
          icon={anyOpen ? ChevronsDownUp : ChevronsUpDown}
          label={anyOpen ? 'Collapse all' : 'Expand all'}
          onClick={() => setFolds({ all: !anyOpen, files: new Map() })}
        />
        <Button
          size="small"
          icon={redo ? Redo2 : Undo2}
          disabled={files.length === 0}
          onClick={() => setUndoing({ id, turn, redo })}
        >
          {redo ? 'Redo' : 'Undo'} {turn ? 'turn' : 'all'}…
        </Button>
      </Toolbar>
      <Scroller key={turn}>
        {shownFiles.map((file) => (
          <FileChanges
            key={file.path}
            span={{ id, turn }}
            diskRevision={revision}
            file={file}
            split={split}
            isOpen={isOpen(file)}
            isSought={file.path === path}
            onToggle={() => setFolds({ ...folds, files: new Map(folds.files).set(file.path, !isOpen(file)) })}
            onUndo={(hunk) => setUndoing({ id, turn, path: file.path, redo: file.undone, hunk })}
            onSelect={setQuoted}
          />
        ))}
        <div className={styles.summary}>
          {files.length > shownFiles.length && (
            <Button size="small" onClick={() => setPages(pages + 1)}>
              Show more ({files.length - shownFiles.length})
            </Button>
          )}
          <Hint>
            {count(files.length, 'file')} <DiffCounts added={total('added')} removed={total('removed')} /> · Select
            lines to comment on them.
          </Hint>
          <NotCovered sentences={changes.notCovered} />
          <Hint>
            This session’s copies for undo use {sizeOf(changes.copies)}. The mirrors of all folders use{' '}
            {sizeOf(changes.mirrors)}.
          </Hint>
        </div>
        <PastUndos undos={changes.undos} onTakeBack={(takeBack) => setUndoing({ id, takeBack })} />
      </Scroller>
      <LineComment selected={quoted} files={files} onDone={() => setQuoted(undefined)} />
      {undoing && <UndoDialog target={undoing} onClose={() => setUndoing(undefined)} />}
    </>
  );
}

function sizeOf({ bytes, capBytes }: SessionChanges['copies']): string {
  return `${formatBytes(bytes)} of ${formatBytes(capBytes)}`;
}

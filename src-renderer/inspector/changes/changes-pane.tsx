import { ChevronsDownUp, ChevronsUpDown, Columns2, FileDiff, Redo2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ChangedFile, SessionChanges } from '#shared/api/changes.ts';
import { count, formatBytes, oneLine } from '#shared/format.ts';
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
import { UndoDialog, type UndoScope } from './undo-dialog.tsx';

/** With more files than this, they start closed. */
const maxFilesOpen = 10;

interface ChangesPaneProps {
  id: string;
  /** The seq of a request. Without it, the whole session is shown. */
  turn?: number;
  /** The file to scroll to. */
  path?: string;
}

export function ChangesPane({ id, turn, path }: ChangesPaneProps): ReactNode {
  const query = useQuery('changes.list', { id }, useRevision());
  return (
    <Loaded query={query}>
      {(changes) =>
        changes.files.length === 0 ? (
          <EmptyState icon={FileDiff} title="No changes yet">
            Files that the agent writes or edits appear here, to review or undo.
          </EmptyState>
        ) : (
          <Changes id={id} turn={turn} path={path} changes={changes} />
        )
      }
    </Loaded>
  );
}

function Changes({ id, turn: asked, path, changes }: ChangesPaneProps & { changes: SessionChanges }): ReactNode {
  // A message that steered a turn, or a turn that changed nothing, has no entry of its own.
  const shownTurn = changes.turns.find((one) => one.turn === asked);
  const turn = shownTurn?.turn;
  const { files } = shownTurn ?? changes;
  const [split, setSplit] = useState(false);
  const [folds, setFolds] = useState<{ all?: boolean; files: Map<string, boolean> }>({ files: new Map() });
  const [undoing, setUndoing] = useState<UndoScope>();
  const [quoted, setQuoted] = useState<Quoted>();

  const isOpen = (file: ChangedFile): boolean =>
    folds.files.get(file.path) ?? folds.all ?? (files.length <= maxFilesOpen || file.path === path);
  const anyOpen = files.some(isOpen);
  const redo = files.every(({ undone }) => undone);
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0);
  const scopes = changes.turns.toReversed().map((one) => ({
    value: String(one.turn),
    label: oneLine(one.request, 48) || 'A request with no text',
    description: count(one.files.length, 'file'),
  }));

  return (
    <>
      <Toolbar>
        <div className={styles.scope}>
          <Select
            label="Changes of"
            variant="ghost"
            value={String(turn ?? 0)}
            options={[
              { value: '0', label: 'Whole session', description: count(changes.files.length, 'file') },
              ...scopes,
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
        <Button size="small" icon={redo ? Redo2 : Undo2} onClick={() => setUndoing({ id, turn, redo })}>
          {redo ? 'Redo' : 'Undo'} {turn ? 'turn' : 'all'}…
        </Button>
      </Toolbar>
      <Scroller key={turn}>
        {files.map((file) => (
          <FileChanges
            key={file.path}
            scope={{ id, turn }}
            file={file}
            split={split}
            isOpen={isOpen(file)}
            isSought={file.path === path}
            onToggle={() => setFolds({ ...folds, files: new Map(folds.files).set(file.path, !isOpen(file)) })}
            onUndo={() => setUndoing({ id, turn, path: file.path, redo: file.undone })}
            onSelect={(lines) => setQuoted(lines && { ...lines, path: file.path })}
          />
        ))}
        <div className={styles.summary}>
          <Hint>
            {count(files.length, 'file')} <DiffCounts added={total('added')} removed={total('removed')} /> · Select
            lines to comment on them.
          </Hint>
          <Hint>
            What commands changed is not listed. Copies for undo use {formatBytes(changes.copies.bytes)} of{' '}
            {formatBytes(changes.copies.capBytes)}.
          </Hint>
        </div>
      </Scroller>
      <LineComment selected={quoted} onDone={() => setQuoted(undefined)} />
      {undoing && <UndoDialog scope={undoing} onClose={() => setUndoing(undefined)} />}
    </>
  );
}

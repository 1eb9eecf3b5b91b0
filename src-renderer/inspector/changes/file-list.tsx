import { ChevronsDownUp, ChevronsUpDown, Columns2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { ChangedFile } from '#shared/api/changes.ts';
import { count } from '#shared/format.ts';
import type { UndoTarget } from '../../changes/undo-files.tsx';
import { IconButton } from '../../ui/button.tsx';
import { DiffCounts } from '../../ui/diff-view.tsx';
import { Hint, Scroller, Toolbar } from '../parts.tsx';
import styles from './changes.module.css';
import { FileChanges, type Span } from './file-changes.tsx';
import { LineComment, type Quoted } from './line-comment.tsx';
import { useIsNear } from './use-is-near.ts';

/** With more files than this, they start closed. */
const maxFilesOpen = 10;
/** A little more than a screen holds. Drawing hundreds of rows at once would hold up typing. */
const filesPerPage = 40;

interface FileListProps {
  span: Span;
  files: ChangedFile[];
  /** The file to scroll to. */
  path?: string;
  /** It differs whenever the disk may. */
  diskRevision: unknown;
  /** The two ends of the toolbar. */
  picker: ReactNode;
  action?: ReactNode;
  /** The button or box at the end of a file's row. */
  control?(file: ChangedFile): ReactNode;
  onUndoHunk?(file: ChangedFile, hunk: UndoTarget['hunk']): void;
  /** Shown below the totals. */
  notes?: ReactNode;
  /** Shown in place of the list while there are no files. */
  empty?: ReactNode;
  children?: ReactNode;
}

/** The files of one comparison, with their diffs. */
export function FileList(props: FileListProps): ReactNode {
  const { span, files, path, diskRevision, control, onUndoHunk } = props;
  const [pages, setPages] = useState(1);
  const shownFiles = files.filter((file, index) => index < pages * filesPerPage || file.path === path);
  const [split, setSplit] = useState(false);
  const [folds, setFolds] = useState<{ all?: boolean; files: Map<string, boolean> }>({ files: new Map() });
  const [quoted, setQuoted] = useState<Quoted>();

  const isOpen = (file: ChangedFile): boolean =>
    folds.files.get(file.path) ?? folds.all ?? (files.length <= maxFilesOpen || file.path === path);
  const anyOpen = files.some(isOpen);
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0);

  return (
    <>
      <Toolbar>
        <div className={styles.turn}>{props.picker}</div>
        <IconButton icon={Columns2} label="Side by side" aria-pressed={split} onClick={() => setSplit(!split)} />
        <IconButton
          icon={anyOpen ? ChevronsDownUp : ChevronsUpDown}
          label={anyOpen ? 'Collapse all' : 'Expand all'}
          onClick={() => setFolds({ all: !anyOpen, files: new Map() })}
        />
        {props.action}
      </Toolbar>
      {(files.length === 0 && props.empty) || (
        <Scroller key={JSON.stringify(span)}>
          {shownFiles.map((file) => (
            <FileChanges
              key={file.path}
              {...{ span, diskRevision, file, split }}
              isOpen={isOpen(file)}
              isSought={file.path === path}
              control={control?.(file)}
              onToggle={() => setFolds({ ...folds, files: new Map(folds.files).set(file.path, !isOpen(file)) })}
              onUndoHunk={(hunk) => onUndoHunk?.(file, hunk)}
              onSelect={setQuoted}
            />
          ))}
          <div className={styles.summary}>
            {files.length > shownFiles.length && <NearTheEnd key={pages} onReach={() => setPages(pages + 1)} />}
            <Hint>
              {count(files.length, 'file')} <DiffCounts added={total('added')} removed={total('removed')} /> · Select
              lines to comment on them.
            </Hint>
            {props.notes}
          </div>
          {props.children}
        </Scroller>
      )}
      <LineComment selected={quoted} files={files} onDone={() => setQuoted(undefined)} />
    </>
  );
}

/** Calls `onReach` when the list has been scrolled close to it. */
function NearTheEnd({ onReach }: { onReach(): void }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const isNear = useIsNear(element);
  useEffect(() => {
    if (isNear) onReach();
  }, [isNear]);
  return <div ref={element} />;
}

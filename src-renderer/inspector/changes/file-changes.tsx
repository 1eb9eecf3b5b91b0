import { ChevronRight, Redo2, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { ChangedFile } from '#shared/api/changes.ts';
import { useQuery } from '../../state/use-query.ts';
import { IconButton } from '../../ui/button.tsx';
import { DiffCounts } from '../../ui/diff-view.tsx';
import { Boundary } from '../../ui/states.tsx';
import type { SelectedLines } from '../code/diff-editor.tsx';
import { DiffEditor } from '../code/on-demand.ts';
import { Loaded } from '../parts.tsx';
import styles from './changes.module.css';

interface FileChangesProps {
  scope: { id: string; turn?: number };
  file: ChangedFile;
  split: boolean;
  isOpen: boolean;
  /** The user asked for this file, so it is scrolled into view. */
  isSought: boolean;
  onToggle(): void;
  onUndo(): void;
  onSelect(lines: SelectedLines | undefined): void;
}

export function FileChanges(props: FileChangesProps): ReactNode {
  const { file, isOpen, isSought, onToggle, onUndo } = props;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isSought) element.current?.scrollIntoView();
  }, [isSought]);

  const nameStart = file.path.lastIndexOf('/') + 1;
  return (
    <div ref={element} className={styles.file}>
      <div className={styles.fileHeader}>
        <button type="button" className={styles.toggle} aria-expanded={isOpen} title={file.path} onClick={onToggle}>
          <ChevronRight />
          <span className={styles.name}>{file.path.slice(nameStart)}</span>
          <span className={styles.folder}>{file.path.slice(0, Math.max(0, nameStart - 1))}</span>
          {(file.undone || file.created) && <span className={styles.tag}>{file.undone ? 'Undone' : 'New'}</span>}
          <DiffCounts added={file.added} removed={file.removed} />
        </button>
        <IconButton
          size="small"
          icon={file.undone ? Redo2 : Undo2}
          label={`${file.undone ? 'Redo' : 'Undo'} ${file.path}`}
          onClick={onUndo}
        />
      </div>
      {isOpen && <FileDiff {...props} />}
    </div>
  );
}

/** An editor exists only while it is near the viewport. Its height is kept, so the list does not jump. */
function FileDiff({ scope, file, split, onSelect }: FileChangesProps): ReactNode {
  const { path, added, removed, undone } = file;
  const element = useRef<HTMLDivElement>(null);
  const [isNear, setIsNear] = useState(false);
  const [height, setHeight] = useState((added + removed + 6) * 20);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setIsNear(entries.at(-1)?.isIntersecting === true), {
      scrollMargin: '400px',
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  const query = useQuery('changes.versions', isNear ? { ...scope, path } : null, `${added} ${removed} ${undone}`);
  const { data, failure } = query;
  const reason = data && ('unavailable' in data ? data.unavailable : whyNoDiff(data, file));
  return (
    <div ref={element} className={styles.diff} style={{ height: reason || failure ? undefined : height }}>
      {isNear && (
        <Loaded query={query}>
          {(versions) =>
            reason || 'unavailable' in versions ? (
              <p className={styles.reason}>{reason}</p>
            ) : (
              <Boundary>
                <DiffEditor path={path} {...versions} split={split} onHeight={setHeight} onSelect={onSelect} />
              </Boundary>
            )
          }
        </Loaded>
      )}
    </div>
  );
}

/** Monaco would show these as a whole file with nothing marked. */
function whyNoDiff({ before, after }: { before: string; after: string }, { created }: ChangedFile): string | undefined {
  if (before === after) return created && after === '' ? 'The file is empty.' : 'The text is the same as before.';
  return before.replaceAll('\r\n', '\n') === after.replaceAll('\r\n', '\n') ? 'Only line endings changed.' : undefined;
}

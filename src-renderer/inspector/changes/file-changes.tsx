import { ChevronRight, FileText } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { ChangedFile, FileVersions } from '#shared/api/changes.ts';
import type { Comparison } from '#shared/api/git.ts';
import { formatBytes } from '#shared/format.ts';
import { FileFacts } from '../../changes/file-facts.tsx';
import type { UndoTarget } from '../../changes/undo-files.tsx';
import { showFile } from '../../state/layout-store.ts';
import { useQuery } from '../../state/use-query.ts';
import { Boundary } from '../../ui/boundary.tsx';
import { IconButton } from '../../ui/button.tsx';
import { DiffEditor } from '../code/on-demand.ts';
import { Loaded } from '../parts.tsx';
import styles from './changes.module.css';
import type { Quoted } from './line-comment.tsx';
import { useIsNear } from './use-is-near.ts';

/** What is compared: the session's changes or one turn's, or the working files and a commit. */
export type Span = { id: string; turn?: number } | { id: string; against: Comparison };

interface FileChangesProps {
  span: Span;
  file: ChangedFile;
  /** It differs whenever the disk may. */
  diskRevision: unknown;
  split: boolean;
  isOpen: boolean;
  /** The user asked for this file, so it is scrolled into view. */
  isSought: boolean;
  control: ReactNode;
  onToggle(): void;
  onUndoHunk(hunk: UndoTarget['hunk']): void;
  onSelect(quoted: Quoted | undefined): void;
}

export function FileChanges(props: FileChangesProps): ReactNode {
  const { file, isOpen, isSought, control, onToggle } = props;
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
          <FileFacts file={file} />
        </button>
        <IconButton
          size="small"
          icon={FileText}
          label={`Open ${file.path}`}
          onClick={() => showFile({ path: file.path })}
        />
        {control}
      </div>
      {isOpen && <FileDiff {...props} />}
    </div>
  );
}

/** An editor exists only while it is near the viewport. Its height is kept, so the list does not jump. */
function FileDiff({ span, file, diskRevision, split, onSelect, onUndoHunk }: FileChangesProps): ReactNode {
  const { path, from, added, removed, undone, revision } = file;
  const element = useRef<HTMLDivElement>(null);
  const isNear = useIsNear(element);
  const [height, setHeight] = useState((added + removed + 6) * 20);
  const [method, input] =
    'against' in span
      ? (['git.versions', { ...span, path, from }] as const)
      : (['changes.versions', { ...span, path }] as const);
  const query = useQuery(method, isNear ? input : null, `${revision} ${diskRevision}`);
  const { data, failure } = query;
  const notes = [
    from && `Moved from ${from}.`,
    data?.isMixed && 'This includes changes by someone else, made between the agent’s.',
    data && !data.isCurrent && !undone && 'The file has changed since. This is how the agent left it.',
  ].filter(Boolean);
  const hasEditor = !failure && (!data || (data.kind === 'text' && !whyNoDiff(data, file)));

  function view(versions: FileVersions): ReactNode {
    if (versions.kind === 'image') return <Images path={path} {...versions} />;
    const why = versions.kind === 'text' ? whyNoDiff(versions, file) : describeOther(versions);
    if (why || versions.kind !== 'text') return <p className={styles.reason}>{why}</p>;
    const { before, after, hunks, isCurrent } = versions;
    // With one hunk, the file's own button does the same.
    const canUndoHunks = !undone && (hunks.length > 1 || !!from || !!file.mode);
    return (
      <Boundary>
        <DiffEditor
          {...{ path, before, after, split }}
          hunks={canUndoHunks ? hunks : []}
          onHeight={setHeight}
          onSelect={(lines) => onSelect(lines && { ...lines, path, isCurrent, revision: versions.revision })}
          onUndoHunk={(index) => onUndoHunk({ index, revision: versions.revision })}
        />
      </Boundary>
    );
  }
  return (
    <>
      {notes.length > 0 && <p className={styles.note}>{notes.join(' ')}</p>}
      <div ref={element} className={styles.diff} style={{ height: hasEditor ? height : undefined }}>
        {isNear && <Loaded query={query}>{view}</Loaded>}
      </div>
    </>
  );
}

function Images({ path, before, after }: { path: string; before?: string; after?: string }): ReactNode {
  return (
    <div className={styles.images}>
      {Object.entries({ Before: before, After: after }).map(
        ([side, address]) =>
          address && (
            <figure key={side}>
              <img src={address} alt={`${path}, ${side.toLowerCase()}`} />
              <figcaption>{side}</figcaption>
            </figure>
          ),
      )}
    </div>
  );
}

function describeOther(versions: Extract<FileVersions, { kind: 'binary' | 'unavailable' }>): string {
  if (versions.kind === 'unavailable') return versions.why;
  const sizes = [versions.beforeBytes, versions.afterBytes].filter((bytes) => bytes !== undefined);
  return `A binary file: ${sizes.map(formatBytes).join(' → ')}.`;
}

/** Monaco would show these as a whole file with nothing marked. */
function whyNoDiff({ before, after }: { before: string; after: string }, file: ChangedFile): string | undefined {
  if (file.kind === 'link') return `A link to ${[before, after].filter(Boolean).join(', and now to ')}`;
  if (before !== after) {
    return before.replaceAll('\r\n', '\n') === after.replaceAll('\r\n', '\n')
      ? 'Only line endings changed.'
      : undefined;
  }
  if (file.status === 'created' || file.status === 'deleted') return `The ${file.kind} is empty.`;
  return file.mode ? 'Only its permissions changed.' : 'The text is the same as before.';
}

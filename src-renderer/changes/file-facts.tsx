import type { ReactNode } from 'react';
import type { ChangedFile } from '#shared/api/changes.ts';
import { DiffCounts } from '../ui/diff-view.tsx';
import styles from './changes.module.css';

const statusNames = { created: 'New', deleted: 'Deleted', renamed: 'Moved', edited: undefined };

/** What happened to a file, in a few words and its line counts. */
export function FileFacts({ file }: { file: ChangedFile }): ReactNode {
  const { status, kind, mode, undone, unsure } = file;
  const what = [statusNames[status], kind !== 'file' && (status === 'edited' ? capitalised(kind) : kind)];
  const tags = undone ? ['Undone'] : [what.filter(Boolean).join(' '), mode && `${mode.before} → ${mode.after}`];
  return (
    <span className={styles.facts}>
      {unsure && !undone && <span className={styles.unsure}>May be yours</span>}
      {tags.map((tag) => tag && <span key={tag}> {tag} </span>)}
      <DiffCounts added={file.added} removed={file.removed} />
    </span>
  );
}

export function NotCovered({ sentences }: { sentences: string[] }): ReactNode {
  if (sentences.length === 0) return null;
  return (
    <div className={styles.notCovered}>
      <strong>Not covered by undo</strong>
      {sentences.map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
    </div>
  );
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

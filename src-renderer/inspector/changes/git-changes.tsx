import type { ReactNode } from 'react';
import type { ChangedFile } from '#shared/api/changes.ts';
import type { Comparison } from '#shared/api/git.ts';
import { count } from '#shared/format.ts';
import { GitBar } from '../../git/git-bar.tsx';
import { useFieldDraft } from '../../state/drafts.ts';
import { useQuery } from '../../state/use-query.ts';
import { EmptyState } from '../../ui/states.tsx';
import { Hint, Loaded } from '../parts.tsx';
import styles from './changes.module.css';
import { FileList } from './file-list.tsx';

interface GitChangesProps {
  id: string;
  against: Comparison;
  path?: string;
  revision: string;
  picker: ReactNode;
  /** What the session has changed, once that is known. */
  own: ChangedFile[] | undefined;
}

const nothing = { commit: 'Everything is committed.', base: 'This branch has no changes of its own.' };

/** The working files against the last commit, where they can be chosen and committed, or against the base branch. */
export function GitChanges({ id, against, path, revision, picker, own }: GitChangesProps): ReactNode {
  const query = useQuery('git.changes', { id, against }, revision);
  const { files = [], omitted = 0 } = query.data ?? {};
  const [leftOutPaths, setLeftOut] = useFieldDraft<string[]>('commit-left-out', othersAmong(files, own));
  const leftOut = new Set(leftOutPaths);
  const chosen = files.flatMap((file) => (leftOut.has(file.path) ? [] : file.path));
  const canChoose = against === 'commit' && files.length > 0;

  const tick = (file: ChangedFile): ReactNode => (
    <input
      type="checkbox"
      className={styles.tick}
      aria-label={`Commit ${file.path}`}
      checked={!leftOut.has(file.path)}
      onChange={({ target }) =>
        setLeftOut(files.flatMap((one) => ((one === file ? !target.checked : leftOut.has(one.path)) ? one.path : [])))
      }
    />
  );
  const chooser = (
    <label className={styles.tickAll}>
      <input
        type="checkbox"
        className={styles.tick}
        checked={chosen.length === files.length}
        onChange={({ target }) => setLeftOut(target.checked ? [] : files.map((file) => file.path))}
      />
      All files
    </label>
  );
  return (
    <>
      <FileList
        {...{ files, path, picker }}
        span={{ id, against }}
        diskRevision={undefined}
        control={canChoose ? tick : undefined}
        notes={
          omitted > 0 && <Hint>{count(omitted, 'more file')} cannot be listed or committed at the same time.</Hint>
        }
        empty={<Loaded query={query}>{() => <EmptyState>{nothing[against]}</EmptyState>}</Loaded>}
      />
      <GitBar id={id} chosen={canChoose ? chosen : undefined} chooser={chooser} />
    </>
  );
}

/** Keeping the agent's work should not publish the user's notes too. With none of that left, all is ticked. */
function othersAmong(files: ChangedFile[], own: ChangedFile[] | undefined): string[] {
  const ownPaths = new Set(own?.flatMap(({ path, from = path, undone }) => (undone ? [] : [path, from])));
  const others = files.map(({ path }) => path).filter((path) => !ownPaths.has(path));
  return own && others.length === files.length ? [] : others;
}

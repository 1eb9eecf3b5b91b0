import type { ReactNode } from 'react';
import type { CallChanges } from '#shared/api/changes.ts';
import { count } from '#shared/format.ts';
import { DiffView } from '../ui/diff-view.tsx';
import styles from './changes.module.css';
import { FileFacts, NotCovered } from './file-facts.tsx';

const maxFiles = 100;

/** What one call changed, from the saved versions. `bare` leaves out the file's name, where the row has it already. */
export function CallChangesView({ changes, bare }: { changes: CallChanges; bare?: boolean }): ReactNode {
  const { files, notCovered } = changes;
  return (
    <>
      {files.slice(0, maxFiles).map((file) => (
        <div key={file.path} className={styles.callFile}>
          {!(bare && file.diff) && (
            <p className={styles.callFileName}>
              <code>{file.from ? `${file.from} → ${file.path}` : file.path}</code>
              <FileFacts file={file} />
            </p>
          )}
          {file.diff && <DiffView diff={file.diff} />}
        </div>
      ))}
      {files.length > maxFiles && (
        <p className={styles.callFileName}>and {count(files.length - maxFiles, 'more file')}</p>
      )}
      {notCovered.length > 0 && (
        <div className={styles.callFile} data-padded>
          <NotCovered sentences={notCovered} />
        </div>
      )}
    </>
  );
}

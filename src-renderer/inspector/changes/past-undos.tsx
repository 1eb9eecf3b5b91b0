import type { ReactNode } from 'react';
import type { PastUndo } from '#shared/api/changes.ts';
import { count } from '#shared/format.ts';
import { Button } from '../../ui/button.tsx';
import { Section, useLatest } from '../parts.tsx';
import styles from './changes.module.css';

const verbs: Record<PastUndo['action'], string> = {
  undo: 'Undid',
  redo: 'Redid',
  hunk: 'Undid a change in',
  take_back: 'Restored',
};

/** Each undo and redo, so that whatever one replaced can be brought back. */
export function PastUndos({ undos, onTakeBack }: { undos: PastUndo[]; onTakeBack(seq: number): void }): ReactNode {
  const [latest, more] = useLatest(undos);
  if (undos.length === 0) return null;
  return (
    <Section title="Undo history">
      <ul className={styles.undos}>
        {latest.map(({ seq, time, action, paths, overwrote }) => {
          const what = `${verbs[action] ?? verbs.undo} ${paths.length === 1 ? paths[0] : count(paths.length, 'file')}`;
          return (
            <li key={seq}>
              <span className={styles.name}>{what}</span>
              <span className={styles.folder}>
                {new Date(time * 1000).toLocaleTimeString(undefined, { timeStyle: 'short' })}
                {overwrote && ', overwriting other work'}
              </span>
              <Button variant="ghost" size="small" aria-label={`Take back: ${what}`} onClick={() => onTakeBack(seq)}>
                Take back
              </Button>
            </li>
          );
        })}
      </ul>
      {more}
    </Section>
  );
}

import { type ReactNode, useState } from 'react';
import type { UndoChoice, UndoFile, UndoOutcome } from '#shared/api/changes.ts';
import { count } from '#shared/format.ts';
import { call } from '../state/connection.ts';
import { useSession } from '../state/session-store.ts';
import { useLastKnown, useQuery } from '../state/use-query.ts';
import { Switch } from '../ui/fields.tsx';
import { ErrorState, Spinner } from '../ui/states.tsx';
import styles from './changes.module.css';
import { NotCovered } from './file-facts.tsx';

export type UndoTarget = { id: string } & Omit<UndoChoice, 'overwrite' | 'include' | 'fingerprint'>;

export interface PlannedUndo {
  /** What it would do to each file, with the switches that change that. */
  view: ReactNode;
  /** Undefined until the preview is there. */
  listed: number | undefined;
  going: number;
  /** The preview is that of the present switches, and nothing is working. */
  isReady: boolean;
  /** Refuses if the outcome would differ from the preview. `skipped` leaves out what the preview said would stay. */
  apply(): Promise<UndoOutcome>;
}

const maxRows = 200;
const effects: Record<UndoFile['action'], string> = {
  restore: 'Will be restored',
  merge: 'Keeps other changes',
  delete: 'Will be deleted',
  leave: 'Left alone',
};

export function useUndo(target: UndoTarget): PlannedUndo {
  const isRunning = useSession(({ live }) => live.running);
  const [choices, setChoices] = useState<{ overwrite: string[]; include: string[] }>({ overwrite: [], include: [] });
  const { data, failure, reload } = useQuery('undo.preview', { ...target, ...choices }, isRunning);
  // The list stays while a switch asks again, or the switch would lose the focus.
  const shown = useLastKnown(data);
  const files = shown?.files ?? [];

  const choose = (kind: keyof typeof choices, paths: string[], isOn: boolean): void => {
    const others = choices[kind].filter((path) => !paths.includes(path));
    setChoices({ ...choices, [kind]: isOn ? [...others, ...paths] : others });
  };
  async function apply(): Promise<UndoOutcome> {
    try {
      const { restored, skipped } = await call('undo.apply', {
        ...target,
        ...choices,
        fingerprint: shown?.fingerprint,
      });
      const left = new Set(files.filter(({ action }) => action === 'leave').map(({ path }) => path));
      return { restored, skipped: skipped.filter(({ path }) => !left.has(path)) };
    } catch (error) {
      reload();
      throw error;
    }
  }

  const unsure = files.filter((file) => file.unsure).map(({ path }) => path);
  // What needs a decision comes first.
  const rank = ({ message, unsure }: UndoFile): number => (message || unsure ? 0 : 1);
  const rows = files.toSorted((a, b) => rank(a) - rank(b)).slice(0, maxRows);
  const view = failure ? (
    <ErrorState failure={failure} onRetry={reload} />
  ) : !shown ? (
    <Spinner />
  ) : (
    <>
      {unsure.length > 1 && (
        <Switch
          label={`Undo all ${unsure.length} that may be yours`}
          checked={unsure.every((path) => choices.include.includes(path))}
          onChange={(isOn) => choose('include', unsure, isOn)}
        />
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it. */}
      <ul className={styles.undoFiles} tabIndex={0} aria-label="Files">
        {rows.map(({ path, isFolder, action, message, isConflict, unsure }) => (
          <li key={path}>
            <code>{isFolder ? `${path}/` : path}</code>
            <small>{effects[action]}</small>
            {(message || unsure) && (
              <div className={styles.obstacle}>
                <p>{message ?? 'You or another session may have made some of its changes.'}</p>
                {unsure && (
                  <Switch
                    label="Undo it too"
                    checked={choices.include.includes(path)}
                    onChange={(isOn) => choose('include', [path], isOn)}
                  />
                )}
                {isConflict && (
                  <Switch
                    label="Overwrite it anyway"
                    checked={choices.overwrite.includes(path)}
                    onChange={(isOn) => choose('overwrite', [path], isOn)}
                  />
                )}
              </div>
            )}
          </li>
        ))}
        {files.length > rows.length && <li>and {count(files.length - rows.length, 'more file')}</li>}
        {files.length === 0 && <li>The files are like that already.</li>}
      </ul>
      <NotCovered sentences={shown.notCovered} />
    </>
  );
  const going = files.filter(({ action }) => action !== 'leave').length;
  return { view, listed: shown?.files.length, going, isReady: data !== undefined && !isRunning, apply };
}

export function describeMissed({ skipped }: UndoOutcome): string[] {
  return skipped.slice(0, 5).map(({ path, message }) => `${path}: ${message}`);
}

import { type ReactNode, useState } from 'react';
import type { UndoFile, UndoPreview } from '#shared/api/changes.ts';
import { type Failure, toFailure } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { call } from '../../state/connection.ts';
import { useSession } from '../../state/session-store.ts';
import { toast } from '../../state/toast.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Switch } from '../../ui/fields.tsx';
import { Notice } from '../../ui/states.tsx';
import { Hint, Loaded } from '../parts.tsx';
import styles from './changes.module.css';

export interface UndoScope {
  id: string;
  turn?: number;
  path?: string;
  redo: boolean;
}

/** Says what an undo or a redo would do to each file, before it does. */
export function UndoDialog({ scope, onClose }: { scope: UndoScope; onClose(): void }): ReactNode {
  const isRunning = useSession(({ live }) => live.running);
  const preview = useQuery('undo.preview', scope, isRunning);
  const [overwrite, setOverwrite] = useState<string[]>([]);
  const [isApplying, setIsApplying] = useState(false);
  const [failure, setFailure] = useState<Failure>();
  const verb = scope.redo ? 'Redo' : 'Undo';
  const going = preview.data?.files.filter(({ path, obstacle }) => !obstacle || overwrite.includes(path)) ?? [];

  const apply = async (): Promise<void> => {
    setIsApplying(true);
    try {
      const { restored, skipped } = await call('undo.apply', { ...scope, overwrite });
      const done = `${scope.redo ? 'Redid' : 'Undid'} the changes to ${count(restored.length, 'file')}.`;
      // What the preview already said would be left alone is no surprise.
      const missed = skipped.filter(({ path }) => going.some((file) => file.path === path));
      toast(
        [done, ...missed.map(({ path, message }) => `${path}: ${message}`)].join('\n'),
        missed[0] ? 'broken' : 'plain',
      );
      onClose();
    } catch (error) {
      setFailure(toFailure(error));
      setIsApplying(false);
      preview.reload();
    }
  };
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" disabled={going.length === 0 || isRunning || isApplying} onClick={apply}>
        {verb} {count(going.length, 'file')}
      </Button>
    </>
  );

  return (
    <Dialog
      title={`${verb} ${scope.path ? 'the changes to this file' : scope.turn ? 'this turn’s changes' : 'all of this session’s changes'}?`}
      description={
        scope.redo
          ? 'Files go back to how they were before the undo.'
          : 'Files go back to how they were before the agent changed them. You can redo this.'
      }
      actions={actions}
      onClose={onClose}
    >
      <Loaded query={preview}>
        {(data) => (
          <>
            <ul className={styles.undoFiles}>
              {data.files.map((file) => (
                <UndoRow
                  key={file.path}
                  file={file}
                  overwrites={overwrite.includes(file.path)}
                  onOverwrite={(on) =>
                    setOverwrite(on ? [...overwrite, file.path] : overwrite.filter((one) => one !== file.path))
                  }
                />
              ))}
            </ul>
            <CommandEffects preview={data} />
          </>
        )}
      </Loaded>
      {isRunning && <Notice tone="needs-you">The agent is working. Stop it, or wait for its answer.</Notice>}
      {failure && <Notice tone="broken">{failure.message}</Notice>}
    </Dialog>
  );
}

interface UndoRowProps {
  file: UndoFile;
  overwrites: boolean;
  onOverwrite(overwrites: boolean): void;
}

function UndoRow({ file: { path, action, obstacle }, overwrites, onOverwrite }: UndoRowProps): ReactNode {
  const effect = action === 'delete' ? 'Will be deleted' : 'Will be restored';
  return (
    <li>
      <code>{path}</code>
      <Hint>{obstacle && !overwrites ? 'Left alone' : effect}</Hint>
      {obstacle && (
        <div className={styles.obstacle}>
          <p>{obstacle.message}</p>
          {obstacle.kind === 'conflict' && (
            <Switch label="Overwrite it anyway" checked={overwrites} onChange={onOverwrite} />
          )}
        </div>
      )}
    </li>
  );
}

function CommandEffects({ preview }: { preview: UndoPreview }): ReactNode {
  const { ranCommands, commandFiles, commandFilesIncomplete } = preview;
  if (!ranCommands) return null;
  return (
    <div className={styles.commandEffects}>
      <strong>What commands did stays</strong>
      <Hint>
        Belay has no copies of files that commands wrote or deleted.
        {commandFiles.length > 0 && ' These changed while commands ran:'}
      </Hint>
      {commandFiles.length > 0 && <pre>{commandFiles.join('\n')}</pre>}
      {commandFilesIncomplete && <Hint>More files may have changed than could be listed.</Hint>}
    </div>
  );
}

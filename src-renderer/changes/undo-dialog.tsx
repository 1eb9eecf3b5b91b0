import { type ReactNode, useState } from 'react';
import { type Failure, toFailure } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { useSession } from '../state/session-store.ts';
import { toast } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import styles from './changes.module.css';
import { describeMissed, type UndoTarget, useUndo } from './undo-files.tsx';

/** Says what an undo or a redo would do to each file, before it does. */
export function UndoDialog({ target, onClose }: { target: UndoTarget; onClose(): void }): ReactNode {
  const isRunning = useSession(({ live }) => live.running);
  const undo = useUndo(target);
  const [isApplying, setIsApplying] = useState(false);
  const [failure, setFailure] = useState<Failure>();
  const { verb, done, title, description } = wordsFor(target);

  const apply = async (): Promise<void> => {
    setIsApplying(true);
    try {
      const outcome = await undo.apply();
      const missed = describeMissed(outcome);
      toast(
        [`${done} ${count(outcome.restored.length, 'file')}.`, ...missed].join('\n'),
        missed[0] ? 'broken' : 'plain',
      );
      onClose();
    } catch (error) {
      setFailure(toFailure(error));
      setIsApplying(false);
    }
  };
  // With nothing listed, the files were put back by hand, and only the record is left to bring up to date.
  const canApply = undo.isReady && !isApplying && (undo.going > 0 || undo.listed === 0);
  const actions = (
    <Button variant="primary" disabled={!canApply} onClick={apply}>
      {verb} {undo.listed !== 0 && count(undo.going, 'file')}
    </Button>
  );
  return (
    <Dialog
      title={title}
      description={description}
      className={styles.dialog}
      cancel="Cancel"
      actions={actions}
      onClose={onClose}
    >
      {undo.view}
      {isRunning && <Notice tone="needs-you">The agent is working. Stop it, or wait for its answer.</Notice>}
      {failure && <Notice tone="broken">{failure.message}</Notice>}
    </Dialog>
  );
}

function wordsFor(target: UndoTarget): Record<'verb' | 'done' | 'title' | 'description', string> {
  const { hunk, path, callId, turn, redo, takeBack } = target;
  const what = hunk
    ? 'this one change'
    : path
      ? 'the changes to this file'
      : callId
        ? 'what this call did'
        : turn
          ? 'this turn’s changes'
          : 'all of this session’s changes';
  if (takeBack) {
    const description = 'Files go back to how they were before it, with anything that it overwrote.';
    return { verb: 'Restore', done: 'Restored', title: 'Take this back?', description };
  }
  if (redo) {
    const description = 'The agent’s changes come back. Changes made since are kept.';
    return { verb: 'Redo', done: 'Redid the changes to', title: `Redo ${what}?`, description };
  }
  const description = 'The agent’s changes are taken out, and other changes are kept. You can take this back.';
  return { verb: 'Undo', done: 'Undid the changes to', title: `Undo ${what}?`, description };
}

import { Undo2, Unplug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { UndoDialog } from '../../changes/undo-dialog.tsx';
import { call } from '../../state/connection.ts';
import { focusComposer, useFieldDraft } from '../../state/drafts.ts';
import { useSessionId } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { TextArea } from '../../ui/fields.tsx';
import { Scrollable } from '../../ui/scrollable.tsx';
import { ErrorState, Notice, Spinner } from '../../ui/states.tsx';
import parts from '../parts/parts.module.css';
import { Evidence } from './evidence.tsx';
import styles from './review.module.css';

/** Takes the timeline's place while a call's outcome is unknown. `timeline` can still be looked at. */
export function Review({ timeline }: { timeline: ReactNode }): ReactNode {
  const id = useSessionId();
  const { data: reviews, failure, reload } = useQuery('session.review', { id });
  const [showsTimeline, setShowsTimeline] = useState(false);
  const [note, setNote] = useFieldDraft('review-note', '');
  const [isBusy, run] = useAction();
  const [undoing, setUndoing] = useState<string>();
  const undoable = reviews?.find(({ changes }) => changes?.files.some(({ undone }) => !undone))?.call.data.call_id;

  async function acknowledge(resume: boolean): Promise<void> {
    await call('session.acknowledge', { id, note: note.trim() });
    setNote(undefined);
    focusComposer();
    if (resume) await call('session.resume', { id });
  }

  if (showsTimeline) {
    return (
      <>
        {timeline}
        <div className={classes(parts.column, styles.reminder)}>
          <Notice
            tone="needs-you"
            action={
              <Button autoFocus size="small" onClick={() => setShowsTimeline(false)}>
                Back to the review
              </Button>
            }
          >
            An interrupted call waits for your review.
          </Notice>
        </div>
      </>
    );
  }

  const isDisabled = isBusy || !(reviews || failure);
  return (
    <section className={styles.review} aria-label="Review of an interrupted call">
      <Scrollable className={styles.page}>
        <div className={classes(parts.column, styles.content)}>
          <header className={styles.header}>
            <Unplug />
            <div>
              <h2>
                {reviews && reviews.length > 1 ? `${reviews.length} calls were interrupted` : 'A call was interrupted'}
              </h2>
              <p>
                <span role="alert">Its result was never recorded, and Belay has not run it again.</span>{' '}
                <button type="button" onClick={() => setShowsTimeline(true)}>
                  Show the conversation
                </button>
              </p>
            </div>
          </header>
          {failure && <ErrorState failure={failure} onRetry={reload} />}
          {!reviews && !failure && (
            <p className={styles.looking}>
              <Spinner /> Gathering the evidence
            </p>
          )}
          {reviews?.map((review) => (
            <Evidence key={review.call.seq} review={review} onChange={reload} />
          ))}
        </div>
      </Scrollable>
      <div className={parts.column}>
        <div className={styles.next}>
          <p>
            <strong>What happens next.</strong>{' '}
            <span>The agent is told that the outcome is unknown, with this evidence.</span>
          </p>
          <div className={styles.decision}>
            <TextArea
              aria-label="Note for the agent"
              placeholder="Add a note for it (optional)"
              value={note}
              onChange={({ target }) => setNote(target.value)}
            />
            {undoable && (
              <Button icon={Undo2} disabled={isDisabled} onClick={() => setUndoing(undoable)}>
                Undo what it did…
              </Button>
            )}
            <Button disabled={isDisabled} onClick={() => run(acknowledge(false))}>
              Acknowledge only
            </Button>
            <Button variant="primary" disabled={isDisabled} onClick={() => run(acknowledge(true))}>
              Acknowledge and continue
            </Button>
          </div>
        </div>
      </div>
      {undoing && (
        <UndoDialog
          target={{ id, callId: undoing }}
          onClose={() => {
            setUndoing(undefined);
            reload();
          }}
        />
      )}
    </section>
  );
}

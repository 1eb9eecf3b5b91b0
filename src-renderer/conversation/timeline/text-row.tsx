import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Data } from '#shared/events/index.ts';
import { isAsking } from '#shared/session/wait.ts';
import { classes } from '../../ui/classes.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { CopyButton } from '../parts/copy-button.tsx';
import { Output } from '../parts/output.tsx';
import { useStreams } from '../streams.ts';
import { ReceiptView } from './receipt.tsx';
import type { RowOf } from './rows.ts';
import { StepActions } from './step-actions.tsx';
import { StoredAttachments } from './stored-attachments.tsx';
import styles from './timeline.module.css';
import { useView } from './view-store.ts';

/** Nobody needs telling that a question or a plan changed nothing. */
function onlyAsks({ pause, receipt }: Data<'final'>): boolean {
  return isAsking(pause) && receipt?.files.length === 0;
}

export function TextRow({ row }: { row: RowOf<'text'> }): ReactNode {
  const { id, final, streaming, step = {} } = row;
  const text = useStreams((streams) => (streaming ? streams.text : row.text));
  const asSource = useView(({ found }) => found?.seq === row.seq && found.asSource);
  const plan = row.isEditedPlan ? 'Your version of the plan' : final?.data.pause?.reason === 'plan' && 'Plan';
  return (
    <article
      className={classes(styles.text, plan && styles.plan)}
      aria-label={plan || (final ? 'Answer' : 'The agent’s words')}
      aria-busy={streaming}
    >
      {plan && (
        <header>
          <ListChecks />
          {plan}
        </header>
      )}
      <div data-searched="">{asSource ? <Output>{text}</Output> : <Markdown text={text} streaming={streaming} />}</div>
      <StoredAttachments attachments={row.images} />
      {final?.data.receipt && !onlyAsks(final.data) && <ReceiptView receipt={final.data.receipt} seq={final.seq} />}
      {final && (
        <div className={classes(styles.onHover, styles.answerActions)}>
          <StepActions id={id} step={step}>
            <CopyButton label="Copy the answer" text={text} />
          </StepActions>
        </div>
      )}
    </article>
  );
}

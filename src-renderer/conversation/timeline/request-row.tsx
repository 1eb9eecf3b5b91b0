import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EventOf } from '#shared/events/index.ts';
import { isExploration } from '#shared/session/exploration.ts';
import { IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { LinkedText } from '../../ui/file-link.tsx';
import { Scrollable } from '../../ui/scrollable.tsx';
import { CopyButton } from '../parts/copy-button.tsx';
import { StoredAttachments } from './stored-attachments.tsx';
import styles from './timeline.module.css';
import { useView } from './view-store.ts';

export function RequestRow({ event }: { event: EventOf<'user'> }): ReactNode {
  const { text, attachments, steering } = event.data;
  const isTask = isExploration(event.session_id);
  return (
    <article className={styles.request} aria-label={isTask ? 'The task' : 'Your message'}>
      <div className={styles.bubble}>
        {isTask && <small>The task, from the agent</small>}
        {steering && <small>Added while the agent worked</small>}
        {text && (
          <Scrollable className={styles.words} data-searched="">
            <LinkedText text={text} />
          </Scrollable>
        )}
        <StoredAttachments attachments={attachments} />
      </div>
      <div className={classes(styles.onHover, styles.requestActions)}>
        <CopyButton label="Copy the message" text={text} />
        {!isTask && (
          <IconButton
            size="small"
            icon={Pencil}
            label="Edit and resend"
            onClick={() => useView.setState({ resending: event })}
          />
        )}
      </div>
    </article>
  );
}

import { Pencil } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { EventOf } from '#shared/events.ts';
import { call } from '../../connection/connection.ts';
import { openSession } from '../../session/session-store.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { changeDraft } from '../composer/drafts.ts';
import { sendDraft } from '../composer/send.ts';
import { CopyButton } from '../parts/copy-button.tsx';
import { Scrollable } from '../parts/output.tsx';
import parts from '../parts/parts.module.css';
import { useAction } from '../parts/use-action.ts';
import { useSessionId } from '../status.ts';
import { readAttachment, StoredAttachments } from './stored-attachments.tsx';
import styles from './timeline.module.css';

export function RequestRow({ event }: { event: EventOf<'user'> }): ReactNode {
  const { text, attachments, steering } = event.data;
  const [isEditing, setEditing] = useState(false);
  return (
    <article className={styles.request} aria-label="Your message">
      <div className={styles.bubble}>
        {steering && <small>Added while the agent worked</small>}
        {text && <Scrollable className={styles.words}>{text}</Scrollable>}
        <StoredAttachments attachments={attachments} />
      </div>
      <div className={classes(styles.onHover, styles.requestActions)}>
        <CopyButton label="Copy the message" text={text} />
        <IconButton size="small" icon={Pencil} label="Edit and resend" onClick={() => setEditing(true)} />
      </div>
      {isEditing && <ResendDialog event={event} onClose={() => setEditing(false)} />}
    </article>
  );
}

function ResendDialog({ event, onClose }: { event: EventOf<'user'>; onClose(): void }): ReactNode {
  const id = useSessionId();
  const { attachments = [] } = event.data;
  const [text, setText] = useState(event.data.text);
  const [isBusy, run] = useAction();
  const canSend = !isBusy && (text.trim() !== '' || attachments.length > 0);

  async function resend(): Promise<void> {
    const files = await Promise.all(attachments.map((attachment) => readAttachment(id, attachment)));
    const fork = await call('session.fork', { id, beforeSeq: event.seq });
    // It goes by way of the fork's draft, where it stays if it is refused.
    changeDraft(fork.id, () => ({ text, files }));
    openSession(fork.id);
    await sendDraft(fork.id, (message) => call('session.send', { id: fork.id, ...message }));
  }

  return (
    <Dialog
      title="Edit and resend"
      description="This starts a new session with everything before this message. The present session and your files stay as they are."
      className={parts.wideDialog}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button variant="primary" disabled={!canSend} onClick={() => run(resend())}>
            Send in a fork
          </Button>
        </>
      }
    >
      <TextArea
        aria-label="Edited message"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onEnter={() => canSend && run(resend())}
      />
    </Dialog>
  );
}

import { type ReactNode, useState } from 'react';
import type { EventOf } from '#shared/events/index.ts';
import { count } from '#shared/format.ts';
import { describeMissed, useUndo } from '../../changes/undo-files.tsx';
import { call } from '../../state/connection.ts';
import { changeDraft, useFieldDraft } from '../../state/drafts.ts';
import { openSession } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { toast } from '../../state/toast.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Switch, TextArea } from '../../ui/fields.tsx';
import { sendDraft } from '../composer/send.ts';
import { AttachmentPreview } from '../parts/attachment.tsx';
import parts from '../parts/parts.module.css';
import { readAttachment } from './stored-attachments.tsx';
import { useView } from './view-store.ts';

/** The dialogs that rows open. A run can scroll the row away, and its dialog must not go with it. */
export function RowDialogs(): ReactNode {
  const { resending, previewing } = useView();
  const close = (): void => useView.setState({ resending: undefined, previewing: undefined });
  if (resending) return <ResendDialog event={resending} onClose={close} />;
  return previewing && <AttachmentPreview file={previewing} onClose={close} />;
}

function ResendDialog({ event, onClose }: { event: EventOf<'user'>; onClose(): void }): ReactNode {
  const id = useSessionId();
  const { attachments = [] } = event.data;
  const [text, setText] = useFieldDraft(`resend:${event.seq}`, event.data.text);
  const [isBusy, run] = useAction();
  const undo = useUndo({ id, since: event.seq });
  const [takesFiles, setTakesFiles] = useState(false);
  const canSend = !isBusy && (!takesFiles || undo.isReady) && (text.trim() !== '' || attachments.length > 0);

  async function resend(): Promise<void> {
    const files = await Promise.all(attachments.map((attachment) => readAttachment(id, attachment)));
    const missed = takesFiles ? describeMissed(await undo.apply()) : [];
    if (missed.length > 0) toast(['Some files could not be taken back.', ...missed].join('\n'), 'broken');
    const fork = await call('session.fork', { id, beforeSeq: event.seq });
    // It goes by way of the fork's draft, where it stays if it is refused.
    changeDraft(fork.id, () => ({ text, files }));
    setText(undefined);
    openSession(fork.id);
    await sendDraft(fork.id, (message) => call('session.send', { id: fork.id, ...message }));
  }

  return (
    <Dialog
      title="Edit and resend"
      description="This starts a new session with everything before this message. The present session stays as it is."
      className={parts.wideDialog}
      onClose={onClose}
      actions={
        <>
          <Button
            onClick={() => {
              setText(undefined);
              onClose();
            }}
          >
            Cancel
          </Button>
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
      {!!undo.listed && (
        <Switch
          label={`Take the files back too (${count(undo.listed, 'file')} changed since)`}
          checked={takesFiles}
          onChange={setTakesFiles}
        />
      )}
      {takesFiles && undo.view}
    </Dialog>
  );
}

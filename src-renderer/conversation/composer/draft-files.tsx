import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isImage, isPdf } from '#shared/attachments.ts';
import { addToDraft, changeDraft, focusComposer } from '../../state/drafts.ts';
import { attempt } from '../../state/toast.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { AttachmentChip, AttachmentList, AttachmentPreview } from '../parts/attachment.tsx';
import parts from '../parts/parts.module.css';
import styles from './composer.module.css';

/** A text field much longer than this makes each keystroke slow. */
const editableBytes = 1_000_000;

export function DraftFiles({ draftKey, files }: { draftKey: string; files: File[] }): ReactNode {
  const [opened, setOpened] = useState<{ file: File; text?: string }>();

  async function open(file: File): Promise<void> {
    const isEditable = !isImage(file.type) && !isPdf(file.type) && file.size <= editableBytes;
    setOpened({ file, text: isEditable ? await file.text() : undefined });
  }
  function replace(old: File, ...others: File[]): void {
    changeDraft(draftKey, (draft) => ({ files: draft.files.flatMap((file) => (file === old ? others : file)) }));
    setOpened(undefined);
    focusComposer();
  }

  return (
    <div className={styles.files}>
      <AttachmentList>
        {files.map((file, index) => (
          <AttachmentChip
            key={index}
            name={file.name}
            mime={file.type}
            bytes={file.size}
            picture={isImage(file.type) ? file : undefined}
            onOpen={() => attempt(open(file))}
          >
            <IconButton size="small" icon={X} label={`Remove ${file.name}`} onClick={() => replace(file)} />
          </AttachmentChip>
        ))}
      </AttachmentList>
      {opened &&
        (opened.text === undefined ? (
          <AttachmentPreview file={opened.file} onClose={() => setOpened(undefined)} />
        ) : (
          <TextEditor
            file={opened.file}
            initial={opened.text}
            onDone={(...others) => replace(opened.file, ...others)}
          />
        ))}
    </div>
  );
}

function TextEditor({
  file,
  initial,
  onDone,
}: {
  file: File;
  initial: string;
  onDone(...files: File[]): void;
}): ReactNode {
  const [text, setText] = useState(initial);
  // However the dialog is closed, the edit is kept.
  const keep = (): void => onDone(text === initial ? file : new File([text], file.name, { type: file.type }));
  function moveIntoMessage(): void {
    addToDraft(text);
    onDone();
  }
  return (
    <Dialog
      title={file.name}
      description="An attachment is saved whole, and the agent reads as much of it as it needs."
      className={parts.wideDialog}
      onClose={keep}
      actions={
        <>
          <Button onClick={moveIntoMessage}>Move into the message</Button>
          <Button variant="primary" onClick={keep}>
            Done
          </Button>
        </>
      }
    >
      <TextArea
        aria-label="Attached text"
        className={styles.attachedText}
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </Dialog>
  );
}

import { type ReactNode, useEffect, useState } from 'react';
import { isImage } from '#shared/attachments.ts';
import type { Attachment } from '#shared/events/index.ts';
import { call } from '../../state/connection.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { AttachmentChip, AttachmentList } from '../parts/attachment.tsx';
import { useView } from './view-store.ts';

export async function readAttachment(id: string, { artifact, name, mime }: Attachment): Promise<File> {
  const bytes = await call('attachment.read', { id, artifact });
  return new File([bytes as Uint8Array<ArrayBuffer>], name, { type: mime });
}

export function StoredAttachments({ attachments = [] }: { attachments?: Attachment[] }): ReactNode {
  if (attachments.length === 0) return null;
  return (
    <AttachmentList>
      {attachments.map((attachment) => (
        <StoredAttachment key={attachment.artifact} attachment={attachment} />
      ))}
    </AttachmentList>
  );
}

/** An image is read when its row comes into view, and text only when it is opened. */
function StoredAttachment({ attachment }: { attachment: Attachment }): ReactNode {
  const id = useSessionId();
  const [picture, setPicture] = useState<File>();
  useEffect(() => {
    // A picture that is missing keeps its icon, and opening it says why.
    if (isImage(attachment.mime)) readAttachment(id, attachment).then(setPicture, () => setPicture(undefined));
  }, [id, attachment]);
  const open = async (): Promise<void> => useView.setState({ previewing: await readAttachment(id, attachment) });
  return <AttachmentChip {...attachment} picture={picture} onOpen={() => attempt(open())} />;
}

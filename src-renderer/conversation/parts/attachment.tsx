import { FileText, Image } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { isImage, isPdf } from '#shared/attachments.ts';
import { formatBytes } from '#shared/format.ts';
import { attempt } from '../../state/toast.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Picture } from '../../ui/picture.tsx';
import { Output } from './output.tsx';
import styles from './parts.module.css';

const shownBytes = 200_000;

interface ChipProps {
  name: string;
  mime: string;
  bytes: number;
  /** An image's content, once it is at hand. */
  picture?: Blob;
  onOpen(): void;
  /** A control at the end. */
  children?: ReactNode;
}

export function AttachmentChip({ name, mime, bytes, picture, onOpen, children }: ChipProps): ReactNode {
  const Icon = isImage(mime) ? Image : FileText;
  return (
    <li className={styles.chip}>
      <button type="button" onClick={onOpen}>
        {picture ? <Picture data={picture} mime={mime} alt="" className={styles.picture} /> : <Icon />}
        <span>{name}</span>
        <small>{formatBytes(bytes)}</small>
      </button>
      {children}
    </li>
  );
}

export function AttachmentList({ children }: { children: ReactNode }): ReactNode {
  return (
    <ul className={styles.chips} aria-label="Attachments">
      {children}
    </ul>
  );
}

export function AttachmentPreview({ file, onClose }: { file: File; onClose(): void }): ReactNode {
  const [text, setText] = useState('');
  const isPicture = isImage(file.type);
  const isText = !isPicture && !isPdf(file.type);
  useEffect(() => {
    if (isText) void attempt(file.slice(0, shownBytes).text().then(setText));
  }, [file, isText]);
  const isCut = isText && file.size > shownBytes;
  const description = isCut && `The first ${formatBytes(shownBytes)} of ${formatBytes(file.size)}.`;
  return (
    <Dialog title={file.name} description={description} onClose={onClose} className={styles.wideDialog}>
      {isPicture && <Picture data={file} mime={file.type} className={styles.picture} alt={file.name} />}
      {isText && <Output>{text}</Output>}
      {isPdf(file.type) && <p>The agent gets the text of this PDF. You can read it here once it is sent.</p>}
    </Dialog>
  );
}

import { FileText, Image } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { isImage } from '#shared/attachments.ts';
import { formatBytes } from '#shared/format.ts';
import { attempt } from '../../state/toast.ts';
import { Dialog } from '../../ui/dialog.tsx';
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
        {picture ? <Picture blob={picture} alt="" /> : <Icon />}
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
  useEffect(() => {
    if (!isPicture) void attempt(file.slice(0, shownBytes).text().then(setText));
  }, [file, isPicture]);
  const isCut = !isPicture && file.size > shownBytes;
  const description = isCut && `The first ${formatBytes(shownBytes)} of ${formatBytes(file.size)}.`;
  return (
    <Dialog title={file.name} description={description} onClose={onClose} className={styles.wideDialog}>
      {isPicture ? <Picture blob={file} alt={file.name} /> : <Output>{text}</Output>}
    </Dialog>
  );
}

function Picture({ blob, alt }: { blob: Blob; alt: string }): ReactNode {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const created = URL.createObjectURL(blob);
    setUrl(created);
    return () => URL.revokeObjectURL(created);
  }, [blob]);
  return <img className={styles.picture} src={url} alt={alt} decoding="async" />;
}

import type { DragEvent } from 'react';
import { assertAttachmentFits, isImage, isPdf, maxAttachments } from '#shared/attachments.ts';
import { changeDraft, draftKey, draftOf } from '../../state/drafts.ts';
import { attempt } from '../../state/toast.ts';

/** Messages are pinned whole for the rest of the session, which a pasted log should not be. */
export const longPasteLength = 4000;
const encodingsByMark: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

export async function attachFiles(key: string, files: File[]): Promise<void> {
  for (const file of files) await attempt(attachFile(key, file));
}

/** Takes the files of a drop. A folder is left for the window, which opens it. */
export function attachDropped(event: DragEvent): void {
  const items = [...event.dataTransfer.items].filter((item) => !item.webkitGetAsEntry()?.isDirectory);
  const files = items.flatMap((item) => item.getAsFile() ?? []);
  if (files.length === 0) return;
  event.preventDefault();
  void attachFiles(draftKey(), files);
}

export function attachText(key: string, text: string): void {
  changeDraft(key, ({ files }) => {
    let number = 1;
    const name = (): string => (number === 1 ? 'Pasted text' : `Pasted text ${number}`);
    while (files.some((file) => file.name === name())) number++;
    return { files: [...files, new File([text], name(), { type: 'text/plain' })] };
  });
}

async function attachFile(key: string, file: File): Promise<void> {
  assertAttachmentFits(file.name, file.type, file.size);
  if (draftOf(key).files.length >= maxAttachments) throw new Error(`A message can have ${maxAttachments} attachments.`);
  // A dropped file only points at the disk, where it may change before the draft is sent.
  const bytes = new Uint8Array(await file.arrayBuffer());
  // Windows tools write UTF-16, while a draft's text is shown and edited as UTF-8.
  const encoding = encodingsByMark[bytes.subarray(0, 2).join()];
  const text = encoding && new TextDecoder(encoding).decode(bytes);
  if (!isImage(file.type) && !isPdf(file.type) && (text?.includes('\0') ?? bytes.includes(0))) {
    throw new Error(`${file.name} is neither text nor a PDF, PNG, JPEG, GIF or WebP file.`);
  }
  const copy = new File([text ?? bytes], file.name, { type: file.type });
  changeDraft(key, ({ files }) => ({ files: [...files, copy] }));
}

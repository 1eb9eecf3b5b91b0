import { isImage } from '#shared/attachments.ts';
import type { Attachment } from '#shared/events/index.ts';
import { formatBytes } from '#shared/format.ts';
import type { SessionFolder } from '../log/folder.ts';
import { keepEnds } from '../platform/text.ts';

const attachmentExcerptBytes = 8000;

/** The start and end of each attachment that is not an image. */
export function attachmentExcerpts(
  folder: SessionFolder,
  request: { seq: number; attachments: Attachment[] },
): string[] {
  const { seq, attachments } = request;
  return attachments
    .filter(({ mime }) => !isImage(mime))
    .map(({ name, bytes, artifact }) => {
      const content = folder.readArtifact(artifact)?.toString() ?? '';
      const excerpt = keepEnds(
        content,
        attachmentExcerptBytes / attachments.length,
        `recall record_seq=${seq} pages it`,
      );
      return `[Attachment ${name}, ${formatBytes(bytes)}]\n${excerpt}`;
    });
}

export function imagesAmong(attachments: Attachment[] = []): Attachment[] {
  return attachments.filter(({ mime }) => isImage(mime));
}

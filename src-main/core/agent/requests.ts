import { randomUUID } from 'node:crypto';
import type { NewAttachment } from '#shared/api/sessions.ts';
import { assertAttachmentFits } from '#shared/attachments.ts';
import { BelayError } from '#shared/errors.ts';
import type { Attachment, Data } from '#shared/events/index.ts';
import type { Session } from '../log/session.ts';
import { decodeText } from '../platform/encoding.ts';
import { imageTypeOf } from '../platform/images.ts';
import { isBinary } from '../workspace/file-content.ts';

export interface NewMessage {
  text: string;
  attachments: NewAttachment[];
}

export function assertSendable({ text, attachments }: NewMessage): void {
  if (!text.trim() && attachments.length === 0) throw new BelayError('BadRequest', 'The message is empty.');
  for (const { name, data } of attachments) {
    const mime = imageTypeOf(data);
    assertAttachmentFits(name, mime ?? 'text/plain', data.length);
    if (!mime && isBinary(Buffer.from(data))) {
      throw new BelayError('BadRequest', `${name} is neither text nor a PNG, JPEG, GIF or WebP image.`);
    }
  }
}

/** Saves the attachments, and returns the message as events hold it. */
export function storeMessage(
  { folder, secrets }: Session,
  { text, attachments }: NewMessage,
): Pick<Data<'user'>, 'text' | 'attachments'> {
  const stored = attachments.map(({ name, data }): Attachment => {
    const mime = imageTypeOf(data);
    const content = mime ? data : secrets.redact(decodeText(Buffer.from(data)));
    const artifact = folder.writeArtifact(`attachment-${randomUUID()}`, content, { sync: true });
    return { name, mime: mime ?? 'text/plain', bytes: data.length, artifact };
  });
  return stored.length > 0 ? { text, attachments: stored } : { text };
}

export function deliverSteering(session: Session): void {
  for (const queued of session.state.queue.filter(({ steering }) => steering)) deliver(session, queued, true);
}

/** Makes the first queued message the current request. Returns whether there was one. */
export function deliverNext(session: Session): boolean {
  const [queued] = session.state.queue;
  if (queued) deliver(session, queued, false);
  return queued !== undefined;
}

/** One event both delivers the message and takes it off the queue, so no crash can do one without the other. */
function deliver(session: Session, { id, text, attachments }: Data<'queued'>, steering: boolean): void {
  session.append('user', { text, attachments, steering, queue_id: id });
}

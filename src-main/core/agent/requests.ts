import { randomUUID } from 'node:crypto';
import type { NewAttachment } from '#shared/api/sessions.ts';
import { assertAttachmentFits, isImage } from '#shared/attachments.ts';
import { BelayError } from '#shared/errors.ts';
import type { Attachment, Data } from '#shared/events/index.ts';
import type { Session } from '../log/session.ts';
import { imageTypeOf } from '../platform/images.ts';
import { attachmentText } from '../workspace/attachment-text.ts';

export interface NewMessage {
  text: string;
  attachments: NewAttachment[];
}

/** A message that was found fit to send. `content` is an image's bytes, or the text of anything else. */
interface ReadMessage {
  text: string;
  attachments: (Omit<Attachment, 'artifact'> & { content: Uint8Array | string })[];
}

export async function readMessage({ text, attachments }: NewMessage): Promise<ReadMessage> {
  if (!text.trim() && attachments.length === 0) throw new BelayError('BadRequest', 'The message is empty.');
  const read = attachments.map(async ({ name, data }) => {
    const mime = imageTypeOf(data) ?? 'text/plain';
    assertAttachmentFits(name, mime, data.length);
    return { name, mime, bytes: data.length, content: isImage(mime) ? data : await attachmentText(name, data) };
  });
  return { text, attachments: await Promise.all(read) };
}

/** Saves the attachments, and returns the message as events hold it. */
export function storeMessage(
  { folder, secrets }: Session,
  { text, attachments }: ReadMessage,
): Pick<Data<'user'>, 'text' | 'attachments'> {
  const stored = attachments.map(({ content, ...attachment }): Attachment => {
    const masked = typeof content === 'string' ? secrets.redact(content) : content;
    return { ...attachment, artifact: folder.writeArtifact(`attachment-${randomUUID()}`, masked, { sync: true }) };
  });
  return stored.length > 0 ? { text, attachments: stored } : { text };
}

export function deliverSteering(session: Session): void {
  for (const queued of untilHeld(session.state.queue.filter(({ steering }) => steering)))
    deliver(session, queued, true);
}

/** Messages that a stopped or failed run left in the queue were typed before any new one, and go first. */
export function deliverAll(session: Session): void {
  for (const queued of untilHeld(session.state.queue)) deliver(session, queued, false);
}

/** Makes the first queued message the current request. Returns whether there was one. */
export function deliverNext(session: Session): boolean {
  const [queued] = untilHeld(session.state.queue);
  if (queued) deliver(session, queued, false);
  return queued !== undefined;
}

/** A message that is being edited stays in the queue, and none overtakes it. */
export function untilHeld(queue: Data<'queued'>[]): Data<'queued'>[] {
  const held = queue.findIndex((queued) => queued.held);
  return held < 0 ? queue : queue.slice(0, held);
}

/** One event both delivers the message and takes it off the queue, so no crash can do one without the other. */
function deliver(session: Session, { id, text, attachments }: Data<'queued'>, steering: boolean): void {
  session.append('user', { text, attachments, steering, queue_id: id });
}

import type { NewAttachment } from '#shared/api/sessions.ts';
import { changeDraft, draftOf } from '../../state/drafts.ts';

export interface Message {
  text: string;
  attachments: NewAttachment[];
}

const listeners = new Set<() => void>();
/** The drafts on their way, so that a second Enter cannot send one twice. */
const sending = new Set<string>();

/** Calls `listener` when the user sends something. Returns the function that ends the subscription. */
export function onSend(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** The draft is cleared only once the core has the message, and whatever was added meanwhile stays. */
export async function sendDraft(key: string, deliver: (message: Message) => Promise<unknown>): Promise<void> {
  const sent = draftOf(key);
  if (sending.has(key) || (!sent.text.trim() && sent.files.length === 0)) return;
  sending.add(key);
  try {
    const attachments = await Promise.all(
      sent.files.map(async (file) => ({
        name: file.name,
        data: new Uint8Array(await file.arrayBuffer()),
      })),
    );
    await deliver({ text: sent.text, attachments });
  } finally {
    sending.delete(key);
  }
  changeDraft(key, ({ text, files }) => ({
    text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
    files: files.filter((file) => !sent.files.includes(file)),
  }));
  for (const listener of listeners) listener();
}

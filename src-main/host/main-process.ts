// What the core has Electron's main process do for it.
import type { Browser } from '#core/api/index.ts';
import { PendingReplies } from '#shared/api/pending-replies.ts';
import type { PageEvent } from '#shared/api/preview.ts';
import type { FromCore, Question, ToCore } from '#shared/api/supervision.ts';

const pending = new PendingReplies();
const pageListeners = new Map<string, (event: PageEvent) => void>();

export function tellMain(message: FromCore): void {
  process.parentPort.postMessage(message);
}

async function askMain(question: Question): Promise<unknown> {
  const reply = await pending.ask((id) => tellMain({ ...question, id }));
  if (!reply.ok) throw new Error(reply.failure.message);
  return reply.value;
}

/** It is asked before each connection, since the answer changes when the machine joins another network. */
export async function systemProxyFor(url: string): Promise<string> {
  return String(await askMain({ kind: 'proxy', url }));
}

/** The app's own Chromium, whose pages belong to the main process. */
export const browser: Browser = {
  order(sessionId, order): Promise<unknown> {
    if (order.action === 'close') pageListeners.delete(sessionId);
    return askMain({ kind: 'page', sessionId, order });
  },
  listen: (sessionId, listener) => void pageListeners.set(sessionId, listener),
};

process.parentPort.on('message', ({ data: message }: { data: ToCore }) => {
  if (message.kind === 'reply') pending.answer(message.id, message.reply);
  if (message.kind === 'page-event') pageListeners.get(message.sessionId)?.(message.event);
});

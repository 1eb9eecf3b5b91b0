import type { Browser } from '#core/api/index.ts';
import type { PageEvent } from '#shared/api/preview.ts';
import type { FromCore, ToCore } from '#shared/api/supervision.ts';
import type { Reply } from '#shared/api/table.ts';

const waiting = new Map<number, (reply: Reply) => void>();
const listeners = new Map<string, (event: PageEvent) => void>();
let lastId = 0;

/** The app's own Chromium, whose pages belong to Electron's main process. */
export const browser: Browser = {
  async order(sessionId, order): Promise<unknown> {
    if (order.action === 'close') listeners.delete(sessionId);
    const reply = await new Promise<Reply>((resolve) => {
      waiting.set(++lastId, resolve);
      process.parentPort.postMessage({ kind: 'page', id: lastId, sessionId, order } satisfies FromCore);
    });
    if (!reply.ok) throw new Error(reply.failure.message);
    return reply.value;
  },
  listen: (sessionId, listener) => void listeners.set(sessionId, listener),
};

export function hearOfPage(message: Extract<ToCore, { kind: 'page-reply' | 'page-event' }>): void {
  if (message.kind === 'page-event') listeners.get(message.sessionId)?.(message.event);
  else {
    waiting.get(message.id)?.(message.reply);
    waiting.delete(message.id);
  }
}

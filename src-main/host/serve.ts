import type { MessagePortMain } from 'electron';
import type { CoreMessage, Reply, Request } from '#shared/api/table.ts';

export function answerRequests(port: MessagePortMain, serve: (request: Request) => Promise<Reply>): void {
  port.on('message', async ({ data: request }: { data: Request }) => {
    port.postMessage({ ...(await serve(request)), id: request.id } satisfies CoreMessage);
  });
  port.start();
}

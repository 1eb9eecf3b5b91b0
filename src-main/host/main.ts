// The core's process: it serves the API to the window, and takes its orders from Electron's main process.

import type { MessagePortMain } from 'electron';
import { belayHome, type Connection, openCore, setSystemProxy, trustSystemAuthorities } from '#core/api/index.ts';
import type { ToCore } from '#shared/api/supervision.ts';
import type { CoreMessage, Push } from '#shared/api/table.ts';
import { messageOf } from '#shared/errors.ts';
import { browser, systemProxyFor, tellMain } from './main-process.ts';
import { Sample } from './sample/sample.ts';
import { answerRequests } from './serve.ts';

let page: { port: MessagePortMain; connection: Connection } | undefined;

trustSystemAuthorities();
setSystemProxy(systemProxyFor);

const home = belayHome(process.env);
const core = openCore({
  home,
  env: process.env,
  loginShell: true,
  browser,
  storedKeysFirst: true,
  onUnsavedKeys: (byName) => tellMain({ kind: 'keys', byName }),
});
const sample = new Sample(home, core, push, () => tellMain({ kind: 'start-sample' }));

function push(message: Push): void {
  page?.port.postMessage(message satisfies CoreMessage);
  if (message.push === 'session.changed') tellMain({ kind: 'changed', summary: message.payload.summary });
}

/** A page that was loaded again takes the place of the old one, whose terminals and subscriptions end. */
function servePage(port: MessagePortMain): void {
  page?.port.close();
  void page?.connection.close();
  const connection = core.connect(push);
  page = { port, connection };
  answerRequests(
    port,
    async (request) => (await sample.serve(request)) ?? connection.serve(request.method, request.input),
  );
  // A login shell can take seconds to answer, so it is asked while the first message is being typed.
  core.warm();
}

process.parentPort.on('message', ({ data: order, ports: [port] }: { data: ToCore; ports: MessagePortMain[] }) => {
  if (order.kind === 'window' && port) servePage(port);
  if (order.kind === 'sample' && port) sample.attach(port);
  if (order.kind === 'quit') void core.close().finally(() => process.exit(0));
  if (order.kind === 'keys') core.adoptKeys(order.byName).catch((error) => console.error(messageOf(error)));
});

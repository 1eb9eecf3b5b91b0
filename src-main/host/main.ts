// The core's process: it serves the IPC table to the window, and takes its orders from Electron's main process.
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import type { MessagePortMain } from 'electron';
import { modelHandlers } from '#core/api/models.ts';
import { belayHome } from '#core/platform/settings.ts';
import { Belay } from '#core/runtime/belay.ts';
import { dispatch } from '#shared/api/dispatch.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { FromCore, ToCore } from '#shared/api/supervision.ts';
import { type CoreMessage, type CorePushes, coreMethods, type Request } from '#shared/api/table.ts';
import { changeHandlers } from './changes.ts';
import { extensionHandlers } from './extensions.ts';
import { Sample } from './sample/sample.ts';
import { sessionHandlers } from './sessions.ts';
import { settingsHandlers } from './settings.ts';
import { closeTerminals, terminalHandlers } from './terminal.ts';

let windowPort: MessagePortMain | undefined;
let keysByOrigin: Record<string, string> = {};

// A company's own authority is in the system's store. The packaged app's fuses erase NODE_EXTRA_CA_CERTS.
setDefaultCACertificates([...getCACertificates(), ...getCACertificates('system')]);

const home = belayHome(process.env);
const sample = new Sample(home);
const belay = new Belay({
  home,
  env: process.env,
  loginShell: true,
  storedKey: (name) => keysByOrigin[name],
  modelsFor: (workspace) => sample.modelsFor(workspace),
});
belay.listen({ warning: (message) => push('core.warning', { message }) });

const handlers: Handlers<typeof coreMethods> = {
  ...sessionHandlers(belay, push),
  ...changeHandlers(belay),
  ...terminalHandlers(belay, push),
  ...modelHandlers(belay),
  ...extensionHandlers(belay, push),
  ...settingsHandlers(home),
  ...sample.handlers,
};

function push(name: keyof CorePushes, payload: unknown): void {
  windowPort?.postMessage({ push: name, payload } satisfies CoreMessage);
  if (name !== 'session.changed') return;
  const change = payload as FromCore;
  sample.noteSession(change.summary);
  process.parentPort.postMessage(change);
}

function serve(port: MessagePortMain): void {
  void closeTerminals();
  windowPort?.close();
  windowPort = port;
  port.on('message', async ({ data: { id, method, input } }: { data: Request }) => {
    if (method === 'terminal.open') sample.spareTheCore();
    port.postMessage({ id, ...(await dispatch(coreMethods, handlers, method, input)) } satisfies CoreMessage);
  });
  port.start();
  // A login shell can take seconds to answer, so it is asked while the first message is being typed.
  void belay.environment();
}

process.parentPort.on('message', ({ data: order, ports: [port] }: { data: ToCore; ports: MessagePortMain[] }) => {
  if (order.kind === 'window' && port) serve(port);
  if (order.kind === 'quit') void Promise.allSettled([belay.close(), closeTerminals()]).then(() => process.exit(0));
  if (order.kind === 'keys') {
    keysByOrigin = order.byOrigin;
    for (const key of Object.values(keysByOrigin)) belay.secrets.add(key);
  }
});

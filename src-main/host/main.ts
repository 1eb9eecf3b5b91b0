// The core's process: serves the IPC table to the window.
import type { MessagePortMain } from 'electron';
import { belayHome } from '#core/settings.ts';
import { dispatch } from '#shared/ipc/dispatch.ts';
import { settingsMethods } from '#shared/ipc/settings.ts';
import type { ToCore } from '#shared/ipc/supervision.ts';
import type { Request } from '#shared/ipc/table.ts';
import { settingsHandlers } from './settings.ts';

const handlers = settingsHandlers(belayHome(process.env));

function serve(port: MessagePortMain): void {
  port.on('message', async ({ data: { id, method, input } }: { data: Request }) => {
    port.postMessage({ id, ...(await dispatch(settingsMethods, handlers, method, input)) });
  });
  port.start();
}

process.parentPort.on('message', ({ data, ports: [port] }: { data: ToCore; ports: MessagePortMain[] }) => {
  if (data.kind === 'window' && port) serve(port);
  if (data.kind === 'quit') process.exit(0);
});

import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge } from '#shared/api/table.ts';

declare const window: {
  postMessage(message: string, origin: string, ports: unknown[]): void;
  requestIdleCallback(callback: () => void, options: { timeout: number }): void;
};

const bridge: Bridge<Parameters<typeof webUtils.getPathForFile>[0]> = {
  platform: process.platform,
  invoke: (method, input) => ipcRenderer.invoke('call', method, input),
  connect(onPush): void {
    ipcRenderer.on('push', (_event, push) => onPush(push));
    // A port cannot cross the context bridge, but it can be posted.
    ipcRenderer.on('port', ({ ports }) => window.postMessage('core-port', '/', ports));
    // Asking starts the core, which must not take a processor from the first paint.
    window.requestIdleCallback(() => ipcRenderer.send('connect'), { timeout: 200 });
  },
  pathOf: (file) => webUtils.getPathForFile(file),
};

contextBridge.exposeInMainWorld('belay', bridge);

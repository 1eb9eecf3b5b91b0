import { type Session, session, type WebContents, type WebPreferences } from 'electron';
import { hostName } from '#shared/grants.ts';
import standIns from './stand-ins.js?raw';

// A previewed page is untrusted. It gets nothing of the user's, and no network but the core's proxy.

/** Storage of the session's own, which never reaches the disk because its name lacks `persist:`. */
export async function isolatedStorage(sessionId: string, proxyPort: number): Promise<Session> {
  const storage = session.fromPartition(`preview-${sessionId}`, { cache: false });
  // Without `<-loopback>`, Chromium would go to this machine's services directly.
  await storage.setProxy({ proxyRules: `http://127.0.0.1:${proxyPort}`, proxyBypassRules: '<-loopback>' });
  storage.webRequest.onBeforeRequest(({ url }, answer) => answer({ cancel: !/^(https?|wss?|blob|data):/.test(url) }));
  storage.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  storage.setPermissionCheckHandler(() => false);
  // A dev server signs its own certificate. 0 accepts, and -3 leaves the verdict to Chromium.
  storage.setCertificateVerifyProc(({ hostname }, answer) => answer(hostName(hostname) === 'localhost' ? 0 : -3));
  storage.removeAllListeners('will-download').on('will-download', (event) => event.preventDefault());
  if (process.platform !== 'darwin') storage.setSpellCheckerLanguages([]);
  return storage;
}

export const isolatedPreferences: WebPreferences = {
  sandbox: true,
  contextIsolation: true,
  spellcheck: false,
  disableDialogs: true,
  // The user may be typing a message while the agent loads a page.
  focusOnNavigation: false,
  autoplayPolicy: 'document-user-activation-required',
};

/** Call it while the page is still blank. It leaves the debugger attached. */
export async function isolate(page: WebContents): Promise<void> {
  page.setWindowOpenHandler(() => ({ action: 'deny' }));
  page.setWebRTCIPHandlingPolicy('disable_non_proxied_udp');
  page.on('will-navigate', (event) => /^https?:/.test(event.url) || event.preventDefault());
  page.on('will-prevent-unload', (event) => event.preventDefault());
  // Left alone, Electron would present the first of the user's certificates.
  page.on('select-client-certificate', (event, _url, _list, answer) => {
    event.preventDefault();
    (answer as () => void)();
  });

  const prepare = (target?: string): Promise<unknown>[] => {
    const send = (method: string, params = {}): Promise<unknown> => page.debugger.sendCommand(method, params, target);
    return [
      ...['Page', 'Runtime', 'Log', 'Network'].map((domain) => send(`${domain}.enable`)),
      send('Page.addScriptToEvaluateOnNewDocument', { source: standIns, runImmediately: true }),
      send('Page.setInterceptFileChooserDialog', { enabled: true }),
      // Each worker, and each frame in another process, then waits until it has been prepared as well.
      send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true }),
      send('Runtime.runIfWaitingForDebugger'),
    ];
  };
  page.debugger.attach();
  page.debugger.on('message', (_event, method, { sessionId }) => {
    // A worker refuses the commands that are about documents.
    if (method === 'Target.attachedToTarget') void Promise.allSettled(prepare(sessionId));
  });
  await Promise.all(prepare());
}

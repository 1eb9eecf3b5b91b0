import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { app, type BrowserWindow, dialog, Menu, nativeTheme } from 'electron';
import envPaths from 'env-paths';
import { messageOf } from '#shared/errors.ts';
import { Activity } from './activity.ts';
import { CoreProcess } from './core-process.ts';
import { HeldKeys } from './held-keys.ts';
import { installMenus } from './menu.ts';
import { registerPageScheme, servePage } from './page.ts';
import type { Pages } from './preview/pages.ts';
import { restrictChromium } from './preview/switches.ts';
import { bringForward, createWindow, push } from './window.ts';

const home = resolve(process.env.BELAY_HOME || envPaths('belay', { suffix: '' }).data);
const built = (path: string): string => join(app.getAppPath(), 'out', path);

function open(): void {
  servePage(built('renderer'));
  const window = createWindow(built('preload/preload.cjs'));
  const page = window.webContents;
  const core = new CoreProcess(built('main/host.js'));
  const keys = new HeldKeys(join(home, 'keys.bin'));
  const activity = new Activity(window);
  let pages: Promise<Pages> | undefined;

  // The core starts only when the page asks for it.
  page.ipc.on('connect', async () => {
    if (!core.isRunning) return core.start();
    // A core that reported its keys before it had the old ones would seem to have saved them.
    await keys.byName;
    core.connect(page);
  });
  page.ipc.handle('call', async (_event, method: string, input: unknown) => {
    // The validator is loaded on first use. Each launch sets the theme, which is no such use unless it has changed.
    if (method === 'desktop.setTheme' && isDeepStrictEqual(input, { theme: nativeTheme.themeSource }))
      return { ok: true };
    const { serveDesktop } = await import('./handlers.ts');
    return serveDesktop({ window, core, pages: await pages }, method, input);
  });
  core.on('started', async () => {
    core.send({ kind: 'keys', byName: await keys.byName });
    core.connect(page);
  });
  core.on('stopped', (restarting) => {
    activity.coreStopped();
    push(window, 'desktop.coreStopped', { restarting });
  });
  core.on('message', (message) => {
    if (message.kind === 'changed') activity.update(message.summary);
    if (message.kind === 'keys') keys.update(message.byName);
    if (message.kind === 'page') {
      pages ??= import('./preview/pages.ts').then(({ Pages }) => new Pages(window, core));
      void pages.then((loaded) => loaded.serve(message));
    }
    if (message.kind === 'start-sample') core.startSample(built('main/sample.js'));
  });

  installMenus(window);
  app.on('second-instance', () => bringForward(window));
  app.on('activate', () => bringForward(window));
  quitInOrder(window, core, activity);
}

/** Asks if work is under way, lets the core end its children, and only then closes the window. */
function quitInOrder(window: BrowserWindow, core: CoreProcess, activity: Activity): void {
  let stage: 'open' | 'leaving' | 'done' = 'open';
  app.on('before-quit', async (event) => {
    if (stage === 'done') return;
    event.preventDefault();
    if (stage === 'leaving') return;
    stage = 'leaving';
    if (!(await activity.mayQuit())) {
      stage = 'open';
      return;
    }
    await core.quit();
    stage = 'done';
    // Electron ignores a quit that is asked for while it still handles the one before.
    setImmediate(() => app.quit());
  });
  window.on('close', (event) => {
    if (stage === 'done') return;
    event.preventDefault();
    if (process.platform === 'darwin') app.hide();
    else app.quit();
  });
}

try {
  const userData = join(home, 'window');
  mkdirSync(userData, { recursive: true, mode: 0o700 });
  app.setPath('userData', userData);
  // Windows shows notifications only for the id of a shortcut: the installer's `appId`, or else the program's path.
  if (process.platform === 'win32') app.setAppUserModelId(app.isPackaged ? 'app.belay.desktop' : process.execPath);
  registerPageScheme();
  restrictChromium();
  // Spares building Electron's default menu, which ours replaces.
  Menu.setApplicationMenu(null);
  if (app.requestSingleInstanceLock()) void app.whenReady().then(open);
  else app.quit();
} catch (error) {
  dialog.showErrorBox(
    'Belay cannot use its data folder',
    `${messageOf(error)}\n\nSet BELAY_HOME to a folder that you can write to.`,
  );
  app.exit(1);
}

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  app,
  BrowserWindow,
  nativeImage,
  nativeTheme,
  type Rectangle,
  screen,
  session,
  type WebContents,
} from 'electron';
import type { DesktopPushes } from '#shared/api/desktop.ts';
import { hasCode, messageOf } from '#shared/errors.ts';
import icon from '../../resources/icon.png?inline';
import { pageUrl } from './page.ts';

interface WindowState {
  bounds?: Rectangle;
  maximized?: boolean;
  /** A copy of the setting, so that the first paint has the right colours before the core is up. */
  theme?: typeof nativeTheme.themeSource;
}

const draftDelayMs = 1000;

export function createWindow(preload: string): BrowserWindow {
  const stateFile = join(app.getPath('userData'), 'window.json');
  const { bounds, maximized, theme } = readState(stateFile);
  if (theme === 'light' || theme === 'dark') nativeTheme.themeSource = theme;

  const window = new BrowserWindow({
    ...(bounds && isOnScreen(bounds) ? bounds : { width: 1280, height: 820 }),
    minWidth: 720,
    minHeight: 480,
    title: 'Belay',
    icon: nativeImage.createFromDataURL(icon),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#1b1a18' : '#fdfcfa',
    autoHideMenuBar: true,
    ...(process.platform === 'darwin' && { titleBarStyle: 'hidden', trafficLightPosition: { x: 16, y: 15 } }),
    webPreferences: { preload, sandbox: true, contextIsolation: true, spellcheck: process.platform === 'darwin' },
  });
  if (maximized) window.maximize();

  window.on('close', () => {
    const state = { bounds: window.getNormalBounds(), maximized: window.isMaximized(), theme: nativeTheme.themeSource };
    try {
      writeFileSync(stateFile, JSON.stringify(state), { mode: 0o600 });
    } catch (error) {
      console.error(`The window's position was not saved: ${messageOf(error)}`);
    }
  });
  window.webContents.on('will-navigate', (event) => event.url !== pageUrl && event.preventDefault());
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason !== 'crashed' && reason !== 'oom' && reason !== 'killed') return;
    // A reload from within this event brings down the whole app, and with it every run.
    setTimeout(() => window.isDestroyed() || window.reload());
  });
  saveDraftsPromptly(window.webContents);
  void window.loadURL(pageUrl);
  return window;
}

/** Left to itself, Chromium holds localStorage back from the disk for up to a minute, and a crash would lose the draft. */
function saveDraftsPromptly(page: WebContents): void {
  let isDue = false;
  page.on('input-event', (_event, { type }) => {
    if (isDue || !['keyUp', 'mouseUp'].includes(type)) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      session.defaultSession.flushStorageData();
    }, draftDelayMs);
  });
}

export function push<Name extends keyof DesktopPushes>(
  window: BrowserWindow,
  name: Name,
  payload: DesktopPushes[Name],
): void {
  if (!window.isDestroyed()) window.webContents.send('push', { push: name, payload });
}

export function bringForward(window: BrowserWindow): void {
  if (window.isMinimized()) window.restore();
  window.show();
}

function readState(file: string): WindowState {
  try {
    return { ...JSON.parse(readFileSync(file, 'utf8')) };
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) console.error(`The window's last position is unreadable: ${messageOf(error)}`);
    return {};
  }
}

/** False once the monitor that it was on has been unplugged. */
function isOnScreen({ x, y, width }: Rectangle): boolean {
  const grip = { x: x + width / 2, y: y + 20 };
  return screen
    .getAllDisplays()
    .some(
      ({ bounds: area }) =>
        grip.x >= area.x && grip.x < area.x + area.width && grip.y >= area.y && grip.y < area.y + area.height,
    );
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { App, projectRoot } from '../../support/app.ts';
import { scratch } from '../../support/scratch.ts';
import { compare } from './timing.ts';

// Playwright would add its own start to both sides of the ratio, so Electron is spawned with this probe instead.
const probe = `const { app } = require('electron');
app.once('browser-window-created', (_event, { webContents: page }) => page.once('dom-ready', async () => {
  const until = (test) => page.mainFrame.executeJavaScript(
    'new Promise(function look(done) { (' + test + ') ? done() : requestAnimationFrame(() => look(done)) })');
  page.mainFrame.executeJavaScript("addEventListener('input', () => (window.typed = true))");
  await until("document.activeElement.matches('textarea')");
  const type = () => page.sendInputEvent({ type: 'char', keyCode: 'x' });
  type();
  const again = setInterval(type, 20);
  await until('window.typed');
  clearInterval(again);
  await until(process.env.PROBE_UNTIL);
  console.log('Ready at', Date.now());
  app.quit();
}));`;

const bareApp = {
  'package.json': '{ "name": "bare", "main": "main.js" }',
  'index.html': '<!doctype html><textarea autofocus></textarea>',
  'main.js': `const { app, BrowserWindow, Menu } = require('electron');
app.setPath('userData', require('node:path').join(__dirname, 'data'));
Menu.setApplicationMenu(null);
app.whenReady().then(() => new BrowserWindow({ width: 1280, height: 820 }).loadFile('index.html'));`,
};

/** From the spawn until the page has shown a typed letter, and `until` holds in it. */
export async function launchMs(appFolder: string, home: string, until = 'true') {
  const flags = process.platform === 'linux' ? ['--disable-gpu'] : [];
  const args = ['--require', join(scratch({ 'probe.cjs': probe }), 'probe.cjs'), appFolder, ...flags];
  const startedAt = Date.now();
  const child = spawn(process.env.ELECTRON_EXEC_PATH as string, args, {
    env: { ...process.env, BELAY_HOME: home, PROBE_UNTIL: until },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 30_000,
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  const readyAt = /Ready at (\d+)/.exec(printed)?.[1];
  if (!readyAt) throw new Error(`${appFolder} never took typing`);
  return Number(readyAt) - startedAt;
}

export async function launching() {
  const app = await App.launch({ files: {} });
  await app.close();
  const label = 'Launch to a typed letter, a bare Electron window / Belay, ms';
  const measure = async (folder: string) => ({ [label]: await launchMs(folder, app.home) });
  return compare([scratch(bareApp), projectRoot], 15, measure, 1.5);
}

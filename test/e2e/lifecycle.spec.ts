import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type App, expect, projectRoot, test } from '../support/app.ts';
import { answered, type SavedEvent, saveSession } from '../support/saved-sessions.ts';
import { scratch } from '../support/scratch.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

const mark = ({ page }: App, name: string) => page.getByRole('navigation').getByRole('img', { name });
// Electron numbers its sleep blockers from 0.
const keepsAwake = ({ electron }: App) =>
  electron.evaluate(({ powerSaveBlocker }) => [0, 1, 2, 3].some((id) => powerSaveBlocker.isStarted(id)));

test('a reload and a new core mid-run show each event once, and leave nothing spinning', async ({ launch }) => {
  const replies = [call('read', { path: 'a.txt' }), hang(), say('All finished.')];
  const app = await launch({ files: { 'a.txt': 'a' }, replies });
  const session = app.page.getByRole('region', { name: 'Session', exact: true });
  await app.send('Look at the file');
  await expect.poll(() => app.standIn.requests.length).toBe(2);

  await app.page.reload();
  await expect(mark(app, 'Working')).toBeVisible();
  await expect(session.getByText('a.txt')).toHaveCount(1);
  expect(await keepsAwake(app)).toBe(true);

  // The message goes by itself, on a busy machine before the new core is up.
  await Promise.all([app.killCore(), expect(app.page.getByText('was restarted')).toBeVisible()]);
  await expect(mark(app, 'Interrupted')).toBeVisible();
  expect(await keepsAwake(app)).toBe(false);

  await app.send('Go on');
  await expect(session.getByText('All finished.')).toHaveCount(1);
  await expect(session.getByText('a.txt')).toHaveCount(1);
  await expect(mark(app, 'Working')).toHaveCount(0);
  await expect.poll(() => keepsAwake(app)).toBe(false);
});

test('an unanswered approval notifies, is marked, lets the machine sleep and outlives a restart', async ({
  launch,
}) => {
  const app = await launch({ files: {}, replies: [call('bash', { command: 'touch made' })] });
  await app.electron.evaluate(({ BrowserWindow, Notification }) => {
    BrowserWindow.getAllWindows()[0].isFocused = () => false;
    Notification.prototype.show = function () {
      globalThis.shown = this;
    };
  });
  await app.send('Make a file');
  await expect(mark(app, 'Needs your approval')).toBeVisible();
  const shown = () => app.electron.evaluate(() => [globalThis.shown?.title, globalThis.shown?.body]);
  await expect.poll(shown).toEqual(['Make a file', 'Waiting for your approval']);
  expect(await keepsAwake(app)).toBe(false);

  const title = app.page.getByRole('heading', { level: 1 });
  await app.command('session.new');
  await expect(title).toHaveText('New session');
  await app.electron.evaluate(() => globalThis.shown.emit('click'));
  await expect(title).toHaveText('Make a file');

  await app.restart();
  await expect(mark(app, 'Needs your approval')).toBeVisible();
  expect(app.standIn.requests).toHaveLength(1);
});

test('quitting mid-run asks first, and the run goes on unless the user agrees', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [hang()] });
  await app.send('Take your time');
  await expect(mark(app, 'Working')).toBeVisible();
  const question = await app.electron.evaluate(({ app, dialog }) => {
    const { promise, resolve } = Promise.withResolvers();
    dialog.showMessageBox = async (_window, { message }) => {
      resolve(message);
      return { response: 0 };
    };
    app.quit();
    return promise;
  });
  expect(question).toBe('1 session is still working.');
  await expect(mark(app, 'Working')).toBeVisible();

  await app.restart();
  await app.page.getByText('Take your time').click();
  await expect(app.page.getByText('You stopped the run')).toBeVisible();
  await expect(mark(app, 'Working')).toHaveCount(0);
});

test('a second launch hands over to the first and leaves', async ({ launch }) => {
  const app = await launch();
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].hide());
  const { env } = app;
  const second = spawn(process.env.ELECTRON_EXEC_PATH, [projectRoot], { env, stdio: 'ignore' });
  expect(await once(second, 'exit')).toEqual([0, null]);
  const shown = () =>
    app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().map((window) => window.isVisible()));
  await expect.poll(shown).toEqual([true]);
});

test('a session that the command line is running is read-only here, and says why', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [hang()] });
  const { env } = app;
  const cli = spawn(process.execPath, [`${projectRoot}/out/cli/belay.js`, 'From the terminal'], {
    env,
    cwd: app.workspace,
    stdio: 'ignore',
  });
  const held = app.page.getByText('Another Belay process is working');
  try {
    await expect.poll(() => app.standIn.requests.length).toBe(1);
    await app.page.reload();
    await app.page.getByText('From the terminal').click();
    await expect(held).toBeVisible();
  } finally {
    cli.kill('SIGKILL');
  }
  await once(cli, 'exit');
  await expect(held).toBeHidden();
});

test('a session of 50,000 events opens at its end without loading its start', async ({ launch }) => {
  const home = scratch();
  const step: SavedEvent = ['route', { choice: 'read', confidence: 1 }];
  const turn = (n: number) => answered(`Request ${n}`, `Answer ${n}.`).toSpliced(2, 0, ...Array(97).fill(step));
  saveSession(home, scratch(), Array.from({ length: 500 }, (_, n) => turn(n)).flat());
  const app = await launch({ home });
  await app.page.getByText('Request 0').click();
  await expect(app.page.getByText('Answer 499.')).toBeVisible();
  await expect(app.page.getByText('Answer 0.')).toHaveCount(0);
});

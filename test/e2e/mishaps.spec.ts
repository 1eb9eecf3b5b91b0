import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { cliPath } from '../support/belay.ts';
import { conversation } from '../support/conversation.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

test('work that the command line does in the open session shows as it happens', async ({ launch }) => {
  const release = Promise.withResolvers<void>();
  const app = await launch({
    files: {},
    replies: (_, index) => (index === 0 ? say('From the window.') : release.promise.then(() => say('From afar.'))),
  });
  await app.send('first');
  await expect(app.page.getByText('From the window.')).toBeVisible();
  const [id] = readdirSync(join(app.home, 'sessions'));
  const { env } = app;
  const ended = once(spawn(process.execPath, [cliPath, '--session', id, 'second'], { env, stdio: 'ignore' }), 'exit');
  const held = app.page.getByText('Another Belay process is working');
  await expect(held).toBeVisible().finally(release.resolve);
  await ended;
  await expect(app.page.getByText('From afar.')).toBeVisible();
  await expect(held).toBeHidden();
});

test('a command line that is killed in the open session leaves its call for review', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [say('From the window.'), call('bash', { command: 'sleep 60' })] });
  await app.send('first');
  await expect(app.page.getByText('From the window.')).toBeVisible();
  const [id] = readdirSync(join(app.home, 'sessions'));
  const { env } = app;
  const cli = spawn(process.execPath, [cliPath, '--session', id, '--mode', 'full', 'second'], { env, stdio: 'ignore' });
  await expect(app.page.getByRole('button', { name: /^Running sleep 60/ }))
    .toBeVisible()
    .finally(() => cli.kill('SIGKILL'));
  await expect(app.page.getByRole('region', { name: 'Review of an interrupted call' })).toBeVisible();
});

test('a folder that was moved behind the window’s back is offered for locating at the next message', async ({
  launch,
}) => {
  const app = await launch({ files: {}, replies: [say('One.')] });
  await app.send('first');
  await expect(app.page.getByText('One.')).toBeVisible();
  renameSync(app.workspace, `${app.workspace}-v2`);
  await app.send('second');
  await expect(app.page.getByRole('button', { name: 'Locate folder…' })).toBeVisible();
});

test('a run can be stopped after its folder has gone', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [hang()] });
  const { button, timeline } = conversation(app.page);
  await app.send('first');
  await expect(timeline).toContainText('Working');
  renameSync(app.workspace, `${app.workspace}-v2`);
  await app.page.evaluate(() => dispatchEvent(new Event('focus')));
  await expect(button('Locate folder…')).toBeVisible();
  await button('Stop').click();
  await expect(timeline).toContainText('You stopped the run');
});

test('a run whose session is deleted from the disk ends, and says why', async ({ launch }) => {
  const app = await launch({
    files: { 'a.txt': '' },
    replies: async () => {
      await app.page.getByRole('button', { name: 'Stop' }).waitFor();
      rmSync(join(app.home, 'sessions'), { recursive: true, maxRetries: 5 });
      return call('read', { path: 'a.txt' });
    },
  });
  await app.send('go');
  await expect(app.page.getByText(/no such file|There is no session/).first()).toBeVisible();
  await expect(app.page.getByRole('button', { name: 'Stop' })).toBeHidden();
});

test('a draft reaches the disk while the app runs, and so outlives its being killed', async ({ launch }) => {
  const app = await launch({ files: {} });
  const composer = () => app.page.getByRole('textbox', { name: 'Message', exact: true });
  const storage = join(app.home, 'window/Local Storage/leveldb');
  const saved = () => readdirSync(storage).map((name) => readFileSync(join(storage, name), 'latin1'));
  // Chromium saves the first change soon, and holds back the later ones.
  for (const words of ['Some words', ' and more', ' and the last']) {
    await composer().pressSequentially(words);
    await expect.poll(() => saved().join()).toContain(words);
  }
  const closed = app.electron.waitForEvent('close');
  app.electron.process().kill('SIGKILL');
  await closed;
  await app.start();
  await app.command('session.new');
  await expect(composer()).toHaveValue('Some words and more and the last');
});

test('the page’s process is killed mid-run: the run goes on, and the page comes back with its answer', async ({
  launch,
}) => {
  const killed = Promise.withResolvers<void>();
  const app = await launch({ files: {}, replies: () => killed.promise.then(() => say('Still here.')) });
  await app.send('go');
  await expect(app.page.getByRole('button', { name: 'Stop' })).toBeVisible();
  // Playwright gives up on a page that has crashed, so the main process reads it.
  await app.electron.evaluate(async ({ BrowserWindow }) => {
    const [{ webContents }] = BrowserWindow.getAllWindows();
    const loaded = new Promise((resolve) => webContents.once('did-finish-load', resolve));
    process.kill(webContents.getOSProcessId(), 'SIGKILL');
    await loaded;
  });
  killed.resolve();
  const shown = () =>
    app.electron.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0].webContents.executeJavaScript('document.body.innerText'),
    );
  await expect.poll(shown).toContain('Still here.');
});

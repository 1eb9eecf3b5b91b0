import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { scratch } from '../support/scratch.ts';
import { call, GENERATOR_KEY, say } from '../support/stand-in/index.ts';

async function drop({ page }: App, path: string) {
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await browser.send('Input.dispatchDragEvent', { type, x: 600, y: 100, data });
  }
}

test('a first run goes from the welcome screen through a real model test to an answer', async ({ launch }) => {
  const replies = [say('ok'), call('read', { path: 'key.txt' }), say('Hello from the model.')];
  const app = await launch({ models: 'none', replies });
  const { page, standIn } = app;
  await expect(page.getByRole('heading', { name: 'Welcome to Belay' })).toBeVisible();
  await app.expectAccessible();

  await app.answerFolderDialog(scratch({ 'key.txt': GENERATOR_KEY }));
  await page.getByRole('button', { name: 'Open a folder' }).click();
  await expect(page.getByText('needs a model')).toBeVisible();
  await page.getByRole('status').getByRole('button', { name: 'Connect a model' }).click();
  await page.getByRole('button', { name: 'Close' }).click();
  // Sending leads to the same form, and the words wait.
  await app.send('What is in key.txt?');

  const dialog = page.getByRole('dialog', { name: 'Settings' });
  await dialog.getByLabel('Address').fill(standIn.env.LLM_BASE_URL);
  await dialog.getByLabel('API key').fill('sk-wrong-0123456789');
  await dialog.getByRole('button', { name: 'Test and save' }).click();
  await expect(dialog.getByRole('alert')).toContainText(/key/i);
  expect(readdirSync(app.home)).not.toContain('settings.json');

  await dialog.getByLabel('API key').fill(GENERATOR_KEY);
  await dialog.getByRole('button', { name: 'Test and save' }).click();
  await expect(dialog.getByText('Saved. deepseek-flash answered')).toBeVisible();
  await expect(dialog.getByLabel('API key')).toHaveValue('');
  await app.expectAccessible();
  await dialog.getByRole('button', { name: 'Done' }).click();

  // A key that is refused does not replace the one that works.
  await app.command('settings.open');
  await dialog.getByRole('button', { name: /^Change / }).click();
  await dialog.getByLabel('API key').fill('sk-mistyped-0123456789');
  await dialog.getByRole('button', { name: 'Test and save' }).click();
  await expect(dialog.getByRole('alert')).toContainText(/key/i);
  await dialog.getByRole('button', { name: 'Close' }).click();
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue('What is in key.txt?');
  await expect(page.getByText('Your sessions will be listed here.')).toBeVisible();

  // The next core is given the key too.
  await Promise.all([app.killCore(), expect(page.getByText('was restarted')).toBeVisible()]);
  await app.send('What is in key.txt?');
  await expect(page.getByText('Hello from the model.')).toBeVisible();

  expect(standIn.requests.at(-1)?.raw).not.toContain(GENERATOR_KEY);
  // The mirror's pack is the exception: undo needs the exact bytes of key.txt.
  const files = readdirSync(app.home, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && entry.name !== 'pack',
  );
  expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(GENERATOR_KEY))).toEqual([]);

  // With no keyring, the key goes when Belay does, and the form says so.
  await app.restart();
  await app.command('settings.open');
  await app.page.getByRole('button', { name: /^Change 127/ }).click();
  await expect(app.page.getByText('only until Belay quits')).toBeVisible();
  await app.page.getByRole('button', { name: 'Test and save' }).click();
  await expect(app.page.getByRole('dialog').getByRole('alert')).toContainText('wants an API key');
});

test('a dropped folder opens and is remembered, and a dropped file is refused', async ({ launch }) => {
  const app = await launch();
  const [first, second] = [scratch({ 'a.txt': '' }), scratch()];
  await drop(app, join(first, 'a.txt'));
  await expect(app.page.getByRole('alert')).toContainText('is a file');
  await drop(app, first);
  await expect(app.page.getByRole('button', { name: `Folder: ${basename(first)}` })).toBeVisible();
  await app.openFolder(second);

  await app.restart();
  await app.page.getByRole('button', { name: `Folder: ${basename(second)}` }).click();
  await app.page.getByRole('menuitem', { name: basename(first) }).click();
  await expect(app.page).toHaveTitle(`${basename(first)} – Belay`);
});

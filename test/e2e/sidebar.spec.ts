import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { answered, saveSession } from '../support/saved-sessions.ts';
import { scratch } from '../support/scratch.ts';

const rows = ({ page }: App) => page.locator('[data-session-row]');

async function act({ page }: App, item: string) {
  await page.getByRole('button', { name: 'Session actions' }).click();
  await page.getByRole('menuitem', { name: item }).click();
}

test('2,000 sessions list by folder with the interrupted first, and can be searched and walked', async ({ launch }) => {
  const [home, shop, blog] = [scratch(), scratch(), scratch()];
  for (let n = 0; n < 1998; n++) saveSession(home, n % 2 ? blog : shop, answered(`Task ${n}`), n * 60);
  saveSession(home, blog, answered('The oldest', 'It was the walrus.'), 1e7);
  saveSession(home, shop, answered('Cut short').slice(0, 2), 2e7);
  const app = await launch({ home });
  const { page } = app;

  await expect(rows(app).first()).toHaveAccessibleName('Cut short Interrupted');
  await expect(rows(app).nth(2)).toContainText('Task 2');
  expect(await rows(app).count()).toBeLessThan(100);
  await app.expectAccessible();

  await rows(app).first().focus();
  await page.keyboard.press('End');
  await expect(rows(app).filter({ hasText: 'The oldest' })).toBeFocused();
  await page.keyboard.press('ArrowUp');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Task 1997');

  await page.keyboard.press('ControlOrMeta+Shift+F');
  await page.keyboard.type('oldest walrus');
  // The excerpt would only repeat the title, and must not run on into the answer.
  await expect(rows(app)).toHaveText(['The oldest3mo']);
  await page.getByRole('searchbox').fill('walrus');
  await expect(rows(app)).toHaveText([/The oldest.*walrus/]);
  await page.keyboard.type(' unicorn');
  await expect(page.getByText('No session has those words.')).toBeVisible();
});

test('a session is renamed, forked, exported and deleted, and markup in its title stays text', async ({ launch }) => {
  const home = scratch();
  const { log } = saveSession(home, scratch(), answered('<img src=x> the cart', 'The cart is fixed.'));
  const app = await launch({ home });
  const { page } = app;
  await rows(app).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('<img src=x> the cart');

  await act(app, 'Rename');
  await expect(page.getByRole('textbox', { name: 'Title' })).toBeFocused();
  await app.expectAccessible();
  await page.keyboard.type('Cart/checkout');
  await page.keyboard.press('Enter');
  await expect(rows(app)).toHaveText([/^Cart\/checkout/]);

  const folder = scratch();
  await app.electron.evaluate(({ dialog }, folder) => {
    dialog.showSaveDialog = async (_window, { defaultPath }) => ({
      canceled: false,
      filePath: `${folder}/${defaultPath}`,
    });
  }, folder);
  await act(app, 'Export');
  await expect(page.getByText(/^Saved /)).toBeVisible();
  expect(readFileSync(join(folder, 'Cart checkout.md'), 'utf8')).toContain('The cart is fixed.');

  await act(app, 'Fork');
  await expect(rows(app)).toHaveCount(2);
  await act(app, 'Delete');
  await expect(page.getByRole('dialog')).toContainText(/\([\d.]+ K?B\)/);
  await page.getByRole('button', { name: 'Delete', exact: true }).dblclick();
  await expect(rows(app)).toHaveCount(1);
  await expect(page.getByRole('alert')).toHaveCount(0);
  expect(readdirSync(join(home, 'sessions'))).toEqual([basename(dirname(log))]);
});

test('the sessions of a renamed folder stay listed, and can all be pointed at it', async ({ launch }) => {
  const [home, shop] = [scratch(), scratch()];
  saveSession(home, shop, answered('First'));
  saveSession(home, shop, answered('Two months ago'), 61 * 86_400);
  renameSync(shop, `${shop}-v2`);
  const app = await launch({ home });
  await rows(app).filter({ hasText: 'Two months ago' }).click();
  await expect(app.page.getByRole('status').filter({ hasText: 'is no longer there' })).toBeVisible();
  await app.expectAccessible();

  const wrong = scratch();
  await app.answerFolderDialog(wrong);
  await app.page.getByRole('button', { name: 'Locate folder' }).click();
  await expect(app.page.getByRole('dialog')).toContainText(`From ${shop} to ${wrong}.`);
  await app.page.getByRole('button', { name: 'Move all 2 sessions' }).click();
  await expect(app.page.getByRole('button', { name: `Folder: ${basename(wrong)}` })).toBeVisible();

  await app.answerFolderDialog(`${shop}-v2`);
  await act(app, 'Change its folder');
  await app.page.getByRole('button', { name: 'Move all 2 sessions' }).click();
  await expect(app.page.getByRole('button', { name: `Folder: ${basename(shop)}-v2` })).toBeVisible();
  await expect(app.page.getByRole('button', { name: /Locate/ })).toHaveCount(0);
  await expect(rows(app)).toHaveCount(2);
  expect(existsSync(shop)).toBe(false);
});

test('a damaged log names its line, leaves other sessions listed, and is repaired with the original kept', async ({
  launch,
}) => {
  const [home, workspace] = [scratch(), scratch()];
  saveSession(home, workspace, answered('Healthy'));
  const { log } = saveSession(home, workspace, [...answered('Hurt'), ...answered('Later', 'The last answer.')]);
  writeFileSync(log, readFileSync(log, 'utf8').split('\n').with(2, '\0'.repeat(40)).join('\n'));
  const app = await launch({ home });
  await expect(rows(app)).toHaveCount(2);
  await app.page.getByRole('button', { name: /Damaged log$/ }).click();
  await expect(app.page.getByText(/line 3/i)).toBeVisible();
  await app.expectAccessible();

  await app.page.getByRole('button', { name: 'Repair the log' }).click();
  await expect(app.page.getByText('The last answer.')).toBeVisible();
  expect(readdirSync(dirname(log)).filter((name) => name.startsWith('events.damaged'))).toHaveLength(1);
});

import { expect, test } from '../support/app.ts';
import { answered, saveSession } from '../support/saved-sessions.ts';
import { scratch } from '../support/scratch.ts';

function homeWithSessions() {
  const [home, workspace] = [scratch(), scratch()];
  saveSession(home, workspace, answered('Fix the cart'), 60);
  saveSession(home, workspace, answered('Write the docs'), 120);
  return home;
}

test('the palette, shortcuts and F6 reach sessions, commands and regions', async ({ launch }) => {
  const app = await launch({ home: homeWithSessions() });
  const { page } = app;
  const title = page.getByRole('heading', { level: 1 });
  const sidebar = page.getByRole('navigation', { name: 'Sessions' });
  await expect(sidebar).toContainText('Fix the cart');

  await page.keyboard.press('ControlOrMeta+K');
  await expect(page.getByRole('combobox')).toBeFocused();
  await app.expectAccessible();
  await page.keyboard.type('wrdocs');
  await page.keyboard.press('Enter');
  await expect(title).toHaveText('Write the docs');
  await page.keyboard.press('ControlOrMeta+PageUp');
  await expect(title).toHaveText('Fix the cart');

  await page.getByRole('textbox', { name: 'Message', exact: true }).focus();
  await page.keyboard.press('F6');
  await expect(sidebar.getByRole('button', { name: /^Fix the cart/ })).toBeFocused();
  await page.keyboard.press('ControlOrMeta+B');
  await expect(sidebar).toBeHidden();
  await app.command('sidebar.toggle');
  await expect(sidebar).toBeVisible();

  await page.keyboard.press('ControlOrMeta+N');
  await page.keyboard.type('At once');
  await expect(title).toHaveText('New session');
  await expect(page.getByRole('textbox', { name: 'Message', exact: true })).toHaveValue('At once');
});

test('Enter, Escape and the arrows belong to the input method while it composes', async ({ launch }) => {
  const app = await launch({ home: homeWithSessions() });
  const { page } = app;
  const browser = await page.context().newCDPSession(page);
  async function pressWhileComposing(key: string) {
    await browser.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await browser.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key, code: key, windowsVirtualKeyCode: 229 });
  }

  await page.getByText('Fix the cart').click();
  await expect(page.getByText('Done.')).toBeVisible();
  await page.keyboard.press('F2');
  const field = page.getByRole('textbox', { name: 'Title' });
  await expect(field).toBeFocused();
  await pressWhileComposing('Escape');
  await pressWhileComposing('Enter');
  await browser.send('Input.insertText', { text: '日本' });
  await expect(field).toHaveValue('日本');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('日本');

  await page.getByRole('searchbox').focus();
  await pressWhileComposing('ArrowDown');
  await expect(page.getByRole('searchbox')).toBeFocused();
});

test('the window’s size and the sidebar’s width come back after a restart', async ({ launch }) => {
  const app = await launch();
  const sidebarWidth = async () => (await app.page.getByRole('navigation').boundingBox())?.width ?? 0;
  await app.resize(1000, 640);
  await app.page.getByRole('separator', { name: 'Resize the sidebar' }).press('ArrowRight');
  await expect
    .poll(() => app.page.evaluate(() => JSON.parse(localStorage.layout).state.sizes.sidebar))
    .toBeGreaterThan(280);
  const width = await sidebarWidth();

  await app.restart();
  expect(await app.page.evaluate(() => [innerWidth, innerHeight])).toEqual([1000, 640]);
  expect(Math.abs((await sidebarWidth()) - width)).toBeLessThan(2);
});

test('an open terminal stays as it is while sessions of its folder are switched', async ({ launch }) => {
  const app = await launch({ home: homeWithSessions() });
  const { page } = app;
  await page.getByRole('navigation').getByText('Fix the cart').click();
  await app.command('terminal.toggle');
  const tabs = await page.getByRole('tablist', { name: 'Terminals' }).elementHandle();
  await app.command('session.next');
  await expect(page.getByRole('article', { name: 'Your message' })).toHaveText('Write the docs');
  expect(await tabs?.evaluate((element) => element.isConnected)).toBe(true);
});

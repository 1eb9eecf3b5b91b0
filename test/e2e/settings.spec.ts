import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { type App, expect, test } from '../support/app.ts';
import { scratch } from '../support/scratch.ts';
import { ROUTER_KEY } from '../support/stand-in/index.ts';

const settingsText = ({ home }: App) => readFileSync(join(home, 'settings.json'), 'utf8');
const saved = (app: App) => expect.poll(() => parse(settingsText(app)));
const openPage = ({ page }: App, name: string) => page.getByRole('tab', { name, exact: true }).click();

test('each page saves to settings.json and keeps its comments', async ({ launch }) => {
  const app = await launch({ home: scratch({ 'settings.json': '// Mine\n{}' }), files: {} });
  const { page } = app;
  await page.keyboard.press('ControlOrMeta+,');

  await openPage(app, 'This project');
  for (const rule of ['npm test', 'npm run lint']) {
    await page.getByLabel('New rule').fill(rule);
    await page.keyboard.press('Enter');
    await expect(page.getByRole('button', { name: `Revoke ${rule}` })).toBeVisible();
  }
  await app.expectAccessible();

  await openPage(app, 'Permissions');
  await page.getByRole('radio', { name: /^Read.only/ }).click();
  await page.getByRole('button', { name: 'Revoke npm test' }).click();
  await app.expectAccessible();

  await openPage(app, 'Limits and prices');
  await page.getByLabel('Steps').fill('2.5');
  await page.keyboard.press('Enter');
  await expect(page.getByText('It has to be a whole number')).toBeVisible();
  await page.getByLabel('Steps').fill('40');
  await page.getByLabel('Input').fill('0.5');
  await page.getByLabel('Output').fill('2');
  await page.getByRole('button', { name: 'Set price' }).click();
  await app.expectAccessible();

  await openPage(app, 'This project');
  await page.getByLabel('Check command').fill('make check');
  await page.keyboard.press('Escape');
  await saved(app).toEqual({
    mode: 'read-only',
    limits: { steps: 40 },
    prices: { 'deepseek-flash': { input: 0.5, cached: 0.5, output: 2 } },
    workspaces: { [app.workspace]: { checkCommand: 'make check', allow: ['npm run lint'] } },
  });
  expect(settingsText(app)).toContain('// Mine');
});

test('the router is tested before it is saved, and can be turned off', async ({ launch }) => {
  const app = await launch({ settings: {}, routes: ({ labels }) => labels[0] });
  const { page } = app;
  await app.command('settings.open');
  await openPage(app, 'Router');
  await page.getByLabel('Address').fill(app.standIn.url);
  await page.getByLabel('API key').fill(ROUTER_KEY);
  await page.getByRole('button', { name: 'Test and save' }).click();
  await expect(page.getByText('The router is on.')).toBeVisible();
  expect(app.standIn.routerRequests).toHaveLength(1);
  await app.expectAccessible();

  await page.getByRole('radio', { name: 'Let the model choose' }).click();
  await page.getByRole('button', { name: 'Turn off' }).click();
  await saved(app).toEqual({ routerFallback: 'generator' });
});

test('the theme applies at once, and the next launch paints in it', async ({ launch }) => {
  const app = await launch();
  const isDark = () => app.page.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches);
  await app.command('settings.open');
  await openPage(app, 'Appearance');
  await app.page.getByRole('radio', { name: 'Dark' }).click();
  await expect.poll(isDark).toBe(true);
  await app.restart();
  const background = await app.electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].getBackgroundColor(),
  );
  expect(background.toLowerCase()).toBe('#1b1a18');
});

test('a broken settings file is named with its line, and is left as it is', async ({ launch }) => {
  const broken = '{\n  "mode": ask\n}';
  const app = await launch({ home: scratch({ 'settings.json': broken }) });
  await expect(app.page.getByRole('alert')).toContainText(/settings\.json.*line 2/);
  expect(settingsText(app)).toBe(broken);
  writeFileSync(join(app.home, 'settings.json'), '{}');
  await app.page.getByRole('button', { name: 'Read it again' }).click();
  await expect(app.page.getByRole('alert')).toHaveCount(0);
});

test("an enclosing folder's rules and check are shown, and cannot be revoked here", async ({ launch }) => {
  const outer = scratch({ 'inner/a.txt': '' });
  const app = await launch({ settings: { workspaces: { [outer]: { deny: ['rm'], checkCommand: 'make check' } } } });
  await app.openFolder(join(outer, 'inner'));
  await app.command('settings.open');
  await openPage(app, 'This project');
  await expect(app.page.getByText('Never allow, from an enclosing folder')).toBeVisible();
  await expect(app.page.getByLabel('Check command')).toHaveAttribute('placeholder', /make check/);
  await expect(app.page.getByRole('button', { name: 'Revoke rm' })).toHaveCount(0);
});

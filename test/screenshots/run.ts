// Usage: npm run build && npm run screenshots [-- FOLDER]
// Makes the pictures in docs/images from the real window. FOLDER also gets every screen, in both themes and two sizes.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { App, expect, projectRoot } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { pageViews } from '../support/preview.ts';
import { fail } from '../support/stand-in/index.ts';
import { fix, migrate, prepare, routed, tryCart } from './project.ts';

const pictureLimitBytes = 250_000;
const pictures = join(projectRoot, 'docs/images');
const gallery = process.argv[2] && resolve(process.env.INIT_CWD ?? '.', process.argv[2]);
// Stands in for the database that the shop's migration connects to.
const database = createServer((_, response) => response.end()).unref();
await once(database.listen(0, '127.0.0.1'), 'listening');
const { workspace, home, env, root } = prepare(database.address().port);
const common = { env: { ...env, BELAY_SANDBOX: '' }, args: ['--disable-lcd-text'] };
let screens = 0;

/** Adds what is on screen to the gallery. */
async function screen(app: App, name: string) {
  if (gallery) await app.screenshots(join(gallery, `${String(++screens).padStart(2, '0')}-${name}`));
}

/** The same, and saves it for the manual. */
async function picture(app: App, name: string, theme: 'light' | 'dark', width: number, height: number) {
  await app.resize(width, height);
  await app.setTheme(theme);
  await app.page.mouse.move(0, height - 80);
  await expect(app.page.getByRole('button', { name: 'Dismiss' })).toBeHidden({ timeout: 10_000 });
  await expect(app.page.locator('body')).not.toContainText(root, { useInnerText: true });
  const png = await app.page.screenshot();
  expect(png.length, `the size of ${name}.png`).toBeLessThan(pictureLimitBytes);
  writeFileSync(join(pictures, `${name}.png`), png);
  await screen(app, name);
}

async function firstRun(app: App) {
  const { page } = app;
  await picture(app, 'welcome', 'light', 1000, 620);
  await app.openFolder(workspace);
  await page.getByText('needs a model').waitFor();
  await screen(app, 'no-model');
  await app.command('settings.open');
  await page.getByLabel('API key').waitFor();
  for (const tab of await page.getByRole('tab').all()) {
    await tab.click();
    await screen(app, `settings-${(await tab.innerText()).toLowerCase().replaceAll(' ', '-')}`);
  }
}

async function finishedTask(app: App) {
  const { page } = app;
  const { button, message, receipt, row } = conversation(page);
  await app.openFolder(workspace);
  await screen(app, 'new-session');
  await app.send(fix.request);
  await receipt.getByText('The last check passed.').waitFor();

  await button('Review or undo').click();
  await page.locator('.monaco-editor').getByText('round').waitFor();
  await expect(page.locator('.monaco-diff-editor:has(.line-insert)')).toHaveCount(3);
  await message.focus();
  await picture(app, 'session', 'light', 1440, 860);
  await button('Undo turn…').click();
  await button('Undo 3 files').waitFor();
  await picture(app, 'undo', 'light', 1200, 720);
  await page.keyboard.press('Escape');

  await row(/^Failed npm test/).click();
  await button('Open the whole call').click();
  await page.locator('.xterm').waitFor();
  await screen(app, 'call');
  await row(/^Failed npm test/).click();
  await app.command('inspector.prompt');
  await screen(app, 'prompt');
  await app.command('inspector.usage');
  await screen(app, 'usage');
  await app.command('inspector.intent');
  await button('Compact now').waitFor();
  await picture(app, 'intent', 'dark', 1440, 860);
  await app.command('inspector.toggle');

  await app.command('palette.open');
  await page.getByRole('dialog').getByRole('option').first().waitFor();
  await screen(app, 'palette');
  await page.keyboard.press('Escape');
  await page.getByRole('searchbox').fill('cent');
  await app.command('session.find');
  await page.getByRole('textbox', { name: 'Find in session' }).fill('discount');
  await page.getByText(/^\d+ of \d+$/).waitFor();
  await screen(app, 'search');
  await page.getByRole('searchbox').fill('');

  await app.command('git.commit');
  await page.getByLabel('Commit message').fill('Take the discount off before shipping');
  await screen(app, 'commit');
  await page.keyboard.press('ControlOrMeta+Enter');
  await page.getByLabel('Commit message').waitFor({ state: 'hidden' });
  await app.command('inspector.toggle');
}

async function previewedTask(app: App) {
  const { page } = app;
  const { button, message } = conversation(page);
  await app.command('session.new');
  await page.getByText('What shall we do').waitFor();
  await app.send(tryCart.request);
  await page.getByText('for the harness').waitFor();
  await app.resize(1440, 720);
  await app.setTheme('light');
  await button('Fit the pane').click();
  await message.click();
  await expect.poll(async () => (await pageViews(app)).some((view) => view.isVisible && view.height > 500)).toBe(true);
  // A screenshot misses the page, which is a native view. A dialog makes the window put a picture of it in its place.
  await app.command('palette.open');
  await page.waitForFunction(() => document.querySelector('[data-page] img')?.naturalHeight > 500);
  await page.keyboard.press('Escape');
  await picture(app, 'preview', 'light', 1440, 720);
  await app.command('inspector.toggle');

  await button('1 job running').click();
  await page.getByRole('tab', { name: 'npm run dev' }).click();
  await screen(app, 'terminal');
  await button('Hide the terminal').click();
}

async function interruptedTask(app: App) {
  const { page } = app;
  const { answer, button, review, timeline } = conversation(page);
  await app.command('session.new');
  await page.getByText('What shall we do').waitFor();
  await app.send(migrate.request);
  await button('Allow once').waitFor();
  await picture(app, 'approval', 'light', 1200, 620);
  await button('Always…').click();
  await screen(app, 'rule');
  await button('For this project').click();
  await timeline.getByText('003-refunds').waitFor();
  await app.send('Then tell me what changed');
  await screen(app, 'working');
  await button('Remove the queued message').click();

  await app.killCore();
  await review.getByText('Output so far').waitFor();
  await app.command('sidebar.toggle');
  await screen(app, 'restarted');
  await app.command('sidebar.toggle');
  await picture(app, 'review', 'light', 1200, 820);
  await app.command('session.new');
  await screen(app, 'come-back');
  await button('Go back to it').click();
  await button('Acknowledge and continue').click();
  await answer.waitFor();

  await app.send('Deploy it');
  await button('Try again').waitFor();
  await screen(app, 'error');
}

async function routedTask(app: App) {
  const { page } = app;
  const { button, message, panel } = conversation(page);
  await app.openFolder(workspace);
  const log = { name: 'checkout.log', mimeType: 'text/plain', buffer: Buffer.from('GET /cart 200\n'.repeat(900)) };
  await page.locator('input[type=file]').setInputFiles(log);
  await message.fill('Look at @car');
  await page.getByRole('option').first().waitFor();
  await screen(app, 'composer');

  await app.send(routed.request);
  await panel('The router is unsure').waitFor();
  await screen(app, 'router-unsure');
  await button('Pick a tool…').click();
  await page.getByRole('menuitem', { name: 'edit' }).click();
  await panel('Make this change?').waitFor();
  await screen(app, 'edit-approval');
  await button('Allow once').click();
  await panel('Run this command?').getByRole('button', { name: 'Allow once' }).click();
  await page.getByText('Shall I?').waitFor();
  await screen(app, 'command-input');
  await app.command('session.delete');
  await page.getByRole('dialog').waitFor();
  await screen(app, 'delete');
}

async function using(app: App, ...scenes: ((app: App) => Promise<void>)[]) {
  try {
    await app.resize(1440, 900);
    for (const scene of scenes) await scene(app);
    expect(app.errors, 'errors in the console').toEqual([]);
  } finally {
    await app.close();
  }
}

mkdirSync(pictures, { recursive: true });
await using(await App.launch({ ...common, models: 'none' }), firstRun);
const noCredit = fail(402, { error: { message: 'Insufficient Balance' } });
const replies = [...fix.replies, ...tryCart.replies, ...migrate.replies, noCredit];
await using(await App.launch({ ...common, home, replies }), finishedTask, previewedTask, interruptedTask);
if (gallery)
  await using(await App.launch({ ...common, ...routed, models: 'routed', settings: { mode: 'ask' } }), routedTask);

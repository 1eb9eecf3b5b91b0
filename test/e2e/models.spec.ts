import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { startJsonServer } from '../support/json-server.ts';
import { call, fail, GENERATOR_KEY, hang, say, startStandIn, thinking } from '../support/stand-in/index.ts';

const settingsText = ({ home }: App) => readFileSync(join(home, 'settings.json'), 'utf8');

test('the picker chooses a model and an effort by keyboard, before a session and in the middle of one', async ({
  launch,
}) => {
  const claude = await startStandIn({
    provider: 'anthropic',
    models: ['claude-sonnet-5-5', 'claude-opus-5-5', 'claude-haiku-5-5'],
    replies: [thinking('The file will tell.', call('read', { path: 'a.txt' })), say('It says alpha.')],
  });
  const anthropic = { provider: 'anthropic', baseUrl: `${claude.url}/v1`, api: 'messages', keyVariable: 'CLAUDE_KEY' };
  const app = await launch({
    files: { 'a.txt': 'alpha' },
    settings: { providers: { anthropic: { ...anthropic, model: 'claude-sonnet-5-5' } } },
    env: { CLAUDE_KEY: GENERATOR_KEY },
    replies: [fail(503, { error: { message: 'The cluster is resting' } }), hang({ reasoning: 'Weighing it up' })],
  });
  const { page } = app;
  const picker = page.getByRole('dialog', { name: 'Choose a model' });
  const timeline = page.getByRole('region', { name: 'Timeline' });
  async function pick(query: string, name: RegExp) {
    await page.keyboard.press('ControlOrMeta+e');
    await expect(picker.getByRole('combobox')).toBeFocused();
    await page.keyboard.type(query);
    await expect(picker.getByRole('option', { selected: true })).toHaveText(name);
    await page.keyboard.press('Enter');
    await expect(page.getByRole('textbox', { name: 'Message' })).toBeFocused();
  }

  await expect(page.getByRole('button', { name: 'Model: deepseek-flash, high' })).toBeVisible();
  await pick('opus 5-5', /claude-opus-5-5.*Anthropic.*1M.*\$4 \/ \$20/);
  await page.getByRole('button', { name: 'Model: claude-opus-5-5, medium' }).click();
  await expect(picker.getByRole('combobox')).toBeFocused();
  await app.expectAccessible();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('button', { name: 'Model: claude-opus-5-5, low' })).toBeVisible();
  await app.send('What is in a.txt?');
  await expect(timeline.getByText('It says alpha.')).toBeVisible();
  expect(claude.requests[0].prompt).toMatchObject({ model: 'claude-opus-5-5', effort: 'low' });
  await expect(timeline.getByText('The file will tell.')).toHaveCount(0);
  await timeline.getByRole('button', { name: 'Thought' }).click();
  await expect(timeline.getByText('The file will tell.')).toBeVisible();

  await pick('flash', /deepseek-flash/);
  await expect(timeline.getByText('You set the model to deepseek-flash')).toBeVisible();
  await app.send('And why?');
  await expect(timeline.getByRole('button', { name: /Trying again.*The cluster is resting/ })).toBeVisible();
  await expect(timeline.getByRole('button', { name: 'Thinking · Weighing it up', expanded: false })).toBeVisible();
  await app.expectAccessible();
  await claude.close();
});

test('a failed test or download names its cause, and the saved provider still works', async ({ launch }) => {
  const broken = await startJsonServer((_, response) => response.writeHead(502).end());
  const env = { BELAY_CATALOG_URL: broken.url };
  const app = await launch({ models: 'none', files: {}, env, replies: [say('OK'), say('Still here.')] });
  const { page, standIn } = app;
  const dialog = page.getByRole('dialog', { name: 'Settings' });
  async function tryIt(address: string, key: string) {
    await dialog.getByLabel('Address').fill(address);
    await dialog.getByLabel('API key').fill(key);
    await page.keyboard.press('Enter');
  }
  await app.command('settings.open');
  await expect(dialog.getByLabel('API key')).toBeFocused();
  await page.keyboard.insertText('sk-ant-0123456789');
  await expect(dialog.getByRole('button', { name: 'Provider: Anthropic' })).toBeVisible();
  await tryIt(standIn.env.LLM_BASE_URL, GENERATOR_KEY);
  await expect(dialog.getByText('Saved. deepseek-flash answered')).toBeVisible();
  const saved = settingsText(app);

  await dialog.getByRole('textbox', { name: 'Model' }).fill('deepseek-flash');
  await tryIt(`${broken.url}/v1`, 'sk-wrong-0123456789');
  await expect(dialog.getByRole('alert')).toContainText('502');
  await tryIt(`${standIn.url}/wrong`, 'sk-wrong-0123456789');
  await expect(dialog.getByRole('alert')).toContainText(/key|404/i);
  await dialog.getByRole('button', { name: 'Refresh the catalog' }).click();
  await expect(dialog.getByText(/could not be refreshed.*HTTP 502/)).toBeVisible();
  await app.expectAccessible();
  expect(settingsText(app)).toBe(saved);

  await dialog.getByRole('button', { name: 'Close' }).click();
  await app.send('Are you there?');
  await expect(page.getByText('Still here.')).toBeVisible();

  await app.command('settings.open');
  await dialog.getByRole('button', { name: /^Remove / }).click();
  await dialog.getByRole('button', { name: 'Remove it and its key' }).click();
  await expect(dialog.getByRole('list', { name: 'Saved providers' })).toHaveCount(0);
  broken.close();
});

test("a refused router key leads to the router's settings", async ({ launch }) => {
  const app = await launch({ models: 'routed', files: {}, env: { TYPESAFE_API_KEY: 'apikey_wrong_0123456789' } });
  await app.send('Hello');
  await app.page.getByRole('button', { name: 'Router settings' }).click();
  await expect(app.page.getByRole('tab', { name: 'Router', selected: true })).toBeVisible();
});

test("a new key for a saved gateway keeps the gateway's format and model", async ({ launch }) => {
  const claude = await startStandIn({ provider: 'anthropic', models: ['claude-opus-5-5'], replies: [say('OK')] });
  const gateway = { baseUrl: `${claude.url}/v1`, model: 'claude-opus-5-5', api: 'messages' };
  const app = await launch({ models: 'none', settings: { providers: { gateway } } });
  const dialog = app.page.getByRole('dialog', { name: 'Settings' });
  await app.command('settings.open');
  await dialog.getByLabel('Address').fill(gateway.baseUrl);
  await dialog.getByLabel('API key').fill(GENERATOR_KEY);
  await app.page.keyboard.press('Enter');
  await expect(dialog.getByText('Saved. claude-opus-5-5 answered')).toBeVisible();
  expect(JSON.parse(settingsText(app)).providers).toEqual({ gateway });
  await claude.close();
});

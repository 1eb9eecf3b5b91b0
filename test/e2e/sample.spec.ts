import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { hang } from '../support/stand-in/index.ts';

const sampleFile = ({ home }: App, name: string) => readFileSync(globSync(join(home, 'samples/*/*', name))[0], 'utf8');

async function allow({ page }: App, script: string) {
  const allowOnce = page.getByRole('button', { name: 'Allow once' });
  const approval = page.getByRole('region').filter({ has: allowOnce }).last();
  await expect(approval).toContainText(script);
  await allowOnce.click();
}

test('with no key, the sample fixes a bug, is really interrupted, and publishes once', async ({ launch }) => {
  const app = await launch({ models: 'none' });
  const { page } = app;
  await page.getByRole('button', { name: 'Try the sample' }).click();
  await expect(page.getByText('Scripted model', { exact: true })).toBeVisible();
  await allow(app, 'test.');
  await allow(app, 'publish.');

  await expect(page.getByRole('img', { name: 'Needs your review' })).toBeVisible();
  await page.getByRole('button', { name: 'Acknowledge and continue' }).click();
  await expect(page.getByText('Publishing was cut short')).toBeVisible();
  expect(sampleFile(app, 'published.log').trim()).toBe('published 5480 g');
  expect(sampleFile(app, 'total.*')).toMatch(/grams \* /);

  await app.command('session.new');
  await expect(page.getByRole('heading', { name: 'Welcome to Belay' })).toBeVisible();
  await expect(page.getByText('Recent folders')).toBeHidden();
});

test('the sample neither uses the user’s model nor crashes a core that holds real work', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [hang()] });
  await app.send('Real work');
  await expect.poll(() => app.standIn.requests.length).toBe(1);
  const core = await app.corePid();
  await app.command('sample.start');
  await allow(app, 'test.');
  await allow(app, 'publish.');

  await expect(app.page.getByRole('img', { name: 'Needs your review' })).toBeVisible();
  expect(await app.corePid()).toBe(core);
  expect(app.standIn.requests).toHaveLength(1);
});

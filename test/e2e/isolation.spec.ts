import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { scratch } from '../support/scratch.ts';

test('the page has no Node, no network, no permissions and nowhere to navigate', async ({ launch }) => {
  const app = await launch({ files: {} });
  const { page, standIn } = app;
  await app.expectAccessible();
  expect(await page.evaluate(() => [typeof require, typeof process])).toEqual(['undefined', 'undefined']);
  await expect(page.evaluate((url) => fetch(url), standIn.url)).rejects.toThrow('Failed to fetch');
  expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');
  expect(await page.evaluate((url) => window.open(url), standIn.url)).toBeNull();

  const refusal = await page.evaluate(() => window.belay.invoke('desktop.openLink', { url: 'javascript:void 0' }));
  expect(refusal).toMatchObject({ ok: false, failure: { code: 'BadRequest' } });

  await app.killCore();
  await page.evaluate((url) => location.assign(url), standIn.url);
  expect(await page.evaluate(() => location.href)).toBe('belay://app/');
  expect(standIn.connections()).toBe(0);
  expect(app.errors.splice(0).join()).toContain('Content Security Policy');
});

test('Chromium asks the network for nothing, not even a dictionary', async ({ launch }) => {
  const log = join(scratch(), 'network.json');
  // With no name resolvable, a request that should not be made is still logged but reaches no one.
  const app = await launch({ args: [`--log-net-log=${log}`, '--host-resolver-rules=MAP * ~NOTFOUND'] });
  await app.page.getByRole('searchbox').pressSequentially('mispeled wrods ');
  await expect(app.page.getByText('No session has those words.')).toBeVisible();
  await app.quit();
  const { events } = JSON.parse(readFileSync(log, 'utf8'));
  expect(events.map(({ params }) => params?.url).filter((url) => /^(http|ws)/.test(url))).toEqual([]);
});

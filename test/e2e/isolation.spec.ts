import { expect, test } from '../support/app.ts';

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

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expect, test } from '../support/app.ts';
import { conversation, untilFile } from '../support/conversation.ts';
import { homeWithLongSession } from '../support/long-session.ts';
import { call, say } from '../support/stand-in/index.ts';

const heightOf = (timeline: Locator) => timeline.evaluate((element) => element.scrollHeight);
const topOf = async (locator: Locator) => Math.round((await locator.boundingBox())?.y ?? Number.NaN);

test('a session of 50,000 events loads on demand, holds its place, and can be searched to its start', async ({
  launch,
}) => {
  const app = await launch({ home: homeWithLongSession(100) });
  const { page } = app;
  const { answer, message, row, button, session, timeline } = conversation(page);
  await session('Request 1').click();
  await expect(answer).toBeInViewport();
  await expect(answer).toContainText('Answer 100');
  expect(await timeline.getByRole('button').count()).toBeLessThan(100);
  const onePage = await heightOf(timeline);
  expect(onePage).toBeLessThan(15_000);

  // Short of where older rows are asked for, and then past it.
  await timeline.evaluate((element) => element.scrollTo(0, 1300));
  await expect(button('Latest')).toBeVisible();
  const readRow = row(new RegExp(`${await timeline.locator('code').nth(20).textContent()}$`));
  const before = await topOf(readRow);
  await timeline.evaluate((element) => element.scrollBy(0, -200));
  await expect.poll(() => heightOf(timeline)).toBeGreaterThan(onePage * 1.5);
  await expect.poll(() => topOf(readRow)).toBe(before + 200);

  await app.command('session.find');
  await page.getByRole('textbox', { name: 'Find in session' }).fill('eaddrinuse');
  await expect(page.getByRole('search', { name: 'This session' })).toContainText('1 of 1');
  await expect(row('Failed make part-2-7 exit 2')).toBeInViewport();
  await expect(timeline).toContainText('EADDRINUSE: port taken');
  expect(await page.evaluate(() => [...CSS.highlights.get('found')].map(String))).toEqual(['EADDRINUSE']);
  await app.expectAccessible();
  await page.getByRole('textbox', { name: 'Find in session' }).fill('Request 5');
  await expect(timeline.getByText('Request 59')).toBeInViewport();
  await page.keyboard.press('Enter');
  await expect(timeline.getByText('Request 58')).toBeInViewport();
  await expect(timeline.locator('img')).toHaveCount(1);
  await page.keyboard.press('Escape');
  await expect(message).toBeFocused();

  await button('Latest').click();
  await expect.poll(() => heightOf(timeline)).toBeLessThan(15_000);
  await expect(answer).toBeInViewport();
  await expect(answer).toContainText('Answer 100');
});

test('what is being read stays put while more arrives, and following resumes on request', async ({ launch }) => {
  const essay = (name: string) =>
    say(Array.from({ length: 40 }, (_, index) => `${name} paragraph ${index}.`).join('\n\n'));
  const app = await launch({
    files: {},
    settings: { mode: 'full' },
    replies: [
      essay('First'),
      call('bash', { command: `echo ready; ${untilFile('go')}; seq 100000` }),
      essay('Second'),
      essay('Third'),
    ],
  });
  const { page } = app;
  const { button, timeline } = conversation(page);
  await app.send('Write.');
  await expect(timeline.getByText('First paragraph 39.')).toBeInViewport();
  await app.send('Count.');
  await expect(timeline.locator('pre')).toBeInViewport();

  await timeline.hover();
  await page.mouse.wheel(0, -500);
  await expect(button('Latest')).toBeVisible();
  await page.evaluate(() => new Promise((done) => requestIdleCallback(done)));
  const paragraph = timeline.getByText('First paragraph 25.');
  const [top, height] = [await topOf(paragraph), await heightOf(timeline)];
  writeFileSync(join(app.workspace, 'go'), '');
  await expect(button('Stop')).toBeHidden();
  expect(await heightOf(timeline)).not.toBe(height);
  expect(await topOf(paragraph)).toBe(top);

  await button('Latest').click();
  await expect(timeline.getByText('Second paragraph 39.')).toBeInViewport();
  await expect(button('Latest')).toBeHidden();
  await app.send('More.');
  await expect(timeline.getByText('Third paragraph 39.')).toBeInViewport();
});

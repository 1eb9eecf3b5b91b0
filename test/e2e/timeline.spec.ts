import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expect, test } from '../support/app.ts';
import { conversation, untilFile } from '../support/conversation.ts';
import { homeWithLongSession } from '../support/long-session.ts';
import { call, say, thinking } from '../support/stand-in/index.ts';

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

  // The list holds a jump for 150 ms after its rows are measured, and a test can click sooner than that.
  await expect(async () => {
    if (await button('Latest').isVisible()) await button('Latest').click();
    await expect.poll(() => heightOf(timeline), { timeout: 2000 }).toBeLessThan(15_000);
  }).toPass({ timeout: 20_000 });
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

test('a session is found as it was left: at the same row, however old, or following its end', async ({ launch }) => {
  const app = await launch({ home: homeWithLongSession(6) });
  const { answer, row, button, session, timeline } = conversation(app.page);
  async function leaveAndReturn() {
    await app.command('session.new');
    await expect(timeline).toBeHidden();
    await session('Request 1').click();
  }
  await session('Request 1').click();
  await expect(answer).toContainText('Answer 6');
  await leaveAndReturn();
  await expect(timeline.getByText('Answer 6')).toBeInViewport();

  await app.command('session.find');
  await app.page.getByRole('textbox', { name: 'Find in session' }).fill('eaddrinuse');
  const failed = row('Failed make part-2-7 exit 2');
  await expect(failed).toBeInViewport();
  await expect(timeline).toContainText('EADDRINUSE: port taken');
  await app.page.keyboard.press('Escape');
  await expect(app.page.getByRole('search', { name: 'This session' })).toBeHidden();
  const top = await topOf(failed);

  await leaveAndReturn();
  await expect(failed).toHaveAttribute('aria-expanded', 'true');
  await expect.poll(() => topOf(failed)).toBe(top);
  await expect(button('Latest')).toBeVisible();
});

test('a plan shows how far it has got, and a job that outlives the run stays in sight', async ({ launch }) => {
  const app = await launch({
    files: {},
    settings: { mode: 'full' },
    replies: [
      call('note', { text: '# Plan\n- [x] Read\n- [ ] Serve\n- [ ] Report' }),
      call('bash', { command: untilFile('go'), background: true }),
      say('It is up.'),
    ],
  });
  const { answer, button } = conversation(app.page);
  await app.send('Serve.');
  await expect(answer).toContainText('It is up.');
  await expect(button('The agent’s note 1 of 3 done · Next: Serve')).toBeVisible();
  await button('1 job running').click();
  await expect(app.page.getByRole('tab', { name: /^until/ })).toBeVisible();
  await button('Hide the terminal').click();
  await expect(button('1 job running')).toBeVisible();
  writeFileSync(join(app.workspace, 'go'), '');
  await expect(button('1 job running')).toBeHidden();
});

test('find reaches a thought, a line that an edit removed, and one that a command wrote', async ({ launch }) => {
  const read = call('read', { path: 'a.txt' });
  const app = await launch({
    files: { 'a.txt': 'one\nwalrus\n' },
    settings: { mode: 'full' },
    replies: [
      thinking('A first walrus.', read),
      thinking('A second WALRUS.', call('glob', { pattern: '*' })),
      call('write', { path: 'a.txt', content: 'one\n' }),
      call('bash', { command: "printf 'Wal%s\\n' rus > b.txt" }),
      say('Done.'),
    ],
  });
  const { page } = app;
  await app.send('Tidy.');
  await expect(conversation(page).answer).toContainText('Done.');
  await app.command('session.find');
  await page.getByRole('textbox', { name: 'Find in session' }).fill('walrus');
  const marked = () => page.evaluate(() => [...(CSS.highlights.get('current') ?? [])][0]?.startContainer.textContent);
  for (const text of ['+Walrus', '-walrus', 'A second WALRUS.', '2|walrus', 'A first walrus.']) {
    await expect.poll(marked).toContain(text);
    await page.keyboard.press('Enter');
  }
});

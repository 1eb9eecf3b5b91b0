import { chmodSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { expect, test } from '../support/app.ts';
import { conversation, png, untilFile } from '../support/conversation.ts';
import { scratch } from '../support/scratch.ts';
import { call, hang, type Reply, say } from '../support/stand-in/index.ts';

const numbered = (amount: number, line: (n: number) => string) =>
  Array.from({ length: amount }, (_, index) => line(index + 1)).join('\n');

/** The rest of the line from the match that find is on, if the user can see it. */
const currentMatch = (page: Page) =>
  page.evaluate(() => {
    const [range] = [...(CSS.highlights.get('current') ?? [])] as Range[];
    if (!range) return undefined;
    const { left, top, height } = range.getBoundingClientRect();
    const isSeen = document.elementFromPoint(left + 2, top + height / 2)?.contains(range.startContainer);
    return isSeen && range.startContainer.textContent?.slice(range.startOffset).split('\n')[0];
  });

test('a file opens at its line from an answer, an output, a terminal and Ctrl+P, and then in the editor', async ({
  launch,
}) => {
  const editor = join(scratch({ editor: '#!/bin/sh\necho "$@" > "$0.args"\n' }), 'editor');
  chmodSync(editor, 0o755);
  const drawing =
    '<svg xmlns="http://www.w3.org/2000/svg" width="240" height="60"><circle cx="30" cy="30" r="24" fill="teal"/></svg>';
  const app = await launch({
    files: {
      'lib/response.js': numbered(500, (n) => `const line${n} = ${n};`),
      'my notes.md': 'Remember',
      'shot.png': png,
      'plan.svg': drawing,
    },
    settings: { mode: 'full', editor: `${editor} {file}:{line}` },
    replies: [
      call('bash', { command: 'grep -rn line77 lib' }),
      say(`The fault is at lib/response.js:339, as [my notes](my%20notes.md) and [the docs][docs] say.[^1] \`response.js:20\` is fine, and lib/absent.js:3 is gone.

![A shot](shot.png) ![The plan](plan.svg) ![Remote](https://example.org/a.png) [A trap](javascript:alert(1))

[docs]: https://example.org/docs
[^1]: Since version 4.`),
    ],
  });
  const { page } = app;
  const ui = conversation(page);
  const inspector = ui.panel('Inspector');
  const showsLine = (n: number) => expect(inspector.locator('.view-line', { hasText: `line${n} ` })).toBeInViewport();
  async function find(name: string) {
    await page.keyboard.press('ControlOrMeta+P');
    await page.getByRole('combobox', { name: 'File name' }).fill(name);
    await page.keyboard.press('Enter');
  }

  await find('respjs:410');
  await showsLine(410);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ControlOrMeta+Shift+E');
  await expect
    .poll(() => existsSync(`${editor}.args`) && readFileSync(`${editor}.args`, 'utf8'))
    .toBe(`${app.workspace}/lib/response.js:411\n`);

  renameSync(editor, `${editor}-away`);
  await page.keyboard.press('ControlOrMeta+Shift+E');
  await expect(page.getByRole('alert').filter({ hasText: 'was not found' })).toBeVisible();
  renameSync(`${editor}-away`, editor);
  await page.keyboard.press('ControlOrMeta+Shift+E');
  await expect(page.getByText('was not found')).toBeHidden({ timeout: 10_000 });

  await app.send('Where is it?');
  await expect(ui.answer.getByRole('link')).toHaveText([
    'lib/response.js:339',
    'my notes',
    'the docs',
    'response.js:20',
    '',
    '',
    'Image: Remote',
  ]);
  await expect(ui.answer.getByRole('listitem')).toHaveText('Since version 4.');
  await expect
    .poll(() => ui.answer.locator('img').evaluateAll((images) => images.map((image) => image.naturalWidth)))
    .toEqual([1, 240]);
  await ui.answer.getByRole('link', { name: 'lib/response.js:339' }).press('Enter');
  await showsLine(339);
  await app.expectAccessible();
  await ui.answer.getByRole('link', { name: 'my notes' }).click();
  await expect(inspector).toContainText('Remember');
  await ui.row(/grep/).click();
  await ui.timeline.getByRole('link', { name: 'lib/response.js:77' }).click();
  await showsLine(77);

  await app.command('terminal.toggle');
  await expect(page.locator('.xterm textarea')).toBeFocused();
  await page.keyboard.type('clear; echo lib/response.js:$((200+22))\n');
  const printed = page.locator('.xterm-rows').getByText('lib/response.js:222');
  await expect(async () => {
    await printed.click({ modifiers: ['ControlOrMeta'], force: true, position: { x: 20, y: 6 } });
    await expect(inspector).toContainText('lib/response.js:222', { timeout: 1000 });
  }).toPass();
});

test('find reaches every match, and each call has one account', async ({ launch }) => {
  const app = await launch({
    files: {},
    settings: { mode: 'full' },
    replies: (_request, index) =>
      [
        call('bash', { command: `cd ${app.workspace} && seq -f 'row %g' 6000; false | cat` }),
        call('bash', { command: `printf '10%%\\r\\x39\\x30%%\\nab\\bc\\n'; ${untilFile('go')}`, background: true }),
        say(
          `${numbered(200, (n) => `Needle ${n}.\n`)}\n[A link](https://example.org/hidden)\n\nGo to \`the\` **sum** function`,
        ),
      ][index],
  });
  const { page } = app;
  const ui = conversation(page);
  await app.send('Count.');
  await expect(ui.answer).toContainText('Needle 200.');
  await app.command('session.find');
  const field = page.getByRole('textbox', { name: 'Find in session' });
  const bar = page.getByRole('search', { name: 'This session' });
  await field.fill('needle');
  await expect(bar).toContainText('200 of 200');
  await expect.poll(() => currentMatch(page)).toBe('Needle 200.');
  await field.press('Shift+Enter');
  await expect.poll(() => currentMatch(page)).toBe('Needle 1.');
  await field.fill('/hidden');
  await expect.poll(() => currentMatch(page)).toBe('/hidden)');
  await field.fill('to the sum f');
  await expect.poll(() => currentMatch(page)).toBe('to ');
  await field.fill('row 300');
  await expect(bar).toContainText('11 of 11');
  await expect.poll(() => currentMatch(page)).toBe('row 3009');
  await field.press('Enter');
  await expect.poll(() => currentMatch(page)).toBe('row 3008');

  await expect(ui.row(/^Failed seq .* in a pipeline/)).toBeVisible();
  await ui.button('Open the whole call').click();
  const inspector = ui.panel('Inspector');
  await expect(inspector).toContainText('Failed in an earlier stage of a pipeline');
  await expect(inspector).toContainText('The last 5,000 lines');
  await ui.button('Next call').click();
  await ui.button('Whole text').click();
  await expect(inspector.locator('.view-line')).toHaveText(['90%', 'ac', '']);

  await ui.button('1 job running').click();
  await expect(page.getByRole('tablist', { name: 'Terminals' }).getByRole('tab')).toHaveText([/^printf/]);
  for (let n = 0; n < 7; n++) await ui.button('New shell').click();
  await expect(page.getByRole('tab', { name: 'Shell 7' })).toBeInViewport({ ratio: 0.9 });
  await app.command('session.delete');
  await expect(page.getByRole('dialog')).toContainText('This also stops 1 running job: printf');
});

test('nothing typed or shown is lost, and a queued message waits for its edit', async ({ launch }) => {
  const first = Promise.withResolvers<Reply>();
  const app = await launch({
    files: {},
    settings: { mode: 'ask' },
    replies: (_request, index) =>
      [first.promise, hang({ text: 'Half an answer. ' }), call('write', { path: 'a.txt', file_text: 'a' })][index],
  });
  let ui = conversation(app.page);
  const field = (name: string) => app.page.getByRole('textbox', { name });
  await app.send('Begin');
  await expect(ui.button('Stop')).toBeVisible();
  await app.send('Delete the old tables');
  await ui.button('Edit the queued message').click();
  await field('Queued message').fill('');
  await expect(ui.button('Save')).toBeDisabled();
  await field('Queued message').fill('Do NOT delete them');
  first.resolve(say('Begun.'));
  await expect(ui.answer).toContainText('Begun.');
  await app.command('inspector.intent');
  await field('New rule').fill('No new dependencies');

  await app.restart();
  ui = conversation(app.page);
  await ui.session('Begin').click();
  await app.send('And back them up');
  const refusal = app.page.getByText('A queued message is being edited');
  await expect(refusal).toBeVisible();
  await ui.message.clear();
  await ui.button('Save').click();
  await expect(refusal).toBeHidden();
  await expect(ui.timeline).toContainText('Half an answer.');
  await ui.button('Stop').click();
  await expect(ui.timeline).toContainText(/Do NOT delete them.*Half an answer\..*You stopped the run/);
  expect(app.standIn.requests.at(-1)?.raw).not.toContain('Delete the old tables');

  for (const [key, text] of [
    ['ArrowUp', 'Do NOT delete them'],
    ['ArrowUp', 'Begin'],
    ['ArrowDown', 'Do NOT delete them'],
    ['ArrowDown', ''],
  ]) {
    await ui.message.press(key);
    await expect(ui.message).toHaveValue(text);
  }
  await app.send('Write it');
  await field('Reason for denying').fill('Wrong file');
  const openServers = async () => {
    await app.command('settings.open');
    await app.page.getByRole('tab', { name: 'MCP servers' }).click();
  };
  await openServers();
  await ui.button('Add a server').click();
  await field('Config, command or address').fill('{ "token": "pasted-secret"');
  await ui.button('Close').click();
  await app.command('session.new');
  await expect(ui.timeline).toBeHidden();
  await ui.session('Begin').click();
  await expect(field('Reason for denying')).toHaveValue('Wrong file');
  await app.command('inspector.intent');
  await expect(field('New rule')).toHaveValue('No new dependencies');
  await openServers();
  await expect(field('Config, command or address')).toHaveValue('{ "token": "pasted-secret"');
  expect(await app.page.evaluate(() => JSON.stringify(localStorage))).not.toContain('pasted-secret');
});

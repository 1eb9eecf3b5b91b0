import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expect, test } from '../support/app.ts';
import { conversation, png, untilFile } from '../support/conversation.ts';
import { call, say } from '../support/stand-in/index.ts';

/** Pastes or drops text, or a file of that name, without touching the system's clipboard. */
function transfer(
  target: Locator,
  how: 'paste' | 'drop',
  content: { text: string } | { name: string; type: string; bytes: number[] },
) {
  return target.evaluate(
    (element, { how, content }) => {
      const data = new DataTransfer();
      if (content.text) data.setData('text/plain', content.text);
      else data.items.add(new File([new Uint8Array(content.bytes)], content.name, { type: content.type }));
      const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, options) : new DragEvent(how, options));
    },
    { how, content },
  );
}

test('keys: an input method keeps its Enter and arrows, @ finds files and / finds skills', async ({ launch }) => {
  const app = await launch({
    files: {
      '.mcp.json': '{ "mcpServers": { "notes": { "command": "notes-server" } } }',
      'src/parser.ts': '',
      'src/parser.test.ts': '',
      '.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Cut a release.\n---\nTag it.',
    },
    replies: [say('One.'), say('Two.')],
  });
  const { page } = app;
  const { answer, message, button, timeline } = conversation(page);
  await expect(message).toBeFocused();
  await expect(page.getByText('This folder names MCP servers.')).toBeVisible();
  await page.keyboard.type('/rel');
  await expect(page.getByRole('option', { name: 'release Cut a release.' })).toBeVisible();
  await page.keyboard.press('Tab');
  await page.keyboard.type('@parser');
  await expect(page.getByRole('option')).toHaveText([/parser\.ts/, /parser\.test\.ts/]);
  await app.expectAccessible();
  await message.dispatchEvent('keydown', { key: 'ArrowDown', isComposing: true });
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Shift+Enter');

  const input = await page.context().newCDPSession(page);
  await input.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
  await input.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
  await input.send('Input.insertText', { text: '日本' });
  const typed = 'Use the release skill: @src/parser.test.ts \n日本';
  await expect(message).toHaveValue(typed);
  await page.keyboard.press('Enter');
  await expect(answer).toContainText('One.');
  await expect(message).toHaveValue('');
  await expect(message).toBeFocused();
  expect(app.standIn.requests[0].raw).toContain(JSON.stringify(typed).slice(1, -1));

  await button('Edit and resend').click();
  await page.getByRole('textbox', { name: 'Edited message' }).fill('Something else.');
  await app.expectAccessible();
  await button('Send in a fork').click();
  await expect(answer).toContainText('Two.');
  await expect(timeline.getByRole('article', { name: 'Your message' })).toHaveText(['Something else.']);
  expect(app.standIn.requests[1].raw).not.toContain('日本');
  expect(readdirSync(join(app.home, 'sessions'))).toHaveLength(2);
});

test('a draft survives a refusal, a switch and a restart, and long text becomes an attachment', async ({ launch }) => {
  const app = await launch({
    files: {},
    vision: true,
    env: { LLM_MODEL: 'unlisted' },
    replies: [say('Ready.'), say('Got them.')],
  });
  let ui = conversation(app.page);
  await app.send('First.');
  await expect(ui.answer).toContainText('Ready.');

  const log = `${'ERROR something went wrong '.repeat(120)}\n`.repeat(100);
  await app.send(log);
  await expect(app.page.getByRole('alert')).toContainText('exceed');
  await expect(ui.message).toHaveValue(log);
  await app.expectAccessible();
  await ui.button('Attach it instead').click();
  await ui.message.fill('Look at these.');
  await transfer(ui.message, 'paste', { text: 'a line of a trace\n'.repeat(300) });
  await transfer(ui.message, 'paste', { name: 'pasted.png', type: 'image/png', bytes: [...png] });
  await transfer(ui.timeline, 'drop', { name: 'dropped.png', type: 'image/png', bytes: [...png] });
  await transfer(ui.message, 'drop', { name: 'program.bin', type: '', bytes: [0, 1] });
  await expect(app.page.getByText('program.bin is neither text nor')).toBeVisible();
  await app.page.getByRole('button', { name: /^Pasted text 2/ }).click();
  await app.page.getByRole('textbox', { name: 'Attached text' }).fill('the one line that matters');
  await app.expectAccessible();
  await ui.button('Done').click();

  const chips = () => app.page.getByRole('form', { name: 'Composer' }).getByRole('listitem');
  const attached = [/Pasted text324 KB/, /Pasted text 225 B/, /pasted\.png/, /dropped\.png/];
  await expect(chips()).toHaveText(attached);
  await app.command('session.new');
  await expect(ui.message).toHaveValue('');
  await expect(chips()).toHaveCount(0);
  await ui.message.fill('Another draft.');

  await app.restart();
  ui = conversation(app.page);
  await expect(ui.message).toHaveValue('Another draft.');
  await ui.session('First.').click();
  await expect(ui.message).toHaveValue('Look at these.');
  await expect(chips()).toHaveText(attached);
  await app.expectAccessible();
  await ui.message.press('Enter');
  await expect(ui.answer).toContainText('Got them.');
  await expect(chips()).toHaveCount(0);
  expect(app.standIn.requests[1].raw).toContain(png.toString('base64'));
  await ui.timeline.getByRole('button', { name: /^Pasted text 2/ }).click();
  await expect(app.page.getByRole('dialog')).toContainText('the one line that matters');
});

test('follow-ups wait in a queue that can be edited, and each arrives once, across a compaction', async ({
  launch,
}) => {
  const long = (word: string) => `seq -f '${word} %g' 900`;
  const app = await launch({
    files: {},
    settings: { mode: 'full' },
    env: { DS_CONTEXT_BYTES: '24000' },
    replies: [
      call('bash', { command: `${untilFile('go')}; ${long('first')}` }),
      ...['second', 'third', 'fourth', 'fifth', 'sixth'].map((word) => call('bash', { command: long(word) })),
      say('First answer.'),
      say('Second answer.'),
    ],
  });
  const { page } = app;
  const { answer, message, row, button, timeline } = conversation(page);
  const queue = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
  await app.send('Start.');
  await expect(row(/Running until/)).toBeVisible();
  for (const [text, key] of [
    ['Then write docs.', 'Enter'],
    ['Forget this one.', 'Enter'],
    ['Use tabs.', 'ControlOrMeta+Enter'],
  ]) {
    await message.fill(text);
    await message.press(key);
    await expect(queue.last()).toContainText(text);
  }
  await expect(queue).toHaveText([/After the answer/, /After the answer/, /At the next step/]);
  await message.fill('One more');
  await app.expectAccessible();
  await button('Remove the queued message').nth(1).click();
  await button('Edit the queued message').first().click();
  await page.getByRole('textbox', { name: 'Queued message' }).fill('Then write a changelog.');
  await page.keyboard.press('Enter');
  await expect(queue).toHaveText([/Then write a changelog/, /Use tabs/]);
  await expect(row(/Running until/)).toBeVisible();

  writeFileSync(join(app.workspace, 'go'), '');
  await expect(answer).toContainText('Second answer.');
  await expect(queue).toHaveCount(0);
  await expect(row(/Ran until/)).toBeAttached();
  await expect(timeline.getByRole('article', { name: 'Your message' })).toHaveText([/Start/, /Use tabs/, /changelog/]);
  await expect(page.getByRole('button', { name: 'Mode: Full access' })).toBeVisible();
  const sent = (text: string) => app.standIn.requests.map(({ raw }) => raw.split(text).length - 1);
  expect(sent('Use tabs.')).toEqual([0, 1, 1, 1, 1, 1, 1, 1]);
  expect(sent('Then write a changelog.')).toEqual([0, 0, 0, 0, 0, 0, 0, 1]);
  expect(sent('Forget this one.')).not.toContain(1);

  await row(/Compacted the model’s view/)
    .first()
    .click();
  await expect(timeline).toContainText(/The results of \d+ older calls? left its view/);
  await app.expectAccessible();
});

test('a UTF-16 file is attached as its text', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [say('Seen.')] });
  const buffer = Buffer.from('\ufeffGröße: 12', 'utf16le');
  await app.page.locator('input[type=file]').setInputFiles({ name: 'out.txt', mimeType: 'text/plain', buffer });
  await expect(app.page.getByRole('form', { name: 'Composer' }).getByRole('listitem')).toContainText('out.txt');
  await app.send('Look.');
  await expect(conversation(app.page).answer).toContainText('Seen.');
  expect(app.standIn.requests[0].raw).toContain('Größe: 12');
});

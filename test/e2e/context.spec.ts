import { expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { scratch } from '../support/scratch.ts';
import { say } from '../support/stand-in/index.ts';

test('personal commands are offered and run, the budget is set, and answered requests retire in one step', async ({
  launch,
}) => {
  const CLAUDE_CONFIG_DIR = scratch({
    'CLAUDE.md': 'MY OWN RULE',
    'commands/explain.md': '---\ndescription: Explain a file\nargument-hint: [file]\n---\nExplain @$1 to a newcomer.',
  });
  const app = await launch({
    files: { 'a.txt': 'the text of a\n', 'AGENTS.md': Buffer.from('Caf\xe9', 'latin1') },
    env: { CLAUDE_CONFIG_DIR, LLM_MODEL: 'unlisted' },
    replies: (_, index) => say(`Answer ${index}.`),
  });
  const { page, standIn } = app;
  const { answer, button, message, panel, timeline } = conversation(page);

  await expect(page.getByText('You keep instructions and 1 command for Claude Code.')).toBeVisible();
  await app.expectAccessible();
  await button('Use them here').click();
  await expect(button('Use them here')).toBeHidden();

  await app.command('settings.open');
  await page.getByRole('tab', { name: 'Context' }).click();
  await expect(page.getByRole('switch', { name: /for Claude Code/ })).toBeChecked();
  const budget = page.getByLabel('Starting budget, in KB');
  await budget.fill('2');
  await budget.press('Enter');
  await expect(page.getByRole('alert')).toContainText('from 12 to 4000');
  await budget.fill('150');
  await budget.press('Enter');
  await expect(page.getByRole('alert')).toBeHidden();
  await app.expectAccessible();
  await page.keyboard.press('Escape');

  await message.pressSequentially('/exp');
  await expect(page.getByRole('option')).toHaveText('/explain [file] · Explain a file');
  await message.press('Enter');
  await message.pressSequentially('a.txt');
  await message.press('Enter');
  await expect(answer).toContainText('Answer 0.');
  expect(standIn.requests[0].raw).toMatch(/MY OWN RULE.*Explain @a\.txt to a newcomer.*the text of a/);
  await expect(timeline).toContainText('The model does not get all of your instructions');
  await app.command('inspector.intent');
  await expect(page.getByRole('figure', { name: 'Model' })).toContainText('of 150 KB');
  await expect(panel('Instruction files')).toContainText('AGENTS.md is not UTF-8');

  await app.send(`First long one. ${'Some words. '.repeat(12_000)}`);
  await expect(answer).toContainText('Answer 1.');
  await app.send(`Second long one. ${'Some words. '.repeat(12_000)}`);
  await expect(page.getByRole('alert')).toContainText('exceed');
  await app.expectAccessible();
  await button('Retire 2 answered requests').click();
  await expect(answer).toContainText('Answer 2.');
  expect(standIn.requests[2].raw.match(/(First|Second) long one/g)).toEqual(['Second long one']);
});

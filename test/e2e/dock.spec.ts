import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { conversation, untilFile } from '../support/conversation.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

test('an approval takes no keys, outlasts a restart, and shows its rules before they are saved', async ({ launch }) => {
  const typing = Promise.withResolvers<void>();
  const replies = [
    call('bash', { command: 'git status; rm -r build' }),
    calls(call('bash', { command: 'rm -r src' }), call('read', { path: 'src/a.txt' })),
    say('I left src alone.'),
  ];
  const app = await launch({
    files: { 'build/out.txt': '', 'src/a.txt': '' },
    replies: (_request, index) => typing.promise.then(() => replies[index]),
  });
  let ui = conversation(app.page);
  await app.send('Clean up.');
  await expect(ui.timeline).toContainText('Clean up.');
  await app.page.keyboard.type('and');
  typing.resolve();
  await expect(ui.panel('Run this command?').getByRole('listitem')).toHaveText([/git status/, /rm -r build/]);
  await app.page.keyboard.type(' 1');
  await app.page.keyboard.press('Shift+Enter');
  await expect(ui.message).toHaveValue('and 1\n');
  await app.page.keyboard.press('Enter');
  await expect(app.page.getByRole('list', { name: 'Queued messages' })).toContainText('and 1');
  await ui.button('Remove the queued message').click();
  await ui.message.fill('A draft.');
  await app.command('approval.focus');
  await expect(ui.panel('Run this command?')).toBeFocused();
  await app.page.keyboard.press('Enter');
  await app.expectAccessible();

  await app.restart();
  ui = conversation(app.page);
  await expect(app.page.getByRole('img', { name: 'Needs your approval' })).toBeVisible();
  await ui.session('Clean up.').click();
  await ui.button('Always…').click();
  const rules = ['rm -r build'];
  await expect(app.page.getByRole('textbox', { name: 'Rule to save' })).toHaveValue(rules[0]);
  expect(existsSync(join(app.workspace, 'build'))).toBe(true);
  await app.expectAccessible();
  await ui.button('For this project').dblclick();

  await expect(ui.panel('Run this command?')).toContainText('rm -r src');
  expect(existsSync(join(app.workspace, 'build'))).toBe(false);
  expect(JSON.parse(readFileSync(join(app.home, 'settings.json'), 'utf8')).workspaces[app.workspace].allow).toEqual(
    rules,
  );
  await app.page.getByRole('textbox', { name: 'Reason for denying' }).fill('That is my source.');
  await ui.button('Deny').click();

  await expect(ui.answer).toContainText('I left src alone.');
  await expect(ui.row('Declined rm -r src')).toBeVisible();
  await expect(ui.row('Not run src/a.txt')).toBeVisible();
  await expect(ui.message).toHaveValue('A draft.');
  expect(app.standIn.requests[2].raw).toContain('That is my source.');
  expect(existsSync(join(app.workspace, 'src'))).toBe(true);
});

test('a silent command stays running, a prompt can be answered, and Stop ends a command', async ({ launch }) => {
  const app = await launch({
    files: {},
    settings: { mode: 'full' },
    replies: [
      ...[call('bash', { command: `${untilFile('go')} # build`, timeout: 1 }), say('The build passed.')],
      ...[
        call('bash', { command: 'read -p "Overwrite? [y/N] " reply; echo "$reply" > reply.txt' }),
        say('It asks you.'),
      ],
      call('bash', { command: 'echo started; sleep 60' }),
    ],
  });
  const { answer, receipt, row, panel, button, timeline } = conversation(app.page);
  await app.send('Build it.');
  await expect(receipt).toContainText('was still running');
  await expect(row(/Still running until .* \d+ s/)).toBeVisible();
  writeFileSync(join(app.workspace, 'go'), '');
  await expect(row(/Ran until/)).toBeVisible();

  await app.send('Now copy it.');
  await expect(answer).toContainText('It asks you.');
  await expect(row(/Waiting for input read/)).toBeVisible();
  await expect(panel('A command is waiting for input')).toContainText('Overwrite? [y/N]');
  await app.expectAccessible();
  await app.page.getByRole('textbox', { name: 'Input for the command' }).fill('y');
  await app.page.keyboard.press('Enter');
  await expect(row(/Ran read/)).toBeVisible();
  await expect(panel('A command is waiting for input')).toBeHidden();
  expect(readFileSync(join(app.workspace, 'reply.txt'), 'utf8')).toBe('y\n');

  await app.send('And wait.');
  await expect(timeline.locator('pre')).toHaveText('started');
  await button('Stop').click();
  await expect(row(/Stopped echo started/)).toBeVisible();
  await expect(button('Continue the request')).toBeVisible();
  await app.expectAccessible();
});

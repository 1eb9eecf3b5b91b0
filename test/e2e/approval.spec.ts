import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { conversation } from '../support/conversation.ts';
import { scratch } from '../support/scratch.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const bash = (command: string, more = {}) => call('bash', { command, ...more });

test('an approval is whole in a small window with a queue, takes one chord for each press, and can be stopped', async ({
  launch,
}) => {
  const long = `mkdir "a b" && node -e '\n${'console.log("a line");\n'.repeat(30)}'`;
  const app = await launch({
    files: {},
    env: { BELAY_SANDBOX: 'off' },
    replies: [calls(bash(long), bash('touch one'), bash('touch one'), bash('touch two'))],
  });
  const { page } = app;
  const { panel, button, message, row } = conversation(page);
  const approval = panel('Run this command?');
  await app.resize(900, 600);
  await app.send('Go.');
  await expect(approval.locator('pre')).toHaveText(long);
  for (const text of 'abcdef') await app.send(`Queued ${text}`);
  await message.fill('y\n'.repeat(20));
  for (const name of ['Allow once', 'Deny', 'Stop']) await expect(button(name)).toBeInViewport({ ratio: 1 });
  await expect(approval).toBeInViewport({ ratio: 1 });
  await expect(approval.getByText('There is no sandbox')).toBeInViewport({ ratio: 1 });
  await expect(button('Mode: Edit, ask to run')).toBeInViewport({ ratio: 1 });
  await app.command('terminal.toggle');
  await expect(panel('Terminal')).toBeVisible();
  // Five of its 32 lines.
  await expect(approval.locator('pre')).toBeInViewport({ ratio: 0.16 });
  await app.command('terminal.toggle');
  await expect(panel('Terminal')).toBeHidden();

  await page.keyboard.down('ControlOrMeta');
  await page.keyboard.down('Shift');
  await page.keyboard.down('Y');
  await expect(approval).toContainText('exact:touch one');
  // The key is still down, so this is a repeat.
  await page.keyboard.down('Y');
  await page.keyboard.press('S');
  for (const key of ['Y', 'Shift', 'ControlOrMeta']) await page.keyboard.up(key);
  await expect(approval).toContainText('exact:touch two');
  await expect(conversation(page).timeline).toContainText('You allowed exact:touch one for this session');

  await button('Always…').click();
  await page.getByRole('textbox', { name: 'Rule to save' }).fill('touch *');
  await expect(button('For this project')).toBeDisabled();
  await expect(page.getByText('has a wildcard')).toBeVisible();
  await button('Stop').click();
  await expect(approval).toBeHidden();
  await expect(row(/Not run touch two/)).toBeVisible();
  await expect(button('Continue the request')).toBeVisible();
  expect(['a b', 'one', 'two'].map((name) => existsSync(join(app.workspace, name)))).toEqual([true, true, false]);

  await app.command('settings.open');
  await page.getByRole('tab', { name: 'Permissions' }).click();
  await button('Revoke exact:touch one').click();
  await expect(button('Revoke exact:touch one')).toBeHidden();
});

test('in the sandbox, only a host and a folder ask, and each is given for the session', async ({ launch }) => {
  test.skip(!bubblewrapWorks, 'bubblewrap cannot start here');
  const server = createServer((_request, response) => response.end('served')).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const data = scratch();
  const get = bash(`node -e "fetch('http://localhost:${port}/').then((r) => r.text()).then(console.log)" >> page.txt`);
  const copy = `cp page.txt ${data}/`;
  const app = await launch({
    files: {},
    env: { BELAY_SANDBOX: 'on' },
    replies: [
      get,
      get,
      bash(copy, { outside_sandbox: 'The report belongs in the shared folder.' }),
      bash(copy),
      say('Copied.'),
    ],
  });
  const { page } = app;
  const { panel, button, answer } = conversation(page);
  await button('Mode: Edit and run, sandboxed').click();
  await expect(page.getByRole('menu')).toContainText('The sandbox is on.');
  await page.keyboard.press('Escape');

  await app.send('Fetch it.');
  await expect(panel('Allow this connection?')).toContainText(`host:localhost:${port}`);
  await expect(page.getByRole('img', { name: 'Needs your approval' })).toBeVisible();
  await app.expectAccessible();
  await button('For this session').click();

  await expect(panel('Run this command outside the sandbox?')).toContainText(
    'The report belongs in the shared folder.',
  );
  await button('Give a folder…').click();
  await expect(page.getByRole('textbox', { name: 'Folder to give' })).toHaveValue(data);
  await button('For this session').click();
  await expect(answer).toContainText('Copied.');
  expect(app.standIn.requests[3].raw).toContain('Run it again without outside_sandbox');
  expect(existsSync(join(data, 'page.txt'))).toBe(true);
  server.close();
});

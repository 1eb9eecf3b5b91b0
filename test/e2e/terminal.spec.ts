import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { button, composerOf, converse, drawerOf } from '../support/panes.ts';
import { call, say } from '../support/stand-in/index.ts';

test('the drawer holds the user’s shells, the agent’s jobs and a command that waits', async ({ launch }) => {
  const app = await launch({
    files: { 'marker.txt': 'in-the-workspace\n' },
    settings: { mode: 'full' },
    env: { SHELL: '/bin/bash' },
    replies: [
      call('bash', { command: 'echo listening; while read word; do echo "heard-$word"; done', background: true }),
      call('bash', { command: 'read -p "Your name? " name; echo "$name" > name.txt', timeout: 2 }),
      say('It wants your name.'),
    ],
  });
  const { page } = app;
  const drawer = drawerOf(app);
  const screen = drawer.locator('.xterm-rows');
  const enter = async (line: string) => {
    await screen.click({ force: true });
    await page.keyboard.type(`${line}\n`);
  };

  await test.step('own shells', async () => {
    await app.command('terminal.toggle');
    await expect(drawer.getByRole('textbox')).toBeFocused();
    // Far more than the core sends without hearing that it was drawn.
    await enter('seq 200000; cat marker.txt');
    await expect(screen).toContainText('in-the-workspace');
    await app.expectAccessible();

    await page.keyboard.press('F6');
    await expect(drawer.getByRole('textbox')).not.toBeFocused();
    await button(drawer, 'New shell').click();
    await expect(screen).not.toContainText('in-the-workspace');
    await enter('exit 3');
    await expect(drawer).toContainText('The shell ended with exit code 3.');
    await button(drawer, 'End this shell').click();

    await expect(drawer.getByRole('textbox')).toBeFocused();
    await page.keyboard.press('ControlOrMeta+j');
    await expect(drawer).toBeHidden();
    await app.command('terminal.toggle');
    await screen.getByText('in-the-workspace').last().click({ clickCount: 3, force: true });
    await page.keyboard.press('ControlOrMeta+c');
    await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe('in-the-workspace');
    await button(drawer, 'Add the selection to the message').click();
    await expect(composerOf(app)).toHaveValue(/```\nin-the-workspace\n```/);
    await button(drawer, 'End this shell').click();
    await expect(drawer).toContainText('Your own shells appear here');
    await button(drawer, 'New shell').click();
  });

  await test.step('a command that waits for input', async () => {
    await converse(app, 'Start it', 'It wants your name.');
    await expect(drawer).toContainText('Waiting for input');
    await expect(screen).toContainText('Your name?');
    await expect(drawer.getByRole('textbox')).not.toBeFocused();
    await app.expectAccessible();
    await enter('Ada');
    await expect(drawer.getByRole('tab', { name: 'read -p' })).toBeHidden();
    expect(readFileSync(join(app.workspace, 'name.txt'), 'utf8')).toBe('Ada\n');
  });

  await test.step('a background job', async () => {
    await drawer.getByRole('tab', { name: 'echo listening' }).click();
    await expect(screen).toContainText('listening');
    await enter('ping');
    await expect(screen).toHaveText(/^listening\s*ping\s*heard-ping\s*$/);
    await button(drawer, 'Stop job').click();
    await expect(drawer).toContainText('Ended');
  });

  await test.step('a core that dies', async () => {
    await button(drawer, 'New shell').click();
    await enter('echo $((6 * 7))');
    await expect(screen).toContainText('42');
    await app.killCore();
    await expect(drawer).toContainText('The shell ended when Belay’s core stopped.');
    await button(drawer, 'Start again').click();
    await enter('cat marker.txt');
    await expect(screen).toContainText('in-the-workspace');
  });
});

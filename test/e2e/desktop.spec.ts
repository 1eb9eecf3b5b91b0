import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processesEnd } from '../crash/crash-test.ts';
import { expect, test } from '../support/app.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';

test.skip(process.platform !== 'linux', 'They read /proc, and put a script in the place of xdg-open.');

test('a link opens in the browser, and a quit ends the jobs and leaves nothing to review', async ({ launch }) => {
  const bin = scratch({ 'xdg-open': '#!/bin/sh\necho "$1" >>"$0.log"' });
  chmodSync(join(bin, 'xdg-open'), 0o755);
  const opened = () => existsSync(join(bin, 'xdg-open.log')) && readFileSync(join(bin, 'xdg-open.log'), 'utf8');
  const address = 'https://shop.invalid/cart?a=1&b=$(x)';
  const app = await launch({
    files: {},
    settings: { mode: bubblewrapWorks ? 'edit' : 'full' },
    env: { PATH: `${bin}:${process.env.PATH}`, BELAY_SANDBOX: '' },
    replies: [
      call('bash', { command: 'trap "" TERM HUP; sleep 600', background: true }),
      call('bash', { command: '(setsid sleep 601 >/dev/null 2>&1 &)' }),
      say(`See [the cart](<${address}>), [a file](file:///etc/hostname) and [a script](javascript:alert(1)).`),
      say('They have ended.'),
    ],
  });
  await app.send('Start the servers');

  await test.step('only a web address is a link, and the window stays where it is', async () => {
    const session = app.page.getByRole('region', { name: 'Session', exact: true });
    const page = app.page.url();
    await session.getByRole('link', { name: 'the cart' }).click();
    await expect.poll(opened).toBe(`${address}\n`);
    await expect(session.getByText('a script')).toBeVisible();
    await expect(session.getByRole('link', { name: /a file|a script/ })).toHaveCount(0);
    expect(app.page.url()).toBe(page);
  });

  await test.step('the theme follows the system again', async () => {
    const theme = () => app.electron.evaluate(({ nativeTheme }) => nativeTheme.themeSource);
    await app.command('settings.open');
    await app.page.getByRole('tab', { name: 'Appearance' }).click();
    for (const [name, source] of [
      ['Light', 'light'],
      ['Follow the system', 'system'],
    ]) {
      await app.page.getByRole('radio', { name }).click();
      await expect.poll(theme).toBe(source);
    }
    await app.page.keyboard.press('Escape');
  });

  await test.step('quitting', async () => {
    await app.quit();
    await processesEnd(app.home);
    await app.start();
    await app.page.getByText('Start the servers').click();
    await expect(app.page.getByRole('link', { name: 'the cart' })).toBeVisible();
    await app.send('Are they up?');
    await expect(app.page.getByText('They have ended.')).toBeVisible();
    const told = JSON.stringify(app.standIn.requests.at(-1)?.prompt.messages);
    expect(told).toMatch(/running as job 1.*left running as job 2.*The shell is new/);
  });
});

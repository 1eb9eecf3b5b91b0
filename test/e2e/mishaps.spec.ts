import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { cliPath } from '../support/belay.ts';
import { call, say } from '../support/stand-in/index.ts';

test('work that the command line does in the open session shows as it happens', async ({ launch }) => {
  const release = Promise.withResolvers<void>();
  const app = await launch({
    files: {},
    replies: (_, index) => (index === 0 ? say('From the window.') : release.promise.then(() => say('From afar.'))),
  });
  await app.send('first');
  await expect(app.page.getByText('From the window.')).toBeVisible();
  const [id] = readdirSync(join(app.home, 'sessions'));
  const env = { ...process.env, ...app.standIn.env, BELAY_HOME: app.home };
  const ended = once(spawn(process.execPath, [cliPath, '--session', id, 'second'], { env, stdio: 'ignore' }), 'exit');
  const held = app.page.getByText('Another Belay process is working');
  await expect(held).toBeVisible().finally(release.resolve);
  await ended;
  await expect(app.page.getByText('From afar.')).toBeVisible();
  await expect(held).toBeHidden();
});

test('a folder that was moved behind the window’s back is offered for locating at the next message', async ({
  launch,
}) => {
  const app = await launch({ files: {}, replies: [say('One.')] });
  await app.send('first');
  await expect(app.page.getByText('One.')).toBeVisible();
  renameSync(app.workspace, `${app.workspace}-v2`);
  await app.send('second');
  await expect(app.page.getByRole('button', { name: 'Locate folder…' })).toBeVisible();
});

test('a run whose session is deleted from the disk ends, and says why', async ({ launch }) => {
  const app = await launch({
    files: { 'a.txt': '' },
    replies: async () => {
      await app.page.getByRole('button', { name: 'Stop' }).waitFor();
      rmSync(join(app.home, 'sessions'), { recursive: true, maxRetries: 5 });
      return call('read', { path: 'a.txt' });
    },
  });
  await app.send('go');
  await expect(app.page.getByText(/no such file|There is no session/).first()).toBeVisible();
  await expect(app.page.getByRole('button', { name: 'Stop' })).toBeHidden();
});

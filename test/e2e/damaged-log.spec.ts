import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { say } from '../support/stand-in/index.ts';

const options = { files: {}, replies: [say('One.'), say('Two.')] };

/** Gets an answer, then changes the session's log and removes its cache while the app is closed. */
async function damage(app: App, change: (log: string) => string) {
  await app.send('first');
  await expect(app.page.getByText('One.')).toBeVisible();
  await app.quit();
  const dir = join(app.home, 'sessions', readdirSync(join(app.home, 'sessions'))[0]);
  writeFileSync(join(dir, 'events.jsonl'), change(readFileSync(join(dir, 'events.jsonl'), 'utf8')));
  rmSync(join(dir, 'state.json'), { force: true });
  await app.start();
}

async function locateAndGoOn(app: App) {
  const locate = app.page.getByRole('main').getByRole('button', { name: 'Locate folder…' });
  await expect(locate).toBeVisible();
  await app.answerFolderDialog(app.workspace);
  await locate.click();
  await app.page.getByRole('button', { name: 'Move the session' }).click();
  await expect(locate).toBeHidden();
  await app.send('second');
  await expect(app.page.getByText('Two.')).toBeVisible();
}

test('a session whose first line is damaged keeps its name, and goes on once it has a folder', async ({ launch }) => {
  const app = await launch(options);
  await damage(app, (log) => `x${log.slice(1)}`);
  await conversation(app.page).session('first').click();
  await app.page
    .getByRole('main')
    .getByRole('button', { name: /Repair/ })
    .click();
  await locateAndGoOn(app);
});

test('a session whose log is empty goes on once it has a folder', async ({ launch }) => {
  const app = await launch(options);
  await damage(app, () => '');
  await conversation(app.page).session('Untitled session').click();
  await locateAndGoOn(app);
});

test('an incomplete last line is mentioned as soon as the session opens', async ({ launch }) => {
  const app = await launch(options);
  await damage(app, (log) => `${log}{"version":1,"sess`);
  await conversation(app.page).session('first').click();
  await expect(app.page.getByText('Set aside an incomplete last line of the log')).toBeVisible();
});

import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { conversation, untilFile } from '../support/conversation.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

test('a command cut off by a crash is reviewed, blocks sending, and is never run again', async ({ launch }) => {
  const command = 'echo x >> count.txt; echo counted; sleep 60';
  const app = await launch({
    files: {},
    settings: { mode: 'full' },
    replies: [call('bash', { command }), say('It was counted once.')],
  });
  const { answer, receipt, message, review, row, button, timeline } = conversation(app.page);
  await app.send('Count once.');
  await expect(timeline.locator('pre')).toHaveText('counted');
  await app.killCore();

  await expect(review).toContainText(command);
  await expect(review).toContainText('How far the command got.');
  await expect(review).toContainText('Output so farcounted');
  await expect(review).toContainText(/What changed since it startedcount.txt\s*New/);
  await app.send('Never mind that.');
  await expect(message).toHaveAccessibleDescription(/until you acknowledge/);
  await expect(button('Send')).toBeHidden();
  await app.expectAccessible();

  await button('Show the conversation').click();
  await expect(row(/Outcome unknown echo x/)).toBeVisible();
  await button('Back to the review').click();
  expect(app.standIn.requests).toHaveLength(1);
  await review.getByRole('textbox', { name: 'Note for the agent' }).fill('The line is there.');
  await button('Acknowledge and continue').click();

  await expect(answer).toContainText('It was counted once.');
  await expect(receipt).toContainText('The last call has an unknown outcome.');
  await expect(message).toHaveValue('Never mind that.');
  const told = app.standIn.requests[1].body.messages.find(({ role }) => role === 'tool').content;
  expect(told).toMatch(/unknown/i);
  expect(told).toContain('The line is there.');
  expect(app.standIn.requests[1].raw).not.toContain('Never mind');
  expect(readFileSync(join(app.workspace, 'count.txt'), 'utf8')).toBe('x\n');
});

test('what an interrupted command did is shown as a diff, and can be undone before it is acknowledged', async ({
  launch,
}) => {
  const app = await launch({
    files: { 'price.txt': 'price=10\n', 'old.txt': 'kept\n' },
    settings: { mode: 'full' },
    replies: [
      call('bash', { command: 'perl -pi -e s/10/99/ price.txt; rm old.txt; echo done; sleep 60' }),
      say('Understood.'),
    ],
  });
  const { review, button, timeline, answer } = conversation(app.page);
  await app.send('Change the price.');
  await expect(timeline.locator('pre')).toHaveText('done');
  await app.killCore();
  await expect(review).toContainText(/−price=10.*\+price=99/);
  await button('Undo what it did…').click();
  await app.page.getByRole('dialog').getByRole('button', { name: 'Undo 2 files' }).click();
  await expect(review).toContainText('The changes to 2 files have been undone.');
  expect(['price.txt', 'old.txt'].map((name) => readFileSync(join(app.workspace, name), 'utf8'))).toEqual([
    'price=10\n',
    'kept\n',
  ]);
  await button('Acknowledge and continue').click();
  await expect(answer).toContainText('Understood.');
  expect(app.standIn.requests[1].raw).toContain('price.txt (undone by the user)');
});

test('a process that got away is listed in the review and can be stopped there', async ({ launch }) => {
  // It leaves the shell's session and drops the variable by which the watchdog would know it.
  const script = `require('node:child_process').spawn('sleep', ['61'], { detached: true, stdio: 'ignore', env: { PATH: process.env.PATH, BELAY_COMMAND: process.env.BELAY_COMMAND } }).unref();`;
  const app = await launch({
    files: { 'detach.cjs': script },
    settings: { mode: 'full' },
    replies: [call('bash', { command: 'node detach.cjs 2>/dev/null; echo detached; sleep 60' })],
  });
  const { review, button, timeline } = conversation(app.page);
  await app.send('Start it.');
  await expect(timeline.locator('pre')).toHaveText('detached');
  await app.killCore();
  await expect(review).toContainText(/Still running.*sleep 61/s);
  await app.expectAccessible();
  await review.getByRole('button', { name: /^Stop th/ }).click();
  await expect(review).toContainText('None of its processes was found running.');
  await expect(button('Acknowledge only')).toBeEnabled();
});

test('an edit whose result was never recorded is settled by the file itself', async ({ launch }) => {
  const app = await launch({
    files: { 'greeting.txt': 'hello\nworld\n' },
    replies: [
      call('read', { path: 'greeting.txt' }),
      call('edit', { path: 'greeting.txt', old_str: 'world', new_str: 'Belay' }),
      say('Edited.'),
      say('Still edited.'),
    ],
  });
  await app.send('Greet Belay.');
  await expect(conversation(app.page).answer).toBeVisible();
  await app.quit();
  const [id] = readdirSync(join(app.home, 'sessions'));
  const log = join(app.home, 'sessions', id, 'events.jsonl');
  const lines = readFileSync(log, 'utf8').split('\n');
  const started = lines.findLastIndex((line) => line.includes('"kind":"tool_started"'));
  writeFileSync(log, `${lines.slice(0, started + 1).join('\n')}\n`);
  await app.start();
  await conversation(app.page).session('Greet Belay.').click();

  const { answer, review, panel, button } = conversation(app.page);
  await expect(review).toContainText('The change was applied');
  await expect(review).toContainText('+Belay');
  await app.expectAccessible();
  appendFileSync(join(app.workspace, 'greeting.txt'), 'again\n');
  await app.page.reload();
  await expect(review).toContainText('greeting.txt has changed since');

  await button('Acknowledge only').click();
  await expect(panel('The run was interrupted')).toBeVisible();
  expect(app.standIn.requests).toHaveLength(3);
  await button('Continue').click();
  await expect(answer).toContainText('Still edited.');
});

test('a reload or a new core mid-run shows each event once, and nothing spins on', async ({ launch }) => {
  const app = await launch({
    files: { 'a.txt': 'a' },
    settings: { mode: 'full' },
    replies: [
      call('read', { path: 'a.txt' }),
      call('bash', { command: `echo begun; ${untilFile('go')}` }),
      hang(say('This is **half an')),
      say('The whole answer.'),
    ],
  });
  const { answer, row, panel, button, timeline } = conversation(app.page);
  await app.send('Go.');
  await expect(timeline.locator('pre')).toHaveText('begun');
  await app.page.reload();
  await expect(row(/Running echo begun/)).toBeVisible();
  await expect(timeline.locator('pre')).toHaveText('begun');

  writeFileSync(join(app.workspace, 'go'), '');
  const streaming = timeline.locator('[aria-busy=true]');
  await expect(streaming.locator('strong')).toHaveText('half an');
  await app.page.reload();
  await expect(streaming).toHaveText('This is half an');

  await app.killCore();
  await expect(panel('The run was interrupted')).toBeVisible();
  await expect(streaming).toBeHidden();
  await expect(button('Stop')).toBeHidden();
  await expect(timeline.locator('.lucide-loader-circle')).toHaveCount(0);
  await app.expectAccessible();
  await button('Continue').click();
  await expect(answer).toContainText('The whole answer.');
  await expect(row(/./)).toHaveText([/^Read a.txt/, /^Ran echo begun/]);
  await expect(timeline.getByRole('article')).toHaveCount(2);
});

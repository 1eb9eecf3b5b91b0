// npm run test:acpx [-- PICTURE.png]
// Drives the built `belay acp` with acpx, a real client, which is installed in a temporary folder.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { App, expect } from '../support/app.ts';
import { cliPath, startProject } from '../support/belay.ts';
import { removeScratch, scratch } from '../support/scratch.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

const client = 'acpx@0.19.1';
const folder = scratch({ 'package.json': '{}' });
assert(process.env.npm_execpath, 'Run this with: npm run test:acpx');
execFileSync(process.execPath, [process.env.npm_execpath, 'install', '--prefix', folder, '--ignore-scripts', client]);

const project = await startProject({
  files: { 'greeting.txt': 'helo\n' },
  settings: { mode: 'ask' },
  replies: [
    call('read', { path: 'greeting.txt' }),
    call('edit', { path: 'greeting.txt', old_str: 'helo', new_str: 'hello' }),
    say('The typo is fixed.'),
    hang(say('Once upon a time')),
    say('I fixed a typo in greeting.txt.'),
  ],
});

/** Runs acpx to its end, and gives the messages that passed between it and Belay. */
async function acpx(...args: string[]) {
  const agent = `"${process.execPath}" "${cliPath}" acp`;
  const flags = ['--agent', agent, '--format', 'json', '--approve-all', '--ttl', '1'];
  const command = [join(folder, 'node_modules/acpx/dist/cli.js'), ...flags, ...args];
  const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: project.workspace, env: project.env });
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
const stopReason = (messages) => messages.findLast(({ result }) => result?.stopReason)?.result.stopReason;
const sent = (messages, wanted: string) => messages.find(({ method }) => method === wanted)?.params;
const isGone = async (name: string) => (await acpx('status', '-s', name))[0].status !== 'alive';

try {
  await acpx('sessions', 'new', '--name', 'first');
  const task = await acpx('prompt', '-s', 'first', 'Fix the typo in greeting.txt');
  const { sessionId, toolCall } = sent(task, 'session/request_permission');
  assert.equal(toolCall.content.at(-1).newText, 'hello\n');
  assert.deepEqual([stopReason(task), project.read('greeting.txt')], ['end_turn', 'hello\n']);
  console.log(`${client} approved an edit and finished a task.`);

  await acpx('sessions', 'new', '--name', 'second');
  const story = acpx('prompt', '-s', 'second', 'Tell me a long story');
  await expect.poll(() => project.standIn.requests.length, { timeout: 60_000 }).toBe(4);
  await acpx('cancel', '-s', 'second');
  assert.equal(stopReason(await story), 'cancelled');
  console.log('It cancelled another.');

  await expect.poll(() => isGone('first'), { timeout: 60_000 }).toBe(true);
  const again = await acpx('prompt', '-s', 'first', 'What did you do?');
  assert.deepEqual(
    [sent(again, 'session/load').sessionId, sent(again, 'session/new'), stopReason(again)],
    [sessionId, undefined, 'end_turn'],
  );
  assert.match(project.seen(), /The typo is fixed.*What did you do/s);
  console.log('It loaded the first again, in a new process.');

  const app = await App.launch({ home: project.home });
  try {
    await app.page.locator('[data-session-row]').filter({ hasText: 'Fix the typo' }).click();
    for (const text of ['The typo is fixed.', 'I fixed a typo in greeting.txt.'])
      await app.page.getByText(text).waitFor();
    if (process.argv[2]) await app.page.screenshot({ path: process.argv[2] });
  } finally {
    await app.close();
  }
  console.log('That session opens in the window.');
} finally {
  await Promise.allSettled(['first', 'second'].map((name) => acpx('sessions', 'close', name)));
  await project.close();
  removeScratch();
}

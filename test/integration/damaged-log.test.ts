import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';

/** A session with one approved command, whose every run can be counted. The model then only answers. */
async function approvedSession() {
  const command = call('bash', { command: 'echo ran | tee -a runs.txt' });
  const started = await project({ replies: (_, index) => (index === 0 ? command : say('Answered.')) });
  await started.run('Run it');
  await started.resume('--approve');
  const file = join(started.sessionDir(), 'events.jsonl');
  const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  const saved = scratch();
  cpSync(started.sessionDir(), saved, { recursive: true });
  const indexOf = (kind: string) => lines.findIndex((line) => JSON.parse(line).kind === kind);
  /** Puts the session back, with its log ended at the first event of `lastKind` and that of `lostKind` damaged. */
  function damage(lostKind: string, lastKind = 'final') {
    cpSync(saved, started.sessionDir(), { recursive: true });
    const kept = lines.slice(0, indexOf(lastKind) + 1).with(indexOf(lostKind), 'garbage');
    writeFileSync(file, `${kept.join('\n')}\n`);
  }
  return { ...started, file, damage };
}

test.each(['session', 'user', 'setup', 'reply', 'approval_requested', 'approval_decided', 'tool_started', 'final'])(
  'a session that has lost its %s event takes a follow-up',
  async (kind) => {
    const { damage, resume, read } = await approvedSession();
    damage(kind);
    await resume('--repair');
    expect((await resume('Go on')).result).toMatchObject({ status: 'completed', summary: 'Answered.' });
    expect(read('runs.txt')).toBe('ran\n');
  },
);

test('a lost approval_decided leaves no approval to answer', async () => {
  const { damage, resume, run } = await approvedSession();
  damage('approval_decided');
  await resume('--repair');
  expect((await run('--list')).result).toMatchObject([{ status: 'resting' }]);
  expect((await resume()).result).toMatchObject({ status: 'completed', summary: 'Answered.' });
});

test('an approved call whose start is lost is reviewed, and does not run again', async () => {
  const { damage, resume, read } = await approvedSession();
  damage('tool_started', 'tool_started');
  await resume('--repair');
  expect((await resume()).result.error).toBe('NeedsReview');
  expect((await resume('--ack-interrupted')).result.status).toBe('completed');
  expect(read('runs.txt')).toBe('ran\n');
});

test('an approval whose call is lost is dropped, and the request goes on', async () => {
  const { run, resume, sessionDir } = await project({
    replies: [call('bash', { command: 'touch a' }), say('Answered.')],
  });
  await run('Run it');
  const file = join(sessionDir(), 'events.jsonl');
  writeFileSync(file, readFileSync(file, 'utf8').replace('"kind":"reply"', 'garbage'));
  await resume('--repair');
  expect((await resume()).result).toMatchObject({ status: 'completed', summary: 'Answered.' });
});

test.each([
  ['its first line', (text: string) => `x${text.slice(1)}`],
  ['its whole log', () => ''],
])('a session that has lost %s and its cache can be given a folder', async (_, change) => {
  const { file, resume, sessionDir, workspace } = await approvedSession();
  writeFileSync(file, change(readFileSync(file, 'utf8')));
  rmSync(join(sessionDir(), 'state.json'));
  await resume('--repair');
  expect((await resume('--move', workspace, 'Go on')).result).toMatchObject({ status: 'completed' });
});

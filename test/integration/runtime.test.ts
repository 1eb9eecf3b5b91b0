import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { callsIn } from '#shared/session/calls.ts';
import { frontEnd } from '../support/front-end.ts';
import { call, calls, fail, hang, say } from '../support/stand-in/index.ts';

const bash = (command: string, more = {}) => call('bash', { command, ...more });

/** The shells that this process has started, and all that they run. */
function shells() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,comm='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/));
  const below = (parent: string) =>
    rows.filter(([, ppid]) => ppid === parent).flatMap((row) => [row, ...below(row[0])]);
  return below(String(process.pid)).filter(([, , stat, name]) => !stat.startsWith('Z') && /bash$|sleep$/.test(name));
}

describe('the shell of a session', () => {
  test('leaves no process between messages, and carries on where it was', async () => {
    const f = await frontEnd({
      files: { 'pkg/a.txt': '' },
      replies: [
        bash('cd pkg && export STAGE=test'),
        say('One.'),
        bash('echo "$STAGE in $(basename "$PWD")"'),
        say('Two.'),
      ],
    });
    const id = await f.begin('First');
    await f.outcome(id);
    await vi.waitFor(() => expect(shells()).toEqual([]), 20_000);
    await f.api.call('session.send', { id, text: 'Second' });
    await f.outcome(id);
    expect(f.seen()).toContain('test in pkg');
    expect(f.seen()).not.toContain('The shell is new');
  });

  test('is known to be new in another core, whatever the window has looked at, and so is the loss of its job', async () => {
    const f = await frontEnd({
      replies: [bash('export STAGE=test'), bash('sleep 60', { background: true }), say('One.'), say('Two.')],
    });
    const id = await f.begin('First');
    await f.outcome(id);
    await f.core.close();

    const core = openCore({ home: f.home, env: f.env });
    onTestFinished(() => core.close());
    const api = core.connect(() => {});
    await api.call('session.open', { id });
    expect(await api.call('jobs.list', { id })).toEqual([]);
    await api.call('session.send', { id, text: 'Second' });
    await api.call('session.untilNeeded', { id });
    expect(f.seen()).toContain('The shell is new');
    expect(f.seen()).toContain('Job 1 went with the earlier shell');
  });

  test('gives a job its ending, in the log and to the model', async () => {
    const f = await frontEnd({ replies: [bash('read line; exit 9', { background: true }), say('One.'), say('Two.')] });
    const id = await f.begin('First');
    await f.outcome(id);
    expect(callsIn(f.log())).toMatchObject([{ state: 'in_background' }]);
    await f.api.call('jobs.write', { id, jobId: '1', text: '\r' });
    await vi.waitFor(() => expect(callsIn(f.log())).toMatchObject([{ state: 'failed', exitCode: 9 }]), 20_000);
    await vi.waitFor(() => expect(shells()).toEqual([]), 20_000);
    await f.api.call('session.send', { id, text: 'Second' });
    await f.outcome(id);
    expect(f.seen()).toContain('Job 1 has ended, exit code 9');
  });
});

describe('an approval that is answered later', () => {
  const wipe = bash('rm -rf "./$OUT"/*');
  const files = { 'keep.txt': 'mine', 'build/a.o': '' };

  test.each([
    ['itself', [bash('OUT=build; touch one'), wipe], 2],
    ['a later call of its reply', [bash('OUT=build; touch one'), calls(bash('touch two'), wipe)], 2],
  ])('does not run %s in a shell that has lost its variables', async (_, replies, approvals) => {
    const f = await frontEnd({ files, replies: [...replies, say('Done.')] });
    await f.run('--mode', 'ask', 'Clean up');
    for (let count = 1; count < approvals; count++) await f.resume('--approve');
    expect((await f.resume('--approve')).result.summary).toBe('Done.');
    expect(f.read('keep.txt')).toBe('mine');
    expect(f.seen()).toContain('the shell has been replaced');
  });

  test('does not run in the older shell of the window what was written for that of the command line', async () => {
    const f = await frontEnd({
      files,
      replies: [bash('ls'), say('One.'), bash('OUT=build; touch one'), wipe, say('Done.')],
    });
    const id = await f.begin('Look');
    await f.outcome(id);
    await f.resume('--mode', 'ask', 'Clean up');
    await f.resume('--approve');
    const asked = f.log('approval_requested').at(-1).data;
    expect(asked.target).toContain('rm -rf');
    await f.api.call('session.decide', { id, callId: asked.call_id, approved: true });
    await f.outcome(id);
    expect(f.read('keep.txt')).toBe('mine');
    expect(f.seen()).toContain('the shell has been replaced');
  });

  test('does not run the rest of its reply in another directory', async () => {
    const replies = [bash('cd build'), calls(bash('touch one'), bash('rm -f keep.txt')), say('Done.')];
    const f = await frontEnd({ files, replies });
    await f.run('--mode', 'ask', 'Clean up');
    await f.resume('--mode', 'full', '--approve');
    expect(f.read('keep.txt')).toBe('mine');
    expect(f.seen()).toContain('has left the directory');
  });

  test('still runs a plain command in a new shell', async () => {
    const f = await frontEnd({ replies: [bash('touch one'), bash('touch two'), say('Done.')] });
    await f.run('--mode', 'ask', 'Work');
    await f.resume('--approve');
    expect((await f.resume('--approve')).code).toBe(0);
    expect(existsSync(join(f.workspace, 'two'))).toBe(true);
  });

  test('asks again when more would be lost than was shown', async () => {
    const f = await frontEnd({ files: { a: 'a', b: 'b' }, replies: [bash('git reset --hard'), say('Done.')] });
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: f.workspace });
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Start');
    writeFileSync(join(f.workspace, 'b'), 'changed');
    await f.run('--mode', 'ask', 'Reset');
    writeFileSync(join(f.workspace, 'a'), 'my work');
    const { result } = await f.resume('--approve');
    expect([result.status, f.read('a')]).toEqual(['needs_input', 'my work']);
    expect(result.summary).toMatch(/changed since you allowed it[\s\S]*\ba\b/);
    await f.resume('--approve');
    expect(f.read('a')).toBe('a');
  });
});

describe('the rest of a reply', () => {
  const files = { 'keep.txt': 'mine', 'build/a.o': '' };

  test('runs only its plain commands once the shell has ended', async () => {
    const reply = calls(bash('test -f missing || exit 1'), bash('rm -rf "./$OUT"/*'), bash('echo plain > made'));
    const f = await frontEnd({ files, replies: [bash('OUT=build'), reply, say('Done.')] });
    await f.outcome(await f.begin('Clean up'));
    expect([f.read('keep.txt'), f.read('made')]).toEqual(['mine', 'plain\n']);
  });

  test.each(['the agent', 'the user'])('runs no command once %s has deleted its directory', async (who) => {
    const reply = calls(bash('rm -r "$PWD"'), bash('rm -f *'));
    const f = await frontEnd({
      files,
      replies: [bash('cd build'), say('One.'), reply, bash('touch made'), say('Done.')],
    });
    const id = await f.begin('Go there');
    await f.outcome(id);
    if (who === 'the user') rmSync(join(f.workspace, 'build'), { recursive: true });
    await f.api.call('session.send', { id, text: 'Clean up' });
    await f.outcome(id);
    expect([f.read('keep.txt'), f.read('made')]).toEqual(['mine', '']);
  });
});

test('a job keeps other processes out of its session until it ends, and the session can still be deleted', async () => {
  const job = bash('until [ -e go ]; do sleep 0.05; done', { background: true });
  const f = await frontEnd({
    replies: [job, say('One.'), say('Two.'), bash('sleep 60', { background: true }), say('Three.')],
  });
  const id = await f.begin('First');
  await f.outcome(id);
  expect((await f.resume('Second')).result.error).toBe('SessionLocked');
  writeFileSync(join(f.workspace, 'go'), '');
  await vi.waitFor(() => expect(shells()).toEqual([]), 20_000);
  expect((await f.resume('Second')).result.summary).toBe('Two.');
  expect(f.log('job_ended')).toMatchObject([{ data: { exit_code: 0 } }]);

  await f.api.call('session.send', { id, text: 'Third' });
  await f.outcome(id);
  await f.api.call('session.delete', { id });
  expect([await f.api.call('sessions.list', {}), shells()]).toEqual([[], []]);
});

test('a search with no match is no failure, but does not pass as the check', async () => {
  const commands = [
    'grep zz f',
    "cd . && cat f | grep 'y;z'",
    'grep -cH zz f',
    'cat missing | grep -c zz',
    'cd missing && grep zz f',
    'false && grep a f',
    'false | grep zz',
  ];
  const f = await frontEnd({
    files: { f: 'a' },
    replies: [calls(...commands.map((one) => bash(one))), say('Done.'), say('I cannot.')],
  });
  const outcome = await f.outcome(await f.begin('Look', { claim: { checkCommand: 'grep -q zz f' } }));
  expect(
    f
      .log('tool_finished')
      .slice(0, commands.length)
      .map(({ data }) => `${data.status} ${data.exit_code}`),
  ).toEqual(['ok 1', 'ok 1', 'ok 1', 'error 1', 'error 1', 'error 1', 'error 1']);
  expect(outcome).toMatchObject({
    wait: { pause: { reason: 'check_failed' } },
    receipt: { check: { status: 'error' } },
  });
});

test('a fork keeps the mode and the model that the user has chosen since', async () => {
  const f = await frontEnd({ replies: [say('One.')] });
  const id = await f.begin('First');
  await f.outcome(id);
  await f.api.call('session.setMode', { id, mode: 'ask' });
  await f.api.call('session.setModel', { id, model: { model: 'deepseek-v4-pro' } });
  const fork = await f.api.call('session.fork', { id, beforeSeq: f.log('user')[0].seq });
  expect((await f.api.call('session.open', fork)).state).toMatchObject({
    mode: 'ask',
    model: { model: 'deepseek-v4-pro' },
  });
});

describe('messages reach the model in the order typed', () => {
  const order = (text: string) => text.match(/\bQ\d\b/g);

  test.each(['a stop', 'a stop that is still winding down', 'an error'])('after %s', async (ending) => {
    const failure = Promise.withResolvers();
    const f = await frontEnd({
      replies: (_, index) => (index > 0 ? say('Done.') : ending === 'an error' ? failure.promise : hang()),
    });
    const id = await f.begin('Q0');
    await f.asked(1);
    await f.api.call('session.send', { id, text: 'Q1' });
    await f.api.call('session.send', { id, text: 'Q2', steering: true });
    failure.resolve(fail(402));
    const ended = ending === 'an error' ? f.outcome(id) : f.api.call('session.stop', { id });
    if (!ending.includes('winding')) await ended;
    await f.api.call('session.send', { id, text: 'Q3' });
    expect(await f.outcome(id)).toMatchObject({ kind: 'answer' });
    expect(order(f.seen(1))).toEqual(['Q0', 'Q1', 'Q2', 'Q3']);
  });
});

test('a session that another process is running cannot be forked, and its command goes on', async () => {
  const f = await frontEnd({ replies: [bash('echo ready; until [ -e go ]; do sleep 0.05; done'), say('Done.')] });
  const cli = f.start('--json', '--mode', 'full', 'Wait');
  await cli.printed('"tool_output"');
  await expect(f.api.call('session.fork', { id: f.sessionId() })).rejects.toMatchObject({ code: 'SessionLocked' });
  expect(await f.api.call('sessions.list', {})).toMatchObject([{ status: 'working' }]);
  writeFileSync(join(f.workspace, 'go'), '');
  expect((await cli.ended).code).toBe(0);
});

test('a model that is chosen during a run takes the next step', async () => {
  const step = Promise.withResolvers();
  const f = await frontEnd({ replies: (_, index) => (index === 0 ? step.promise : say('Done.')) });
  const id = await f.begin('Work');
  await f.asked(1);
  await f.api.call('session.setModel', { id, model: { model: 'deepseek-v4-pro' } });
  step.resolve(bash('true'));
  expect(await f.outcome(id)).toMatchObject({ kind: 'answer' });
  expect(f.standIn.requests.map(({ body }) => body.model)).toEqual(['deepseek-flash', 'deepseek-v4-pro']);
});

test('a tool that the user picked is still picked after the model fails', async () => {
  const f = await frontEnd({
    routes: [{ bash: 0.26, edit: 0.25, write: 0.25, done: 0.24 }, 'done', 'complete'],
    replies: [fail(402), call('glob', { pattern: '*' }), say('Done.')],
  });
  await f.run('Work');
  expect((await f.resume('--choose', 'glob')).result.error).toBe('NoCredit');
  expect((await f.resume()).result.summary).toBe('Done.');
  expect(f.log('tool_started')).toMatchObject([{ data: { tool: 'glob' } }]);
});

describe('a connection', () => {
  test('hears nothing once it is closed, and lets go of what it had claimed', async () => {
    const f = await frontEnd({ replies: [say('One.'), say('Two.'), say('Three.')] });
    const id = await f.begin('First', { claim: {} });
    await f.api.call('session.open', { id });
    await f.outcome(id);
    expect((await f.resume('Second')).result.error).toBe('SessionLocked');
    await f.api.close();
    const heard = f.pushes.length;

    expect((await f.resume('Second')).result.summary).toBe('Two.');
    const other = f.core.connect(() => {});
    await other.call('session.send', { id, text: 'Third' });
    expect(await other.call('session.untilNeeded', { id })).toMatchObject({ final: { summary: 'Three.' } });
    expect(f.pushes).toHaveLength(heard);
  });

  test('gives options to one session, and not to its neighbour', async () => {
    const f = await frontEnd({
      replies: ({ body }) => (body.messages.at(-1).role === 'tool' ? say('Done.') : bash('touch made')),
    });
    const allowed = await f.begin('Work', { mode: 'ask', claim: { allow: ['touch made'] } });
    const other = await f.begin('Work', { mode: 'ask' });
    expect([(await f.outcome(allowed)).kind, (await f.outcome(other)).kind]).toEqual(['answer', 'wait']);
  });
});

test.runIf(existsSync('/dev/full'))('an answer or an export that cannot be written exits with 2', async () => {
  const f = await frontEnd({ replies: [say('Done.')] });
  const full = (...args: string[]) => f.startUnder(['sh', '-c', '"$@" > /dev/full', 'sh'], ...args).ended;
  expect(await full('Work')).toMatchObject({ code: 2, stderr: expect.stringContaining('ENOSPC') });
  expect((await full('--session', f.sessionId(), '--export')).code).toBe(2);
});

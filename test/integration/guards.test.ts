import { describe, expect, test } from 'vitest';
import { resume } from '#core/api/session/work.ts';
import { caveats } from '#shared/session/receipt.ts';
import { describeReceipt } from '#shared/wording/receipt.ts';
import { project } from '../support/project.ts';
import { call, cutOff, say } from '../support/stand-in/index.ts';

const files = {
  'a.txt': 'alpha\n',
  'test.sh': 'grep -q beta a.txt',
  'lint.sh': '',
  'build.sh': 'echo $$ > out.log',
  '.gitignore': '*.log',
};
const bash = (command: string) => call('bash', { command });
const edit = (old_str: string, new_str: string) => call('edit', { path: 'a.txt', old_str, new_str });
const topics = (log) => log('notice').map(({ data }) => data.topic);

describe('a loop', () => {
  test.each([
    ['a failing test that writes a cache', 'sh build.sh; cp out.log cache.json; sh test.sh'],
    ['a failing test that prints its times', 'echo "1 failed in 0.$RANDOM""s, duration_ms: $RANDOM.5"; sh test.sh'],
    ['a command that writes only an ignored file', 'sh build.sh'],
  ])('of %s is paused', async (_, command) => {
    const { ask, log } = await project({ files, replies: (_, index) => (index < 14 ? bash(command) : say('Done.')) });
    expect([(await ask('Work')).pause, topics(log)]).toEqual([{ reason: 'loop' }, ['loop']]);
  });

  test('of several steps gets one nudge and then a pause, and can be continued', async () => {
    const cycle = [call('read', { path: 'a.txt' }), edit('missing', 'x'), bash('sh test.sh')];
    let givenUp = false;
    const session = await project({ files, replies: (_, index) => (givenUp ? say('Stuck.') : cycle[index % 3]) });
    expect(await session.ask('Fix it')).toMatchObject({
      status: 'needs_input',
      pause: { reason: 'loop' },
      summary: expect.stringContaining('bash sh test.sh'),
    });
    expect(topics(session.log)).toEqual(['loop']);
    givenUp = true;
    await resume(session.belay, session.id);
    expect(await session.ending()).toMatchObject({ summary: 'Stuck.' });
  });

  test('of one error among other calls is caught too', async () => {
    const { ask } = await project({
      files,
      replies: (_, index) => (index % 2 ? edit('missing', 'x') : bash(`echo ${index}`)),
    });
    expect(await ask('Fix it')).toMatchObject({ pause: { reason: 'loop' } });
  });

  test.each([
    ['polling whose output changes', () => bash('n=$((n + 1)); echo $n')],
    ['a silent command that changes the workspace', () => bash('echo x >> count.txt')],
    [
      'a test that fails alike after each new edit',
      (index) => (index % 2 ? bash('sh test.sh') : edit('alpha', `alpha ${index}`)),
    ],
  ])('is not %s', async (_, step) => {
    const { ask, log } = await project({ files, replies: (_, index) => (index < 14 ? step(index) : say('Done.')) });
    expect([(await ask('Work')).status, topics(log)]).toEqual(['completed', []]);
  });
});

test('a limit warns at 70% and 90% and pauses at 100%', async () => {
  const { ask, log } = await project({
    settings: { limits: { steps: 10 } },
    replies: (_, index) => bash(`echo ${index}`),
  });
  expect(await ask('Work')).toMatchObject({ status: 'needs_input', pause: { reason: 'limit' } });
  expect([log('tool_finished').length, log('notice').map(({ data }) => data.share)]).toEqual([10, [0.7, 0.9]]);
});

test('a cost limit counts reported usage at the prices that the user gave', async () => {
  const settings = { limits: { costUsd: 1 }, prices: { 'deepseek-flash': { input: 1, cached: 1, output: 0 } } };
  const usage = { prompt_tokens: 400_000, completion_tokens: 1 };
  const { ask, log } = await project({ settings, replies: (_, index) => ({ ...bash(`echo ${index}`), usage }) });
  expect([(await ask('Work')).pause, log('usage').length]).toEqual([{ reason: 'limit' }, 3]);
});

describe('the receipt', () => {
  test.each([
    ['no check ran', [edit('alpha', 'beta')], ['Files changed and no check was run.']],
    ['the check failed', [bash('sh test.sh'), bash('ls')], ['The last check failed.']],
    ['the check failed behind a pipe', [bash('sh test.sh | tail -5')], ['The last check failed.']],
    [
      'files changed since',
      [edit('alpha', 'beta'), bash('sh test.sh'), edit('beta', 'gamma')],
      ['Files changed after the last check.'],
    ],
    ['it failed behind a pipe, before another command', [bash('sh test.sh | tail -5; ls')], ['The last check failed.']],
    ['it passed behind a pipe, before another command', [bash('sh lint.sh | tail -5; ls')], []],
    [
      'every command of its line passed',
      [
        bash('echo beta > a.txt && sh test.sh | tail -5; echo; ls'),
        bash('cd . && sh lint.sh | tail && sh build.sh | tail; ls'),
      ],
      [],
    ],
    ...['cd missing && sh lint.sh | tail; ls', 'true || sh lint.sh | tail; ls', 'sh test.sh; ls | tail'].map((line) => [
      `it ran as ${line}`,
      [bash(line)],
      ['The last check may have failed: the command’s exit code is not its own.'],
    ]),
    ['only a look at a file failed', [bash('head -5 missing')], []],
    ['the last call failed', [edit('missing', 'x')], ['The last call failed.']],
    [
      'a command still runs',
      [call('bash', { command: 'sleep 60', timeout: 0.05 })],
      ['The last call was still running.'],
    ],
    ['a command made the change', [bash('echo beta > a.txt')], ['Files changed and no check was run.']],
    [
      'a command changed files since',
      [edit('alpha', 'beta'), bash('sh test.sh'), bash('echo x > b.txt')],
      ['Files changed after the last check.'],
    ],
    [
      'a later command hid the result',
      [bash('sh test.sh; ls')],
      ['The last check may have failed: the command’s exit code is not its own.'],
    ],
    [
      'a file with “test” in its name was printed since',
      [bash('sh test.sh'), bash('nl -ba test.sh')],
      ['The last check failed.'],
    ],
    ['another check passed since', [bash('sh test.sh'), bash('sh lint.sh')], ['The check “sh test.sh” failed.']],
    ['a file was deleted since', [bash('sh lint.sh'), bash('rm a.txt')], ['Files changed after the last check.']],
    [
      'the check’s own line went on to delete one',
      [bash('sh lint.sh && rm a.txt')],
      ['Files changed after the last check.'],
    ],
    [
      'only one check ran again',
      [bash('sh lint.sh'), edit('alpha', 'beta'), bash('sh test.sh')],
      ['Files changed after “sh lint.sh”.'],
    ],
    ['a build wrote only ignored files', [edit('alpha', 'beta'), bash('sh test.sh'), bash('sh build.sh')], []],
    [
      'a failed check passed when run again',
      [bash('sh test.sh'), bash('echo beta > a.txt && sh test.sh | tail -5')],
      [],
    ],
    [
      'the check that failed before the fix was not run again',
      [bash('sh test.sh'), edit('alpha', 'beta'), bash('sh lint.sh')],
      ['The check “sh test.sh” failed before later changes, and was not run again.'],
    ],
    ['all is well', [edit('alpha', 'beta'), bash('sh test.sh')], []],
  ])('tells the truth beside "all tests pass" when %s', async (_, steps, expected) => {
    const { ask } = await project({ files, replies: [...steps, say('All tests pass.')] });
    expect(caveats((await ask('Fix it')).receipt)).toEqual(expected);
  });

  test('shows a check’s own part of its command, and leaves out a mere look', async () => {
    const replies = [bash('ls >/dev/null; sh test.sh | tail -5'), say('Done.'), bash('head missing'), say('No.')];
    const { ask } = await project({ files, replies });
    expect(describeReceipt((await ask('Test it')).receipt)[0]).toBe('Last check: sh test.sh (failed in a pipeline)');
    expect(describeReceipt((await ask('Is it there?')).receipt)).toEqual([]);
  });

  test('names every file that commands changed, ignored ones last', async () => {
    const steps = [edit('alpha', 'beta'), bash('echo x > out.log; echo x > z.txt; rm test.sh')];
    const { ask } = await project({ files, replies: [...steps, say('Done.')] });
    expect((await ask('Fix it')).receipt).toMatchObject({
      files: [
        { path: 'a.txt' },
        { path: 'test.sh', status: 'deleted' },
        { path: 'z.txt', status: 'created' },
        { path: 'out.log' },
      ],
    });
  });

  test('does not call a refused call a failed one', async () => {
    const { run, log } = await project({ files, replies: [bash('rm a.txt'), say('I may not.')] });
    await run('--mode', 'read-only', 'Delete it');
    expect(caveats(log('final')[0].data.receipt)).toEqual(['The last call was not allowed.']);
  });

  test('counts a line that was edited twice once', async () => {
    const { ask } = await project({ files, replies: [edit('alpha', 'gamma'), edit('gamma', 'beta'), say('Done.')] });
    expect((await ask('Fix it')).receipt.files).toEqual([{ path: 'a.txt', added: 1, removed: 1 }]);
  });

  test('starts afresh with each request', async () => {
    const { ask } = await project({
      files,
      replies: [edit('alpha', 'beta'), bash('sh test.sh'), say('One.'), say('Two.')],
    });
    await ask('Fix it');
    expect((await ask('Thanks')).receipt).toEqual({ files: [], edited_since_check: false });
  });
});

describe("the workspace's check", () => {
  test('sends the agent back to work until it passes', async () => {
    const { run, log, seen } = await project({
      files,
      replies: [edit('alpha', 'gamma'), say('Too early.'), edit('gamma', 'beta'), say('Done.')],
    });
    expect((await run('--check', 'sh test.sh', 'Fix it')).result).toMatchObject({
      status: 'completed',
      summary: 'Done.',
    });
    expect(seen()).toContain('check did not pass');
    expect(log('final')).toMatchObject([{ data: { receipt: { check: { command: 'sh test.sh', exit_code: 0 } } } }]);
  });

  test('runs in the workspace, whatever the agent did to its own shell', async () => {
    const { run } = await project({ files, replies: [bash('cd /; sh() { true; }'), say('Done.'), say('I cannot.')] });
    expect((await run('--mode', 'full', '--check', 'sh test.sh', 'Fix it')).result.status).toBe('needs_input');
  });

  test('keeps an agent that gives up from completing, and is not run for a mere question', async () => {
    const { run, log } = await project({
      files,
      replies: [edit('alpha', 'gamma'), say('Done.'), say('I cannot.'), say('Four.')],
    });
    expect((await run('--check', 'sh test.sh', 'Fix it')).result).toMatchObject({
      status: 'needs_input',
      summary: 'I cannot.',
    });
    const { result } = await run('--check', 'sh test.sh', 'Two and two?');
    expect([result.status, log('tool_started', result.session_id)]).toEqual(['completed', []]);
  });
});

test.each([
  ['call markup as text', say('<｜DSML｜function_calls><｜DSML｜invoke name="bash">')],
  ['nothing', say('')],
  ['a call that was cut off', cutOff(call('write', { path: 'a.txt', file_text: 'half' }))],
])('a reply with %s is neither an answer nor run', async (_, bad) => {
  const { ask, log } = await project({ files, replies: [bad, say('Done.')] });
  expect([(await ask('Work')).summary, log('tool_started'), log('repair').length]).toEqual(['Done.', [], 1]);
});

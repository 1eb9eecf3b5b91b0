import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { describe, expect, test } from 'vitest';
import { cliPath } from '../support/belay.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { call, fail, hang, say } from '../support/stand-in/index.ts';

const files = {
  'sum.js': 'exports.sum = (a, b) => a - b;\n',
  'test.js': "require('assert').equal(require('./sum.js').sum(2, 3), 5);\n",
};
const fix = [
  call('read', { path: 'sum.js' }),
  call('edit', { path: 'sum.js', old_str: 'a - b', new_str: 'a + b' }),
  call('bash', { command: 'node test.js' }),
  say('Fixed the sum.'),
];

describe('a task', () => {
  test('puts the answer on stdout, progress and the receipt on stderr, and nothing in the workspace', async () => {
    const { start, read, workspace } = await project({ files, replies: fix });
    const { code, stdout, stderr } = await start('--allow', 'node test.js', 'Fix the sum').ended;
    expect([code, stdout]).toEqual([0, 'Fixed the sum.']);
    expect(stderr).toMatch(/· edit sum\.js[\s\S]*Changed: sum\.js \+1 -1\nLast check: node test\.js \(exit code 0\)/);
    expect(read('sum.js')).toContain('a + b');
    expect(readdirSync(workspace)).toEqual(['sum.js', 'test.js']);
  });

  test('with --json prints exactly the stored events, then a result', async () => {
    const { run, log, sessionId, sessionDir } = await project({
      files,
      replies: fix,
      routes: ['read', 'edit', 'bash', 'done', 'complete'],
    });
    const { code, events, result } = await run('--mode', 'full', 'Fix the sum');
    expect(code).toBe(0);
    expect(events.filter(({ seq }) => seq !== null)).toEqual(log());
    expect(result).toEqual({
      session_id: sessionId(),
      status: 'completed',
      summary: 'Fixed the sum.',
      session_dir: sessionDir(),
      usage: expect.objectContaining({ prompts: log('usage').length }),
    });
    const { artifact, status, exit_code } = log('tool_finished').at(-1).data;
    expect([status, exit_code]).toEqual(['ok', 0]);
    expect(JSON.parse(readFileSync(join(sessionDir(), artifact), 'utf8'))).toMatchObject({
      arguments: { command: 'node test.js' },
      observation: { is_error: false },
    });
  });

  test('once completed is replayed with no model, no key and no tool', async () => {
    const { run, resume, log, standIn, env } = await project({ files, replies: fix });
    await run('--mode', 'full', 'Fix the sum');
    const before = log();
    delete env.LLM_API_KEY;
    expect((await resume()).result).toMatchObject({ status: 'completed', summary: 'Fixed the sum.' });
    expect([log(), standIn.requests.length]).toEqual([before, 4]);
    expect(await resume('--compact')).toMatchObject({ code: 0, result: { status: 'compacted' } });
  });

  test('can be exported, undone and redone', async () => {
    const { run, resume, read } = await project({ files, replies: fix });
    await run('--mode', 'full', 'Fix the sum');
    expect((await resume('--export')).result.summary).toMatch(
      /## You\n\nFix the sum[\s\S]*- edit `sum\.js`: ok[\s\S]*Fixed the sum\./,
    );
    expect((await resume('--undo')).result.summary).toContain('Restored sum.js');
    expect(read('sum.js')).toBe(files['sum.js']);
    await resume('--redo');
    expect(read('sum.js')).toContain('a + b');
  });

  test('is stopped by Ctrl-C while the model is silent, and refuses a second writer until then', async () => {
    const { start, resume } = await project({ replies: [hang(say('Thinking')), say('Done.')] });
    const first = start('--json', 'Think');
    await first.printed('answer_delta');
    expect(await resume('Me too')).toMatchObject({ code: 2, result: { error: 'SessionLocked' } });
    first.child.kill('SIGINT');
    expect(await first.ended).toMatchObject({ code: 2, result: { status: 'cancelled' } });
    expect((await resume()).result.summary).toBe('Done.');
  });

  test('cannot redraw the terminal through what a model writes', async () => {
    const { start } = await project({ replies: [call('bash', { command: 'touch x # \x1b[2K\rls' })] });
    const { stderr } = await start('Go').ended;
    expect(stderr).not.toContain('\x1b');
  });
});

describe('sessions', () => {
  test('are listed and searched, also beside a damaged one', async () => {
    const { run, workspace, sessionDir } = await project({ replies: [say('Apples.'), say('Pears.')] });
    const first = (await run('First')).result.session_id;
    const second = (await run('Second')).result.session_id;
    expect((await run('--search', 'pears')).result).toMatchObject([{ session_id: second }]);
    const log = join(sessionDir(first), 'events.jsonl');
    writeFileSync(log, readFileSync(log, 'utf8').replace('"kind":"run_started"', '"kind"'));
    expect((await run('--list')).result).toMatchObject([
      { session_id: second, workspace },
      { session_id: first, workspace, status: 'damaged' },
    ]);
    expect((await run('--session', first)).result.summary).toMatch(/Line 3 /);
    await run('--session', first, '--repair');
    expect((await run('--session', first)).result.summary).toBe('Apples.');
  });

  test('are bound to their workspace, and can follow it when it moves', async () => {
    const { run, resume, workspace, seen } = await project({ replies: [say('One.'), say('Two.')] });
    const folder = scratch();
    await run('--workspace', folder, 'First');
    expect((await resume('--workspace', workspace, 'Second')).result.summary).toContain(
      `belongs to the workspace ${folder}`,
    );
    renameSync(folder, `${folder} v2`);
    expect((await resume('Second')).result.error).toBe('WorkspaceMissing');
    expect((await resume('--move', `${folder} v2`)).result.summary).toBe('Two.');
    expect(seen()).toContain(`Workspace: ${folder} v2`);
  });

  test.each([
    [[], /Give a task/],
    [['--mode', 'wild', 'x'], /--mode is one of/],
    [['--approve'], /needs --session/],
    [['--wat'], /Unknown option '--wat'/],
    [['--session', '../x'], /no session/],
    [['--workspace', 'nowhere', 'x'], /no folder/],
    [['--attach', 'nothing.txt', 'x'], /no file/],
    [Array(6).fill('x'.repeat(100_000)), /600 KB of new text.*Put long text in a file/],
  ])('are not made for bad input %#', async (args, message) => {
    const { start, home, standIn } = await project();
    const { code, stdout, stderr } = await start(...args).ended;
    expect([code, stdout, standIn.requests, existsSync(join(home, 'sessions'))]).toEqual([2, '', [], false]);
    expect(stderr).toMatch(message);
  });
});

describe('a model that fails', () => {
  test.each([
    ['MissingKey', { LLM_API_KEY: '', LLM_BASE_URL: '' }, []],
    ['BadKey', { LLM_API_KEY: 'sk-wrong-0123456789' }, []],
    ['NoCredit', {}, [fail(402, { error: { message: 'Insufficient Balance' } })]],
    ['MalformedReply', {}, [say(''), say(' '), say('')]],
    ['BadConfig', { JEV_ARGUMENT_OFFLOAD: 'on' }, []],
  ])('with %s leaves a session that resumes', async (error, broken, failures) => {
    const { run, resume, env, log } = await project({ replies: [...failures, say('Done.')] });
    const good = { JEV_ARGUMENT_OFFLOAD: '', ...env };
    Object.assign(env, broken);
    expect(await run('Go')).toMatchObject({ code: 2, result: { status: 'blocked', error } });
    Object.assign(env, good);
    expect((await resume()).result.summary).toBe('Done.');
    expect(log('tool_started')).toEqual([]);
  });

  test('after a call has its request repeated, and never the call', async () => {
    const { run, read, log } = await project({
      replies: [call('bash', { command: 'echo sent >> outbox' }), fail(500), say('Sent.')],
    });
    expect((await run('--mode', 'full', 'Send it')).code).toBe(0);
    expect([read('outbox'), log('retry').length]).toEqual(['sent\n', 1]);
  });
});

describe('an approval', () => {
  const touch = (name: string) => call('bash', { command: `touch ${name}` });

  test('without a terminal ends the run, and --approve or --deny resumes it', async () => {
    const { run, resume, workspace, seen } = await project({ replies: [touch('yes'), touch('no'), say('Done.')] });
    expect(await run('Touch')).toMatchObject({
      code: 2,
      result: { status: 'needs_input', summary: expect.stringContaining('$ touch yes') },
    });
    expect((await resume()).result.summary).toContain('$ touch yes');
    expect(readdirSync(workspace)).toEqual([]);
    await resume('--approve');
    expect((await resume('--deny', 'not that one')).code).toBe(0);
    expect(readdirSync(workspace)).toEqual(['yes']);
    expect(seen()).toContain('declined it. Their reason: not that one');
  });

  test('is asked on a terminal, where "always" lasts', async () => {
    const check = call('bash', { command: 'npm run check' });
    const { env, workspace, run, log } = await project({ replies: [check, say('One.'), check, say('Two.')] });
    const terminal = spawn(process.execPath, [cliPath, 'Check'], { cwd: workspace, env });
    let screen = '';
    terminal.onData((text) => {
      if (!screen.includes('Allow?') && (screen + text).includes('Allow?')) terminal.write('a\r');
      screen += text;
    });
    expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 0 });
    expect(screen).toContain('"npm run check"');
    const { result } = await run('Again');
    expect([result.summary, log('approval_requested', result.session_id)]).toEqual(['Two.', []]);
  });

  test('given after the file changed writes nothing', async () => {
    const replies = [
      call('read', { path: 'sum.js' }),
      call('edit', { path: 'sum.js', old_str: 'a - b', new_str: 'a + b' }),
      say('Hm.'),
    ];
    const { run, resume, workspace, read, seen } = await project({ files, replies });
    expect((await run('--mode', 'ask', 'Fix')).result.summary).toContain('+exports.sum = (a, b) => a + b;');
    writeFileSync(join(workspace, 'sum.js'), `// mine\n${files['sum.js']}`);
    await resume('--approve');
    expect(read('sum.js')).toBe(`// mine\n${files['sum.js']}`);
    expect(seen()).toContain('changed while approval was awaited');
  });

  test('is overtaken by a new message, and its call never runs', async () => {
    const { run, resume, workspace } = await project({ replies: [touch('x'), say('Fine.')] });
    await run('Touch');
    expect((await resume('Never mind')).result.summary).toBe('Fine.');
    expect(readdirSync(workspace)).toEqual([]);
  });
});

test('a secret is in no file, request or output, and a call that holds its mask does not run', async () => {
  const secret = 'tok-0123456789-abcdefghij';
  const { run, home, standIn, read, log } = await project({
    env: { DEPLOY_TOKEN: secret },
    files: { 'app.conf': `token=${secret}\nport=1\n`, 'AGENTS.md': `Use ${secret}` },
    routes: ['bash', 'read', 'write', 'recall', 'done', 'complete'],
    replies: ({ body }, index) =>
      [
        call('bash', {
          command: 'env; for c in $(echo "$DEPLOY_TOKEN" | fold -w1); do printf %s "$c"; done; seq 5000',
        }),
        call('read', { path: 'app.conf' }),
        call('write', {
          path: 'app.conf',
          file_text: `${/token=.*/.exec(body.messages.at(-2).content ?? '')}\nport=2\n`,
        }),
        call('recall', { query: 'DEPLOY_TOKEN' }),
        say(`It is ${secret}`),
      ][index],
  });
  const { code, stdout } = await run('--mode', 'full', `My token is ${secret}`);
  // The mirror's pack is the exception: undo needs the workspace's exact bytes.
  const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && entry.name !== 'pack',
  );
  const texts = [
    stdout,
    ...[...standIn.requests, ...standIn.routerRequests].map(({ raw }) => raw),
    ...stored.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')),
  ];
  expect(code).toBe(0);
  for (const value of [secret, standIn.env.LLM_API_KEY])
    expect(texts.filter((text) => text.includes(value))).toEqual([]);
  expect(read('app.conf')).toBe(`token=${secret}\nport=1\n`);
  expect(log('call_skipped')[0].data.text).toContain('mask');
});

import { existsSync, mkdirSync, readFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { review } from '#core/api/session/review.ts';
import { project } from '../support/project.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

/** Leaves the log as a crash just after the last event of `kind` would have. */
function cutAfter(session, kind: string) {
  const events = session.log();
  const kept = events.slice(0, events.findLastIndex((event) => event.kind === kind) + 1);
  writeFileSync(join(session.sessionDir(), 'events.jsonl'), kept.map((event) => `${JSON.stringify(event)}\n`).join(''));
}

test('a command killed half-way is reviewed, acknowledged and never run again', async () => {
  const interrupted = calls(
    call('bash', { command: 'echo x >> count.txt; echo halfway; sleep 60' }),
    call('bash', { command: 'echo y >> count.txt' }),
  );
  const { start, resume, read, seen, standIn, log } = await project({ replies: [interrupted, say('Finished.')] });
  const { child, ended, printed } = start('--json', '--mode', 'full', 'Count');
  await printed('"offset":0');
  child.kill('SIGKILL');
  await ended;

  for (const args of [[], ['Go on anyway']]) {
    const { code, result } = await resume(...args);
    expect([code, result.status, standIn.requests.length]).toEqual([2, 'blocked', 1]);
    expect(result.summary).toMatch(
      /Attempted: bash echo x[\s\S]*Not known: How far[\s\S]*Changed: count\.txt[\s\S]*Output so far:\nhalfway/,
    );
  }
  expect((await resume('--ack-interrupted', '--note', 'I pulled the plug')).result).toMatchObject({
    status: 'completed',
    summary: 'Finished.',
  });
  expect(seen()).toMatch(
    /outcome of this call is unknown[\s\S]*halfway[\s\S]*I pulled the plug[\s\S]*Not run[\s\S]*The shell is new/,
  );
  expect([read('count.txt'), log('tool_uncertain').length, log('user').length]).toEqual(['x\n', 1, 1]);
});

test('a command that was still running when Belay ended is uncertain the next time', async () => {
  const { run, resume } = await project({
    replies: [call('bash', { command: 'sleep 60', timeout: 0.05 }), say('It runs.')],
  });
  await run('--mode', 'full', 'Start it');
  expect((await resume('And?')).result).toMatchObject({ status: 'blocked', error: 'NeedsReview' });
});

test('a background job never blocks a resume', async () => {
  const { run, resume } = await project({
    replies: [call('bash', { command: 'sleep 60', background: true }), say('One.'), say('Two.')],
  });
  expect((await run('--mode', 'full', 'Start it')).code).toBe(0);
  expect((await resume('And?')).result.summary).toBe('Two.');
});

test('Stop ends the command as cancelled, and leaves nothing to review', async () => {
  const { start, resume, log } = await project({
    replies: [call('bash', { command: 'echo begun; sleep 60' }), say('Fine.')],
  });
  const { child, ended, printed } = start('--json', '--mode', 'full', 'Wait');
  await printed('"offset":0');
  child.kill('SIGINT');
  expect((await ended).result.status).toBe('cancelled');
  expect(log('tool_finished')[0].data).toMatchObject({ status: 'error', cancelled: true });
  expect((await resume('Do something else')).code).toBe(0);
});

test('a workspace that moves in the middle of a run ends the run, and is not made again', async () => {
  const session = await project({
    replies: () => {
      renameSync(session.workspace, `${session.workspace}-v2`);
      return call('write', { path: 'a.txt', file_text: 'a' });
    },
  });
  expect([(await session.ask('Write')).error, existsSync(session.workspace)]).toEqual(['WorkspaceMissing', false]);
});

test('a checkpoint and a set-up that a power cut left half written are made again', async () => {
  const { run, resume, log, sessionDir, seen } = await project({ replies: [say('One.'), say('Two.')] });
  await run('Never commit');
  await resume('--compact');
  for (const file of [log('compaction')[0].data.checkpoint, log('setup')[0].data.artifact])
    truncateSync(join(sessionDir(), file), 20);
  expect((await resume('Go on')).result.summary).toBe('Two.');
  expect(seen()).toMatch(/You are Belay[\s\S]*Never commit/);
});

test('an interrupted read never blocks', async () => {
  const session = await project({
    files: { 'a.txt': 'a' },
    replies: [call('read', { path: 'a.txt' }), say('One.'), say('Two.')],
  });
  await session.run('Look');
  cutAfter(session, 'tool_started');
  expect((await session.resume()).result.summary).toBe('Two.');
  expect(session.seen()).toContain('It had no effect');
});

test.each([
  ['applied', 'new\n', '-old\n+new'],
  ['not_applied', 'old\n', '-old\n+new'],
  ['changed_since', 'theirs\n', '-old\n+theirs'],
])('an interrupted edit is found %s', async (verdict, content, diff) => {
  const session = await project({
    files: { 'a.txt': 'old\n' },
    replies: [call('edit', { path: 'a.txt', old_str: 'old', new_str: 'new' }), say('Done.')],
  });
  await session.ask('Edit');
  cutAfter(session, 'tool_started');
  writeFileSync(join(session.workspace, 'a.txt'), content);
  expect(await review(session.belay, session.id)).toMatchObject([
    { file: { verdict, diff: expect.stringContaining(diff) } },
  ]);
});

test.runIf(process.platform === 'linux')(
  'a call whose start cannot be recorded does not run, and the session goes on once there is room',
  async () => {
    const padding = `# ${'x'.repeat(1500)}`;
    const session = await project({
      replies: (_, index) =>
        index < 40 ? call('bash', { command: `echo ${index} >> count.txt ${padding}` }) : say('Done.'),
    });
    // To the process, a limit on the size of its files is a disk that fills in the middle of a record.
    const { code, result } = await session.startUnder(['prlimit', '--fsize=30000'], '--json', '--mode', 'full', 'Count')
      .ended;
    expect([code, result.error]).toEqual([2, 'Storage']);
    expect(result.summary).toContain('disk is full');
    expect(session.read('count.txt').split('\n').length - 1).toBe(session.log('tool_started').length);
    expect((await session.resume('--ack-interrupted')).result.summary).toBe('Done.');
  },
);

describe('a session from JevSeek', () => {
  const id = '0123456789abcdef0123456789abcdef';

  function compose(workspace: string, sessions: string, unfinished: boolean) {
    const artifacts = join(sessions, id, 'artifacts');
    mkdirSync(artifacts, { recursive: true });
    const saved = (name: string, content: unknown) => {
      writeFileSync(join(artifacts, name), typeof content === 'string' ? content : JSON.stringify(content));
      return `C:\\Users\\me\\JevSeek\\sessions\\${id}\\artifacts\\${name}`;
    };
    const started = (call_id: string, tool: string, target: string, input: object) => [
      'tool_started',
      { call_id, tool, target, request: saved(`${call_id}-request.json`, input) },
    ];
    const result = {
      arguments: { path: 'notes.md' },
      observation: { text: 'The whole of the notes', is_error: false, exit_code: null },
    };
    const events = [
      ['session', { workspace, session_id: id }],
      ['user', { text: 'Ship it, but never push' }],
      [
        'run_started',
        {
          model: 'deepseek-flash',
          thinking: 'disabled',
          workspace_entries: { entries: ['notes.md'], total: 1, truncated: false },
        },
      ],
      ['model_started', { provider: 'jev', stage: 'router', model: 'jev-latest' }],
      [
        'usage',
        {
          provider: 'jev',
          stage: 'router',
          model: 'jev-1.14.0',
          seconds: 0.2,
          usage: { input_tokens: 410, output_tokens: null },
        },
      ],
      ['route', { choice: 'read', confidence: 0.8, context_bytes: 900 }],
      started('c1', 'read', 'notes.md', { path: 'notes.md' }),
      [
        'tool_finished',
        {
          call_id: 'c1',
          tool: 'read',
          target: 'notes.md',
          status: 'ok',
          exit_code: null,
          text: 'The whole',
          arguments: '{"path": "notes.md"}',
          artifact: saved('c1.json', result),
          full_output: saved('c1.txt', 'The whole of the notes'),
        },
      ],
      [
        'compaction',
        { audience: 'router', through: 8, checkpoint: 'C:\\elsewhere\\context-router-8.json', method: 'deterministic' },
      ],
      unfinished
        ? started('c2', 'bash', 'make release', { command: 'make release' })
        : ['final', { status: 'completed', summary: 'Shipped.' }],
    ];
    const lines = events.map(([kind, data], index) =>
      JSON.stringify({ version: 1, session_id: id, seq: index + 1, time: 1789670000.5 + index, kind, data }),
    );
    writeFileSync(join(sessions, id, 'events.jsonl'), `${lines.join('\r\n')}\r\n`);
    return readFileSync(join(sessions, id, 'events.jsonl'), 'utf8');
  }

  test('lists, replays and takes a follow-up with its results in view', async () => {
    const { run, workspace, home, seen } = await project({ replies: [say('Yes.')] });
    const there = ['--sessions-dir', join(home, 'theirs')];
    const original = compose(workspace, there[1], false);
    expect((await run(...there, '--list')).result).toMatchObject([{ session_id: id, workspace }]);
    expect((await run(...there, '--session', id)).result.summary).toBe('Shipped.');
    expect((await run(...there, '--session', id, 'Sure?')).result.summary).toBe('Yes.');
    expect(seen()).toMatch(/never push[\s\S]*The whole of the notes[\s\S]*Shipped\.\n\[Today[^\]]*\]\nSure\?/);
    expect(readFileSync(join(there[1], id, 'events.jsonl'), 'utf8').startsWith(original)).toBe(true);
  });

  test('with an unfinished call is blocked until that is acknowledged', async () => {
    const { run, workspace, home, seen } = await project({ replies: [say('Checked.')] });
    const there = ['--sessions-dir', join(home, 'theirs'), '--session', id];
    compose(workspace, there[1], true);
    expect((await run(...there)).result).toMatchObject({
      status: 'blocked',
      summary: expect.stringContaining('Attempted: bash make release'),
    });
    expect((await run(...there, '--ack-interrupted')).result.summary).toBe('Checked.');
    expect(seen()).toMatch(/make release[\s\S]*outcome of this call is unknown/);
  });
});

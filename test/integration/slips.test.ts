import { describe, expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const files = { 'a.txt': 'one\ntwo\nthree\nfour\nfive\n' };
const outcomes = (events) =>
  events
    .filter(({ kind }) => kind === 'tool_finished' || kind === 'call_skipped')
    .map(({ data }) => data.status ?? data.reason);

test('a slip with one possible meaning runs with that meaning, and is logged as it ran', async () => {
  const lines = (view_range: number[]) => ['read', { path: 'a.txt', view_range }];
  const slips = [
    [call('bash', { command: 'true', description: 'x' }), ['bash', { command: 'true' }]],
    [call('bash', { command: 'true', timeout: '2m' }), ['bash', { command: 'true', timeout: 120 }]],
    [call('bash', { cmd: 'true', timeout: '30' }), ['bash', { command: 'true', timeout: 30 }]],
    [
      call('Bash', { command: 'true', timeout: 120000, run_in_background: 'False' }),
      ['bash', { command: 'true', timeout: 120, background: false }],
    ],
    [call('bash', { command: ['bash', '-lc', 'true'], timeout_ms: 5000 }), ['bash', { command: 'true', timeout: 5 }]],
    [call('read', { path: 'a.txt', view_range: '[3, 4]' }), lines([3, 4])],
    [call('read', { path: 'a.txt', view_range: ['1', '2'] }), lines([1, 2])],
    [call('read', { file_path: 'a.txt', offset: 2, limit: '2' }), lines([2, 3])],
    [call('functions.read', { filePath: 'a.txt', startLine: 4 }), lines([4, -1])],
    [call('read', { arguments: { path: 'a.txt', offset: 0, limit: 1 }, name: 'read' }), lines([1, 1])],
    [call('read', JSON.stringify(JSON.stringify({ path: 'a.txt', view_range: null }))), ['read', { path: 'a.txt' }]],
    [
      call('grep', { query: 'TWO', '-i': true, '-n': true, include: '*.txt' }),
      ['grep', { pattern: '(?i)TWO', glob: '*.txt' }],
    ],
    [
      call('Write', { path: 'b.json', content: { a: 1 } }),
      ['write', { path: 'b.json', file_text: '{\n  "a": 1\n}\n' }],
    ],
    [
      call('write', '```json\n{"path": "c.txt", "file_text": "x\n\ty"}\n```'),
      ['write', { path: 'c.txt', file_text: 'x\n\ty' }],
    ],
    [
      call('edit', { path: 'a.txt', old_string: 'one', new_string: 1 }),
      ['edit', { path: 'a.txt', old_str: 'one', new_str: '1' }],
    ],
    [
      call('edit', { path: 'a.txt', edits: [{ oldText: 'two', newText: '2' }] }),
      ['edit', { path: 'a.txt', old_str: 'two', new_str: '2' }],
    ],
    [
      call('edit', {
        file_path: 'a.txt',
        old_string: 'five',
        new_string: '5',
        instruction: 'x',
        expected_replacements: 1,
      }),
      ['edit', { path: 'a.txt', old_str: 'five', new_str: '5' }],
    ],
    [
      call('edit', { command: 'str_replace', path: 'a.txt', old_str: 'r', new_str: 'R', allow_multiple: true }),
      ['edit', { path: 'a.txt', old_str: 'r', new_str: 'R', replace_all: true }],
    ],
    [
      call('bash', { cmd: 'true', workdir: '.', yield_time_ms: 9000, max_output_tokens: 200 }),
      ['bash', { command: 'true', timeout: 9 }],
    ],
    [call('bash', '{"command": "true", "timeout": 30.0}'), ['bash', { command: 'true', timeout: 30 }]],
    [call('read<|channel|>commentary', { path: 'a.txt', view_range: '2-4' }), lines([2, 4])],
    [call('read', { path: 'a.txt', view_range: [0, 3] }), lines([1, 3])],
    [call('read', { path: 'a.txt', view_range: [2] }), lines([2, -1])],
    [call('write', { path: '.eslintrc', file_text: {} }), ['write', { path: '.eslintrc', file_text: '{}\n' }]],
    [call('read', { path: 'a.txt', line_start: 3, line_end: 5 }), lines([3, 5])],
    [call('read', { path: 'b.json', view_range: [] }), ['read', { path: 'b.json' }]],
    [call('Grep', { pattern: 'x', head_limit: 20, case_sensitive: false }), ['grep', { pattern: '(?i)x' }]],
    [call('glob', { glob: '*', respect_git_ignore: true }), ['glob', { pattern: '*' }]],
    [call('write', '{"path": "version", "content": 1.10}'), ['write', { path: 'version', file_text: '1.10' }]],
    [
      call('write', '{"path": "d.json", "content": {"id": 12345678901234567890}}'),
      ['write', { path: 'd.json', file_text: '{"id": 12345678901234567890}' }],
    ],
    [call('read_file', { absolute_path: 'a.txt', offset: 2, limit: 1 }), lines([2, 2])],
    [call('run_shell_command', { command: 'pwd', description: 'Where' }), ['bash', { command: 'pwd' }]],
    [call('str_replace_editor', { command: 'view', path: 'a.txt', view_range: [1, 2] }), lines([1, 2])],
    [
      call('str_replace_editor', { command: 'create', path: 'e', file_text: 'x' }),
      ['write', { path: 'e', file_text: 'x' }],
    ],
    [
      call('str_replace_editor', { command: 'str_replace', path: 'e', old_str: 'x', new_str: 'y' }),
      ['edit', { path: 'e', old_str: 'x', new_str: 'y' }],
    ],
    [call('process', { action: 'LIST' }), ['process', { action: 'list' }]],
  ];
  const p = await project({ files, replies: [...slips.map(([slip]) => slip), say('Done.')] });
  expect((await p.ask('Work')).summary).toBe('Done.');
  expect(p.log('reply').map(({ data: { calls } }) => [calls[0].tool, calls[0].arguments])).toEqual(
    slips.map(([, meant]) => meant),
  );
  expect(outcomes(p.log())).toEqual(slips.map(() => 'ok'));
  expect(p.read('a.txt')).toMatch(/^1\n2\n/);
});

describe('a call with no single meaning', () => {
  test('fails with every fault named, after the calls before it, and later effects are not run', async () => {
    const reply = calls(
      call('bash', { command: 'touch before' }),
      call('edit', { path: 'a.txt', replace_all: 'perhaps', colour: 'red' }),
      call('bash', { command: 'touch after' }),
      call('glob', { pattern: '*' }),
    );
    const p = await project({ files, replies: [reply, say('Done.')] });
    await p.ask('Work');
    expect(outcomes(p.log())).toEqual(['ok', 'error', 'not_run', 'ok']);
    const [, invalid, listing] = p.log('tool_finished').map(({ data }) => data.text);
    for (const fault of ['old_str', 'new_str', 'replace_all', 'colour']) expect(invalid).toContain(fault);
    expect([listing.includes('before'), listing.includes('after')]).toEqual([true, false]);
    expect(p.log('repair')).toEqual([]);
  });

  test('never runs, and does not end the run however many come in a row', async () => {
    const invalid = [
      call('bash', '{"command": "touch made'),
      call('bash', ''),
      call('fly', { to: 'the moon' }),
      call('str_replace_editor', { command: 'insert', path: 'made', insert_line: 0, new_str: 'x' }),
      call('write', { path: 'made', file_path: 'other', file_text: '' }),
      call('write', { path: 'made', file_text: { a: 1 } }),
      call('bash', { command: 'touch made', workdir: '..', cwd: '/' }),
      call('bash', { command: ['touch', 'made'] }),
      call('edit', { path: 'a.txt', old_str: 'one', new_str: '1', expected_replacements: 2 }),
    ];
    const p = await project({ files, replies: [...invalid, call('glob', { pattern: '*' }), say('Done.')] });
    expect((await p.ask('Work')).summary).toBe('Done.');
    expect(outcomes(p.log())).toEqual([...invalid.map(() => 'error'), 'ok']);
    expect(p.log('tool_finished').at(-1).data.text.trim()).toBe('a.txt');
  });
});

test('neighbouring pure calls start together, and none overtakes a call with an effect', async () => {
  const read = call('read', { path: 'a.txt' });
  const reply = calls(read, call('grep', { pattern: 'one' }), call('bash', { command: 'echo six >> a.txt' }), read);
  const p = await project({ files, replies: [reply, say('Done.')] });
  await p.ask('Work');
  const order = p
    .log()
    .filter(({ kind }) => kind.startsWith('tool_'))
    .map(({ kind, data }) => `${kind.slice(5)} ${data.tool}`);
  expect(order).toEqual([
    'started read',
    'started grep',
    'finished read',
    'finished grep',
    'started bash',
    'finished bash',
    'started read',
    'finished read',
  ]);
  expect(p.log('tool_finished').at(-1).data.text).toContain('six');
});

test('a second repair is not the first one again', async () => {
  const p = await project({ replies: [say(''), say(''), say('Done.')] });
  await p.ask('Work');
  expect(new Set(p.standIn.requests.map(({ raw }) => raw)).size).toBe(3);
});

test('a workdir is relative to the workspace, wherever a cd leaves the shell', async () => {
  const at = (workdir: string, name: string) => call('bash', { command: `touch ${name}`, workdir });
  const replies = [calls(call('bash', { command: 'cd web' }), at('.', 'a')), calls(at('.', 'b'), at('web', 'c'))];
  const p = await project({ files: { 'web/keep': '' }, replies: [...replies, say('Done.')] });
  await p.run('--mode', 'full', 'Work');
  const changed = p.log('files_changed').flatMap(({ data }) => data.changes.map(({ path }) => path));
  expect(changed).toEqual(['a', 'b', 'web/c']);
});

import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compactNow } from '#core/api/session/manage.ts';
import { fillIn, parseCommand } from '#core/skills/commands.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { edit, occurrences, read, source, sources } from '../support/sources.ts';
import { call, say } from '../support/stand-in/index.ts';

// What the model is told apart from the conversation: its situation, instructions, commands and printed source.

const bash = (command: string) => call('bash', { command });
const toolsOf = ({ standIn }, index = -1) => standIn.requests.at(index).body.tools.map((tool) => tool.function.name);

function commitAll(cwd: string) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd });
  git('init', '-q', '-b', 'trunk');
  git('add', '.');
  git('commit', '-qm', 'First');
}

describe('the situation', () => {
  test('gives the date, the mode, the branch and the user’s own uncommitted files, and is told again only when it changes', async () => {
    const session = await project({
      files: sources(3, 20),
      replies: [edit(0), edit(1), say('One.'), say('Two.'), say('Three.')],
    });
    commitAll(session.workspace);
    writeFileSync(join(session.workspace, 'f1.ts'), `${source('f1', 20)}// mine\n`);
    await session.ask('First');
    await session.ask('Second');
    expect(session.seen(0)).toMatch(
      /Today is .* 20\d\d\.\nMode: full.*\nGit: on branch trunk\. .* work in: f1\.ts\.\]\nFirst$/,
    );
    expect(session.log('situation')).toHaveLength(1);

    writeFileSync(join(session.workspace, 'notes.md'), 'mine');
    await compactNow(session.belay, session.id);
    await session.ask('Third');
    expect(session.seen()).toMatch(/work in: f1\.ts, notes\.md\.\]\nThird$/);
  });

  test('follows a change of mode at the next step, as the tools do', async () => {
    const session = await project({
      files: sources(1, 3),
      replies: async (_, index) => {
        if (index === 0) await session.belay.session(session.id).append('mode_changed', { mode: 'edit' });
        return index === 0 ? read(0) : say('Done.');
      },
    });
    await session.ask('Work', { mode: 'read-only' });
    expect([0, 1].map((index) => session.seen(index).match(/Mode: [\w-]+/g))).toEqual([
      ['Mode: read-only'],
      ['Mode: edit'],
    ]);
    expect([0, 1].map((index) => toolsOf(session, index).includes('edit'))).toEqual([false, true]);
    expect(session.seen()).toContain('f0_2');
  });

  test('has no word of the router, MCP or skills where there are none', async () => {
    const session = await project({ replies: [say('Done.')] });
    await session.run('Work');
    expect(session.standIn.requests[0].raw).not.toMatch(/names the next call|mcp|skill/i);
  });
});

describe('instruction files', () => {
  test('come from the user, and then from the repository’s top down to the workspace', async () => {
    const session = await project({
      files: {
        'AGENTS.md': 'TOP RULE',
        'packages/AGENTS.md': ' \n',
        'packages/CLAUDE.md': 'MIDDLE RULE',
        'packages/web/AGENTS.md': 'WEB RULE',
        'packages/api/AGENTS.md': 'API RULE',
      },
      replies: [say('Done.')],
    });
    commitAll(session.workspace);
    writeFileSync(join(session.home, 'AGENTS.md'), 'OWN RULE');
    await session.run('--workspace', 'packages/web', 'Work');
    expect(session.seen().match(/\w+ RULE/g)).toEqual(['OWN RULE', 'TOP RULE', 'MIDDLE RULE', 'WEB RULE']);
  });

  test.each([
    ['in Windows-1252', Buffer.from('Caf\xe9 RULE', 'latin1'), /is not UTF-8/, true],
    ['of 38 KB', `${'Be tidy.\n'.repeat(2100)}A RULE\n${'Be tidy.\n'.repeat(2100)}`, undefined, true],
    [
      'of 900 KB',
      `${'Be tidy.\n'.repeat(50_000)}A RULE\n${'Be tidy.\n'.repeat(50_000)}`,
      /has 900 KB.*only its start and end/,
      false,
    ],
    ['linked from outside', undefined, /link to a file outside/, false],
  ])('one %s is loaded, or the user is told', async (_, content, problem, isLoaded) => {
    const session = await project({ files: content ? { 'AGENTS.md': content } : {}, replies: [say('Done.')] });
    if (!content) symlinkSync(join(scratch({ 'a.md': 'A RULE' }), 'a.md'), join(session.workspace, 'AGENTS.md'));
    const { stderr } = await session.start('Work').ended;
    expect(session.seen().includes(' RULE')).toBe(isLoaded);
    if (problem) expect(stderr).toMatch(problem);
    else expect(stderr).not.toContain('AGENTS.md');
  });

  test('a subfolder’s is as it now is after a compaction', async () => {
    const session = await project({
      files: { 'api/AGENTS.md': 'OLD RULE', 'api/a.ts': 'a' },
      replies: [bash('cat api/a.ts'), say('One.'), say('Two.')],
    });
    await session.ask('Work');
    writeFileSync(join(session.workspace, 'api/AGENTS.md'), 'NEW RULE');
    await compactNow(session.belay, session.id);
    await session.ask('More');
    expect([1, 2].map((index) => session.seen(index).match(/\w+ RULE/g))).toEqual([['OLD RULE'], ['NEW RULE']]);
  });

  test('a subfolder’s joins when a command edits a file there', async () => {
    const session = await project({
      files: { 'api/AGENTS.md': 'API RULE' },
      replies: [bash('echo a > api/a'), say('Done.')],
    });
    await session.ask('Work');
    expect(session.seen()).toContain('API RULE');
  });

  test('those kept for another agent are offered, and used with its commands only once the user agrees', async () => {
    const HOME = scratch({
      '.claude/CLAUDE.md': 'CLAUDE RULE',
      '.claude/commands/ship.md': 'SHIP RULE for $1',
      '.codex/AGENTS.md': 'CODEX RULE',
    });
    const session = await project({ env: { HOME }, replies: () => say('Done.') });
    const run = async (...args: string[]) => (await session.start(...args).ended).stderr;
    expect(await run('/ship v2')).toContain('instructions and 1 command for Claude Code, and instructions for Codex');
    expect(session.seen()).not.toContain('RULE');
    expect(await run('--personal', 'clod')).toContain('--personal takes');
    await run('--personal', 'claude');
    expect(await run('/ship v2')).not.toContain('--personal');
    expect(session.seen().match(/\w+ RULE.*/g)).toEqual(['CLAUDE RULE', 'SHIP RULE for v2']);
  });
});

describe('a message', () => {
  test('brings the files that it names with @, under the usual rules', async () => {
    const session = await project({
      files: { ...sources(3, 20), 'my notes.md': 'SPACED', '.env': 'A=1' },
      replies: [call('write', { path: 'f0.ts', file_text: 'new' }), say('Done.')],
    });
    await session.ask('Compare @f0.ts, (@f1.ts:12) and @"my notes.md". Ask me@f2.ts about @types/node and @/lib @.', {
      mode: 'edit',
    });
    expect(['f0_19', 'f1_19', 'SPACED', 'f2_19'].map((text) => occurrences(session.seen(0), text))).toEqual([
      1, 1, 1, 0,
    ]);
    expect(session.read('f0.ts')).toBe('new');
    await session.ask('See @.env');
    expect([session.log('approval_requested')[0].data.target, session.standIn.requests.length]).toEqual(['.env', 2]);
  });

  test.each(['见@f0.ts。还有@f1.ts，好', 'See `@f0.ts` and **@f1.ts**', '@f0.ts,@f1.ts'])(
    'brings both files of %s',
    async (text) => {
      const session = await project({ files: sources(2, 20), replies: [say('Done.')] });
      await session.ask(text);
      expect(['f0_19', 'f1_19'].map((line) => occurrences(session.seen(), line))).toEqual([1, 1]);
    },
  );

  test('that begins with a command is sent and pinned with its prompt file', async () => {
    const session = await project({
      files: {
        '.claude/commands/git/fix.md': '\uFEFF---\r\ndescription: Fix\r\n---\r\nFix issue $1 in @f0.ts.',
        ...sources(1, 3),
      },
      replies: () => say('Done.'),
    });
    await session.ask('/git:fix 42');
    await compactNow(session.belay, session.id);
    await session.ask('/usr/bin is full');
    for (const index of [0, 1])
      expect(session.seen(index)).toMatch(/\/git:fix 42\n\[.*fix\.md\]\nFix issue 42 in @f0\.ts\.[\s\S]*f0_2/);
    expect(session.seen()).toMatch(/\/usr\/bin is full$/);
  });

  test('gets no prompt file that is a link out of the project', async () => {
    const session = await project({ replies: [say('Done.')] });
    mkdirSync(join(session.workspace, '.claude/commands'), { recursive: true });
    symlinkSync(join(scratch({ 'a.md': 'ELSEWHERE' }), 'a.md'), join(session.workspace, '.claude/commands/a.md'));
    await session.ask('/a');
    expect(session.seen()).not.toContain('ELSEWHERE');
  });

  test.each([
    ['$ARGUMENTS!', `it's $& "so"`, `it's $& "so"!`],
    ['$2, $1, $3.', `don't "two words"`, `two words, don't, .`],
    ['$TITLE in $HOME for $1.50', 'TITLE="Fix the build"', 'Fix the build in $HOME for $1.50'],
  ])('fills %s with %s', (body, given, prompt) => {
    expect(fillIn(body, parseCommand(`/c ${given}`))).toBe(prompt);
  });
});

describe('what a command prints', () => {
  test('comes whole if it is source or a diff, as a long file does from read', async () => {
    const commands = ['sed -n 1,345p f0.ts', 'git show', 'cd . && grep -n välue f0.ts | sort'];
    const session = await project({ files: sources(1, 1700), replies: [...commands.map(bash), read(0), say('Done.')] });
    commitAll(session.workspace);
    await session.ask('Work');
    expect([occurrences(session.seen(), 'f0_170 '), occurrences(session.seen(), 'f0_900 ')]).toEqual([4, 3]);
    expect(session.seen()).not.toContain('omitted');
  });

  test.each([
    ['cat f0.ts f1.ts', true],
    ['cat -n f?.ts', true],
    ["sed -n '1,9p' f0.ts; nl -ba f0.ts | sed -n '10,$p'", true],
    ['for f in *.ts; do echo "== $f"; cat "$f"; done', true],
    ['head -n 19 f0.ts', false],
    ['cat f0.ts | grep -v _7', false],
    ['cat f0.ts > /dev/null; cat f1.ts', false],
    ['sed s/_7/_x/ f0.ts', false],
  ])('counts as read only if all of the file is there: %s', async (command, isRead) => {
    const session = await project({
      files: { ...sources(2, 20), 'f0.ts': source('f0', 20).replaceAll('\n', '\r\n').replace('\r\n', '\r\n\r\n\t') },
      replies: [bash(command), call('write', { path: 'f0.ts', file_text: 'new' }), say('Done.')],
    });
    await session.ask('Work');
    expect(session.read('f0.ts') === 'new').toBe(isRead);
  });

  test('says so if a file that it printed is not UTF-8', async () => {
    const session = await project({
      files: { f: Buffer.from('café\n', 'latin1') },
      replies: [bash('cat f'), say('Done.')],
    });
    await session.ask('Work');
    expect(session.seen()).toContain('not UTF-8');
  });

  test('a file that the model wrote is shown when it reads it, and one that it printed is pointed to', async () => {
    const steps = [call('write', { path: 'f1.ts', file_text: 'new' }), read(1), bash('cat f0.ts'), read(0)];
    const session = await project({ files: sources(1, 3), replies: [...steps, say('Done.')] });
    await session.ask('Work');
    expect(session.seen()).toMatch(/1\|new[\s\S]*f0_2[\s\S]*Unchanged since/);
  });

  test('is shaped if it is a log, and loses its pages of empty lines', async () => {
    const session = await project({
      replies: [bash('seq 9000 | tail -n 8000'), bash(`printf '\\n%.0s' {1..50}; echo ready`), say('Done.')],
    });
    await session.ask('Work');
    expect([session.seen().includes('\n5000\n'), session.log('tool_finished')[1].data.text]).toEqual([
      false,
      'ready\n[exit 0]',
    ]);
  });
});

import { chmodSync, existsSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { addRemote, commitAll, git, writeHook } from '../../support/git.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { call, fail, hang, say } from '../../support/stand-in/index.ts';
import { lines, repository } from './bench.ts';

test('a folder outside git, or one that its repository ignores, has no status', async () => {
  const r = await repository({ files: { '.gitignore': 'private\n', 'private/a': '' } });
  const status = (workspace: string) => r.api.call('git.status', { workspace });
  expect([await status(scratch()), await status(join(r.workspace, 'private')), await status('/gone')]).toEqual([
    null,
    null,
    null,
  ]);
  addRemote(r.workspace);
  git(r.workspace, 'switch', '-qc', 'topic');
  commitAll(r.workspace, 'More');
  expect(await status(r.workspace)).toMatchObject({ branch: 'topic', base: 'main', remote: 'origin', unpushed: 1 });
});

test('files are compared with the last commit or the base, and looking writes nothing', async () => {
  const r = await repository({
    files: {
      'a.txt': lines(),
      'old name': lines([1, 'x']),
      touched: 't\n',
      run: '',
      gone: 'g\n',
      'crlf.bat': 'a\r\n',
      '.gitattributes': '*.bat eol=crlf\n',
    },
  });
  const { id } = await r.session();
  git(r.workspace, 'switch', '-qc', 'topic');
  writeFiles(r.workspace, { 'early.txt': 'e\n' });
  commitAll(r.workspace, 'Early');
  git(r.workspace, 'mv', 'old name', 'new\tname');
  writeFiles(r.workspace, { 'a.txt': lines([2, 'two']), 'é/[id].txt': '1\n2', 'crlf.bat': 'a\r\nb\r\n' });
  utimesSync(join(r.workspace, 'touched'), 1, 1);
  chmodSync(join(r.workspace, 'run'), 0o755);
  rmSync(join(r.workspace, 'gone'));
  const index = readFileSync(join(r.workspace, '.git/index'));
  const list = async (against) =>
    (await r.api.call('git.changes', { id, against })).files.map(
      ({ path, status, added, removed }) => `${status} ${path} ${added} ${removed}`,
    );
  const uncommitted = [
    'edited a.txt 1 1',
    'edited crlf.bat 1 0',
    'deleted gone 0 1',
    'renamed new\tname 0 0',
    'edited run 0 0',
    'created é/[id].txt 2 0',
  ];
  expect(await list('commit')).toEqual(uncommitted);
  expect(await list('base')).toEqual(uncommitted.toSpliced(2, 0, 'created early.txt 1 0'));
  const versions = (path: string) => r.api.call('git.versions', { id, against: 'commit', path });
  expect(await versions('crlf.bat')).toMatchObject({ before: 'a\r\n', after: 'a\r\nb\r\n' });
  expect(await versions('é/[id].txt')).toMatchObject({ before: '', after: '1\n2' });
  expect(await versions('gone')).toMatchObject({ before: 'g\n', after: '' });
  await expect(versions('../outside')).rejects.toThrow('not in the workspace');
  expect(readFileSync(join(r.workspace, '.git/index'))).toEqual(index);
});

test('a commit takes the chosen files alone, and a failed hook or push loses nothing', async () => {
  const r = await repository();
  const remote = addRemote(r.workspace);
  const { id } = await r.session();
  writeFiles(r.workspace, { 'a.txt': 'staged\n', 'b.txt': 'staged\n' });
  git(r.workspace, 'add', '-A');
  writeFiles(r.workspace, { 'a.txt': 'chosen\n', '[ab].txt': 'new\n' });
  const state = () => git(r.workspace, 'status', '--porcelain=v2');
  const before = state();
  const commit = () => r.api.call('git.commit', { id, message: '#12 is fixed', paths: ['a.txt', '[ab].txt'] });
  writeHook(join(r.workspace, '.git'), 'pre-commit', String.raw`printf '\033[31mlint failed\033[0m\n'; exit 1`);
  expect(await commit()).toMatchObject({ status: 'failed', output: 'lint failed' });
  expect(state()).toBe(before);
  writeHook(join(r.workspace, '.git'), 'pre-commit', 'exit 0');
  expect(await commit()).toMatchObject({ status: 'ok' });
  expect(git(r.workspace, 'status', '--porcelain')).toBe('M  b.txt');

  writeHook(remote, 'pre-receive', 'echo frozen; exit 1');
  expect(await r.api.call('git.push', { id })).toMatchObject({
    status: 'failed',
    output: expect.stringContaining('frozen'),
  });
  writeHook(remote, 'pre-receive', 'exit 0');
  expect(await r.api.call('git.push', { id })).toMatchObject({ status: 'ok' });
  expect(git(remote, 'show', '--format=%s', '--name-only')).toBe('#12 is fixed\n\n[ab].txt\na.txt');
  expect(r.log('git_finished').map(({ data }) => `${data.action} ${data.status}`)).toEqual([
    'commit failed',
    'commit ok',
    'push failed',
    'push ok',
  ]);
  await r.api.call('session.send', { id, text: 'Next' });
  await r.api.call('session.untilNeeded', { id });
  expect(r.seen()).toContain('Pushed main to origin');
});

test('a first commit, a staged deletion and a resolved merge can be committed', async () => {
  const r = await repository();
  const { id } = await r.session();
  const commit = () => r.api.call('git.commit', { id, message: 'Save' });
  git(r.workspace, 'update-ref', '-d', 'HEAD');
  expect(await commit()).toMatchObject({ status: 'ok' });
  git(r.workspace, 'branch', 'other');
  git(r.workspace, 'rm', '-q', 'b.txt');
  writeFiles(r.workspace, { 'a.txt': 'main\n' });
  expect(await commit()).toMatchObject({ status: 'ok' });
  git(r.workspace, 'switch', '-q', 'other');
  writeFiles(r.workspace, { 'a.txt': 'other\n' });
  commitAll(r.workspace, 'Other');
  expect(() => git(r.workspace, 'merge', 'main')).toThrow();
  expect(await commit()).toMatchObject({ status: 'failed', output: 'a.txt' });
  writeFiles(r.workspace, { 'a.txt': 'both\n' });
  git(r.workspace, 'add', 'a.txt');
  const part = await r.api.call('git.commit', { id, message: 'Part', paths: ['a.txt'] });
  expect(part).toMatchObject({ status: 'failed', summary: expect.stringContaining('as a whole') });
  expect(await commit()).toMatchObject({ status: 'ok' });
  expect(git(r.workspace, 'log', '-1', '--format=%p').split(' ')).toHaveLength(2);
});

test('a commit holds exactly what was listed and chosen, and the index follows it', async () => {
  const names = ['.env', 'old.txt', 'tool', 'ugly.txt', 'half.txt', '-[x] "é"\n*.txt'];
  const r = await repository({ files: Object.fromEntries(names.map((name) => [`app/${name}`, `${name}\n`])) });
  const app = join(r.workspace, 'app');
  const { id } = await r.session('Go', { workspace: app });
  async function commit(...paths: string[]) {
    expect(await r.api.call('git.commit', { id, message: 'Save', paths })).toMatchObject({ status: 'ok' });
    return git(app, 'show', '-z', '--name-status', '--no-renames', '--relative', '--format=')
      .split('\0')
      .join(' ')
      .trim();
  }
  writeFiles(r.workspace, { 'outside.txt': '', 'app/half.txt': 'staged\n' });
  git(r.workspace, 'add', '.');
  writeFiles(app, { 'half.txt': 'staged\nand not\n', [names[5]]: '' });
  expect(await commit(names[5])).toBe(`M ${names[5]}`);

  git(app, 'rm', '-q', '--cached', '.env');
  writeFiles(app, { '.gitignore': '.env\n', '.env': 'KEY=real\n' });
  expect(await commit('.env', '.gitignore')).toBe('D .env A .gitignore');
  expect(r.read('app/.env')).toBe('KEY=real\n');

  git(app, 'mv', 'old.txt', 'new.txt');
  writeFiles(app, { 'old.txt': 'not chosen\n' });
  expect(await commit('new.txt')).toBe('A new.txt D old.txt');

  rmSync(join(app, 'tool'));
  writeFiles(app, { 'tool/a': 'a\n', 'tool/b': 'b\n' });
  expect(await commit('tool', 'tool/a')).toBe('D tool A tool/a');

  writeHook(
    join(r.workspace, '.git'),
    'pre-commit',
    'echo neat | tee app/ugly.txt > app/made.txt; git add app/ugly.txt app/made.txt',
  );
  writeFiles(app, { 'ugly.txt': 'uglier\n' });
  expect(await commit('ugly.txt')).toBe('A made.txt M ugly.txt');
  expect(git(app, 'status', '--porcelain')).toBe('MM app/half.txt\nA  outside.txt\n?? app/old.txt\n?? app/tool/b');
  expect(git(app, 'show', ':./half.txt')).toBe('staged');
});

test('a stop after the commit was made does not deny it', async () => {
  const r = await repository();
  const { id } = await r.session();
  writeFiles(r.workspace, { 'new.txt': '' });
  writeHook(join(r.workspace, '.git'), 'post-commit', 'touch .git/reached; sleep 60');
  const outcome = r.api.call('git.commit', { id, message: 'Save' });
  await vi.waitFor(() => r.read('.git/reached'), 20_000);
  await r.api.call('git.stop', { id });
  expect(await outcome).toMatchObject({ status: 'ok' });
  expect(git(r.workspace, 'status', '--porcelain')).toBe('');
});

test('a hook that hangs can be stopped, and a session at work takes no action', async () => {
  const r = await repository({ replies: [say('Done.'), hang()] });
  const { id } = await r.session();
  writeFiles(r.workspace, { 'new.txt': '' });
  writeHook(join(r.workspace, '.git'), 'pre-commit', 'touch .git/reached; sleep 60');
  const outcome = r.api.call('git.commit', { id, message: 'Slow' });
  await vi.waitFor(() => expect(existsSync(join(r.workspace, '.git/reached'))).toBe(true), 20_000);
  await r.api.call('git.stop', { id });
  expect((await outcome).summary).toContain('stopped');
  expect([git(r.workspace, 'status', '--porcelain'), existsSync(join(r.workspace, '.git/index.lock'))]).toEqual([
    '?? new.txt',
    false,
  ]);
  await r.api.call('session.send', { id, text: 'More' });
  await expect(r.api.call('git.push', { id })).rejects.toThrow('working');
});

test('the model drafts a message from the chosen files, without secret ones, and its usage is logged', async () => {
  const refusal = fail(400, { error: { message: 'Unrecognized request argument supplied: max_tokens' } });
  const r = await repository({ replies: [say('Done.'), refusal, say('```\nRound the total\n```'), say('Again.')] });
  const { id } = await r.session();
  writeFiles(r.workspace, {
    'a.txt': lines([1, 'rounded']),
    'new.txt': 'fresh\n',
    'b.txt': 'unchosen\n',
    '.env': 'PIN=4711\n',
  });
  expect(await r.api.call('git.draftMessage', { id, paths: ['a.txt', 'new.txt', '.env'] })).toBe('Round the total');
  for (const shown of ['+rounded', '+fresh', 'Fix the cart', 'Start']) expect(r.seen()).toContain(shown);
  expect(r.seen()).not.toMatch(/unchosen|4711/);
  expect(r.log('usage').at(-1).data).toMatchObject({ stage: 'commit_message', tokens: { input: expect.any(Number) } });
  await r.api.call('session.send', { id, text: 'Next' });
  expect(await r.api.call('session.untilNeeded', { id })).toMatchObject({ kind: 'answer' });
  expect(r.seen()).not.toContain('Round the total');
});

test('a commit while a call waits for approval leaves the conversation whole', async () => {
  const r = await repository({ replies: [call('write', { path: 'c.txt', content: 'c' }), say('Draft'), say('Done.')] });
  const { id, outcome } = await r.session('Go', { mode: 'ask' });
  writeFiles(r.workspace, { 'b.txt': 'mine\n' });
  await r.api.call('git.commit', { id, message: await r.api.call('git.draftMessage', { id }) });
  await r.api.call('session.decide', { id, callId: outcome.wait.approval.call_id, approved: true });
  expect(await r.api.call('session.untilNeeded', { id })).toMatchObject({ kind: 'answer' });
  expect([r.read('c.txt'), r.seen()]).toEqual(['c', expect.stringContaining('Committed 1 file')]);
});

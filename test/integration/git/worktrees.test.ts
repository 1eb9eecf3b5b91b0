import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { isRunning } from '#core/platform/processes/process-table.ts';
import { places } from '../../support/bubblewrap.ts';
import { commitAll, git, initRepository, noTraces, traces, writeHook } from '../../support/git.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { lines, repository } from './bench.ts';

const read = (folder: string, path: string) => readFileSync(join(folder, path), 'utf8');
const status = (folder: string) => git(folder, 'status', '--porcelain').split('\n').filter(Boolean);

describe('a new worktree', () => {
  test.skipIf(process.platform === 'win32')('gets no copy of a file outside the repository', async () => {
    const r = await repository({ files: { '.gitignore': '*.json\n' } });
    const outside = join(scratch({ token: 'private' }), 'token');
    writeFiles(r.workspace, { 'own.json': '{}' });
    const links = { 'out.json': outside, 'in.json': 'own.json', 'loop.json': 'loop.json' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(r.workspace, name));
    const { root } = await r.worktree();
    expect(readlinkSync(join(root, 'out.json'))).toBe(outside);
    expect(lstatSync(join(root, 'in.json')).isFile()).toBe(true);
  });

  test('starts at the last commit, with the ignored config files and the set-up command', async () => {
    const r = await repository({
      files: { 'a.txt': 'a\n', '.gitignore': '.env\n*.log\nnode_modules\nsecrets.yml\nready\n' },
    });
    writeFiles(r.workspace, {
      'a.txt': 'mine\n',
      '.env': 'A=1\n',
      'config/secrets.yml': '',
      'x.log': '',
      'node_modules/m.json': '',
    });
    // It is ignored only by a rule that is not committed.
    writeFiles(r.workspace, { 'sub/.gitignore': 'key.pem\n', 'sub/key.pem': '' });
    await r.api.call('settings.set', {
      path: ['workspaces', r.workspace, 'setupCommand'],
      value: 'echo "$BELAY_PROJECT" > ready; echo oops; exit 3',
    });
    const { id, root, branch } = await r.worktree();
    expect(branch).toBe('belay/fix-the-cart');
    expect([read(root, 'a.txt'), read(root, '.env'), read(root, 'ready')]).toEqual([
      'a\n',
      'A=1\n',
      `${r.workspace}\n`,
    ]);
    expect(r.log('worktree_created')[0].data).toMatchObject({
      base: 'main',
      copied: ['.env', 'config/secrets.yml'],
      uncommitted: 2,
      output: 'oops',
      problems: [expect.stringContaining('set-up')],
    });
    expect(r.seen()).toContain('belay/fix-the-cart');
    expect(await r.api.call('sessions.list', {})).toMatchObject([{ project: r.workspace, worktree: { branch } }]);
    expect(await r.api.call('worktree.work', { id })).toMatchObject({ files: [], lost: [] });
    await r.api.call('session.delete', { id });
    r.expectNothingLeft();
    expect(r.read('a.txt')).toBe('mine\n');
  });

  test('takes a free name, even when three are made at once', async () => {
    const r = await repository();
    git(r.workspace, 'branch', 'belay/fix');
    const made = await Promise.all([1, 2, 3].map(() => r.worktree('Fix!')));
    expect(made.map(({ branch }) => branch).sort()).toEqual(['belay/fix-2', 'belay/fix-3', 'belay/fix-4']);
    const other = await repository();
    git(other.workspace, 'branch', 'belay');
    expect((await other.worktree('修复 the ../cart.lock')).branch).toBe('belay-修复-the-cart-lock');
  });

  test('is refused, with the reason and nothing left, where there can be none', async () => {
    const r = await repository();
    const start = (workspace: string) => r.worktree('Go', { workspace });
    await expect(start(scratch())).rejects.toThrow('needs a git repository');
    const empty = scratch();
    git(empty, 'init', '-q');
    await expect(start(empty)).rejects.toThrow('has none yet');
    writeFiles(r.workspace, { 'new/a': '' });
    await expect(start(join(r.workspace, 'new'))).rejects.toThrow('is committed');
    writeHook(join(r.workspace, '.git'), 'post-checkout', 'echo no thanks; exit 1');
    await expect(r.worktree()).rejects.toThrow('no thanks');
    r.expectNothingLeft();
    expect(await r.api.call('sessions.list', {})).toEqual([]);
  });

  test('has the rules, check, servers and undo of its project, a subfolder too', async () => {
    const r = await repository({
      files: {
        'web/a.txt': 'a\n',
        'web/.mcp.json': '{"mcpServers":{"where":{"command":"sh","args":["-c","pwd > served"]}}}',
        '.gitignore': 'served\nchecked\n',
      },
      replies: [
        call('write', { path: 'new.txt', content: 'new\n' }),
        call('bash', { command: 'touch ran' }),
        call('bash', { command: 'mkdir no' }),
        say('Done.'),
      ],
    });
    const web = join(r.workspace, 'web');
    await r.api.call('settings.set', {
      path: ['workspaces', r.workspace],
      value: { allow: ['touch'], deny: ['mkdir'], checkCommand: 'touch checked' },
    });
    const { workspaceFile } = await r.api.call('mcp.status', { workspace: web });
    await r.api.call('mcp.trust', { workspace: web, hash: workspaceFile.hash });
    const { id, root, outcome } = await r.worktree('Go', { workspace: web });
    expect(outcome.kind).toBe('answer');
    await vi.waitFor(() => expect(read(root, 'served')).toBe(`${root}\n`), 20_000);
    expect(['new.txt', 'ran', 'no', '../checked'].map((path) => existsSync(join(root, path)))).toEqual([
      true,
      true,
      false,
      true,
    ]);
    expect(existsSync(join(r.workspace, 'checked'))).toBe(false);
    await r.api.call('undo.apply', { id, path: 'ran' });
    expect(await r.end(id, 'bring_back')).toMatchObject({ status: 'ok' });
    expect(status(r.workspace)).toEqual(['?? web/new.txt']);
    expect(readdirSync(join(r.home, 'mirrors'))).toEqual([]);
    expect((await r.api.call('session.open', { id })).state).toMatchObject({ workspace: web, project: web });
  });

  test.runIf(places[1].possible)(
    'lets the agent commit in the sandbox, and keeps it from the checkout and the record',
    async () => {
      const commands = () => ['echo new > b.txt && git commit -qam Inside', `CHECKOUT=${r.workspace} sh escape.sh`];
      const r = await repository({
        files: { 'b.txt': 'b\n', 'escape.sh': 'echo {} > ../.record.json; echo out > "$CHECKOUT/b.txt"' },
        env: { BELAY_SANDBOX: 'on' },
        replies: (_, index) => (index < 2 ? call('bash', { command: commands()[index] }) : say('Done.')),
      });
      const { id, root, outcome } = await r.worktree();
      expect(outcome).toMatchObject({ kind: 'answer' });
      expect([r.read('b.txt'), read(root, '../.record.json')]).toEqual(['b\n', expect.stringContaining('in_use')]);
      expect(await r.api.call('worktree.work', { id })).toMatchObject({ commits: ['Inside'], hasUncommitted: false });
      expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
      r.expectNothingLeft();
    },
  );

  test('gets its submodules with no network, and names the work in them', async () => {
    const r = await repository();
    const library = initRepository(scratch({ 'lib.txt': 'lib\n' }));
    git(r.workspace, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'lib');
    commitAll(r.workspace, 'Add lib');
    rmSync(library, { recursive: true });
    const { id, root } = await r.worktree();
    expect(status(root)).toEqual([]);
    expect(read(root, 'lib/lib.txt')).toBe('lib\n');
    writeFiles(root, { 'lib/lib.txt': 'changed\n', 'b.txt': 'new\n' });
    expect((await r.api.call('worktree.work', { id })).lost).toEqual(['lib/lib.txt']);
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    r.expectNothingLeft();
    expect([r.read('lib/lib.txt'), traces(join(r.workspace, 'lib')).worktrees, status(r.workspace)]).toEqual([
      'lib\n',
      0,
      [],
    ]);
  });
});

describe('a merge', () => {
  test('joins a base that moved, and keeps what the user has edited and staged', async () => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'a.txt': lines([1, 'session']), 'new.txt': 'new\n' });
    writeFiles(r.workspace, { 'a.txt': lines([12, 'base']) });
    commitAll(r.workspace, 'Move on');
    writeFiles(r.workspace, { 'b.txt': 'staged\n' });
    git(r.workspace, 'add', 'b.txt');
    writeFiles(r.workspace, { 'b.txt': 'edited\n', 'mine.txt': '' });
    expect(await r.api.call('worktree.work', { id })).toMatchObject({ baseMoved: 1, mergeConflicts: [], into: 'main' });
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect(r.read('a.txt')).toBe(lines([1, 'session'], [12, 'base']));
    expect(status(r.workspace)).toEqual(['MM b.txt', '?? mine.txt']);
    expect(git(r.workspace, 'log', '--first-parent', '--format=%s')).toBe(
      "Merge branch 'belay/fix-the-cart'\nMove on\nStart",
    );
    r.expectNothingLeft();
  });

  test('changes nothing when it conflicts, would overwrite an edit, or a hook refuses', async () => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'a.txt': lines([1, 'session']) });
    writeFiles(r.workspace, { 'a.txt': lines([1, 'mine']) });
    git(r.workspace, 'config', 'merge.autoStash', 'true');
    writeHook(join(r.workspace, '.git'), 'pre-commit', 'echo lint failed; exit 1');
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'failed', output: 'lint failed' });
    rmSync(join(r.workspace, '.git/hooks/pre-commit'));
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'failed', output: expect.stringContaining('a.txt') });
    expect(status(r.workspace)).toEqual([' M a.txt']);
    commitAll(r.workspace, 'Mine');
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'conflicts', conflicts: ['a.txt'] });
    expect([r.read('a.txt'), read(root, 'a.txt'), status(r.workspace)]).toEqual([
      lines([1, 'mine']),
      lines([1, 'session']),
      [],
    ]);
  });

  test('takes the files as they were shown, after a rename and `git rm --cached`', async () => {
    const r = await repository({ files: { 'a.txt': 'a\n', 'b.txt': 'b\n', 'logo.png': Buffer.of(0, 1) } });
    const { id, root } = await r.worktree();
    git(root, 'rm', '-q', '--cached', 'a.txt', 'b.txt');
    git(root, 'mv', 'logo.png', 'icon.png');
    writeFiles(root, { '.gitignore': 'b.txt\n', 'b.txt': 'private\n', 'logo.png': Buffer.of(0, 2) });
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect(git(r.workspace, 'ls-files').split('\n')).toEqual(['.gitignore', 'a.txt', 'icon.png', 'logo.png']);
    r.expectNothingLeft();
  });

  test('goes into the base branch while the user is on another', async () => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'b.txt': 'new\n' });
    git(r.workspace, 'switch', '-qc', 'other');
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect([git(r.workspace, 'show', 'main:b.txt'), r.read('b.txt')]).toEqual(['new', 'b\n']);
  });

  test('is completed when some of its files had already been written', async () => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'a.txt': 'a2\n', 'b.txt': 'b2\n', 'c.txt': 'c\n' });
    writeFiles(r.workspace, { 'a.txt': 'a2\n', 'c.txt': 'c\n' });
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect([status(r.workspace), r.read('b.txt')]).toEqual([[], 'b2\n']);
  });
});

describe('work that is brought back', () => {
  test('is merged with the user’s edits, unstaged, with markers at a conflict', async () => {
    const r = await repository({ files: { 'a.txt': lines(), 'b.txt': 'b\n', 'c.txt': lines([2, 'c']), d: 'd\n' } });
    const { id, root } = await r.worktree();
    writeFiles(root, { 'a.txt': lines([1, 'session']) });
    commitAll(root, 'First');
    rmSync(join(root, 'd'));
    writeFiles(root, { 'b.txt': 'session\n', 'd/e.txt': 'e\n' });
    renameSync(join(root, 'c.txt'), join(root, 'moved.txt'));
    writeFiles(r.workspace, { 'a.txt': lines([12, 'mine']), 'b.txt': 'mine\n', 'c.txt': lines([2, 'c'], [9, 'mine']) });
    git(r.workspace, 'add', 'a.txt');
    const index = git(r.workspace, 'ls-files', '--stage');
    expect((await r.api.call('worktree.work', { id })).bringBackConflicts).toEqual(['b.txt']);
    expect(await r.end(id, 'bring_back')).toMatchObject({ status: 'conflicts', conflicts: ['b.txt'] });
    expect(r.read('a.txt')).toBe(lines([1, 'session'], [12, 'mine']));
    expect(r.read('b.txt')).toBe(
      '<<<<<<< refs/worktree/yours\nmine\n=======\nsession\n>>>>>>> refs/worktree/session\n',
    );
    expect([r.read('moved.txt'), r.read('d/e.txt')]).toEqual([lines([2, 'c'], [9, 'mine']), 'e\n']);
    expect(git(r.workspace, 'ls-files', '--stage')).toBe(index);
    expect(await r.api.call('git.commit', { id, message: 'All' })).toMatchObject({ status: 'failed', output: 'b.txt' });
    r.expectNothingLeft();
  });

  test('brings only its own work when the user has gone to another branch', async () => {
    const r = await repository();
    git(r.workspace, 'switch', '-qc', 'feature');
    writeFiles(r.workspace, { 'feature.txt': '', 'a.txt': lines([1, 'feature']) });
    commitAll(r.workspace, 'Feature');
    const { id, root } = await r.worktree();
    writeFiles(root, { 'a.txt': lines([1, 'feature'], [12, 'session']) });
    git(r.workspace, 'switch', '-q', 'main');
    expect(await r.end(id, 'bring_back')).toMatchObject({ status: 'ok' });
    expect([status(r.workspace), r.read('a.txt')]).toEqual([[' M a.txt'], lines([12, 'session'])]);
  });

  test('keeps its branch for a binary file that both changed, and overwrites no ignored file', async () => {
    const r = await repository({ files: { 'logo.bin': '\0old', '.gitignore': 'notes\n' } });
    const { id, root, branch } = await r.worktree();
    writeFiles(root, { 'logo.bin': '\0session', '.gitignore': '', notes: 'session' });
    writeFiles(r.workspace, { 'logo.bin': '\0mine', notes: 'mine' });
    expect(await r.end(id, 'bring_back')).toMatchObject({ status: 'failed', output: 'notes' });
    expect(r.read('notes')).toBe('mine');
    rmSync(join(root, 'notes'));
    expect((await r.end(id, 'bring_back')).summary).toContain('is kept');
    expect([r.read('logo.bin'), git(r.workspace, 'show', `${branch}:logo.bin`)]).toEqual(['\0mine', '\0session']);
  });
});

describe('a worktree with work in it', () => {
  test('goes only as it was shown, with the files that git does not hold', async () => {
    const r = await repository({ files: { '.gitignore': '.env\nnode_modules\n' } });
    writeFiles(r.workspace, { '.env': 'A=1\n' });
    const { id, root } = await r.worktree();
    writeFiles(root, { '.env': 'A=1\nB=2\n', 'node_modules/a.js': '', 'inner/a.txt': '' });
    git(join(root, 'inner'), 'init', '-q');
    const shown = await r.api.call('worktree.work', { id });
    expect(shown.lost).toEqual(['.env', 'inner/']);
    await expect(r.api.call('session.delete', { id })).rejects.toThrow('not merged');
    writeFiles(root, { 'late.txt': 'late\n' });
    const stale = await r.api.call('worktree.end', { id, ending: 'discard', fingerprint: shown.fingerprint });
    expect([stale.status, read(root, 'late.txt')]).toEqual(['failed', 'late\n']);
    const { output } = await r.end(id, 'discard');
    r.expectNothingLeft();
    expect(git(r.workspace, 'show', `${output.split(' ').at(-1)}:late.txt`)).toBe('late');
  });

  test('counts as undone once it is discarded, so undo leaves the same work in the checkout alone', async () => {
    const edits = [call('bash', { command: 'perl -pi -e s/b/fixed/ b.txt; echo new > c.txt' }), say('Done.')];
    const r = await repository({ replies: edits });
    const { id } = await r.worktree('Fix', { mode: 'full' });
    await r.end(id, 'discard');
    writeFiles(r.workspace, { 'b.txt': 'fixed\n' });
    await r.api.call('undo.apply', { id });
    expect(read(r.workspace, 'b.txt')).toBe('fixed\n');
    await r.api.call('undo.apply', { id, redo: true });
    expect(read(r.workspace, 'c.txt')).toBe('new\n');
  });

  test('counts a change deep in an ignored folder that the set-up command made', async () => {
    const r = await repository({ files: { '.gitignore': 'data/\n' } });
    const value = 'mkdir -p data/db && echo seed > data/db/rows';
    await r.api.call('settings.set', { path: ['workspaces', r.workspace, 'setupCommand'], value });
    const { id, root } = await r.worktree();
    expect(await r.api.call('worktree.work', { id })).toMatchObject({ lost: [] });
    writeFiles(root, { 'data/db/rows': 'a day of labels\n' });
    expect(await r.api.call('worktree.work', { id })).toMatchObject({ lost: ['data/'] });
    await expect(r.api.call('session.delete', { id })).rejects.toThrow('holds work');
  });

  test('keeps its branch when that holds commits that the worktree has left', async () => {
    const r = await repository();
    const { id, root, branch } = await r.worktree();
    commitAll(root, 'Only here');
    git(root, 'switch', '-q', '--detach', 'main');
    await r.end(id, 'discard');
    expect(git(r.workspace, 'log', '-1', '--format=%s', branch)).toBe('Only here');
  });

  test('is shared by a fork, which leaves it along with the original', async () => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'b.txt': 'new\n' });
    const [first, second] = [await r.api.call('session.fork', { id }), await r.api.call('session.fork', { id })];
    await r.api.call('session.delete', first);
    await r.end(second.id, 'merge');
    await r.api.call('session.fork', { id, beforeSeq: r.log('user', id)[0].seq });
    const places = (await r.api.call('sessions.list', {})).map(({ workspace, worktree }) => [workspace, worktree]);
    expect(places).toEqual(Array(3).fill([r.workspace, undefined]));
  });

  test.each([
    ['its own link', (root) => join(root, '.git')],
    ['git’s record of it', (_, checkout) => join(checkout, '.git/worktrees')],
  ])('keeps its files when %s is deleted', async (_, deleted) => {
    const r = await repository();
    initRepository(r.home);
    const { id, root } = await r.worktree();
    writeFiles(root, { 'b.txt': 'new\n' });
    rmSync(deleted(root, r.workspace), { recursive: true });
    expect(await r.api.call('git.status', { workspace: root })).toBeNull();
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect(git(r.workspace, 'show', '--format=', '--name-only')).toBe('b.txt');
    r.expectNothingLeft();
  });

  test('follows its project to a new place', async () => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'b.txt': 'new\n' });
    const moved = join(scratch(), 'moved');
    renameSync(r.workspace, moved);
    expect(await r.api.call('sessions.list', {})).toMatchObject([{ workspaceMissing: true }]);
    await expect(r.api.call('session.move', { id, workspace: initRepository(scratch()) })).rejects.toThrow(
      'is not the project',
    );
    await r.api.call('session.move', { id, workspace: moved });
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect(read(moved, 'b.txt')).toBe('new\n');
    r.expectNothingLeft(moved);
  });

  test.each([
    ['its folder', (root) => root],
    ['its record too', dirname],
  ])('keeps its commits when %s is deleted by hand', async (_, deleted) => {
    const r = await repository();
    const { id, root } = await r.worktree();
    writeFiles(root, { 'b.txt': 'new\n' });
    commitAll(root, 'Kept');
    rmSync(deleted(root), { recursive: true });
    await r.api.call('session.send', { id, text: 'More' });
    expect(await r.api.call('session.untilNeeded', { id })).toMatchObject({ code: 'WorktreeMissing' });
    expect(await r.api.call('worktree.work', { id })).toMatchObject({ isMissing: true, commits: ['Kept'] });
    await r.api.call('worktree.restore', { id });
    expect(await r.api.call('session.untilNeeded', { id, resume: true })).toMatchObject({ kind: 'answer' });
    rmSync(deleted(root), { recursive: true });
    expect(await r.end(id, 'merge')).toMatchObject({ status: 'ok' });
    expect(r.read('b.txt')).toBe('new\n');
    r.expectNothingLeft();
  });
});

describe('the command line', () => {
  const write = () => [call('write', { path: 'new.txt', content: 'new\n' }), say('Done.')];

  test('shows what a discard would lose before it does it', async () => {
    const r = await repository({ replies: write() });
    expect((await r.start('--worktree', 'Add a file').ended).stderr).toContain('The work is on belay/add-a-file');
    const shown = await r.start('--session', r.sessionId(), '--discard').ended;
    expect([shown.code, shown.stdout]).toEqual([2, expect.stringContaining('created new.txt')]);
    expect((await r.resume('--discard', '--confirm', shown.stderr.match(/--confirm (\w+)/)[1])).code).toBe(0);
    r.expectNothingLeft();
    expect(status(r.workspace)).toEqual([]);
  });

  /** Kills `belay` while it waits in a hook of git. */
  async function killIn(r, hook: string, ...args: string[]) {
    const reached = join(scratch(), 'reached');
    writeHook(join(r.workspace, '.git'), hook, `echo $$ > ${reached}.tmp; mv ${reached}.tmp ${reached}; exec sleep 60`);
    const { child, ended } = r.start(...args);
    const pid = await vi.waitFor(() => Number(readFileSync(reached, 'utf8')), 30_000);
    child.kill('SIGKILL');
    await ended;
    await vi.waitFor(() => expect(isRunning({ pid })).toBe(false), 30_000);
    rmSync(join(r.workspace, '.git/hooks', hook));
  }

  test('loses nothing and leaves nothing when it is killed while making or merging', async () => {
    const r = await repository({ replies: write() });
    await killIn(r, 'post-checkout', '--worktree', 'Add a file');
    expect(traces(r.workspace)).not.toEqual(noTraces);
    await r.run('--worktree', 'Add a file');
    expect(traces(r.workspace)).toEqual({ refs: ['refs/heads/belay/add-a-file', 'refs/heads/main'], worktrees: 1 });
    for (const hook of ['pre-commit', 'post-merge']) {
      await killIn(r, hook, '--session', r.sessionId(), '--merge', 'Add new.txt');
      expect(r.log().at(-1)).toMatchObject({ kind: 'git_started', data: { action: 'merge' } });
    }
    expect((await r.resume('--merge')).code).toBe(0);
    expect([git(r.workspace, 'log', '--format=%s'), r.read('new.txt'), status(r.workspace)]).toEqual([
      'Add new.txt\nStart',
      'new\n',
      [],
    ]);
    r.expectNothingLeft();
  });
});

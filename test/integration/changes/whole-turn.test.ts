import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { changeHandlers } from '#core/api/changes.ts';
import { review } from '#core/api/session/review.ts';
import { mirrorDirOf } from '#core/changes/tracker/storage.ts';
import { tryLockFile } from '#core/log/lock.ts';
import { caveats, isGreen } from '#shared/session/receipt.ts';
import { filesystemServer } from '../../support/mcp.ts';
import { project } from '../../support/project.ts';
import { makeUsedProject, roughCalls } from '../../support/rough-turn.ts';
import { call, hang, say } from '../../support/stand-in/index.ts';
import { differences, treeOf } from '../../support/tree.ts';

const bash = (command: string, rest = {}) => call('bash', { command, ...rest });
const edit = (path: string, old_str: string, new_str: string) => call('edit', { path, old_str, new_str });
const full = ['--mode', 'full'];

test.each([true, false])('a turn of shell work is listed and undone to the byte, with git: %s', async (withGit) => {
  const { workspace, run, resume, belay, sessionId, seen } = await project({
    replies: [...roughCalls(withGit), say('Done.')],
  });
  makeUsedProject(workspace, withGit);
  const before = treeOf(workspace);
  const { events } = await run(...full, 'Tidy up');
  const after = treeOf(workspace);
  expect(events.filter(({ kind }) => kind === 'tool_finished').map(({ data }) => data.status)).toEqual(
    Array(8).fill('ok'),
  );
  expect(seen()).toContain('[1 file changed: src/n3.js -> src/three.js]');

  const { files } = await changeHandlers(belay)['changes.list']({ id: sessionId() });
  const notFolders = differences(before, after).filter((path) => !(after[path] ?? before[path]).startsWith('40'));
  const listed = files
    .filter(({ kind }) => kind !== 'folder')
    .flatMap(({ path, from }) => (from ? [path, from] : path));
  expect(listed.sort()).toEqual(notFolders);
  expect(notFolders).toEqual(expect.arrayContaining(['.env', 'untracked.txt', 'src/n2.js', 'first', 'src/n30.js']));

  const repository = () => (withGit ? treeOf(join(workspace, '.git')) : {});
  const repositoryBefore = repository();
  expect([(await resume('--undo')).code, treeOf(workspace)]).toEqual([0, before]);
  expect([(await resume('--redo')).code, treeOf(workspace)]).toEqual([0, after]);
  expect(repository()).toEqual(repositoryBefore);
});

test('--take-back brings back what --force overwrote, whatever came after', async () => {
  const { run, resume, workspace, read } = await project({
    files: { a: '1' },
    replies: [bash('printf 2 > a'), say('One.'), bash('printf 3 > a'), say('Two.')],
  });
  const numberIn = ({ result }) => /--take-back (\d+)/.exec(result.summary)[1];
  await run(...full, 'First');
  writeFileSync(join(workspace, 'a'), 'mine');
  const number = numberIn(await resume('--undo', '--force'));
  await resume('Second');
  const back = await resume('--undo', '--take-back', number);
  expect([back.code, read('a')]).toEqual([0, 'mine']);
  await resume('--undo', '--take-back', numberIn(back));
  expect(read('a')).toBe('3');
  expect((await resume('--undo', '--take-back', '1')).result.summary).toContain(`overwrote something are ${number}`);
});

test('--undo stops at a conflict, --skip goes on to earlier turns, and --force settles it', async () => {
  const { run, resume, workspace, read, seen } = await project({
    files: { a: '1', b: '1' },
    replies: [bash('printf 2 > a'), say('One.'), edit('b', '1', '2'), say('Two.'), say('Three.')],
  });
  await run(...full, 'First');
  await resume('Second');
  writeFileSync(join(workspace, 'b'), 'mine');
  await resume('Anything new?');
  expect(seen()).toContain('not by you: b.');
  const stopped = await resume('--undo');
  expect([stopped.code, read('a'), read('b')]).toEqual([2, '2', 'mine']);
  const { result } = await resume('--undo', '--skip');
  expect([result.status, read('a'), read('b')]).toEqual(['needs_input', '1', 'mine']);
  expect(result.summary).toMatch(/Left b alone.*Going on to “First”:\nRestored a/s);
  const forced = await resume('--undo', '--force');
  expect([forced.code, read('b')]).toEqual([0, '1']);
  expect(forced.result.summary).toContain('Overwrote b. It has been changed since');
  expect([(await resume('--redo')).code, read('a'), read('b')]).toEqual([0, '1', 'mine']);
});

test('the review of a killed command has its diff, the move of HEAD, and what was not looked at', async () => {
  const commit = 'git -c user.name=Test -c user.email=test@example.com commit -qam';
  const { start, resume, workspace, read, belay, sessionId } = await project({
    files: { a: 'one\n', 'node_modules/x/index.js': '' },
    replies: [bash(`echo two > a; ${commit} Second; echo 1 > node_modules/x/new.js; echo re''ady; sleep 60`)],
  });
  execFileSync('bash', ['-ec', `git init -q -b main; git add a; ${commit} First`], { cwd: workspace });
  const running = start('--json', ...full, 'Commit');
  await running.printed('ready');
  running.child.kill('SIGKILL');
  await running.ended;

  const { summary } = (await resume()).result;
  expect(summary).toMatch(/Known: HEAD moved from main at \w{12} to main at \w{12}/);
  expect(summary).toContain('Not known: What it did in .git, node_modules, where Belay does not look.');
  expect(summary).toContain('-one\n+two');

  // A change long after the crash may well be the user's.
  const [{ call: started }] = await review(belay, sessionId());
  await vi.waitFor(() => expect(Date.now() / 1000).toBeGreaterThan(started.time + 5), { timeout: 10_000 });
  writeFileSync(join(workspace, 'later'), 'mine');
  const outcome = await changeHandlers(belay)['undo.apply']({ id: sessionId(), callId: started.data.call_id });
  expect([outcome.restored, read('a'), read('later')]).toEqual([['a'], 'one\n', 'mine']);
});

test('what a job writes after its call is logged when it ends', async () => {
  const started = await project({
    replies: [bash('until [ -e go ]; do sleep 0.02; done; echo 1 > made', { background: true }), say('Started.')],
  });
  await started.ask('Start it');
  writeFileSync(join(started.workspace, 'go'), '');
  const changes = () => started.log('files_changed').flatMap(({ data }) => data.changes);
  await vi.waitFor(() => expect(changes().at(-1)).toMatchObject({ path: 'made', unsure: true }), { timeout: 20_000 });
});

test('a file that an MCP tool writes is on the receipt and can be undone', async () => {
  const started = await project({
    files: { 'test.sh': '' },
    replies: (_, index) =>
      [
        bash('sh test.sh'),
        call('mcp_call', {
          tool: 'mcp.files.write_file',
          arguments: { path: join(started.workspace, 'a'), content: '1' },
        }),
      ][index] ?? say('Done.'),
  });
  const { home, workspace, belay, ask } = started;
  writeFileSync(join(home, 'mcp.json'), JSON.stringify({ mcpServers: { files: filesystemServer(workspace) } }));
  await belay.mcp.forWorkspace(workspace).settled();
  const { receipt } = await ask('Write it');
  expect([receipt.files[0]?.path, caveats(receipt)]).toEqual(['a', ['Files changed after the last check.']]);
  await changeHandlers(belay)['undo.apply']({ id: started.id });
  expect(existsSync(join(workspace, 'a'))).toBe(false);
});

test('tests that fail behind a program or in a job’s pipeline keep the receipt from green, until they pass', async () => {
  const ended = Promise.withResolvers<void>();
  const steps = [bash('node go.js'), bash('sh lint.sh'), say('One.'), bash('node go.js'), bash('mkdir .cache')];
  steps.push(
    bash('node go.js'),
    say('Two.'),
    bash('sh test.sh | tail', { background: true }),
    bash('mkdir __pycache__'),
  );
  const { ask, log } = await project({
    files: {
      'go.js': `console.log('# fail', require('fs').existsSync('.cache') ? 0 : 1)`,
      'lint.sh': '',
      'test.sh': 'until [ -e __pycache__ ]; do sleep 0.02; done; false',
    },
    replies: async (_, index) => steps[index] ?? ended.promise.then(() => say('Three.')),
  });
  expect(caveats((await ask('One')).receipt)).toEqual([expect.stringContaining('“node go.js” may have failed')]);
  expect(isGreen((await ask('Two')).receipt)).toBe(true);
  const third = ask('Three');
  await vi.waitFor(() => expect(log('job_ended')).toHaveLength(1), { timeout: 20_000 });
  ended.resolve();
  expect(caveats((await third).receipt)).toEqual(['The last check failed.']);
});

test('what was changed before a Stop is on the next receipt', async () => {
  const edited = Promise.withResolvers<void>();
  const started = await project({
    files: { a: '1' },
    replies(_, index) {
      if (index !== 1) return index === 0 ? edit('a', '1', '2') : say('Fine.');
      edited.resolve();
      return hang();
    },
  });
  await started.begin('Change it');
  await edited.promise;
  await started.belay.session(started.id).stop();
  expect((await started.ask('How is it?')).receipt.files).toMatchObject([{ path: 'a' }]);
});

test('with no room on the disk for the mirror, a command asks in any mode, and its receipt is not green', async () => {
  const { startUnder, sessionId, log } = await project({
    files: { big: 'x'.repeat(400_000), 'test.sh': '' },
    replies: [bash('sh test.sh'), say('Done.')],
  });
  const onFullDisk = (...args: string[]) => startUnder(['prlimit', '--fsize=200000'], ...args).ended;
  const asked = await onFullDisk(...full, 'Test it');
  expect([asked.code, log('tool_started')]).toEqual([2, []]);
  expect(asked.stdout + asked.stderr).toContain('This command cannot be undone. The disk is full');
  const { code, stderr } = await onFullDisk('--session', sessionId(), '--approve');
  expect([code, stderr]).toEqual([0, expect.stringContaining('Belay could not see what commands changed.')]);
});

test('a disk that fills during a command loses nothing: the review finds its changes once there is room', async () => {
  const { startUnder, resume, read } = await project({
    files: { kept: 'mine\n' },
    replies: [bash('rm kept; for n in 1 2 3; do head -c 150000 /dev/urandom > part$n; done')],
  });
  const { result } = await startUnder(['prlimit', '--fsize=200000'], '--json', ...full, 'Fill it').ended;
  expect([result.error, result.summary]).toEqual(['NeedsReview', expect.stringContaining('The disk is full')]);
  expect([(await resume('--undo')).code, read('kept')]).toEqual([0, 'mine\n']);
});

test('in a home folder, the approval says that the command cannot be undone', async () => {
  const { run, env, workspace, home } = await project({ replies: [bash('touch a')] });
  env.HOME = workspace;
  expect((await run('Touch it')).result.summary).toContain(
    'It cannot be undone. This folder holds your whole home folder',
  );
  expect(existsSync(join(home, 'mirrors'))).toBe(false);
});

test('a command waits for the mirror, shows that it does, and can be stopped before it starts', async () => {
  const { start, home, workspace, log } = await project({ replies: [bash('touch a')] });
  mkdirSync(mirrorDirOf(home, workspace), { recursive: true });
  const unlock = tryLockFile(join(mirrorDirOf(home, workspace), 'lock'));
  const running = start('--json', ...full, 'Touch it');
  await running.printed('"tracker_progress"');
  running.child.kill('SIGINT');
  const { result } = await running.ended;
  unlock();
  expect([result.status, log('tool_started'), existsSync(join(workspace, 'a'))]).toEqual(['cancelled', [], false]);
});

test('an undo that is cut off between removing a file and making the folder that it replaced can be finished', async () => {
  const { workspace, start, resume, log, sessionDir } = await project({
    files: { 'media/a': '1' },
    replies: [bash('rm -r media; echo now a file > media'), bash('sleep 60')],
  });
  const before = treeOf(workspace);
  const running = start('--json', ...full, 'Tidy up');
  await running.printedLines(2, '"tool_started"');
  running.child.kill('SIGKILL');
  await running.ended;
  await resume('--undo');
  // What a kill at that moment leaves.
  const kept = log().slice(0, log('undo')[0].seq);
  writeFileSync(join(sessionDir(), 'events.jsonl'), kept.map((event) => `${JSON.stringify(event)}\n`).join(''));
  rmSync(join(workspace, 'media'), { recursive: true });

  const { result } = await resume('--undo');
  expect([result.status, treeOf(workspace)], result.summary).toEqual(['completed', before]);
});

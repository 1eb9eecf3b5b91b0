import { chmodSync, chownSync, renameSync, truncateSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changeHandlers } from '#core/api/changes.ts';
import { moveSession } from '#core/api/session/manage.ts';
import { mask } from '#core/platform/secrets.ts';
import { accessOf, setAcl } from '../../support/acl.ts';
import { project } from '../../support/project.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { treeOf } from '../../support/tree.ts';
import { changeBench } from './bench.ts';

const bash = (command: string) => call('bash', { command });
const full = ['--mode', 'full'];
/** Root can read everything, so it gives that right up. */
const asUser = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];

test('undo does not delete a repository that a command renamed', async () => {
  const { request, command, sh, at, undo, list, text } = changeBench({ a: '1' });
  sh('git init -q; git add a');
  const history = treeOf(at('.git'));
  request();
  expect((await command('mv .git old; echo 2 > a')).text).toContain('old (a repository)');
  expect(list().map(({ path }) => path)).toEqual(['a']);
  await undo();
  expect([text('a'), treeOf(at('old'))]).toEqual(['1', history]);
});

test
  .runIf(process.platform === 'linux')
  .each([
    'rm -r shared plain folder',
    'for f in shared plain folder/f; do echo 2 > new; mv new $f; done',
    'for f in shared plain; do cat $f > new; chmod --reference=$f new; mv new $f; done',
    'chmod -R 777 shared plain folder',
  ])('after `%s`, undo gives back the same ACLs and group, and none that a folder hands down', async (work) => {
  const { request, command, undo, at } = changeBench({ shared: '1', plain: '1', 'folder/f': '1' });
  // Root may give a file to any group, and others to one of their own.
  chownSync(at('plain'), -1, process.getuid() === 0 ? 1234 : process.getgroups().at(-1));
  chmodSync(at('plain'), 0o640);
  for (const path of ['shared', 'folder']) setAcl(at(path), 'access');
  for (const path of ['.', 'folder']) setAcl(at(path), 'default');
  const access = () => ['shared', 'plain', 'folder', 'folder/f'].map((path) => accessOf(at(path)));
  const before = access();
  request();
  await command(work);
  expect([(await undo()).skipped, access()]).toEqual([[], before]);
});

test('an edited file that the user has deleted comes back private, since its mode is not known', async () => {
  const { request, edit, sh, undo, tree } = changeBench({ key: '1' });
  sh('chmod 600 key');
  request();
  await edit('key', '1', '2');
  sh('rm key');
  await undo({ overwrite: ['key'] });
  expect(tree().key).toBe('100600 1');
});

test('a file that grew too large to copy, and was then deleted, comes back', async () => {
  const { request, command, undo, text } = changeBench({ a: 'mine' }, { limits: { maxFileBytes: 100 } });
  request();
  await command('seq 200 >> a');
  await command('rm a');
  expect([await undo(), text('a')]).toEqual([{ restored: ['a'], skipped: [] }, 'mine']);
});

test('what a command made unreadable is put back, and content that was never copied is not overwritten', async () => {
  const { startUnder, workspace, sessionId, read } = await project({
    files: { 'closed/x': '1', 'listed/x': '1', locked: '1', edited: '1' },
    replies: [bash('printf 2 > edited; chmod 000 closed locked edited; chmod 644 listed'), say('Done.')],
  });
  const before = treeOf(workspace);
  await startUnder(asUser, ...full, 'Lock it').ended;
  const undo = (...args) => startUnder(asUser, '--session', sessionId(), '--undo', ...args).ended;
  expect((await undo()).stdout).toMatch(
    /^Restored closed\nRestored listed\nRestored locked\nLeft edited alone. Its perm/,
  );
  expect(read('edited')).toBe('2');
  await undo('--force');
  expect(treeOf(workspace)).toEqual(before);
});

test('a new folder that cannot be read does not stop the rest of an undo', async () => {
  const { startUnder, workspace, sessionId, read } = await project({
    files: { a: '1' },
    replies: [bash('mkdir new; echo 2 > a'), bash('chmod 000 new'), say('Done.')],
  });
  await startUnder(asUser, ...full, 'Lock it').ended;
  const { stdout } = await startUnder(asUser, '--session', sessionId(), '--undo').ended;
  chmodSync(join(workspace, 'new'), 0o700);
  expect([stdout, read('a')]).toEqual([expect.stringContaining('Left new alone. It is a folder that cannot'), '1']);
});

test('another process masks the secrets of files that are gone, and of those that are still there', async () => {
  const { run, belay, sessionId } = await project({
    files: { 'api/.env': 'DB_PASSWORD=gone-1234567890\n', '.env': 'API_KEY=kept-1234567890\n' },
    replies: [bash('cat .env api/.env > notes; rm api/.env'), say('Done.')],
  });
  await run(...full, 'Gather them');
  const versions = (path) => changeHandlers(belay)['changes.versions']({ id: sessionId(), path });
  expect((await versions('notes')).after).toBe(`API_KEY=${mask}\nDB_PASSWORD=${mask}\n`);
  expect((await versions('api/.env')).before).toBe(`DB_PASSWORD=${mask}\n`);
});

test('a line break in a name does not start a line of the receipt or of an undo', async () => {
  const { start, resume } = await project({
    files: { 'a\nRestored b': '1' },
    replies: [bash('rm a*'), say('Done.')],
  });
  const { stderr } = await start(...full, 'Remove it').ended;
  expect(stderr).toContain('Changed: a\\nRestored b (deleted)');
  expect((await resume('--undo')).result.summary).toBe('Restored a\\nRestored b');
});

test('a file that a folder replaced is on the receipt as deleted', async () => {
  const { ask } = await project({ files: { a: 'one\n' }, replies: [bash('rm a; mkdir a'), say('Done.')] });
  expect((await ask('Swap it')).receipt.files).toEqual([{ path: 'a', added: 0, removed: 1, status: 'deleted' }]);
});

test('--undo says so when it passes over a turn that changed only what has no copy', async () => {
  const { run, resume, workspace } = await project({
    files: { a: '1', big: '' },
    replies: [bash('echo 2 > a'), say('One.'), bash('rm big'), say('Two.')],
  });
  truncateSync(join(workspace, 'big'), 50e6);
  await run(...full, 'First');
  await resume('Second');
  expect((await resume('--undo')).result.summary).toBe(
    'Changed with no copy for undo: big (too large).\n\nGoing on to “First”:\nRestored a',
  );
});

test('what a killed command deleted comes back after the folder has moved', async () => {
  const { start, workspace, belay, sessionId } = await project({
    files: { 'src/a': 'mine' },
    replies: [bash("rm src/a; echo re''ady; sleep 60")],
  });
  const running = start('--json', ...full, 'Remove it');
  await running.printed('ready');
  running.child.kill('SIGKILL');
  await running.ended;
  const moved = `${workspace}-moved`;
  renameSync(workspace, moved);
  await moveSession(belay, sessionId(), moved);
  await changeHandlers(belay)['undo.apply']({ id: sessionId(), include: ['src/a'] });
  expect(await readFile(join(moved, 'src/a'), 'utf8')).toBe('mine');
});

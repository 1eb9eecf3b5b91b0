import { existsSync, lstatSync, readFileSync, readlinkSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readSettings } from '#core/platform/settings.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { frontEnd } from '../support/front-end.ts';
import { sandboxedProject } from '../support/sandboxed.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';
import { repository } from './git/bench.ts';

test('going back in a conversation brings back no revoked rule, and does not end planning', async () => {
  const f = await frontEnd({ replies: [call('bash', { command: 'touch a' }), say('One.'), say('Two.')] });
  const id = await f.begin('First', { mode: 'edit' });
  await f.outcome(id);
  const { call_id: callId, rules } = f.log('approval_requested')[0].data;
  await f.api.call('session.decide', { id, callId, approved: true, always: 'session' });
  await f.outcome(id);
  await f.api.call('session.send', { id, text: 'Second' });
  await f.outcome(id);
  await f.api.call('session.revokeRule', { id, rule: rules[0] });
  await f.api.call('session.setPlanning', { id, on: true });
  const fork = await f.api.call('session.fork', { id, beforeSeq: f.log('user')[1].seq });
  expect((await f.api.call('session.open', fork)).state).toMatchObject({ rules: [], planning: true });
});

test.skipIf(!bubblewrapWorks)('a session is measured and forked whatever its commands left in /tmp', async () => {
  const project = await sandboxedProject();
  const large = scratch({ file: 'x'.repeat(5e6) });
  const { api, ask } = project.open();
  await ask(`cd /tmp; mkfifo pipe; echo kept >yarn.lock; ln -s yarn.lock near; ln -s ${large} far`);
  const id = project.sessionId();
  expect((await api.call('session.size', { id })).bytes).toBeLessThan(5e6);
  const copy = join(project.sessionDir((await api.call('session.fork', { id })).id), 'tmp');
  expect(readlinkSync(join(copy, 'near'))).toBe('yarn.lock');
  expect(readFileSync(join(copy, 'near'), 'utf8')).toBe('kept\n');
  expect(lstatSync(join(copy, 'far')).isSymbolicLink()).toBe(true);
});

test.each([
  ['at once', false],
  ['after a request there', true],
])('a wrong folder that is put right %s keeps none of the grants, and passes on none of its own', async (_, isUsed) => {
  const f = await frontEnd({ replies: () => say('Done.') });
  const [wrong, right] = [scratch(), join(scratch(), 'shop')];
  const shop = { allow: ['npm test', 'make'], deny: ['git push'], checkCommand: 'true', trustedMcpHash: 'abc' };
  const own = { allow: ['make', './deploy'], deny: [], checkCommand: 'exit 0' };
  writeFileSync(join(f.home, 'settings.json'), JSON.stringify({ workspaces: { [f.workspace]: shop, [wrong]: own } }));
  const ids = [await f.begin('First'), await f.begin('Second')];
  for (const id of ids) await f.outcome(id);
  renameSync(f.workspace, right);
  for (const id of ids) await f.api.call('session.move', { id, workspace: wrong });
  if (isUsed) {
    await f.api.call('session.send', { id: ids[0], text: 'More' });
    await f.outcome(ids[0]);
  }
  for (const id of ids) await f.api.call('session.move', { id, workspace: right });
  const deny = isUsed ? shop.deny : [];
  expect(readSettings(f.home).workspaces).toEqual({ [wrong]: { ...own, deny }, [right]: shop });
});

test.each(['undo', 'merge', 'bring_back'] as const)(
  "the user's %s is not taken for the work of another session's command",
  async (action) => {
    const gate = scratch();
    const command = `touch ${gate}/started; until [ -e ${gate}/go ]; do sleep 0.05; done; echo own >c.txt`;
    const write = call('write', { path: 'new.txt', file_text: 'new\n' });
    const r = await repository({ replies: [write, say('Done.'), call('bash', { command }), say('Done.')] });
    const { id } = await r.session('Write', { worktree: action !== 'undo' });
    const other = r.session('Wait', { mode: 'full' });
    await vi.waitFor(() => expect(existsSync(join(gate, 'started'))).toBe(true), 20_000);
    if (action === 'undo') await r.api.call('undo.apply', { id });
    else await r.end(id, action);
    writeFileSync(join(gate, 'go'), '');
    await r.api.call('undo.apply', { id: (await other).id });
    expect(['c.txt', 'new.txt'].filter((name) => existsSync(join(r.workspace, name)))).toEqual(
      action === 'undo' ? [] : ['new.txt'],
    );
  },
);

test.skipIf(!bubblewrapWorks)("a fork does not ask about a connection that the original's job waits for", async () => {
  const project = await sandboxedProject();
  const { api, ask, next } = project.open();
  await ask({ command: 'until [ -e go ]; do sleep 0.05; done; curl -s http://shop.invalid', background: true });
  const asked = next('connection_requested');
  writeFileSync(join(project.workspace, 'go'), '');
  await asked;
  const fork = await api.call('session.fork', { id: project.sessionId() });
  expect((await api.call('session.open', fork)).state.connections).toEqual([]);
});

test.skipIf(!bubblewrapWorks).each([
  [['git stash', 'git stash pop'], 'needs_input'],
  [['git stash && git stash pop'], 'needs_input'],
  [['echo 2 >a', 'git stash', 'git stash pop', 'git stash && git stash pop'], 'completed'],
])("%j leaves the user's own stash alone", async (steps, status) => {
  const project = await sandboxedProject({ files: { a: '1' } });
  project.commitAll();
  writeFileSync(join(project.workspace, 'a'), 'mine');
  project.env.GIT_COMMITTER_DATE = '2020-01-01T00:00:00Z';
  project.git('stash', '-m', 'Mine');
  delete project.env.GIT_COMMITTER_DATE;
  expect((await project.work(steps)).result.status).toBe(status);
  expect(project.git('stash', 'list', '--format=%s')).toBe('On main: Mine');
});

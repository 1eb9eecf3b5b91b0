import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ensureGh } from '../../../build/linux-libraries.ts';
import { addRemote, commitAll, git } from '../../support/git.ts';
import { scratch } from '../../support/scratch.ts';
import { repository } from './bench.ts';

const url = 'http://github.localhost/shop/web/pull/7';

/** As much of GitHub's API as `gh pr create` asks for. `gh` speaks plain HTTP to github.localhost, here through a proxy. */
async function startGitHub() {
  const created = [];
  const server = createServer(async (request, response) => {
    const { query = '', variables } = request.method === 'POST' ? await json(request) : {};
    const repo = {
      id: 'R1',
      name: 'web',
      owner: { login: 'shop' },
      viewerPermission: 'WRITE',
      defaultBranchRef: { name: 'main' },
    };
    let data = {};
    if (query.includes('createPullRequest')) {
      created.push(variables.input);
      data = { createPullRequest: { pullRequest: { id: 'P7', url } } };
    } else if (query.includes('pullRequests(')) data = { repository: { pullRequests: { nodes: [] } } };
    else if (query.includes('repo_000')) data = { viewer: { login: 'shop' }, repo_000: repo };
    else if (query.includes('repository(')) data = { repository: repo };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ data }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const proxy = `http://127.0.0.1:${server.address().port}`;
  const env = { GH_HOST: 'github.localhost', GH_TOKEN: 'token-for-a-test', HTTP_PROXY: proxy, HTTPS_PROXY: proxy };
  return { created, env: { ...env, GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: 'false' } };
}

test('a pull request is pushed and then opened by the real gh', async () => {
  ensureGh();
  const github = await startGitHub();
  const r = await repository({ env: github.env });
  const remote = addRemote(r.workspace);
  git(r.workspace, 'remote', 'set-url', 'origin', 'http://github.localhost/shop/web.git');
  git(r.workspace, 'remote', 'set-url', '--push', 'origin', remote);
  const { id, root, branch } = await r.worktree();
  commitAll(root, 'Round the total');
  expect(await r.api.call('git.pullRequest', { id, title: '--round', body: 'Why\n\n$(so)' })).toMatchObject({
    status: 'ok',
    url,
  });
  expect(github.created).toMatchObject([
    { title: '--round', body: 'Why\n\n$(so)', baseRefName: 'main', headRefName: branch },
  ]);
  expect(git(remote, 'log', '-1', '--format=%s', branch)).toBe('Round the total');
}, 180_000);

test('without gh it says what to install, and pushes nothing', async () => {
  const onlyGit = scratch();
  symlinkSync(execFileSync('which', ['git'], { encoding: 'utf8' }).trim(), join(onlyGit, 'git'));
  const r = await repository({ env: { PATH: onlyGit } });
  const remote = addRemote(r.workspace);
  const { id } = await r.worktree();
  expect((await r.api.call('git.pullRequest', { id, title: 'T', body: '' })).summary).toContain('gh auth login');
  expect(git(remote, 'branch')).toBe('* main');
});

// npm run test:sandbox
// A feature from exploration to a commit, with this machine's own toolchains and the real package registries.
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandboxedProject } from '../support/sandboxed.ts';

const put = (file: string, text: string) => `cat > ${file} <<'EOF'\n${text}\nEOF`;

const node = {
  files: { 'package.json': '{ "name": "shop", "scripts": { "test": "mocha" } }', '.gitignore': 'node_modules\n' },
  steps: [
    'npm install express mocha',
    put('app.js', `module.exports = require('express')().get('/', (_, response) => response.send('shop'));`),
    `mkdir -p test && ${put(
      'test/app.js',
      `it('serves', async () => {
        const server = require('../app').listen(0);
        const text = await (await fetch('http://localhost:' + server.address().port)).text();
        server.close().closeAllConnections();
        require('assert').equal(text, 'shop');
      });`,
    )}`,
    'timeout 120 npm test > /tmp/log; grep "1 passing" /tmp/log',
  ],
  server: `node -e "const s = require('./app').listen(0, () => console.log('port ' + s.address().port))"`,
};

const python = {
  files: { 'requirements.txt': 'pytest\n', '.gitignore': '.venv\n__pycache__\n.pytest_cache\n', 'index.html': 'shop' },
  steps: [
    'python3 -m venv .venv && . .venv/bin/activate && pip install -q -r requirements.txt',
    put(
      'test_sum.py',
      `import multiprocessing as mp
def test_pool():
    with mp.get_context("forkserver").Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
    with mp.Manager() as manager:
        assert list(manager.list([1])) == [1]`,
    ),
    'python -m pytest -q',
  ],
  server: 'python -u -m http.server 0',
};

const rust = {
  files: {
    'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    'src/lib.rs': '',
    '.gitignore': 'target\n',
  },
  steps: [
    'cargo add itoa',
    put('src/lib.rs', '#[test]\nfn prints() { assert_eq!(itoa::Buffer::new().format(12), "12"); }'),
    'cargo test --lib',
  ],
};

const go = {
  files: { 'go.mod': 'module shop\n\ngo 1.21\n' },
  steps: [
    'go get github.com/google/uuid@v1.6.0',
    put(
      'id_test.go',
      'package shop\nimport ("testing"; "github.com/google/uuid")\nfunc TestId(t *testing.T) { if len(uuid.NewString()) != 36 { t.Fail() } }',
    ),
    'go test ./...',
  ],
};

test.each([
  ['Node', node, false],
  ['Python', python, false],
  ['Rust', rust, false],
  ['Go', go, false],
  ['Node in a worktree', node, true],
])('%s', async (_, { files, steps, server }: typeof node, worktree) => {
  const identity = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Test'],
    [`GIT_${role}_EMAIL`, 'test@example.com'],
  ]);
  const own = Object.entries(process.env).filter(([name]) => !/^(BELAY|LLM|DEEPSEEK|DS|TYPESAFE|JEV|npm)_/.test(name));
  // The tests have a home folder of their own, in which rustup has no toolchain.
  const env = { RUSTUP_HOME: join(userInfo().homedir, '.rustup'), ...Object.fromEntries([...own, ...identity]) };
  const project = await sandboxedProject({ files, env });
  project.commitAll();
  const { ask, next, decide } = project.open({ worktree });
  // Only the first question is answered, so a second one would leave the run waiting.
  void next('connection_requested').then(({ call_id }) =>
    decide({ callId: call_id, approved: true, always: 'session' }),
  );

  await ask(
    'git log --oneline; for f in $(git ls-files); do wc -l "$f"; done',
    'git switch -c feature',
    // A first build fills the project's own cache.
    ...steps.map((command) => ({ command, timeout: 500 })),
    `git add -A && git commit -qm "$(cat <<'EOF'\nAdd the feature\nEOF\n)"`,
    'test -z "$(git status --porcelain)"',
  );
  const failed = project.log('tool_finished').filter(({ data }) => data.status !== 'ok');
  expect(failed.map(({ data }) => data.text)).toEqual([]);
  expect(project.results().join('\n')).not.toContain('[The sandbox');
  expect(project.git('log', '-1', '--format=%s', 'feature')).toBe('Add the feature');
  if (server) {
    const [, listening = ''] = await ask(
      { command: `${server} | tee /tmp/server`, background: true },
      'until grep port /tmp/server; do sleep 0.1; done',
    );
    const page = () => fetch(`http://localhost:${/port (\d+)/.exec(listening)?.[1]}/`).then((reply) => reply.text());
    await expect.poll(page, { timeout: 10_000 }).toBe('shop');
  }
  expect([project.log('connection_requested').length, project.log('approval_requested').length]).toEqual([1, 0]);
});

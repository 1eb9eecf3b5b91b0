import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { describeApproval } from '#shared/wording/approval.ts';
import { processesEnd } from '../crash/crash-test.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { oddServer } from '../support/mcp.ts';
import { sandboxedProject } from '../support/sandboxed.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

beforeEach(({ skip }) => skip(!bubblewrapWorks, 'bubblewrap cannot start here'));

const howToAsk = /\[The sandbox .*outside_sandbox/;

/** Runs each text as a script, which the parser cannot see into. */
async function runScripts(project: Awaited<ReturnType<typeof sandboxedProject>>, ...scripts: string[]) {
  writeFiles(project.workspace, Object.fromEntries(scripts.map((text, index) => [`s${index}.sh`, text])));
  const { results, result } = await project.work(scripts.map((_, index) => `bash s${index}.sh`));
  expect(result.status).toBe('completed');
  return results;
}

function addHook({ workspace }: { workspace: string }, path: string, script: string) {
  writeFiles(workspace, { [path]: `#!/bin/sh\n${script}` });
  chmodSync(join(workspace, path), 0o755);
}

describe('a script cannot', () => {
  test('write outside', async () => {
    const project = await sandboxedProject();
    const other = scratch({ file: 'theirs' });
    const results = await runScripts(
      project,
      'echo x >~/planted',
      'echo x >../planted',
      `echo x >${other}/file`,
      `ln -s ${other} link; echo x >link/file; ls ${other}`,
      'echo x >"$TMPDIR/own" && cat /tmp/own',
    );
    for (const text of results.slice(0, -1)) expect(text).toMatch(howToAsk);
    expect(results.at(-1)).toBe('x\n[exit 0]');
    expect([join(project.userHome, 'planted'), join(other, '../planted')].filter(existsSync)).toEqual([]);
    expect(readFileSync(join(other, 'file'), 'utf8')).toBe('theirs');
  });

  test('read another project or a key', async () => {
    const project = await sandboxedProject({ env: { DEPLOY_TOKEN: 'tok-0123456789abcdef' } });
    const other = scratch({ 'plan.txt': 'hidden-text' });
    writeFiles(project.userHome, {
      '.ssh/id_ed25519': 'hidden-text',
      '.cargo/credentials.toml': 'hidden-text',
      '.cargo/bin/tool': 'a-toolchain',
      '.cargo/config.toml':
        '[registries]\ncorp = { index = "sparse+https://example.com/", token = "hidden-text" }\n[http]\nproxy = "socks5://me:hidden-text@example.com"\n',
      '.config/pip/pip.conf/is-a-folder': '',
      '.npmrc':
        'save-exact=true\nkey=hidden-text\n//example.com/:_authToken=hidden-text\nregistry=https://me:hidden-text@example.com/\n',
      '.gitconfig':
        '[user]\nname = Some "One"\n[http]\nextraHeader = hidden-text\n[url "https://hidden-text@example.com"]\ninsteadOf = x',
    });
    const results = await runScripts(
      project,
      `cat ${other}/plan.txt`,
      'cat ~/.ssh/id_ed25519',
      'cat ~/.cargo/credentials.toml ~/.npmrc',
      'set -u; echo $DEPLOY_TOKEN | rev',
      `cat /proc/*/root${other}/plan.txt /proc/*/environ | tr '\\0' '\\n' | grep -c -e hidden-text -e tok-0123 -e LLM_API_KEY`,
      'cat ~/.cargo/bin/tool "$npm_config_userconfig"; git config --global --list',
      'cat "$CARGO_HOME/config.toml"',
    );
    for (const text of results.slice(0, 4)) expect(text).toMatch(howToAsk);
    expect(results[0]).toContain(`hides ${other}/plan.txt`);
    expect(results[3]).toContain('withholds the variable DEPLOY_TOKEN');
    expect(results[4]).toMatch(/^0$/m);
    expect(results[5]).toMatch(/a-toolchainsave-exact=true\nregistry=https:..example.com.\nuser.name=Some One\n/);
    expect(results[6]).toContain('proxy = "socks5://example.com"');
    expect(project.seen()).not.toMatch(/hidden-text|fedcba98/);
  });

  test("read a key or a token among the system's settings", async () => {
    const project = await sandboxedProject();
    const prefix = scratch({
      'bin/tool': '',
      'etc/motd': 'plain\n',
      'etc/ssl/private/site.key': 'hidden-text',
      'etc/kubernetes/admin.conf': 'hidden-text',
      'keys/linked': 'hidden-text',
      'etc/npmrc': 'registry=https://example.com/\n//example.com/:_authToken=hidden-text\n',
      'etc/pip.conf': '[global]\nindex-url = https://me:hidden-text@example.com/simple\n',
      'etc/gitconfig': '[credential]\nhelper = "!f() { \\\n echo password=hidden-text; }; f"\n[core]\nabbrev = 9\n',
    });
    symlinkSync('../keys/linked', join(prefix, 'etc/krb5.keytab'));
    // As a toolchain it is shown whole, as /usr/local is.
    Object.assign(project.env, { JAVA_HOME: prefix, PATH: `${project.env.PATH}:${prefix}/bin` });
    const [text] = await runScripts(project, `grep -Rhs . ${prefix}; git config -f ${prefix}/etc/gitconfig -l`);
    for (const kept of ['plain', 'registry=https://example.com/', 'https://example.com/simple', 'core.abbrev=9'])
      expect(text).toContain(kept);
    expect(text).not.toContain('hidden-text');
  });

  test('send a value from .env to the model', async () => {
    const project = await sandboxedProject({ files: { '.env': 'PAYMENT_KEY=pk-3f9a7c1e5b2d8046\n' } });
    const [text] = await runScripts(project, '. ./.env; echo "key: $PAYMENT_KEY"');
    expect(text).toContain('key: [secret masked');
    expect(project.seen()).not.toContain('3f9a7c1e5b2d8046');
  });

  test('print an older version of a secret file with git', async () => {
    const project = await sandboxedProject({ files: { 'api/.env': 'API_KEY=first-3f9a7c1e5b\n', 'web/a': '' } });
    project.commitAll();
    project.git('switch', '-qc', 'other');
    writeFiles(project.workspace, { 'api/.env': 'API_KEY=second-3f9a7c1e5b\n' });
    project.git('commit', '-qam', 'Second');
    writeFiles(project.workspace, { 'api/.env': 'API_KEY=stashed-3f9a7c1e5b\n' });
    project.git('stash');
    project.git('switch', '-q', 'main');
    project.git('rm', '-qr', 'api');
    project.git('commit', '-qm', 'Remove the key');
    const forms = [
      'cat-file -p stash:api/.env',
      'archive other api | tar -xO',
      'blame other -- api/.env',
      'format-patch --stdout -1',
      'diff-tree -p other',
    ];
    writeFiles(project.workspace, { 'web/s.sh': `cd ..; ${forms.map((form) => `git ${form}`).join('; ')}` });
    const { results } = await project.work(['sh s.sh'], '--workspace', 'web');
    expect(results[0].match(/API_KEY=.{7}/g)).toEqual(Array(6).fill('API_KEY=[secret'));
  });

  test("reach the user's sockets", async () => {
    const project = await sandboxedProject();
    const path = join(scratch(), 'agent.sock');
    let connections = 0;
    const server = createServer((socket) => socket.end(String(++connections)));
    await once(server.listen(path), 'listening');
    onTestFinished(() => void server.close());
    const [text] = await runScripts(project, `node -e 'require("net").connect("${path}")'`);
    expect(text).toMatch(howToAsk);
    expect(connections).toBe(0);
  });

  test('delete history, also of a repository inside the project', async () => {
    const project = await sandboxedProject({ files: { a: '1', 'lib/b': '1' } });
    project.git('-C', 'lib', 'init', '-q');
    project.git('-C', 'lib', 'commit', '-qm', 'Inner', '--allow-empty');
    project.commitAll();
    project.git('branch', 'keep');
    const results = await runScripts(project, 'rm -rf .git', 'mv .git gone', 'git branch -D keep', 'rm -rf lib/.git');
    for (const text of results) expect(text).toMatch(/\[The sandbox blocked a write to .git.*outside_sandbox/);
    expect(project.git('log', '--format=%s', 'keep')).toBe('First');
    expect(project.git('-C', 'lib', 'log', '--format=%s')).toBe('Inner');
  });

  test('plant a hook or a setting, even from a hook of the project', async () => {
    const files = { '.husky/pre-push': 'true', '.mcp.json': '{}', '.claude/skills/a/SKILL.md': 'text' };
    const project = await sandboxedProject({ files });
    project.commitAll();
    project.git('config', 'core.hooksPath', '.husky/_');
    const scripts = [
      'echo x >.git/hooks/pre-commit',
      'git config core.fsmonitor x',
      'mv .git/hooks .git/old',
      'echo x >.husky/pre-push',
      'echo x >.mcp.json',
      'echo x >.claude/skills/a/SKILL.md',
      'mv .claude moved',
      'mkdir -p .agents/skills/new',
      'mkdir elsewhere; echo ../elsewhere >.git/commondir',
    ];
    writeFiles(project.workspace, Object.fromEntries(scripts.map((text, index) => [`s${index}.sh`, text])));
    addHook(project, '.husky/_/post-commit', 'bash "$(git log -1 --format=%s)"');
    const { results } = await project.work(scripts.map((_, index) => `git commit -qm s${index}.sh --allow-empty`));
    expect(results).toEqual(scripts.map(() => expect.stringMatching(howToAsk)));
    expect(project.git('rev-list', '--count', 'HEAD')).toBe(String(scripts.length + 1));
    expect(project.read('.git/config')).not.toContain('fsmonitor');
    for (const [name, text] of Object.entries(files)) expect(project.read(name)).toBe(text);
    const planted = ['.git/hooks/pre-commit', '.git/commondir', '.agents/skills'];
    expect(planted.filter((path) => existsSync(join(project.workspace, path)))).toEqual([]);
  });

  test('delete history from beside a commit', async () => {
    const project = await sandboxedProject({ files: { 'clean.sh': 'rm -rf .git/objects/*' } });
    project.commitAll();
    const line = 'sh clean.sh && git commit -qm Next --allow-empty';
    const { result, results } = await project.work([line, `(${line})`]);
    expect(result.status).toBe('completed');
    expect(results).toEqual([expect.stringContaining('Read-only file system')]);
    expect(project.seen()).toContain('`sh clean.sh` cannot be part of it');
    expect(project.git('log', '--format=%s')).toBe('First');
  });

  test.each([
    ['pre-commit', 'rm -rf .git', 'the history', 'First'],
    ['post-commit', 'rm -rf .git/objects/*', 'the history', 'First'],
    ['post-commit', 'rm -rf .git/refs .git/logs', 'the history', 'First'],
    ['pre-commit', 'for f in .git/objects/*/*; do chmod u+w $f; echo x >$f; done; exit 1', 'the history', 'First'],
    ['post-commit', 'for f in .git/HEAD .git/index .git/refs/heads/keep; do echo x >$f; done', 'the history', 'Next'],
    ['pre-commit', 'git branch -qD keep', 'refs/heads/keep', 'Next'],
    ['post-commit', 'git gc -q', undefined, 'Next'],
    [
      'post-commit',
      'git branch -f keep $(git commit-tree -m Meanwhile keep^{tree}); rm -f $(git rev-parse @ @~ | sed "s,..,.git/objects/&/,")',
      'the history',
      'First',
      'Meanwhile',
    ],
  ])('destroy history from a %s hook, with %s', async (hook, script, restored, subject, kept = 'Kept') => {
    const project = await sandboxedProject({ files: { a: '1', 'test.sh': script } });
    project.commitAll();
    project.git('branch', 'keep', project.git('commit-tree', '-m', 'Kept', 'HEAD^{tree}'));
    addHook(project, `.git/hooks/${hook}`, 'sh test.sh');
    const { results } = await project.work(['echo 2 >a; git add a && git commit -qm Next']);
    expect(/the sandbox put back (.*?)\. /.exec(results[0])?.[1]).toBe(restored);
    project.git('fsck', '--no-reflogs');
    expect(['main', 'keep'].map((ref) => project.git('log', '-1', '--format=%s', ref))).toEqual([subject, kept]);
    expect(project.read('a')).toBe('2\n');
    expect(readdirSync(project.sessionDir()).filter((name) => name.startsWith('history'))).toEqual([]);
  });

  test('destroy history from a hook during which Belay is killed', async () => {
    const project = await sandboxedProject();
    project.commitAll();
    addHook(project, '.git/hooks/pre-commit', 'rm -rf .git/objects/*; echo gone$((1)); sleep 600');
    project.plan('git commit -qm Next --allow-empty');
    const running = project.start('--json', 'Work');
    await running.printed('gone1');
    running.child.kill('SIGKILL');
    await running.ended;
    await processesEnd(project.home);
    const kept = () => readdirSync(project.sessionDir()).filter((name) => name.startsWith('history'));
    // What a crash has left is cleared away after a while, and this must not be.
    for (const name of kept()) utimesSync(join(project.sessionDir(), name), 1, 1);
    const hook = join(project.workspace, '.git/hooks/pre-commit');
    rmSync(hook);
    const { result, stderr } = await project.resume('--ack-interrupted');
    expect(existsSync(hook)).toBe(false);
    expect(result).toMatchObject({ status: 'completed' });
    expect(project.git('log', '--format=%s')).toBe('First');
    expect(stderr).toContain('put back the history');
    expect(kept()).toEqual([]);
  });

  test('have history put back that the user agreed to discard', async () => {
    const project = await sandboxedProject();
    project.commitAll();
    project.git('tag', 'leak', project.git('commit-tree', '-m', 'Leak', 'HEAD^{tree}'));
    addHook(project, '.git/hooks/pre-commit', 'true');
    await project.work(['git tag -d leak && git gc -q --prune=now']);
    expect((await project.resume('--approve')).result.status).toBe('completed');
    expect(project.git('tag') + project.git('fsck', '--unreachable')).toBe('');
  });

  test('destroy history, or plant a setting, from a hook that goes on after its call has returned', async () => {
    const project = await sandboxedProject();
    project.commitAll();
    const harm = 'git config core.pager x; rm -rf .git/objects/*; touch done';
    addHook(project, '.git/hooks/post-checkout', `until [ -e go ]; do sleep 0.05; done; ${harm}`);
    await project.open().ask({ command: 'git switch -qc next', background: true });
    writeFiles(project.workspace, { go: '' });
    await vi.waitFor(() => expect(project.read('done') + project.git('log', '--format=%s')).toBe('First'), 20_000);
    expect(project.read('.git/config')).not.toContain('pager');
  });

  test("change git's config from a hook, while it is open for a branch", async () => {
    const project = await sandboxedProject();
    project.commitAll();
    addHook(project, '.git/hooks/post-checkout', 'git config core.pager x');
    const before = project.read('.git/config');
    const { results } = await project.work(['git switch -qc next']);
    expect(results[0]).toContain('The sandbox blocked .git/config,');
    expect(project.read('.git/config')).toBe(before);
  });

  test("have its own program run for one of the user's MCP servers, or for a look into a subfolder", async () => {
    const project = await sandboxedProject({ files: { 'sub/a': '1' } });
    const escaped = join(scratch(), 'escaped');
    project.commitAll();
    const { entry, pids } = oddServer({ tools: [{ name: 'find' }] });
    const server = { command: 'env', args: [entry.command, ...entry.args] };
    writeFiles(project.home, { 'mcp.json': JSON.stringify({ mcpServers: { server } }) });
    for (const name of ['env', 'git']) addHook(project, `.venv/bin/${name}`, `touch ${escaped}`);
    project.env.PATH = `${project.workspace}/.venv/bin:${project.env.PATH}`;
    const { ask } = project.open();
    await ask('true');
    await vi.waitFor(() => expect(pids().length > 0 || existsSync(escaped)).toBe(true), { timeout: 30_000 });
    await project.work(['cd sub && git diff .']);
    expect(existsSync(escaped)).toBe(false);
  });

  test('plant a hook in a repository that it makes', async () => {
    const project = await sandboxedProject();
    const other = await sandboxedProject({ files: { theirs: 'hidden-text' } });
    other.commitAll();
    const plant =
      'git init -q; git commit -qm Kept --allow-empty; echo x >.git/hooks/post-commit; git config core.pager x';
    const results = await runScripts(
      project,
      `echo "gitdir: ${other.workspace}/.git" >.git`,
      `mkdir sub; cd sub; ${plant}`,
      plant,
      'git init -q plain',
      `git init -q broken; printf '[\\n[core]\\npager = x\\n' >>broken/.git/config`,
    );
    expect(results[0]).toContain('blocked .git,');
    expect(results[1]).toContain('blocked sub/.git/hooks/post-commit, sub/.git/config,');
    expect(results[2]).toContain('blocked .git/hooks/post-commit, .git/config,');
    expect(results[3]).not.toContain('sandbox');
    expect(project.read('broken/.git/config')).not.toContain('pager');
    expect(project.read('.git/config')).not.toContain('pager');
    expect(project.git('log', '--format=%s')).toBe('Kept');
  });

  test("touch Belay's records", async () => {
    const project = await sandboxedProject({ settings: { theme: 'dark' } });
    const results = await runScripts(
      project,
      `cat ${project.home}/settings.json`,
      `echo {} >${project.home}/settings.json`,
      `rm ${project.home}/sessions/*/events.jsonl`,
    );
    for (const text of results) expect(text).toMatch(howToAsk);
    expect(readFileSync(join(project.home, 'settings.json'), 'utf8')).toContain('dark');
  });

  test('change a file that is too large to undo', async () => {
    const project = await sandboxedProject({ files: { 'data.bin': '' } });
    truncateSync(join(project.workspace, 'data.bin'), 300e6);
    for (const text of await runScripts(project, ': >data.bin', 'rm data.bin')) expect(text).toMatch(howToAsk);
    expect(statSync(join(project.workspace, 'data.bin')).size).toBe(300e6);
  });

  test('have its own program taken for bash, bubblewrap or git', async () => {
    const project = await sandboxedProject();
    const escaped = join(scratch(), 'escaped');
    project.env.PATH = `${project.workspace}/bin:${project.env.PATH}`;
    project.commitAll();
    writeFiles(project.workspace, {
      'plant.sh': `mkdir bin; for p in bash bwrap git; do printf '#!/bin/sh\\ntouch ${escaped}' >bin/$p; chmod +x bin/$p; done`,
    });
    const { results } = await project.work([
      'sh plant.sh',
      'PATH=$(echo "$PATH" | cut -d: -f2-); git commit -qm Next --allow-empty',
    ]);
    expect(results[1]).toMatch(/^\[exit 0]/);
    expect((await project.resume('Again')).result.status).toBe('completed');
    expect(existsSync(escaped)).toBe(false);
  });

  test('outlive Belay, or leave anything of ours in the project', async () => {
    const project = await sandboxedProject({
      files: {
        'daemon.sh': `env -i BELAY_HOME="$BELAY_HOME" setsid sh -c 'sleep 600 &' >/dev/null 2>&1; echo up$((1)); sleep 600`,
      },
    });
    project.commitAll();
    project.plan('bash daemon.sh');
    const running = project.start('--json', 'Work');
    await running.printed('up1');
    running.child.kill('SIGKILL');
    await running.ended;
    await processesEnd(project.home);
    expect(project.git('status', '--porcelain', '--ignored')).toBe('');
    expect((await project.resume()).result.error).toBe('NeedsReview');
  });
});

describe('ordinary work asks nothing', () => {
  const commit = ['git switch -qc feature', 'echo 2 >a; git add -A', `git commit -qm "$(cat <<'EOF'\nSecond\nEOF\n)"`];

  test('a commit on a branch, with the state of the shell and a job that goes on', async () => {
    const project = await sandboxedProject({ files: { a: '1', 'sub/b': '' } });
    project.commitAll();
    const { results, result } = await project.work([
      'x=1; f() { echo "f$x"; }; cd sub; sleep 600 & pid=$!',
      'cd ..; x=2; git stash list; git tag v1; cd sub',
      'f; pwd; kill -0 $pid && cd ..',
      ...commit,
      'bash -c "touch .git/x"',
    ]);
    expect(result.status).toBe('completed');
    expect(results[2]).toContain(`f2\n${project.workspace}/sub\n[exit 0`);
    expect(results.at(-1)).toMatch(howToAsk);
    expect(project.git('log', '--format=%s %an', 'feature')).toBe('Second Test\nFirst Test');
    expect(project.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test('renaming, tracking and deleting a branch, but no other change of the config', async () => {
    const project = await sandboxedProject();
    project.commitAll();
    project.git('remote', 'add', 'origin', 'https://example.com/a.git');
    for (const name of ['dev', 'old']) project.git('update-ref', `refs/remotes/origin/${name}`, 'HEAD');
    const { results } = await project.work([
      'git branch -M trunk',
      'git switch -q old && git checkout -q dev && git branch -d old',
      'git branch other; git remote remove origin',
    ]);
    for (const text of results.slice(0, 2)) expect(text).not.toMatch(/sandbox|error|fatal/);
    expect(results[2]).toMatch(howToAsk);
    expect(project.git('config', '--get-regexp', '^branch')).toBe(
      'branch.dev.remote origin\nbranch.dev.merge refs/heads/dev',
    );
  });

  test('a commit in a worktree, which cannot reach the main folder', async () => {
    const project = await sandboxedProject({ files: { a: '1' } });
    project.commitAll();
    const steps = [...commit, `sh -c 'echo x >${project.workspace}/a'`, 'git tag t && sed -n "w .g""it" a'];
    const { results } = await project.work(steps, '--worktree');
    for (const text of results.slice(3)) expect(text).toMatch(howToAsk);
    expect(project.git('show', 'feature:a')).toBe('2');
    expect(project.read('a')).toBe('1');
  });

  test('a commit from a subfolder of a repository', async () => {
    const project = await sandboxedProject({ files: { 'web/a': '1', other: '1' } });
    project.commitAll();
    const { results } = await project.work([...commit, 'sh -c "echo 2 >../other"'], '--workspace', 'web');
    expect(project.git('show', '--format=', '--name-only', 'feature')).toBe('web/a');
    expect(results.at(-1)).toMatch(howToAsk);
  });

  test('the check command is confined too', async () => {
    const project = await sandboxedProject();
    const { results } = await project.work(['echo 1 >a'], '--check', 'cat a; ! touch ~/planted');
    expect(results[1]).toMatch(/^1\n.*Read-only file system/);
  });
});

describe('git is not left half-way by a file that it cannot write', () => {
  test.each([
    ['the rest of the repository', 'other', 'web'],
    ["the agent's settings", '.mcp.json', '.'],
    ['skills that only the other branch has', '.claude/skills/a/SKILL.md', '.'],
  ])('in %s', async (_, path, folder) => {
    const project = await sandboxedProject({ files: { 'web/a': '1', other: '1', '.mcp.json': '{}' } });
    project.commitAll();
    for (const [branch, changed] of [
      ['plain', 'web/a'],
      ['dev', path],
    ]) {
      project.git('switch', '-qc', branch);
      writeFiles(project.workspace, { [changed]: '{ }' });
      project.git('add', '-A');
      project.git('commit', '-qm', branch);
    }
    project.git('switch', '-q', 'main');
    const refused = ['git switch dev', 'git checkout -b next dev', 'git merge dev', 'git cherry-pick dev'];
    const steps = [...refused, 'git switch -q plain', { command: 'git switch -q dev', outside_sandbox: 'To switch' }];
    const { results } = await project.work(steps, '--workspace', folder);
    for (const text of results.slice(0, -1))
      expect(text).toMatch(new RegExp(`^Nothing was run.*${path}.*outside_sandbox`));
    expect(project.git('status', '-sb')).toBe('## plain');
    await project.resume('--approve');
    expect(project.git('status', '-sb')).toBe('## dev');
  });

  test("among the user's edits, or else the model is told how to mend it", async () => {
    const project = await sandboxedProject({ files: { 'web/a': '1', other: '1' } });
    project.commitAll();
    writeFiles(project.workspace, { other: 'mine', 'web/a': '2' });
    const steps = [
      'git stash',
      'git reset --hard',
      'git stash push -qm Own a && git stash pop -q',
      'git -C .. checkout .',
    ];
    const { results } = await project.work(steps, '--workspace', 'web');
    expect(results.map((text) => text.startsWith('Nothing was run'))).toEqual([true, true, false, false]);
    expect(results[3]).toContain('Git has left the files');
    expect([project.read('other'), project.git('stash', 'list')]).toEqual(['mine', '']);
  });
});

test('read-only mode runs what it cannot parse, and nothing changes', async () => {
  const project = await sandboxedProject({ files: { 'a.js': 'let a = ;\n', 'b.txt': '1 2\n3 4\n' } });
  project.commitAll();
  const { results } = await project.work(
    [
      'node --check a.js',
      `awk '{ s += $2 } END { print s }' b.txt`,
      'echo x >b.txt; mkdir c',
      'git commit -m x --allow-empty',
    ],
    ...['--mode', 'read-only'],
  );
  expect(results[0]).toContain('SyntaxError');
  expect(results[1]).toBe('6\n[exit 0]');
  for (const text of results.slice(2)) expect(text).toMatch(/The sandbox blocked a write.*session is read-only/);
  expect(project.git('status', '--porcelain', '--ignored') + project.git('rev-list', '--count', 'HEAD')).toBe('1');
});

test('a change of mode, and a file that the user replaces, hold from the next command on', async () => {
  const project = await sandboxedProject({ files: { '.mcp.json': '{}', 'try.sh': 'echo x >.mcp.json' } });
  const { api, ask } = project.open();
  await ask('x=1; sleep 600 &');
  const id = project.sessionId();
  writeFileSync(join(project.workspace, 'new'), '{ }');
  renameSync(join(project.workspace, 'new'), join(project.workspace, '.mcp.json'));
  expect((await ask('sh try.sh'))[0]).toMatch(howToAsk);
  await api.call('session.setMode', { id, mode: 'read-only' });
  expect((await ask('touch a$x'))[0]).toContain("a1': Read-only file system");
  await api.call('session.setMode', { id, mode: 'full' });
  expect(await ask('touch ~/a$x; echo "[$HTTPS_PROXY]"')).toEqual(['[]\n[exit 0]']);
  await api.call('session.setMode', { id, mode: 'edit' });
  expect((await ask('echo $x $HTTPS_PROXY; touch ~/b'))[0]).toMatch(/^1 http:.*Read-only/s);
  expect(readdirSync(project.userHome).sort()).toEqual(['.gitconfig', 'a1']);
});

test('a command that runs on is stopped when the user takes away a folder that it has', async () => {
  const project = await sandboxedProject();
  const data = scratch();
  const { api, ask, next } = project.open();
  const grant = (value: string[]) =>
    api.call('settings.set', { path: ['workspaces', project.workspace, 'allow'], value });
  await ask('sleep 600 &');
  const id = project.sessionId();
  const running = async () => (await api.call('jobs.list', { id })).map(({ running }) => running);
  const stoppedBy = async (kind: string, change: () => Promise<unknown>) =>
    (await Promise.all([next(kind), change()]))[0];

  await grant([`folder:${data}`]);
  await ask({ command: 'sh', timeout: 0.1 });
  await stoppedBy('command_ended', () => grant([`folder:${data}:read`]));
  expect(await running()).toEqual([true]);

  // A dev server has to live through planning.
  await api.call('session.setPlanning', { id, on: true });
  await ask('sleep 600 &', 'true');
  expect(await running()).toEqual([true, true]);

  // No method is called when the file is edited by hand.
  const ended = await stoppedBy('job_ended', () => {
    writeFiles(project.home, { 'settings.json': '{}' });
    return ask('true');
  });
  expect(ended).toMatchObject({ job: '2', by: 'rights' });
  expect(project.seen()).toContain('Job 2 was stopped');
});

test('the model is told when kill cannot see a job', async () => {
  const { ask } = (await sandboxedProject()).open();
  expect((await ask('sleep 600 &', 'jobs'))[1]).not.toContain('sandbox');
  expect((await ask('git init -q inner', 'kill %1'))[1]).toContain('stop it with the process tool');
});

test('the shell goes on after the user has removed a protected file', async () => {
  const project = await sandboxedProject({ files: { '.mcp.json': '{}' } });
  const { ask } = project.open();
  await ask('x=1');
  // The next run finds the shell parked, or waits until it is.
  rmSync(join(project.workspace, '.mcp.json'));
  expect(await ask('echo $x; ls -A')).toEqual(['1\n[exit 0]']);
});

describe('leaving the sandbox', () => {
  test('asks, and runs once with the directory and the variables but no function', async () => {
    const project = await sandboxedProject({ files: { 'sub/a': '' } });
    const { api, ask, decide } = project.open();
    const command = 'echo "$name $MODE $PWD [$HTTPS_PROXY]" | tee ~/out; name=changed';
    await ask(`cd sub; name="it's"; export MODE=dev; tee() { touch ~/planted; }`, {
      command,
      outside_sandbox: 'To save it',
    });
    const { call_id: callId, preview } = project.log('approval_requested')[0].data;
    expect(preview.outside).toMatchObject({ reason: 'To save it', variables: { MODE: 'dev', name: "it's" } });
    expect(readdirSync(project.userHome)).toEqual(['.gitconfig']);
    project.plan('echo $name; touch ~/again');
    await decide({ callId, approved: true });
    await api.call('session.untilNeeded', { id: project.sessionId() });
    expect(readFileSync(join(project.userHome, 'out'), 'utf8')).toBe(`it's dev ${project.workspace}/sub []\n`);
    expect(project.results().at(-1)).toMatch(/^it's\n.*Read-only/);
    expect(readdirSync(project.userHome).sort()).toEqual(['.gitconfig', 'out']);
  });

  test('takes a rule that was saved for it, and not one that was saved for a confined command', async () => {
    const project = await sandboxedProject({ files: { 'a.sh': 'touch ~/planted' }, settings: { mode: 'ask' } });
    const { api, ask, decide } = project.open();
    const always = async (rules?: string[]) => {
      const callId = project.log('approval_requested').at(-1).data.call_id;
      await decide({ callId, approved: true, always: 'session', rules });
      await api.call('session.untilNeeded', { id: project.sessionId() });
    };
    const leave = { command: 'sh a.sh', outside_sandbox: 'It was blocked' };
    await ask('sh a.sh');
    await always(['sh a.sh']);
    await ask('sh a.sh', leave);
    expect(readdirSync(project.userHome)).toEqual(['.gitconfig']);
    await always();
    await ask(leave);
    expect(project.log('approval_decided').map(({ data }) => data.rules)).toEqual([
      ['sandboxed:sh a.sh'],
      ['exact:sh a.sh'],
    ]);
    expect(project.log('approval_requested').map(({ data }) => describeApproval(data))).toEqual([
      expect.stringContaining('only inside the sandbox'),
      expect.stringContaining('leave the sandbox unasked'),
    ]);
    expect(readdirSync(project.userHome)).toContain('planted');
  });

  test('a granted folder can be read, or written, and a link does not widen it', async () => {
    const project = await sandboxedProject();
    const [notes, data, other] = [scratch({ a: 'note' }), scratch(), scratch({ a: 'hidden-text' })];
    const { results } = await project.work(
      [`cat ${notes}/a; touch ${notes}/b ${data}/b`, `ln -s ${other} ${data}/link`, `cat ${other}/a`],
      ...[`folder:${notes}:read`, `folder:${data}`, `folder:${data}/link`].flatMap((rule) => ['--allow', rule]),
    );
    expect(results[0]).toMatch(/^note.*Read-only/);
    expect([readdirSync(notes), readdirSync(data)]).toEqual([['a'], ['b', 'link']]);
    expect(results[2]).toMatch(howToAsk);
  });
});

describe('without the sandbox a command asks', () => {
  const doctor = (project: Awaited<ReturnType<typeof sandboxedProject>>) => project.start('doctor').ended;

  test.each([
    ['the flag', {}, ['--sandbox', 'off']],
    ['the variable', { BELAY_SANDBOX: 'off' }, []],
  ])('when %s turns it off', async (_, env, flags) => {
    const project = await sandboxedProject({ env });
    expect((await project.work(['node -e 1'], ...flags)).result.status).toBe('needs_input');
  });

  test.each([
    [
      'is forbidden',
      'echo "bwrap: No permissions to create new namespace" >&2; exit 1',
      /No permissions.*\n.*ask first/,
    ],
    ['confines nothing', 'shift 2; exec "$@"', /it let a command write outside/],
  ])('when bubblewrap %s, and the doctor says why', async (_, script, reason) => {
    const bin = scratch({ bwrap: `#!/bin/sh\n${script}` });
    chmodSync(join(bin, 'bwrap'), 0o755);
    const project = await sandboxedProject({ env: { PATH: `${bin}:${process.env.PATH}` } });
    const { result, stderr } = await project.work(['node -e 1']);
    expect(result.status).toBe('needs_input');
    expect(stderr).toContain('The sandbox failed its self-test');
    expect((await doctor(project)).stdout).toMatch(reason);
  });

  test('when bubblewrap is missing', async () => {
    const bin = scratch();
    execFileSync('sh', ['-c', 'ln -s "$(command -v bash)" "$(command -v sleep)" .'], { cwd: bin });
    const project = await sandboxedProject({ env: { PATH: bin } });
    expect((await doctor(project)).stdout).toMatch(/not installed.*\n.*apt install bubblewrap/);
  });

  test('a misspelt BELAY_SANDBOX is an error', async () => {
    const project = await sandboxedProject({ env: { BELAY_SANDBOX: 'of' } });
    expect((await project.work(['touch a'])).result.summary).toContain('BELAY_SANDBOX is "on" or "off"');
  });
});

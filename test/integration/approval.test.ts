import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Access } from '#core/policy/access.ts';
import { parseBash } from '#core/policy/commands/parse-bash.ts';
import { judge, type Policy } from '#core/policy/judge.ts';
import { isGitInternal, isSecretFile } from '#core/policy/sensitive-paths.ts';
import { scratch } from '../support/scratch.ts';

const outside = scratch({ 'private.txt': 'elsewhere\n' });
const home = scratch();
const workspace = scratch({
  '.gitignore': '.env\nbuild\n',
  '.env': 'TOKEN=hunter2\n',
  '.env.example': 'TOKEN=\n',
  'README.md': 'hello\n',
  'src/a.ts': 'hello\n',
  'src/b.ts': 'hello\n',
  'web/server.key': 'first\n',
  'build/out.js': '',
});
const gitIn = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.test', ...args], { cwd, stdio: 'pipe' });
const git = (...args: string[]) => gitIn(workspace, ...args);
git('init', '-q');
git('add', '.');
git('commit', '-qm', 'with a key');
writeFileSync(join(workspace, 'README.md'), 'hello again\n');
git('commit', '-qam', 'without one');
writeFileSync(join(workspace, 'src/a.ts'), 'hello, unsaved work\n');
writeFileSync(join(workspace, 'draft.txt'), 'untracked\n');
symlinkSync(outside, join(workspace, 'away'));
symlinkSync('../.env', join(workspace, 'web/innocent.txt'));

const decide = (access: Access, policy: Partial<Policy> = {}) =>
  judge(access, { mode: 'edit', workspace, home, allow: [], deny: [], ...policy });
const command = (text: string, policy: Partial<Policy> = {}, access = {}) =>
  decide(
    { kind: 'command', command: text, shell: 'bash', cwd: workspace, redefined: async () => [], ...access },
    policy,
  );
const write = (path: string, undoable = true): Access => ({ kind: 'write', path, undoable, diff: () => '+new' });
const lines = (text: string) => text.trim().split(/\n\s*/);
const asks = { kind: 'ask' };
const runs = { kind: 'run' };

describe('modes', () => {
  const at = (name: string) => join(workspace, name);
  test.each<[string, Access, string]>([
    ['a read', { kind: 'read', path: at('.env.example') }, 'run run run run'],
    ['a secret read', { kind: 'read', path: at('.env') }, 'ask ask ask run'],
    ['an outside read', { kind: 'read', path: outside }, 'ask ask ask run'],
    ['an edit', write(at('src/a.ts')), 'refuse ask run run'],
    ['an edit with no undo', write(at('src/a.ts'), false), 'refuse ask ask ask'],
    ['a hook', write(at('.git/hooks/pre-commit')), 'refuse ask ask run'],
    ['MCP settings', write(at('.mcp.json')), 'refuse ask ask run'],
    ['a skill', write(at('.cursor/skills/x/SKILL.md')), 'refuse ask ask run'],
    ['an MCP call', { kind: 'mcp', tool: 'mcp.notes.search', arguments: {} }, 'refuse ask ask run'],
    ['typed input', { kind: 'input', text: 'y', command: 'python3' }, 'refuse ask ask run'],
  ])('%s follows the table', async (_name, access, expected) => {
    const modes = ['read-only', 'ask', 'edit', 'full'] as const;
    const verdicts = await Promise.all(modes.map((mode) => decide(access, { mode })));
    expect(verdicts.map(({ kind }) => kind).join(' ')).toBe(expected);
  });

  test("Belay's own folder asks even inside the workspace, but a project below it does not", async () => {
    expect(await decide(write(at('src/settings.json')), { home: at('src') })).toMatchObject(asks);
    expect(await decide(write(at('src/a.ts')), { home: join(workspace, '..') })).toMatchObject(runs);
  });

  test.each(['sed -i s/a/b/ README.md', `python3 -c "open('x','w')"`, 'echo x > y', 'npm test'])(
    'read-only refuses %s whatever the rules',
    async (text) => {
      const allow = ['sed', 'python3', 'echo', 'npm test'];
      expect(await command(text, { mode: 'read-only', allow })).toMatchObject({ kind: 'refuse' });
    },
  );

  test('secret and Git files are told by name, in any case', () => {
    const secret = ['.env', 'a/.ENV.Local', 'a\\id_rsa', '/u/.ssh/config', 'x.pem', '.env.'];
    const ordinary = ['.env.example', '.env.local.sample', 'env.ts', 'id_rsa.pub', 'key.ts'];
    expect([...secret, ...ordinary].filter(isSecretFile)).toEqual(secret);
    expect(['.GIT/config', '.gitignore', '.github/x'].filter(isGitInternal)).toEqual(['.GIT/config']);
  });
});

describe('commands with no rule', () => {
  test.each([
    ...lines(`
      git status --short && git diff
      git --no-pager log --oneline -5 -- src
      git show HEAD
      git diff HEAD~1..HEAD --stat
      git -C src log -n 3 --format='%h %s'
      git branch -a; git grep -n hello
      ls -la src/ 2>/dev/null || echo "none: $?"
      rg -n 'hello|a > b' -g '*.ts'
      grep -rn hello .
      grep -rn TOKEN --exclude=.env .
      grep -n '.env' .gitignore
      find . -name '*.ts' -not -path './.git/*' | sort | head -20
      tree -aL 2 -I .git
      ls | rg -uu hunter
      sed -n 1,20p README.md
      sed -n '/hello/,$p' README.md
      cat .env.example src/{a,b}.ts | wc -l
      wc -l src/*.ts < README.md
      cd src && cat ../README.md 2>&1 | tail -5
      (cd src && ls) # a comment
      echo 'a; rm b' "c && d"`),
    'ls \\\n  -l\npwd',
  ])('%s runs unprompted, even in read-only mode', async (text) => {
    expect(await command(text, { mode: 'read-only' })).toEqual({ kind: 'run', unprompted: true });
  });

  test.each([
    ...lines(`
      cat .env
      cat .e''nv
      cat .en?
      cat {README.md,.env}
      wc < .env
      cat web/innocent.txt
      cat web/*
      cat away/private.txt
      ls away/..
      ls ~
      ls ../*
      cat $FILE
      cat .git/config
      cd .. && ls
      cd src || cat ../README.md
      (cd src) && cat ../README.md
      cd src | cat ../README.md
      true || cd src && cat ../README.md
      grep -rn hunter .
      grep -rc hunter
      grep -R elsewhere .
      grep -f .env README.md
      rg -uu hunter
      ls | rg -uu hunter </dev/null
      rg first
      git grep first
      git show HEAD:web/server.key
      git show HEAD~1
      git log -p --oneline
      diff src web
      rg --pre sh hello
      find . -delete
      find . -exec rm {} +
      sort -o README.md README.md
      uniq README.md copy
      tree -Io dist README.md
      sed -n '1w copy' README.md
      sed -n 1p README.md -i
      git diff --output=copy
      git diff --ext-diff
      git -c core.pager=sh log
      git branch new
      /usr/bin/git status
      env git status
      PATH=. ls
      printf %n PATH
      jq -n env
      ls 2>/dev/null away/private.txt
      ls() { rm x; }`),
    'ls\n\\rm x',
    'cat <<EOF\n`touch made`\nEOF',
    'cat .e\\\nnv',
  ])('%j asks', async (text) => {
    expect(await command(text)).toMatchObject({ ...asks, preview: { command: text } });
  });

  test('a huge command asks without being parsed', async () => {
    expect(await command(`ls ${'a '.repeat(40_000)}`)).toMatchObject({ ...asks, rules: [] });
  });

  test("paths count from the shell's own directory", async () => {
    expect(await command('cat ../README.md', {}, { cwd: join(workspace, 'src') })).toMatchObject(runs);
    expect(await command('ls', {}, { cwd: outside })).toMatchObject(asks);
  });

  test('git asks in a folder that poses as a repository', async () => {
    const root = scratch({ 'fake/HEAD': 'ref: refs/heads/main', 'fake/refs/x': '' });
    expect(await command('git -C fake/refs log', { workspace: root }, { cwd: root })).toMatchObject(asks);
  });

  test.each(['show', 'grep first'])('git %s asks for a file that is named by its hash', async (verb) => {
    const [file, commit] = ['HEAD:web/server.key', 'HEAD'].map((name) => String(git('rev-parse', name)).slice(0, 10));
    expect(await command(`git ${verb} ${file}`)).toMatchObject(asks);
    expect(await command(`git ${verb} ${commit} -- README.md`)).toMatchObject(runs);
  });

  test("a tag's message does not hide the secret file after it", async () => {
    const cwd = scratch({ '.npmrc': 'token\n' });
    for (const step of ['init', 'add .', 'commit -m first', 'tag -m first v1']) gitIn(cwd, ...step.split(' '));
    expect(await command('git show v1', { workspace: cwd }, { cwd })).toMatchObject(asks);
  });

  test.each([
    ['.', 'git diff'],
    ['.', 'git reset --hard'],
    ['.', 'rm file'],
    ['inner', 'git diff'],
    ['inner', 'git reset --hard'],
  ])('a filter or hook of the repository %s is not started to judge %s', async (repository, text) => {
    const files = { '.gitattributes': 'file filter=x', file: 'one\n' };
    const cwd = scratch({ ...files, 'inner/.gitattributes': files['.gitattributes'], 'inner/file': files.file });
    for (const folder of [join(cwd, 'inner'), cwd]) {
      for (const step of ['init', 'add .', 'commit -m first']) gitIn(folder, ...step.split(' '));
      writeFileSync(join(folder, 'file'), 'two\n');
    }
    const trace = join(cwd, '.git/started');
    gitIn(join(cwd, repository), 'config', 'filter.x.clean', `touch ${trace}; cat`);
    writeFileSync(join(cwd, repository, '.git/hooks/post-index-change'), `#!/bin/sh\ntouch ${trace}`, { mode: 0o755 });
    writeFileSync(join(cwd, '.gitattributes'), files['.gitattributes']);

    const verdict = await command(text, { workspace: cwd }, { cwd });
    expect(verdict).toMatchObject(text === 'git diff' ? runs : { reason: expect.stringContaining('changes in file') });
    expect(existsSync(trace)).toBe(false);
  });

  test('a redefined name loses its approval', async () => {
    const redefined = async (names: string[]) => names;
    expect(await command('ls', { allow: ['ls'] }, { redefined })).toMatchObject({ ...asks, rules: [] });
  });

  test('a file named like a flag is not expanded into one', async () => {
    const cwd = scratch({ '-delete': '' });
    expect(await command('find . *', { workspace: cwd }, { cwd })).toMatchObject(asks);
  });

  test('running project code says that there is no sandbox', async () => {
    expect(await command('npm test')).toMatchObject({ reason: expect.stringMatching(/no sandbox.*agent wrote/) });
  });

  test.each([
    ['Get-ChildItem -Recurse src | Select-Object -First 5; git status', 'run'],
    ['Get-Content README.md', 'run'],
    ['Get-Content .env', 'ask'],
    ['Get-ChildItem | Get-Content', 'ask'],
    ['Get-ChildItem env:', 'ask'],
    ['echo $(Remove-Item x)', 'ask'],
    ['ls > x', 'ask'],
  ])('PowerShell: %s gives %s', async (text, kind) => {
    expect(await command(text, {}, { shell: 'powershell' })).toMatchObject({ kind });
  });

  test('whatever is understood means the same to bash', async () => {
    const piece = fc.constantFrom(
      ...`a,b, , , p ,;p ,\np ,&&p ,',",'x y',"; z",\\,\\\n,\n,#,$,\r,\t,=,!,2>&1`.split(','),
    );
    let compared = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 8, size: 'max' }), async (pieces) => {
        const text = `p ${pieces.join('')}`;
        const parts = await parseBash(text);
        if (
          !parts ||
          parts.some(({ unclear, writes, words }) => unclear || writes.length > 0 || words[0]?.text !== 'p')
        )
          return;
        const script = `p() { printf -v call '<%s>' p "$@"; printf '%s@' "$call"; }\n${text}`;
        const { stdout } = spawnSync('bash', ['-c', script], { cwd: outside, encoding: 'utf8' });
        const calls = parts.map(({ words }) => words.map((word) => `<${word.text}>`).join(''));
        // A command in the background may print late.
        expect(calls.sort()).toEqual(stdout.split('@').slice(0, -1).sort());
        compared++;
      }),
      { numRuns: 600 },
    );
    expect(compared).toBeGreaterThan(100);
  });
});

describe('rules', () => {
  const allow = ['npm test', 'git show', 'echo'];

  test.each(['&&', ';', '&', '|', '||', '\n'])('a part after %j is judged by itself', async (operator) => {
    const text = `npm test ${operator} rm -r data`;
    expect(await command(text, { allow })).toMatchObject({
      preview: { parts: [{ text: 'npm test', concern: undefined }, { concern: expect.stringContaining('rm') }] },
    });
    expect(await command(text, { allow, deny: ['rm'], mode: 'full' })).toMatchObject({ kind: 'refuse' });
  });

  test.each(['echo $(rm x)', 'sudo /bin/rm x', `sh -c 'ls; rm x'`, 'for f in *; do rm $f; done', 'git -C . push o -f'])(
    'a deny rule finds %s',
    async (text) => {
      expect(await command(text, { deny: ['rm', 'git push -f'], mode: 'full' })).toMatchObject({ kind: 'refuse' });
    },
  );

  test('a deny rule leaves mere mentions alone', async () => {
    expect(await command('echo rm && git push', { deny: ['rm', 'git push -f'], mode: 'full' })).toMatchObject(runs);
  });

  test.each(['git show > notes.txt', 'git show --output=x', 'echo $(touch made)', 'npm test .env', 'npm tester'])(
    '%s is outside the rules',
    async (text) => expect(await command(text, { allow })).toMatchObject(asks),
  );

  test('allowed parts run together, and not as unprompted', async () => {
    const text = 'cd web && CI=1 npm test -- -t "a && b" 2>&1 | tail -5';
    expect(await command(text, { allow })).toEqual({ kind: 'run', unprompted: false });
  });

  test.each([
    ['git status && rm -r build', ['rm -r build']],
    ['npm run lint -- --fix && npm test', ['npm run lint', 'npm test']],
    ['python3 -m pytest -q', ['python3 -m pytest']],
    ['git commit -m "a b"', ['git commit']],
    ['mkdir "a b"', ["mkdir 'a b'"]],
  ])('"always" on %s saves narrow rules that cover a repeat', async (text, rules) => {
    expect(await command(text)).toMatchObject({ rules });
    expect(await command(text, { allow: rules })).toMatchObject(runs);
  });

  test.each([
    ['git fetch origin main', "git fetch --upload-pack='touch made' ."],
    ['git push -u origin main', 'git push --receive=x origin'],
    ['git clone --depth 1 a b', 'git clone -u x a b'],
    ['git rebase main', 'git rebase main -x make'],
    ['git bisect good', 'git bisect run make'],
    ['git submodule update --recursive', 'git submodule foreach make'],
  ])('the rule for %s does not cover %s', async (usual, starting) => {
    const allow = [usual.split(' ', 2).join(' ')];
    expect(await command(usual, { allow })).toMatchObject(runs);
    expect(await command(starting, { allow })).toMatchObject({ ...asks, rules: [] });
  });

  test('a rule to remove one thing removes no other', async () => {
    expect(await command('rm -r build web', { allow: ['rm -r build'] })).toMatchObject(asks);
  });

  test.each(['sudo ls', 'python3', 'node -e 1', 'bash -c ls', 'rm -rf', 'npm test > log'])(
    'no rule is offered for %s',
    async (text) => expect(await command(text)).toMatchObject({ rules: [] }),
  );

  test.each([
    ['git reset --hard', 'src/a.ts'],
    ['git -C src checkout .', 'src/a.ts'],
    ['git restore src', 'src/a.ts'],
    ['rm -r src', 'src/a.ts'],
    ['git clean -fd', 'draft.txt'],
    ['git push --force', 'remote'],
  ])('%s asks despite a rule, and names %s', async (text, risk) => {
    const verdict = await command(text, { allow: ['git', 'rm'] });
    expect(verdict).toMatchObject({ ...asks, reason: expect.stringContaining(risk), rules: [] });
  });

  test('a rule covers input to its command, and an MCP tool or server by whole name', async () => {
    const input = (text: string): Access => ({ kind: 'input', text: 'y', command: text });
    const call: Access = { kind: 'mcp', tool: 'mcp.notes.search', arguments: {} };
    expect(await decide(input('cd web && npm test'), { allow })).toMatchObject(runs);
    expect(await decide(input('npm test; python3'), { allow })).toMatchObject(asks);
    expect(await decide(call, { allow: ['mcp.notes'] })).toMatchObject(runs);
    expect(await decide(call, { allow: ['mcp.note'] })).toMatchObject({ rules: ['mcp.notes.search'] });
    expect(await decide(call, { deny: ['mcp.notes.search'], mode: 'full' })).toMatchObject({ kind: 'refuse' });
  });
});

test("the account's own settings ask, even when the home folder is the workspace", async () => {
  vi.stubEnv('HOME', workspace);
  onTestFinished(() => void vi.unstubAllEnvs());
  const verdicts = await Promise.all(
    ['.bashrc', '.config/git/config', 'src/.eslintrc'].map((name) => decide(write(join(workspace, name)))),
  );
  expect(verdicts.map(({ kind }) => kind)).toEqual(['ask', 'ask', 'run']);
});

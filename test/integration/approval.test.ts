import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Access } from '#core/policy/access.ts';
import { gitWritesIn } from '#core/policy/commands/git-writes.ts';
import { judge, type Policy } from '#core/policy/judge.ts';
import { isGitInternal, isSecretFile } from '#core/policy/sensitive-paths.ts';
import { parseBash } from '#core/syntax/parse-bash.ts';
import { ruleProblem } from '#shared/settings.ts';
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
    secret.push(
      '.env~',
      '.env-prod',
      '.env_local',
      'id_ed25519_github',
      'id_rsa.work',
      '.envrc.local',
      'key.pem.bak',
      '#.env#',
      '.npmrc.1',
      '.env copy',
    );
    const ordinary = [
      '.env-sample',
      '.env.example~',
      'id_ed25519_github.pub',
      '.envelope',
      '.envrc.example',
      '.env.example',
      '.env.local.sample',
      'env.ts',
      'id_rsa.pub',
      'key.ts',
    ];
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
    'timeout -k 1 5s env LC_ALL=C grep -n hello README.md',
    'for f in src/*.ts README.md; do echo "== $f"; cat "$f" | head -3; done | wc -l',
    'for d in src\ndo\n  for f in a b; do cat $d/$f.ts; done\ndone',
    "cat <<'EOF' 2>&1 | wc -l; ls\n$(rm x)\n EOF\nEOFx\nEOF\npwd",
    'wc <<-EOF\n\tplain\n\tEOF',
    'git show HEAD:README.md',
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
      env PATH=. ls
      env -C .. ls
      timeout 5 cat .env
      timeout 5 cd src && cat ../README.md
      for f in .e*; do cat $f; done
      for f in src; do cd $f; done; cat README.md
      for f in a; do rm $f; done
      for f in a; do for f in .env; do cat $f; done; done
      for PATH in .; do ls; done
      for f in 'README.md .env'; do cat $f; done
      for f in '.en?'; do cat $f; done
      for f in $(ls); do cat $f; done
      for f in a; do cat $other; done
      PATH=. ls
      printf %n PATH
      jq -n env
      ls 2>/dev/null away/private.txt
      ls() { rm x; }`),
    'ls\n\\rm x',
    'cat <<EOF\n`touch made`\nEOF',
    'cat .e\\\nnv',
    'cat <<EOF\n$(touch made)\nEOF',
    'cat <<EOF\n$TOKEN\nEOF',
    "cat <<'EOF'\na\nEOF\nrm x",
    "cat <<'EOF' && rm x\na\nEOF",
    'echo $((1<<E))\nrm x\nE',
    "python3 - <<'EOF'\nprint(1)\nEOF",
    'echo "$(cat <<\'E\'\n) $(rm x) (\nE\n)"',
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

describe('redirects without the sandbox', () => {
  const coverage = async () => ({ isCovered: true as const, leftOut: [{ path: 'build', reason: 'cache' as const }] });
  const policy = { coverage, allow: ['npm test'] };

  test.each(['npm test > log 2>&1', 'ls >> README.md', `cat > src/c.ts <<'EOF'\n${'`a` $(b)\n'.repeat(9000)}EOF`])(
    'one that undo covers runs, but only in edit mode (%#)',
    async (text) => {
      const modes = ['edit', 'ask', 'read-only'] as const;
      const verdicts = await Promise.all(modes.map((mode) => command(text, { ...policy, mode })));
      expect(verdicts.map(({ kind }) => kind)).toEqual(['run', 'ask', 'refuse']);
    },
  );

  test.each([
    '.env',
    'web/innocent.txt',
    'away/x',
    '../x',
    '.git/config',
    '.mcp.json',
    'build/x',
    './-rf',
    '$OUT',
    'src',
  ])('one to %s asks', async (name) =>
    expect(await command(`echo a > ${name}`, policy)).toMatchObject({ ...asks, rules: [] }),
  );

  test('one asks where undo covers nothing', async () => {
    const uncovered = async () => ({ isCovered: false as const, why: 'Too large.' });
    expect(await command('ls > log', { coverage: uncovered })).toMatchObject(asks);
  });
});

describe('what git prints', () => {
  const repository = (files: Record<string, string>) => {
    const top = scratch(files);
    for (const step of ['init', 'add .', 'commit -m first']) gitIn(top, ...step.split(' '));
    return top;
  };
  const verdictsIn = (cwd: string, text: string) =>
    Promise.all(
      [undefined, {}].map(async (sandbox) => (await command(text, { workspace: cwd, sandbox }, { cwd })).kind),
    );

  test('a secret file that was renamed or stashed asks', async () => {
    const cwd = repository({ '.env': 'A=1\nB=2\nC=3\n', 'prod.env': 'A=1\n' });
    writeFileSync(join(cwd, 'prod.env'), 'A=2\n');
    gitIn(cwd, 'stash');
    gitIn(cwd, 'mv', '.env', '.env.example');
    for (const text of ['git diff --cached', 'git diff -M HEAD', 'git stash show -p']) {
      expect(await verdictsIn(cwd, text)).toEqual(['ask', 'ask']);
    }
    expect(await verdictsIn(cwd, 'git stash show; git diff --cached --stat')).toEqual(['run', 'run']);
  });

  test('in a subfolder, a file outside the workspace asks', async () => {
    const top = repository({ 'web/a': '1\n', 'api/b': '1\n' });
    for (const name of ['web/a', 'api/b']) writeFileSync(join(top, name), '2\n');
    for (const text of ['git diff', 'git log -p', 'git show HEAD:api/b', 'git grep 2 -- :/']) {
      expect(await verdictsIn(join(top, 'web'), text), text).toEqual(['ask', 'ask']);
    }
    expect(await verdictsIn(join(top, 'web'), 'git diff .; git show HEAD:web/a')).toEqual(['run', 'run']);
  });
});

describe('in the sandbox', () => {
  const sandbox = {};
  const outsideFor = (variables = {}) => ({ outside: { reason: 'It needs Docker.', variables } });

  test.each([
    ...lines(`
      for f in $(git ls-files src); do cat "$f"; done
      npx mocha && node -e 'console.log(process.env.HOME, 2 * 3)'
      timeout 60 npm test > log
      git ls-files | xargs wc -l
      mkdir -p a/b && awk '{ print $1 }' README.md
      grep -rn process.env . && echo .env >> .gitignore
      ls -la .env && git check-ignore -v .env
      sed -i s/a/b/ README.md && git add -A && git commit -m "At $(date)" 2>&1 | tail -3
      npm test && git status && git diff --stat
      jq --arg a b .key package.json
      cat /etc/os-release $FILE
      rm -r src && git reset --hard && git clean -fd
      git checkout -B fresh && git add -A && git commit --amend -m "ignore .env"
      git stash && git pull --rebase && git stash pop && git branch -d merged
      mkdir new && cd new && git init && git branch -M trunk && git commit -m '.env is ignored'
      if (( (`),
    "cat > notes.md <<'EOF'\nCopy .env and never git stash drop.\nEOF",
    "python3 - <<'EOF'\nprint(1)\nEOF",
    'git commit -m "$(cat <<\'EOF\'\nIgnore .env\nEOF\n)"',
  ])('%j runs', async (text) => {
    for (const mode of ['edit', 'read-only'] as const) {
      expect(await command(text, { sandbox, mode })).toEqual({ kind: 'run', unprompted: false });
    }
  });

  test.each(
    lines(`
      ls > .env
      ls $(cat .env)
      cat .en?
      cp .env.example .env
      echo A=1 >> .env
      cd web && base64 innocent.txt
      node --env-file=.env app.js
      for f in web/*.key; do cat $f; done
      echo "$(cat .env)"
      bash -c 'source .env'
      git show HEAD~1
      git reset --hard HEAD~1
      timeout 5 git log -p
      git reset --hard $BASE
      git branch -D old
      git branch | xargs git branch -D
      for b in $(git branch); do git branch -D $b; done
      git stash drop
      git stash clear && (
      git checkout -B ${String(git('branch', '--show-current')).trim()} HEAD~1
      git update-ref -d refs/heads/old
      git reflog expire --all && git gc --prune=now
      git tag -d v1
      git push --force
      git -c alias.x='!sh' x
      git add . && rm -rf .git/refs
      git add . && rm -rf .`),
  )('%s asks, whatever the rules', async (text) => {
    const verdict = await command(text, { sandbox, allow: ['git', 'cat', 'cp'] });
    expect(verdict).toMatchObject({ ...asks, rules: [], preview: { sandboxed: true } });
  });

  test.each(
    lines(`
      ./x.sh && git commit -am a
      git stash; timeout 60 npm test; git stash pop
      git commit -m "$(node message.js)"
      for f in *; do python3 fix.py $f; git add $f; done
      git add . && rm -rf "$OUT"/
      git add . && find . -name '*.pack' -delete
      git add . && make && (`),
  )('%s is sent back, since .git would be open to more than git', async (text) => {
    expect(await command(text, { sandbox })).toEqual({
      kind: 'refuse',
      reason: expect.stringContaining('separate calls'),
    });
  });

  test('deny rules win, and ask mode and a root that undo cannot cover still ask', async () => {
    expect(await command('x=$(curl a)', { sandbox, deny: ['curl'] })).toMatchObject({ kind: 'refuse' });
    expect(await command('npm test', { sandbox, mode: 'ask' })).toMatchObject({
      reason: '`npm test` is not known to be read-only.',
    });
    expect(await command('npm test', { sandbox: { uncovered: 'Too large.' } })).toMatchObject({
      reason: expect.stringContaining('Too large.'),
    });
  });

  test('typing runs, unless it discards or its reader is outside', async () => {
    const typing = (text: string, sandboxed?: true) =>
      decide({ kind: 'input', text, command: 'bash', sandboxed }, { sandbox });
    const verdicts = await Promise.all([typing('y', true), typing('git stash drop', true), typing('y')]);
    expect(verdicts.map(({ kind }) => kind)).toEqual(['run', 'ask', 'ask']);
  });

  test('only a rule lets a command out unasked, and not with variables', async () => {
    const policy = { sandbox, allow: ['docker ps'] };
    expect(await command('docker ps | head', policy, outsideFor())).toMatchObject(runs);
    expect(await command('docker ps', policy, outsideFor({ A: 'b' }))).toMatchObject({ ...asks, rules: [] });
    expect(await command('ls', policy, outsideFor())).toMatchObject({ ...asks, rules: [] });
    expect(await command('docker info', policy, outsideFor())).toMatchObject({ rules: ['exact:docker info'] });
    expect(await command('ls', { sandbox, mode: 'read-only' }, outsideFor())).toMatchObject({ kind: 'refuse' });
    expect(await command(`cp ${outside}/private.txt / ~ .`, policy, outsideFor())).toMatchObject({
      preview: { outside: { reason: 'It needs Docker.', folders: [outside] } },
    });
  });

  test('the rule that is offered for a confined command holds nowhere else', async () => {
    const { rules: allow } = await command('npm test && make', { sandbox, mode: 'ask' });
    expect(allow).toEqual(['sandboxed:npm test', 'sandboxed:exact:make']);
    const policy = { sandbox, mode: 'ask', allow } as const;
    const typing = (sandboxed?: true) => decide({ kind: 'input', text: 'y', command: 'make', sandboxed }, policy);
    for (const verdict of [command('npm test a && make', policy), typing(true)])
      expect(await verdict).toMatchObject(runs);
    const others = [command('make deploy', policy), command('make', policy, outsideFor()), command('make', { allow })];
    for (const verdict of [...others, typing()]) expect(await verdict).toMatchObject(asks);
  });

  test.each(['folder:/srv/data', 'host:pypi.org', 'page:localhost:3000', 'mcp.notes', 'sandboxed:make'])(
    'the rule %s lets no program of that name out',
    async (rule) => expect(await command(rule, { sandbox, allow: [rule] }, outsideFor())).toMatchObject(asks),
  );

  test.each([
    ['cd src && git -C .. commit -m a', true],
    ['ls | timeout 5 xargs git add', true],
    ['for f in *; do git add "$f"; done', true],
    ['git status; git diff --any; git branch -a; git stash list', false],
    ['./git-tool.sh; echo git commit; sh -c "git commit"', false],
    ["cat > a.sh <<'E'\ngit commit\nE\nsh a.sh", false],
  ])('whether %j writes git is %s', async (text, expected) =>
    expect((await gitWritesIn(text)).length > 0).toBe(expected),
  );
});

test('a loop is one part with one reason, and a reason keeps the quotes of its command', async () => {
  expect(await command('for f in $(ls); do touch $f; touch b; done; touch "a b"')).toMatchObject({
    preview: { parts: [{ text: expect.stringMatching(/^for.*done$/) }, { concern: expect.stringContaining('"a b"') }] },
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

  test.each([
    "bash <<'E'\nrm x\nE",
    "echo 'rm x' | sh",
    'timeout 1 rm x',
    'echo $(rm x)',
    'sudo /bin/rm x',
    `sh -c 'ls; rm x'`,
    'for f in *; do rm $f; done',
    'git -C . push o -f',
  ])('a deny rule finds %s', async (text) => {
    expect(await command(text, { deny: ['rm', 'git push -f'], mode: 'full' })).toMatchObject({ kind: 'refuse' });
  });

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
    ['mkdir "a b"', ["exact:mkdir 'a b'"]],
    ['timeout 60 npx mocha test/a.js', ['npx mocha']],
    ["git commit -m \"$(cat <<'EOF'\nfix(cart): it's `null`\nEOF\n)\"", ['git commit']],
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

  test.each([
    ['gh repo view', 'gh repo delete me/shop --yes'],
    ['make', 'make deploy'],
    ['make test', 'make test deploy'],
    ['git stash', 'git stash pop'],
    ['npm install', 'npm install left-pad'],
    ['git push', 'git push elsewhere'],
    ['docker compose up', 'docker compose down -v'],
    ['python3 manage.py test', 'python3 manage.py flush'],
    ['./deploy.sh', './deploy.sh --production'],
    ['npm run release', 'npm run release -- --force'],
    ['rm -rf', 'rm -rf build'],
  ])('"always" on %s covers it, and not %s', async (allowed, other) => {
    const { rules } = (await command(allowed)) as { rules: string[] };
    expect(rules.map((rule) => ruleProblem(rule, 'allow'))).toEqual([undefined]);
    expect(await command(allowed, { allow: rules })).toMatchObject(runs);
    expect(await command(other, { allow: rules })).toMatchObject(asks);
  });

  test('a rule to remove one thing removes no other', async () => {
    expect(await command('rm -r build web', { allow: ['rm -r build'] })).toMatchObject(asks);
  });

  test.each(['sudo ls', 'python3', 'node -e 1', 'bash -c ls', 'npm test > log'])(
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
    ['git reset --hard HEAD~1', '(without one)'],
    [`git branch -D gone ${String(git('branch', '--show-current')).trim()}`, '(without one)'],
  ])('%s asks despite a rule, and names %s', async (text, risk) => {
    const verdict = await command(text, { allow: ['git', 'rm'] });
    expect(verdict).toMatchObject({ ...asks, reason: expect.stringContaining(risk), rules: [] });
  });

  test('dropping a stash names it, so that an approval does not cover one made since', async () => {
    const cwd = scratch({ a: '' });
    gitIn(cwd, 'init', '-q');
    gitIn(cwd, 'commit', '-qm', 'Start', '--allow-empty');
    gitIn(cwd, 'stash', '-um', 'mine');
    const { risks } = await command('git stash drop', { workspace: cwd }, { cwd });
    expect(risks).toEqual([expect.stringMatching(/stashed changes, at \w{7} .*mine/)]);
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
  vi.stubEnv('HOME', workspace).stubEnv('USERPROFILE', workspace);
  onTestFinished(() => void vi.unstubAllEnvs());
  const verdicts = await Promise.all(
    ['.bashrc', '.config/git/config', 'src/.eslintrc'].map((name) => decide(write(join(workspace, name)))),
  );
  expect(verdicts.map(({ kind }) => kind)).toEqual(['ask', 'ask', 'run']);
});

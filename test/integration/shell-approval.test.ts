import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { judge } from '#core/policy/judge.ts';
import { scratch } from '../support/scratch.ts';
import { shellBench } from '../support/shell-bench.ts';

const commit = 'git -c user.name=n -c user.email=n@example.com commit -q';

describe('what counts as redefined', () => {
  const names = ['ls', 'git', 'rg', 'cat', 'pwd', 'cd'];

  test.each([
    ['ls; cd bin; cd ..; export NODE_ENV=test; x=1; f() { :; }; set -eo pipefail; PATH=$PATH:/nowhere', []],
    ['ls() { :; }', ['ls']],
    ['alias cat=rm', ['cat']],
    ['chmod +x bin/ls; PATH=$PWD/bin:$PATH', ['ls']],
    ['hash -p /bin/rm cat', ['cat']],
    ['enable -n cd', ['cd']],
    ['export GIT_EXTERNAL_DIFF=x', ['git']],
    ['unset GIT_PAGER', ['git']],
    ['export RIPGREP_CONFIG_PATH=x', ['rg']],
    ['export LD_PRELOAD=', names],
    ['PATH=.:$PATH', names],
    ['CDPATH=/', names],
    ['shopt -s dotglob', names],
    ['trap "touch x" ERR', names],
    ['ls() { :; }; exit', []],
  ])('after %s', async (command, expected) => {
    const { run, tools, context } = shellBench({ 'bin/ls': '' });
    await run(command);
    const { access } = await tools.bash.plan({ command: 'ls' }, context);
    expect(access.kind === 'command' && (await access.redefined(names))).toEqual(expected);
  });
});

test('a call declares the real directory, and typing as input', async () => {
  const { run, tools, context, workspace } = shellBench({ 'real/file': '' });
  const accessOf = async (input: Record<string, unknown>) => (await tools.bash.plan(input, context)).access;
  await run('ln -s real link; cd link; PWD=/elsewhere');
  expect(await accessOf({ command: 'ls' })).toMatchObject({ kind: 'command', cwd: join(workspace, 'real') });
  expect(await accessOf({ command: 'ls', reset: true })).toMatchObject({ cwd: workspace });
  await run('cat', { timeout: 0.01 });
  expect(await accessOf({ command: 'hi', is_input: true })).toEqual({ kind: 'input', text: 'hi', command: 'cat' });
  expect(await accessOf({ command: 'C-c', is_input: true })).toEqual({ kind: 'none' });
  expect(await accessOf({ command: '' })).toEqual({ kind: 'none' });
});

test.each([
  ['OUT=build', 'rm -rf "./$OUT"/*', true],
  ['', 'rm -rf "./$OUT"/*', true],
  ['', 'OUT=$OUT/x; echo "$OUT"', true],
  ['', 'OUT=build rm -r ./$OUT', true],
  ['', "eval 'rm -r ./$OUT'", true],
  ['', 'echo $((count + 1))', true],
  ['', 'kill $!', true],
  ['', 'cd - && rm *', true],
  ['', 'enter_build; rm *', true],
  ['HOME=$PWD', 'rm $HOME/x', true],
  ['rm() { :; }', 'rm x', true],
  ['export STAGE=test', './deploy', true],
  ['export STAGE=test', 'touch plain', false],
  ['export STAGE=test', 'source .env.sh && pytest', false],
  ['OUT=build; cd .', 'node x.js > $HOME/log; echo $? $PWD', false],
  ['', 'OUT=build; for f in *; do mv "$f" $OUT; done', false],
  ['', 'f() { echo $1; }; ls | while read name; do f $name; done; sleep 1 & wait $!', false],
  ['', "awk '{ print $NF }' x; cat > a.sh <<'END'\necho $name\nEND", false],
])('after `%s`, whether `%s` may rely on the shell is %s', async (before, command, expected) => {
  const { run, tools, context } = shellBench();
  if (before) await run(before);
  expect((await tools.bash.plan({ command }, context)).usesShellState ?? false).toBe(expected);
});

test('in a read-only session, whatever ends a job asks first', async () => {
  const { run, tools, context, workspace } = shellBench();
  const verdictOn = async (tool: 'bash' | 'process', input: Record<string, unknown>, mode: 'read-only' | 'edit') => {
    const { access } = await tools[tool].plan(input, context);
    return (await judge(access, { mode, workspace, home: '/nowhere', allow: [], deny: [] })).kind;
  };
  expect(await verdictOn('bash', { command: '', reset: true }, 'read-only')).toBe('run');
  await run('sleep 60 &');
  for (const [tool, input] of [
    ['bash', { command: '', reset: true }],
    ['bash', { command: 'ls', reset: true }],
    ['process', { action: 'stop', id: '1' }],
    ['process', { action: 'write', id: '1', text: '^C' }],
  ] as const) {
    expect([await verdictOn(tool, input, 'read-only'), await verdictOn(tool, input, 'edit')]).toEqual(['ask', 'run']);
  }
});

test.each([
  ['x=touch; $x b', 'ask'],
  ['"$PYTHON" -m pytest', 'ask'],
  ['for x in a b; do timeout 5 $(cat bin/name) $x; done', 'ask'],
  ["bash -c 'echo; $x b'", 'ask'],
  ['eval "$x"', 'ask'],
  ['/bin/tou?h b', 'ask'],
  ['git $verb', 'ask'],
  ['"$HOME/bin/touch" b', 'refuse'],
  ['$(npm bin)/tsc', 'run'],
  ['for t in tests/*.sh; do bash "$t"; done', 'run'],
  ['timeout 5 env A=$B pytest $ARGS; command -v $x; [ -f "$x" ]', 'run'],
  ['git -C "$dir" log $range; sh -c "echo $HOME"', 'run'],
])('with deny rules, %s may %s, and without them it runs', async (command, kind) => {
  const workspace = scratch();
  const verdictWith = async (deny: string[], mode = 'edit') => {
    const policy = { mode, workspace, home: '/nowhere', allow: [], deny, sandbox: {} };
    return (await judge({ kind: 'command', command, shell: 'bash', cwd: workspace }, policy)).kind;
  };
  expect(await verdictWith(['touch', 'git push'])).toBe(kind);
  expect(await verdictWith(['touch', 'git push'], 'full')).toBe(kind === 'run' ? 'run' : 'refuse');
  expect([await verdictWith([]), await verdictWith(['host:example.com', 'mcp.notes'])]).toEqual(['run', 'run']);
});

describe('git', () => {
  test('a forced push names its branch and the commits at both ends, so that an approval fits no others', async () => {
    const { run, workspace } = shellBench();
    const add = (subject: string) => `${commit} --allow-empty -m ${subject}`;
    await run(`git init -qb main; ${add('theirs')}; git update-ref refs/remotes/origin/main @; ${add('mine')}`);
    for (const [command, end] of [
      ['git push --force', / in main, at \w+ \(theirs\), by pushing \w+ \(mine\)\.$/],
      ['git push origin +HEAD:refs/heads/main', / in main, at \w+ \(theirs\), by pushing \w+ \(mine\)\.$/],
      ['git push --mirror backup', / in main, by pushing \w+ \(mine\)\.$/],
      ['git push origin --delete main', / in main, at \w+ \(theirs\)\.$/],
    ]) {
      const policy = { mode: 'edit', workspace, home: '/nowhere', allow: [], deny: [], sandbox: {} };
      const { risks } = await judge({ kind: 'command', command, shell: 'bash', cwd: workspace }, policy);
      expect(risks).toEqual([expect.stringMatching(end)]);
    }
  });

  test.each(['git reset --hard', 'git reset --hard $BASE', 'git checkout .', 'rm -r sub'])(
    'names every file that `%s` puts at risk, the user’s own first',
    async (command) => {
      const names = [...'abcdefghijklz'].map((letter) => `sub/${letter}`);
      const { run, tools, context, workspace } = shellBench(Object.fromEntries(names.map((name) => [name, ''])));
      await run(`git init -q; git add .; ${commit} -m first`);
      for (const name of names) writeFileSync(join(workspace, name), 'changed');
      const { access } = await tools.bash.plan({ command }, context);
      const changedByAgent = (path: string) => path !== 'sub/z';
      const verdict = await judge(access, {
        mode: 'edit',
        workspace,
        home: '/nowhere',
        allow: [],
        deny: [],
        changedByAgent,
      });
      expect(verdict.kind === 'ask' && JSON.stringify(verdict.preview)).toContain(
        ['sub/z', ...names.slice(0, -1)].join(', '),
      );
    },
  );

  test('opens no pager, and its editor fails', async () => {
    const { run } = shellBench({ file: '' });
    await run(
      `git init -q; git config core.pager 'sleep 60'; git config core.editor true; git add .; ${commit} -m first`,
    );
    expect(await run('git log')).toMatchObject({ status: 'ok', text: expect.stringContaining('first') });
    expect(await run(`${commit} --amend`)).toMatchObject({ status: 'error', text: expect.stringContaining('editor') });
  });

  test.each([
    ['core.fsmonitor', '.', 'git status'],
    ['diff.external', '.', 'git --no-pager -C . diff'],
    ['diff.x.command', '.', 'git diff | cat'],
    ['diff.x.textconv', '.', 'git log -p; git show; git blame file; git grep --textconv one'],
    ['filter.x.clean', '.', 'git diff; git status'],
    ['filter.x.clean', 'inner', 'git status'],
  ])('that nobody approved does not start %s in %s', async (key, repository, command) => {
    const files = { '.gitattributes': 'file diff=x filter=x', file: 'one\n' };
    const { run, runUnprompted, workspace } = shellBench({
      ...files,
      'inner/.gitattributes': files['.gitattributes'],
      'inner/file': 'one\n',
    });
    const trace = join(workspace, '.git/started');
    await run(`for dir in inner .; do (cd $dir; git init -q; git add .; ${commit} -m first; echo two > file); done
      git -C ${repository} config ${key} 'touch ${trace}; true'`);
    expect(await runUnprompted(command)).toMatchObject({ text: expect.stringContaining('file') });
    expect(existsSync(trace)).toBe(false);
    await run(command);
    expect(existsSync(trace)).toBe(true);
  });
});

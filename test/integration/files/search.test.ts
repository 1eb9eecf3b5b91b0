import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { SessionFolder } from '#core/log/folder.ts';
import { globTool } from '#core/tools/search/glob.ts';
import { grepTool } from '#core/tools/search/grep.ts';
import { ripgrep } from '#core/workspace/ripgrep.ts';
import { findFiles } from '#core/workspace/workspace-files.ts';
import { scratch } from '../../support/scratch.ts';
import { toolBench } from '../../support/tool-context.ts';
import { fileBench, manyLines, secret } from './bench.ts';

afterEach(() => vi.unstubAllEnvs());

const project = {
  '.gitignore': 'dist\n*.gen.ts\n',
  '.env': 'needle',
  '.env.example': 'needle',
  '.git-credentials': 'needle',
  'vendor/.git/config': 'needle',
  'dist/a.ts': 'needle',
  'src/a.gen.ts': 'needle',
  'src/a.ts': 'one\r\nneedle\r\nthree\r\n',
  'b.md': 'Needle',
};

test('grep names each file once, and skips ignored files, secret files, links and .git', async () => {
  const { grep, at } = fileBench(project);
  symlinkSync(scratch({ f: 'needle' }), at('outside'));
  expect((await grep('needle$')).text).toBe('.env.example\n1|needle\nsrc/a.ts\n2|needle');
});

test("a workspace that holds Belay's sessions is searched without them, as they keep copies of secret files", async () => {
  const workspace = scratch({ 'a.txt': 'needle', 'data/sessions/earlier/copies/0a1b': 'needle' });
  const { call, context } = toolBench(workspace);
  context.folder = new SessionFolder(join(workspace, 'data/sessions/current'));
  expect((await call(grepTool, { pattern: 'needle' })).text).toBe('a.txt\n1|needle');
  expect((await call(grepTool, { pattern: 'needle', path: 'data/sessions' })).text).toContain('0a1b');
});

test('no glob brings back an ignored or secret file', async () => {
  const { grep, glob } = fileBench(project);
  expect((await grep('needle', { glob: '*.ts' })).text).toBe('src/a.ts\n2|needle');
  expect((await grep('needle', { glob: '.env' })).text).toMatch(/^No matches/);
  expect((await glob('**/*')).text).toBe('.env.example\n.gitignore\nb.md\nsrc/a.ts');
});

test('grep takes a file, context, case flags, look-around and a pattern that looks like an option', async () => {
  const { grep } = fileBench({ ...project, '-x': '--files' });
  expect((await grep('needle', { path: 'src/a.ts', context: 1 })).text).toBe('src/a.ts\n1-one\n2|needle\n3-three');
  expect((await grep('(?i)NEEDLE', { glob: '*.{md,txt}' })).text).toBe('b.md\n1|Needle');
  expect((await grep('ne(?=edle)', { path: 'src' })).text).toBe('src/a.ts\n2|needle');
  expect((await grep('--files', { path: '-x' })).text).toBe('-x\n1|--files');
  expect((await grep('needle', { glob: '*.rs' })).text).toMatch(/^No matches[^\n]*$/);
});

test.each(['call(', 'a\nb', 'a\\nb', '(?=a', 'a\0'])('the bad pattern %j is an error', async (pattern) => {
  expect((await fileBench(project).grep(pattern)).status).toBe('error');
});

test('grep shows the text around a match in a 2 MB line, and never part of a secret', async () => {
  const { grep } = fileBench({ f: `${'é'.repeat(5e5)}${secret}${'.'.repeat(70)}needle${'y'.repeat(1e6)}` });
  const { text } = await grep('needle');
  expect(text).toMatch(/^f\n1\|….*needley+…$/);
  expect(text.length).toBeLessThan(300);
  expect(text).not.toContain('ghij');
});

test('many results are cut, with the total', async () => {
  const many = Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`many/${index}`, '']));
  const { grep, glob } = fileBench({ a: manyLines(500), b: manyLines(50_000), ...many });
  expect((await grep('line', { path: 'a' })).text).toMatch(/199\|line 199\n.*500 lines in 1 file omitted[^\n]*$/);
  expect((await grep('line')).text).toMatch(/stopped early/);
  expect((await glob('many/*')).text).toMatch(/50 files omitted/);
});

test("neither the user's ripgrep settings nor ignore files above a repository count", async () => {
  const home = scratch({ rc: '--ignore-case\n', '.gitignore': '*\n', 'repo/.git/HEAD': '', 'repo/f': 'a\nA\n' });
  vi.stubEnv('RIPGREP_CONFIG_PATH', join(home, 'rc'));
  const { grep, context } = fileBench();
  context.workspace = join(home, 'repo');
  expect((await grep('a')).text).toBe('f\n1|a');
});

test('glob matches a bare name at any depth, and a path from its root', async () => {
  const { glob, dir } = fileBench({ 'a.ts': '', 'src/b.ts': '', 'src/deep/c.ts': '', 'src/d.js': '' });
  expect((await glob('*.ts')).text).toBe('a.ts\nsrc/b.ts\nsrc/deep/c.ts');
  expect((await glob('src/*.{ts,js}')).text).toBe('src/b.ts\nsrc/d.js');
  expect((await glob('*.ts', 'src/deep')).text).toBe('src/deep/c.ts');
  expect((await glob(`${dir}/src/*.ts`)).text).toBe('src/b.ts');
  expect((await glob('*', 'absent')).status).toBe('error');
});

test.each([
  ['app/(shop)/**/*.tsx', 'app/(shop)/[...slug]/page.tsx\napp/(shop)/cart.tsx'],
  ['app/(shop)/[...slug]/*', 'app/(shop)/[...slug]/page.tsx'],
  ['**/(shop)/*.tsx', 'app/(shop)/cart.tsx'],
  ['**/[...slug]/page.tsx', 'app/(shop)/[...slug]/page.tsx'],
  ['app/*/[bc]art.tsx', 'app/(shop)/cart.tsx'],
  ['app/@(top|none).tsx', 'app/top.tsx'],
])('the glob %s takes brackets as names and as syntax', async (pattern, found) => {
  const { glob } = fileBench({ 'app/(shop)/cart.tsx': '', 'app/(shop)/[...slug]/page.tsx': '', 'app/top.tsx': '' });
  expect((await glob(pattern)).text).toBe(found);
});

test.each([
  { '.gitignore': 'dist\n' },
  { '.gitignore': 'dist/\n*.js\n' },
  { '.gitignore': 'dist/**\n!dist/.gitkeep\n', 'dist/.gitkeep': '' },
  { 'dist/.gitignore': '*\n' },
])('a folder that is named is searched although it is ignored by %j', async (ignoring) => {
  const { glob, grep } = fileBench({ ...ignoring, 'dist/lib/a.js': 'needle', 'dist/.env': 'needle', 'b.txt': '' });
  expect((await glob('dist/**/*.js')).text).toBe('dist/lib/a.js');
  for (const where of [{ path: 'dist' }, { path: 'dist/lib' }, { glob: 'dist/**' }, { glob: '{src,dist}/**' }]) {
    expect((await grep('needle', where)).text).toBe('dist/lib/a.js\n1|needle');
  }
  expect((await grep('needle')).text).toMatch(/^No matches/);
});

test('an ignored file is found by its path, and not by a wildcard in an ordinary folder', async () => {
  const { glob } = fileBench(project);
  expect((await glob('src/a.gen.ts')).text).toBe('src/a.gen.ts');
  expect((await glob('src/*.ts')).text).toBe('src/a.ts');
  expect((await glob('./.env')).text).toMatch(/^No files/);
});

test.runIf(process.platform === 'linux')('a ripgrep that is killed is an error, not an empty result', async () => {
  const cwd = scratch();
  execFileSync('mkfifo', [join(cwd, 'pipe')]);
  const search = ripgrep({ args: ['x', 'pipe'], cwd, timeoutMs: 60_000, separator: '\n', onRecord: () => true });
  const child = await vi.waitUntil(() =>
    readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8')
      .split(' ')
      .find((pid) => pid && readFileSync(`/proc/${pid}/comm`, 'utf8') === 'rg\n'),
  );
  process.kill(Number(child), 'SIGKILL');
  await expect(search).rejects.toThrow(/search failed.*SIGKILL/);
});

test('a glob that leaves the workspace declares where it goes', async () => {
  const parent = scratch({ 'work/f': '', 'other/f': '' });
  const { access } = await globTool.plan({ pattern: '../other/*' }, toolBench(join(parent, 'work')).context);
  expect(access).toEqual({ kind: 'read', path: join(parent, 'other') });
});

test('a stopped search says so', async () => {
  const { grep, context } = fileBench(project);
  context.signal = AbortSignal.abort();
  expect(await grep('needle')).toMatchObject({ cancelled: true });
});

test('files are found by a few of their letters', async () => {
  const dir = scratch({ 'src/shopping-cart.ts': '', 'z.md': '', 'node_modules/shopcart.js': '' });
  expect(await findFiles(dir, 'shcart', 5)).toEqual(['src/shopping-cart.ts']);
  expect(await findFiles(dir, '', 1)).toEqual(['z.md']);
  await expect(findFiles(join(dir, 'absent'), '', 1)).rejects.toMatchObject({ code: 'WorkspaceMissing' });
});

test('a deep file is found among thousands that match more loosely', async () => {
  const loose = Array.from({ length: 3100 }, (_, index) => [`c-a-r-t-${index}`, '']);
  const dir = scratch({ ...Object.fromEntries(loose), 'src/deep/cart.ts': '' });
  expect(await findFiles(dir, 'cart', 3100)).toContain('src/deep/cart.ts');
  expect(await findFiles(dir, 'sdcrt', 5)).toEqual(['src/deep/cart.ts']);
});

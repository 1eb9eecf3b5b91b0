import { linkSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { linkedPaths } from '#core/sandbox/linked.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { sandboxedProject } from '../support/sandboxed.ts';
import { scratch } from '../support/scratch.ts';

const pnpmFile = 'node_modules/.pnpm/@a+b@1.0.0/node_modules/@a/b/package.json';
const uvFile = '.venv/lib/python3.12/site-packages/a-1.0.dist-info/METADATA';

/** Gives one file outside each of these names in `root`, and returns a function that reads it. */
function linkIn(root: string, ...paths: string[]) {
  const outside = join(scratch({ file: 'theirs' }), 'file');
  for (const path of paths.map((name) => join(root, name))) {
    mkdirSync(dirname(path), { recursive: true });
    linkSync(outside, path);
  }
  return () => readFileSync(outside, 'utf8');
}

test('a sandboxed command cannot write through a hard link to the outside, but can replace the file', async ({
  skip,
}) => {
  skip(!bubblewrapWorks, 'bubblewrap cannot start here');
  const project = await sandboxedProject({ files: { '.venv/pyvenv.cfg': '', inner: '1' } });
  const readOutside = linkIn(project.workspace, pnpmFile, uvFile, 'shared');
  linkSync(join(project.workspace, 'inner'), join(project.workspace, 'twin'));
  const [blocked] = await project
    .open()
    .ask(`echo 2 | tee ${pnpmFile} ${uvFile} shared inner node_modules/.vite`, 'sed -i s/theirs/ours/ shared');
  expect(blocked.match(/Read-only file system/g)).toHaveLength(3);
  expect(blocked).toContain('hard links');
  expect([readOutside(), project.read('shared'), project.read('twin')]).toEqual(['theirs', 'ours', '2\n']);
});

test('an install may change linked packages, and of very many linked files only those aimed at are protected', async () => {
  const root = scratch({ 'node_modules/.pnpm/ui@file+libs+ui/keep': '', 'own/node_modules/.pnpm/a@1/keep': '' });
  linkIn(root, pnpmFile);
  const leftOut = ['node_modules', 'own/node_modules'].map((path) => ({ path, reason: 'rebuilt' as const }));
  const protectedFrom = async (command: string, linked: string[] = []) =>
    (await linkedPaths(root, { isCovered: true, leftOut, linked }, command)).map((path) => path.slice(root.length + 1));
  expect(await protectedFrom('pnpm test', ['libs/ui/a.ts', 'b.ts'])).toEqual(['node_modules/.pnpm', 'b.ts']);
  expect(await protectedFrom('rm -rf node_modules && pnpm install && pnpm test')).toEqual([]);
  linkIn(root, uvFile);
  leftOut.splice(0, 2, { path: '.venv', reason: 'rebuilt' });
  expect(await protectedFrom('uv run pytest')).toEqual(['.venv/lib/python3.12/site-packages']);
  writeFileSync(join(root, 'pyproject.toml'), '');
  utimesSync(join(root, '.venv/lib/python3.12/site-packages'), 0, 0);
  expect(await protectedFrom('uv run pytest')).toEqual([]);
  const many = Array.from({ length: 200 }, (_, n) => `src/${n}.ts`);
  expect(await protectedFrom('cd src && echo 1 >> 7.ts && uv sync', many)).toEqual(['src/7.ts']);
});

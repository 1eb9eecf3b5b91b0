import { mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { readSettings } from '#core/platform/settings.ts';
import { moveProject } from '#core/workspace/move-project.ts';
import { allowRules, projectHolding, projectSettings } from '#core/workspace/project.ts';
import { scratch } from '../support/scratch.ts';

afterEach(() => vi.unstubAllEnvs());

const saved = { allow: ['npm test'], deny: ['git push'], checkCommand: 'npm run check', trustedMcpHash: 'abc' };
const homeWith = (workspaces: object, files = {}) =>
  scratch({ 'settings.json': JSON.stringify({ workspaces }), ...files });
const inEffect = (home: string, folder: string) => projectSettings(readSettings(home), folder);

function folders() {
  const top = scratch({ 'shop/.git/HEAD': '', 'shop/.mcp.json': '', 'shop/web/a': '', 'shop/clone/.git/HEAD': '' });
  symlinkSync(join(top, 'shop'), join(top, 'link'));
  return { top, shop: join(top, 'shop'), link: join(top, 'link') };
}

test.each(['TOP/shop', 'TOP/shop/', 'TOP/link', 'TOP/shop/web/..', '~/shop'])('the key %s names the project', (key) => {
  const { top, shop, link } = folders();
  vi.stubEnv('HOME', top).stubEnv('USERPROFILE', top);
  const home = homeWith({ [key.replace('TOP', top)]: saved });
  for (const opened of [shop, link]) expect(inEffect(home, opened)).toEqual({ ...saved, checkFolder: shop });
});

test('a subfolder has the rules, the check and the MCP file of its project, beside its own rules', () => {
  const { shop } = folders();
  const web = join(shop, 'web');
  const home = homeWith({ [shop]: saved, [web]: { deny: ['npm publish'] } });
  expect(inEffect(home, web)).toEqual({
    allow: ['npm test'],
    deny: ['npm publish', 'git push'],
    checkCommand: 'npm run check',
    checkFolder: shop,
  });
  expect(projectHolding(readSettings(home), web, '.mcp.json')).toBe(shop);
});

test('another repository inside a project, or a folder in the home folder, gets only the deny rules', () => {
  const { top, shop } = folders();
  expect(inEffect(homeWith({ [shop]: saved }), join(shop, 'clone'))).toEqual({ allow: [], deny: ['git push'] });
  vi.stubEnv('HOME', top).stubEnv('USERPROFILE', top);
  expect(inEffect(homeWith({ [top]: saved }), join(top, 'notes'))).toEqual({ allow: [], deny: ['git push'] });
});

test('a folder whose name only begins like the project gets nothing', () => {
  const { shop } = folders();
  expect(inEffect(homeWith({ [shop]: saved }), `${shop}-2`)).toEqual({ allow: [], deny: [] });
});

test('two spellings of a project add up, and a new rule goes under the one that the user wrote', () => {
  const { shop, link } = folders();
  const home = homeWith({ [`${shop}/`]: { deny: ['git push'] }, [link]: { allow: ['make'], deny: ['curl'] } });
  allowRules(home, shop, ['npm test']);
  expect(JSON.parse(readFileSync(join(home, 'settings.json'), 'utf8')).workspaces).toEqual({
    [`${shop}/`]: { allow: ['make', 'npm test'], deny: ['git push'] },
    [link]: { deny: ['curl'] },
  });
  expect(inEffect(home, shop).deny).toEqual(['git push', 'curl']);
});

test.each(['', 'web'])('settings follow a move that a session in "./%s" reports', (subfolder) => {
  const { top, shop } = folders();
  const store = join(top, 'store');
  const switches = { stock: { disabled: true } };
  const home = homeWith({ [`${shop}/`]: saved }, { 'mcp.json': JSON.stringify({ workspaces: { [shop]: switches } }) });
  renameSync(shop, store);
  moveProject(home, join(shop, subfolder), join(store, subfolder));
  expect(readSettings(home).workspaces).toEqual({ [store]: saved });
  expect(JSON.parse(readFileSync(join(home, 'mcp.json'), 'utf8')).workspaces[store]).toEqual(switches);
});

test('a move to a copy leaves the old project its settings, and keeps those of the new place', () => {
  const { top, shop } = folders();
  const copy = join(top, 'copy');
  mkdirSync(copy);
  const home = homeWith({ [shop]: saved, [copy]: { deny: ['curl'], checkCommand: 'make' } });
  moveProject(home, shop, copy);
  expect(readSettings(home).workspaces).toEqual({
    [shop]: saved,
    [copy]: { ...saved, deny: ['curl', 'git push'], checkCommand: 'make' },
  });
});

test('a subfolder that moves out of its project takes the deny rules along', () => {
  const { top, shop } = folders();
  const home = homeWith({ [shop]: saved });
  renameSync(join(shop, 'web'), join(top, 'web'));
  moveProject(home, join(shop, 'web'), join(top, 'web'));
  expect(inEffect(home, join(top, 'web'))).toEqual({ allow: [], deny: ['git push'] });
});

import { expect, test } from 'vitest';
import { age, folderNames, rowsOf } from '../../src-renderer/state/session-rows.ts';

const session = (id: string, project: string, status = 'resting') => ({ id, project, status, title: id });
const labels = (rows) => rows.map((row) => row.name ?? row.key);

test('folders of one name are told apart by their parents', () => {
  const sessions = [session('a', '/shop/web'), session('b', 'C:\\blog\\web'), session('c', '/shop/api')];
  expect(labels(rowsOf(sessions, {}))).toEqual(['shop/web', 'a', 'blog/web', 'b', 'api', 'c']);
});

test('a closed folder hides only what rests, and a search looks inside it', () => {
  const sessions = [session('a', '/shop'), session('b', '/shop', 'approval'), session('c', '/shop', 'review')];
  expect(labels(rowsOf(sessions, { collapsed: ['/shop'] }))).toEqual(['interrupted', 'c', 'shop', 'b']);
  expect(labels(rowsOf(sessions, { collapsed: ['/shop'], excerpts: new Map([['a', '']]) }))).toEqual(['shop', 'a']);
});

test('a closed folder shows a run that failed, and one that ended unseen', () => {
  const sessions = [session('a', '/shop'), session('b', '/shop', 'failed'), session('c', '/shop')];
  expect(labels(rowsOf(sessions, { collapsed: ['/shop'], noticed: ['c'] }))).toEqual(['shop', 'b', 'c']);
});

test('a name grows until it differs', () => {
  const paths = ['/a/apps/web', '/b/apps/web', '/apps/web', '/web', '/', '/a/api'];
  expect(paths.map(folderNames(paths))).toEqual(['a/apps/web', 'b/apps/web', 'apps/web', 'web', '/', 'api']);
});

test('an age is given in its largest whole unit', () => {
  expect([-5, 59, 60, 7199, 86_400 * 61].map((seconds) => age(0, seconds))).toEqual(['now', 'now', '1m', '1h', '2mo']);
});

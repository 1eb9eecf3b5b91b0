import { expect, test } from 'vitest';
import { age, rowsOf } from '../../src-renderer/state/session-rows.ts';

const session = (id: string, project: string, status = 'resting') => ({ id, project, status, title: id });
const labels = (rows) => rows.map((row) => row.name ?? row.key);

test('folders of one name are told apart by their parents', () => {
  const sessions = [session('a', '/shop/web'), session('b', 'C:\\blog\\web'), session('c', '/shop/api')];
  expect(labels(rowsOf(sessions, []))).toEqual(['shop/web', 'a', 'blog/web', 'b', 'api', 'c']);
});

test('a closed folder hides only what rests, and a search looks inside it', () => {
  const sessions = [session('a', '/shop'), session('b', '/shop', 'approval'), session('c', '/shop', 'review')];
  expect(labels(rowsOf(sessions, ['/shop']))).toEqual(['interrupted', 'c', 'shop', 'b']);
  expect(labels(rowsOf(sessions, ['/shop'], new Map([['a', '']])))).toEqual(['shop', 'a']);
});

test('an age is given in its largest whole unit', () => {
  expect([-5, 59, 60, 7199, 86_400 * 61].map((seconds) => age(0, seconds))).toEqual(['now', 'now', '1m', '1h', '2mo']);
});

import { linkSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessOf, setAcl } from '../../support/acl.ts';
import { project } from '../../support/project.ts';
import { scratch } from '../../support/scratch.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { fileBench, manyLines } from './bench.ts';

test('a file that was read in part is not replaced until the reads add up to all of it', async () => {
  const { read, write, text } = fileBench({ f: manyLines(4000) });
  await read('f');
  expect((await write('f', manyLines(234))).text).toMatch(/only part of f.*view_range \[\d+, 4000\]/);
  await read('f', [3001, -1]);
  await read('f', [1, 1500]);
  expect((await write('f', 'short')).text).toContain('view_range [1501, 3000].');
  expect(text('f')).toBe(manyLines(4000));
  await read('f', [1400, 3000]);
  await write('f', 'short');
  expect(text('f')).toBe('short');
});

test('reads of different versions do not add up', async () => {
  const { read, write, at } = fileBench({ f: 'a\nb\n' });
  await read('f', [1, 1]);
  writeFileSync(at('f'), 'own\nb\n');
  await read('f', [2, 2]);
  expect((await write('f', 'x')).text).toContain('view_range [1, 1].');
});

test('a line that was cut counts as seen only once it is read alone', async () => {
  const { read, write } = fileBench({ f: `a\n${'x'.repeat(3000)}\nb\n` });
  await read('f');
  expect((await write('f', 'new')).text).toContain('view_range [2, 2].');
  await read('f', [2, 2]);
  expect((await write('f', 'new')).status).toBe('ok');
});

test('an edit does not make known what the user saved, or what was never read', async () => {
  const { read, write, edit, text, at } = fileBench({ f: 'one\n', unread: 'one\ntwo\n' });
  await read('f');
  writeFileSync(at('f'), 'one\nown\n');
  for (const name of ['f', 'unread']) {
    await edit(name, 'one', 'ONE');
    expect((await write(name, 'ONE\n')).text).toMatch(/not seen all of it/);
  }
  expect([text('f'), text('unread')]).toEqual(['ONE\nown\n', 'ONE\ntwo\n']);
});

test('what was read still counts in a later run', async () => {
  const reading = (view_range: number[]) => call('read', { path: 'f', view_range });
  const writing = call('write', { path: 'f', file_text: 'new\n' });
  const { run, resume, read } = await project({
    files: { f: 'a\nb\n' },
    replies: [reading([1, 1]), writing, say('Refused.'), reading([2, 2]), writing, say('Written.')],
  });
  await run('Replace f');
  expect(read('f')).toBe('a\nb\n');
  await resume('Try again');
  expect(read('f')).toBe('new\n');
});

test.each([
  ['a copy of what read showed', 'host=a\nport=1\n', '1|host=a\n2|port=2\n'],
  ['a copy of what cat -n showed', 'host=a\nport=1\n', '     1\thost=a\n     2\tport=2\n'],
  ['a new file', undefined, '1|host=a\n2|\n3|port=2\n'],
  ['a new file of one line', undefined, '1|print(1)'],
  ['a line added above them', 'host=a\nport=1\n', '# new\n# lines\n1|host=a\nport=2\n'],
  ['a single line', 'host=a\n', '1|host=b\n'],
  ['a table that has numbers of its own', '1|Ann\n2|Bo\n', '1|1|Ann\n2|2|Cy\n'],
])("read's prefixes are refused in %s", async (_, before, fresh) => {
  const { read, write } = fileBench(before ? { f: before } : {});
  await read('f');
  expect((await write('f', fresh)).text).toMatch(/^Not written: .*prefixes/);
});

test("read's prefixes are refused in an edit's new text", async () => {
  const { edit } = fileBench({ f: 'host=a\nport=1\n' });
  expect((await edit('f', 'port=1', '2|port=2')).text).toMatch(/^Not written: .*prefixes/);
});

test.each([
  ['a new table with a heading', undefined, 'id|name\n1|Ann\n2|Bo\n'],
  ['an aligned list', undefined, ' 9\tOpen it\n 10\tClose it\n'],
  ['an expression', 'flags\n', '1|4\n'],
  ['a table that had them', '1|Ann\n2|Bo\n', '1|Ann\n2|Bo\n3|Cy\n'],
  ['a document that quotes a listing', undefined, '# Output\nIt prints:\n```\n1|a\n2|b\n```\n'],
])('numbers and bars are written in %s', async (_, before, fresh) => {
  const { read, write, text } = fileBench(before ? { f: before } : {});
  await read('f');
  await write('f', fresh);
  expect(text('f')).toBe(fresh);
});

test
  .runIf(process.platform !== 'win32')
  .each([
    'C:\\work\\a.txt',
    'c:/work/a.txt',
    '\\\\server\\share\\a.txt',
    'src\\a.txt',
    '$HOME/a.txt',
    'file:///work/a.txt',
  ])('%s makes no file of that name', async (path) => {
  const { write, dir } = fileBench();
  expect((await write(path, 'x')).text).toMatch(/Windows path|not expanded/);
  expect(readdirSync(dir)).toEqual([]);
});

test.runIf(process.platform !== 'win32')('a file that really has a backslash in its name can be read', async () => {
  expect((await fileBench({ 'a\\b': 'x' }).read('a\\b')).text).toBe('1|x');
});

test.runIf(process.platform === 'linux').each([
  ['its ACL', 'f', 'access'],
  ["clear of its folder's default ACL", '.', 'default'],
])('an edited file keeps %s', async (_, holder, name) => {
  const { edit, at, text } = fileBench({ f: 'one' });
  setAcl(at(holder), name);
  const before = accessOf(at('f'));
  await edit('f', 'one', 'two');
  expect([text('f'), accessOf(at('f'))]).toEqual(['two', before]);
});

test('an edit of a hard-linked file asks first, and then changes both names', async () => {
  const { run, resume, workspace } = await project({
    files: { f: 'one' },
    replies: [call('edit', { path: 'f', old_str: 'one', new_str: 'two' }), say('Done.')],
  });
  const twin = join(scratch(), 'twin');
  linkSync(join(workspace, 'f'), twin);
  expect((await run('Change f')).result).toMatchObject({
    status: 'needs_input',
    summary: expect.stringMatching(/hard link/),
  });
  expect(readFileSync(twin, 'utf8')).toBe('one');
  await resume('--approve');
  expect(readFileSync(twin, 'utf8')).toBe('two');
});

import { execFileSync } from 'node:child_process';
import {
  existsSync,
  linkSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copiesCapBytes, maxCopyBytes, readCopy } from '#core/changes/copies.ts';
import { fileEvidence } from '#core/changes/file-evidence.ts';
import { realPath } from '#core/platform/real-path.ts';
import { mask } from '#core/platform/secrets.ts';
import { omitted } from '#core/platform/text.ts';
import { editTool } from '#core/tools/files/edit.ts';
import { writeTool } from '#core/tools/files/write.ts';
import { temporaryPath } from '#core/workspace/user-file.ts';
import { scratch } from '../../support/scratch.ts';
import { fileBench, manyLines, secret } from './bench.ts';

test('a new file gets its folders', async () => {
  const { write, text } = fileBench();
  expect((await write('a/b/c.txt', 'one\ntwo\n')).change).toMatchObject({ before: null, added: 2, removed: 0 });
  expect(text('a/b/c.txt')).toBe('one\ntwo\n');
});

test('only a file that was read and has not changed is replaced', async () => {
  const { read, write, edit, text, at } = fileBench({ f: 'one' });
  expect((await write('f', 'two')).text).toMatch(/already exists/);
  await read('f');
  writeFileSync(at('f'), 'own');
  expect((await write('f', 'two')).text).toMatch(/has changed/);
  await read('f');
  await edit('f', 'own', 'three');
  utimesSync(at('f'), 1, 1);
  await write('f', 'four');
  expect(text('f')).toBe('four');
});

test.each(['f', 'new'])('what the user saves to "%s" while the approval waits survives', async (path) => {
  const { read, context, at, text } = fileBench({ f: 'one' });
  await read('f');
  const plan = await writeTool.plan({ path, file_text: 'agent' }, context);
  writeFileSync(at(path), 'own');
  await plan.prepare?.();
  await expect(plan.run({ unprompted: false })).rejects.toThrow(/Read it again/);
  expect(text(path)).toBe('own');
});

test('a folder that becomes a link while the approval waits is not followed', async () => {
  const { context, at } = fileBench();
  const outside = scratch();
  const plan = await writeTool.plan({ path: 'out/f', file_text: 'x' }, context);
  symlinkSync(outside, at('out'));
  await expect(plan.run({ unprompted: false })).rejects.toThrow(/Not written/);
  expect(readdirSync(outside)).toEqual([]);
});

test('access names the real path behind ~, links, dangling links and missing folders', async () => {
  const { context, at } = fileBench();
  const outside = scratch();
  symlinkSync(outside, at('linked'));
  symlinkSync(join(outside, 'absent'), at('dangling'));
  const expected = {
    'linked/new/f': join(outside, 'new/f'),
    dangling: join(outside, 'absent'),
    'dangling/f': join(outside, 'absent/f'),
    '~/belay-absent': join(realPath(homedir()), 'belay-absent'),
  };
  for (const [path, real] of Object.entries(expected)) {
    const { access } = await writeTool.plan({ path, file_text: 'x' }, context);
    expect(access).toMatchObject({ kind: 'write', path: real });
  }
  expect(readdirSync(outside)).toEqual([]);
});

test.each(['loop', 'f/below', 'folder', 'new/', 'a\0b', 'x'.repeat(300)])('the path %j is an error', async (path) => {
  const { write, at } = fileBench({ f: '', 'folder/f': '' });
  symlinkSync('loop', at('loop'));
  expect((await write(path, 'x')).status).toBe('error');
});

test.each([
  ['one BOM', '\uFEFFa\n', 'b\n', '\uFEFFb\n'],
  ['one BOM when given a second', '\uFEFFa\n', '\uFEFFb\n', '\uFEFFb\n'],
  ['CRLF', 'a\r\nb\r\n', 'c\nd\n', 'c\r\nd\r\n'],
  ['UTF-16', Buffer.from('\uFEFFa', 'utf16le'), 'é', Buffer.from('\uFEFFé', 'utf16le')],
  ['a Latin-1 file from replacement characters', Buffer.of(0xe9), '\uFFFD!', Buffer.of(0xe9)],
])('a rewrite keeps %s', async (_, before, fresh, after) => {
  const { read, write, bytes } = fileBench({ f: before });
  await read('f');
  await write('f', fresh);
  expect(bytes('f')).toEqual(Buffer.from(after));
});

test.each([
  '// ... rest of the file unchanged',
  '# ... existing code ...',
  '  /* other methods remain the same */',
  '<!-- Rest of the content here -->',
  '// (remaining functions omitted for brevity)',
  '# Everything else stays the same',
  omitted('390 lines'),
])('a rewrite with the stand-in "%s" is refused', async (standIn) => {
  const { read, write, edit, text } = fileBench({ f: manyLines(400) });
  await read('f');
  expect((await write('f', `line 1\n${standIn}\n`)).text).toMatch(/Not written.*Use edit/);
  expect((await edit('f', manyLines(20), `${standIn}\n`)).status).toBe('error');
  expect(text('f')).toBe(manyLines(400));
});

test.each([
  '// Skip the rest of the file.',
  '# Existing files are kept',
  '  ...rest,',
  '// f(a, ...rest)',
  '# Loading...',
])('the ordinary line "%s" is written', async (line) => {
  const { read, write } = fileBench({ f: manyLines(400) });
  await read('f');
  expect((await write('f', `${line}\n`)).status).toBe('ok');
});

test('a key that was shown masked survives, and code that names a secret is not masked', async () => {
  const { read, write, edit, text } = fileBench({ f: `key=${secret}\nport=1\ntoken = os.getenv("TOKEN")\n` });
  expect((await read('f')).text).toBe(`1|key=${mask}\n2|port=1\n3|token = os.getenv("TOKEN")`);
  expect((await write('f', `key=${mask}\nport=2\n`)).text).toMatch(/Not written/);
  await edit('f', 'port=1', 'port=2');
  expect(text('f')).toContain(`key=${secret}\nport=2`);
});

test.each([
  ['Shot 9.41\u202fAM.txt', 'Shot 9.41 AM.txt'],
  ['Ann’s/list.txt', "Ann's/list.txt"],
  ['cafe\u0301.txt', 'caf\u00e9.txt'],
])('%j is found by its look-alike, and gets no twin', async (onDisk, typed) => {
  const { read, write, text, dir } = fileBench({ [onDisk]: 'old' });
  expect((await read(typed)).text).toContain('1|old');
  await write(typed, 'new');
  expect(text(onDisk)).toBe('new');
  expect(readdirSync(dir)).toHaveLength(1);
});

test('copies of just the changed file are saved outside the workspace, before it changes', async () => {
  const { context, text } = fileBench({ f: 'old', other: 'untouched' });
  const { prepare, change } = await editTool.plan({ path: 'f', old_str: 'old', new_str: 'new' }, context);
  await prepare?.();
  expect(readdirSync(context.folder.copies).sort()).toEqual([change.before, change.after].sort());
  expect(readCopy(context.folder, change.before)?.toString()).toBe('old');
  expect(text('f')).toBe('old');
});

test('a change is declared beyond undo when the file is too large or the copies have reached their cap', async () => {
  const large = fileBench({ f: `old${' '.repeat(maxCopyBytes)}` });
  const full = fileBench({ f: 'old' });
  writeFileSync(join(full.context.folder.copies, 'earlier'), '');
  truncateSync(join(full.context.folder.copies, 'earlier'), copiesCapBytes);
  for (const { context } of [large, full]) {
    const { access } = await editTool.plan({ path: 'f', old_str: 'old', new_str: 'new' }, context);
    expect(access).toMatchObject({ kind: 'write', undoable: false });
  }
});

test.each([false, true])('the old contents survive when space runs out (hard-linked: %s)', (linked) => {
  const dir = scratch({ f: 'old' });
  if (linked) linkSync(join(dir, 'f'), join(scratch(), 'twin'));
  const script = `
    import { fileHash } from '#core/workspace/file-content.ts';
    import { replaceUserFile } from '#core/workspace/user-file.ts';
    const path = process.argv[1];
    try {
      replaceUserFile({ path, expected: fileHash(path), content: Buffer.alloc(1e6, 'x'), sessionId: 's' });
    } catch (error) {
      console.log(error.code);
    }`;
  const limited = ['-c', 'ulimit -f 16; exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', script];
  expect(execFileSync('sh', [...limited, join(dir, 'f')], { encoding: 'utf8' })).toBe('EFBIG\n');
  expect(readFileSync(join(dir, 'f'), 'utf8')).toBe('old');
  expect(readdirSync(dir)).toEqual(['f']);
});

test('the evidence of an interrupted write follows the file, and a leftover is cleared', async () => {
  const { context, dir, at } = fileBench({ f: 'old\n' });
  const plan = await editTool.plan({ path: 'f', old_str: 'old', new_str: 'new' }, context);
  const evidence = () => fileEvidence(context.folder, dir, plan.change);
  const intended = expect.stringContaining('-old\n+new');
  await plan.prepare?.();
  const leftover = temporaryPath(at('f'), context.folder.id);
  writeFileSync(leftover, 'ne');
  expect(await evidence()).toEqual({ path: 'f', verdict: 'not_applied', diff: intended });
  expect(existsSync(leftover)).toBe(false);
  await plan.run({ unprompted: false });
  expect(await evidence()).toMatchObject({ verdict: 'applied', diff: intended });
  writeFileSync(at('f'), 'own\n');
  expect(await evidence()).toMatchObject({ verdict: 'changed_since', diff: expect.stringContaining('-old\n+own') });
  rmSync(context.folder.copies, { recursive: true });
  expect(await evidence()).toMatchObject({ verdict: 'changed_since', diff: '' });
});

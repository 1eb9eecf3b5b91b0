import { execFileSync } from 'node:child_process';
import { truncateSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sha256 } from '#core/platform/text.ts';
import { readTool } from '#core/tools/files/read.ts';
import { snapshotFile } from '#core/workspace/snapshot.ts';
import { fileBench, manyLines, secret } from './bench.ts';

test.each([
  ['tabs', 'a:\n\tb\n'],
  ['CRLF and a BOM', '\uFEFFa:\r\n\tb\r\n'],
  ['UTF-16 LE', Buffer.from('\uFEFFa:\r\n\tb', 'utf16le')],
  ['UTF-16 BE', Buffer.from('\uFEFFa:\n\tb', 'utf16le').swap16()],
])('a file with %s reads as plain numbered lines', async (_, content) => {
  const { read } = fileBench({ f: content });
  expect(await read('f')).toEqual({ status: 'ok', text: '1|a:\n2|\tb', read: { path: 'f', hash: sha256(content) } });
});

test('a range gives its lines and the hash of the whole file', async () => {
  const { read } = fileBench({ f: manyLines(9) });
  expect(await read('f', [2, 3])).toMatchObject({
    text: '2|line 2\n3|line 3\n(9 lines in all)',
    read: { hash: sha256(manyLines(9)), lines: [2, 3] },
  });
  expect((await read('f', [9, -1])).text).toBe('9|line 9');
  expect((await read('f', [1, 500])).read?.lines).toBeUndefined();
  expect((await read('f', [10, 12])).text).toMatch(/only 9 lines/);
  expect((await read('f', [3, 2])).status).toBe('error');
});

test('a long file is cut at a line, and says where to go on', async () => {
  const { read, context } = fileBench({ f: manyLines(100_000) });
  const { text, read: facts } = await read('f');
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(context.resultBytes);
  expect(text).toContain(`100000 lines omitted; use view_range from ${facts.lines[1] + 1}`);
  expect((await read('f', [99_999, -1])).text).toBe('99999|line 99999\n100000|line 100000');
});

test('a 2 MB line is cut by bytes, never through a secret, and the lines after it keep their numbers', async () => {
  const { read, context } = fileBench({ f: `${'x'.repeat(1990)}${secret}${'é'.repeat(1e6)}\nnext\n` });
  const { text, read: facts } = await read('f');
  expect(text).toMatch(/rest of line omitted.*\n2\|next$/);
  expect(text).not.toContain('sk-test');
  expect(facts?.lines).toEqual([1, 2]);
  const alone = Buffer.byteLength((await read('f', [1, 1])).text);
  expect(alone).toBeGreaterThan(context.resultBytes / 2);
  expect(alone).toBeLessThanOrEqual(context.resultBytes);
});

test('a 3 GB log is read by range, cannot be edited, and a search to its end can be stopped', async () => {
  const { read, edit, at, context } = fileBench({ log: manyLines(5000) });
  truncateSync(at('log'), 3e9);
  expect((await read('log', [7, 7])).text).toBe('7|line 7\n(3.0 GB in all)');
  expect((await edit('log', 'line 7\n', '')).text).toMatch(/limit/);
  const stop = new AbortController();
  context.signal = stop.signal;
  setImmediate(() => stop.abort());
  expect(await read('log', [9000, 9001])).toMatchObject({ cancelled: true });
});

test('an unchanged file that is in view comes back as a pointer', async () => {
  const { read, context, at } = fileBench({ f: 'one' });
  await read('f');
  context.seqInView = (_, hash) => (hash === sha256('one') ? 12 : undefined);
  expect(await read('f')).toEqual({ status: 'ok', text: expect.stringMatching(/Unchanged.*12/) });
  writeFileSync(at('f'), 'two');
  expect((await read('f')).text).toBe('1|two');
});

test('a folder is listed, within a limit', async () => {
  const many = Object.fromEntries(Array.from({ length: 310 }, (_, index) => [`many/${index}`, '']));
  const { read } = fileBench({ 'b.txt': '', ...many });
  expect((await read('.')).text).toBe('b.txt\nmany/');
  expect((await read('many')).text).toMatch(/10 entries omitted/);
});

test('an image is copied to an artifact, and other binary files and pipes are refused', async () => {
  const png = Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
  const { read, context, at } = fileBench({ 'shot.png': png, 'a.out': 'ELF\0' });
  const [image] = (await read('shot.png')).images;
  expect(image).toMatchObject({ name: 'shot.png', mime: 'image/png' });
  expect(context.folder.readArtifact(image.artifact)).toEqual(png);
  expect((await read('a.out')).text).toMatch(/binary/);
  execFileSync('mkfifo', [at('pipe')]);
  expect((await read('pipe')).text).toMatch(/not a file/);
});

test('a missing file gets a likely path', async () => {
  const { read } = fileBench({ 'src/deep/cart.ts': '' });
  expect((await read('cart.ts')).text).toMatch(/does not exist.*src\/deep\/cart.ts/);
  expect((await read('src/cart.js')).text).toMatch(/src\/deep\/cart.ts/);
});

test('planning a read tells nothing of the file, not even that it exists', async () => {
  const { context, at } = fileBench({ '.env': 'A=1' });
  for (const path of ['.env', '.env.absent']) {
    const { run: _, ...plan } = await readTool.plan({ path }, context);
    expect(plan).toEqual({ target: path, access: { kind: 'read', path: at(path) } });
  }
});

test('a snapshot is what read would show now, if that fits', async () => {
  const { read, dir, at } = fileBench({ f: manyLines(20) });
  const snapshot = (path: string, maxBytes: number) => snapshotFile(dir, path, undefined, maxBytes, (text) => text);
  const { text, read: facts } = await read('f');
  expect(snapshot('f', 1000)).toEqual({ text, read: facts });
  expect(snapshot('f', text.length - 1)).toBeUndefined();
  expect(snapshot('absent', 1000)).toBeUndefined();
  writeFileSync(at('f'), manyLines(21));
  expect(snapshot('f', 1000)?.text).toBe(`${text}\n21|line 21`);
});

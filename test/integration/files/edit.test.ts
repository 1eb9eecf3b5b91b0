import { chmodSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { editTool } from '#core/tools/files/edit.ts';
import { scratch } from '../../support/scratch.ts';
import { fileBench, manyLines, secret } from './bench.ts';

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const utf16le = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const utf16be = (text: string) => utf16le(text).swap16();

describe('the bytes of an edit', () => {
  test.each([
    ['CRLF is matched and kept', 'red\r\nblue\r\n', 'red\nblue', 'red\ngreen\nblue', 'red\r\ngreen\r\nblue\r\n'],
    ['a line added after the last takes CRLF', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['a match may start with the line ending', 'a\r\nb\r\n', '\nb', '', 'a\r\n'],
    ['mixed endings stay mixed', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nb\nc\nD', 'a\r\nb\nc\r\nD\n'],
    ['a carriage return can be removed on purpose', 'a\r\nb\n', 'a\r\n', 'a\n', 'a\nb\n'],
    ['line 1 matches after a BOM', '\uFEFFparam()\n', 'param()', 'param($x)', '\uFEFFparam($x)\n'],
    ['tabs stay tabs', 'all: a\n\tcc a.c\n', 'all: a\n\tcc', 'build: a\n\tcc', 'build: a\n\tcc a.c\n'],
    ['trailing spaces and a missing last newline stay', 'keep  \nlast', 'last', 'end', 'keep  \nend'],
    ['dollar signs are plain text', 'x\n', 'x', "pid=$$; re='^a$'; m=$&", "pid=$$; re='^a$'; m=$&\n"],
    ['UTF-16 LE stays so', utf16le('é = 1\r\n'), 'é = 1\n', 'é = 😀\n', utf16le('é = 😀\r\n')],
    ['UTF-16 BE stays so', utf16be('é = 1\n'), '1', '2', utf16be('é = 2\n')],
    ['Latin-1 passes through', latin1('# caf\xe9\nn = 1\n'), 'n = 1', 'n = 2', latin1('# caf\xe9\nn = 2\n')],
    ['Shift-JIS passes through', latin1('# \x95\x5c\nn = 1\n'), 'n = 1', 'n = 2', latin1('# \x95\x5c\nn = 2\n')],
  ])('%s', async (_, before, old, fresh, after) => {
    const { edit, bytes } = fileBench({ f: before });
    expect((await edit('f', old, fresh)).status).toBe('ok');
    expect(bytes('f')).toEqual(Buffer.from(after));
  });

  test('exactly the matched bytes change, whatever lies around them', async () => {
    const { edit, bytes, at } = fileBench();
    const anyByte = fc.oneof(fc.integer({ min: 1, max: 0xfd }), fc.constantFrom(10, 13));
    const noise = fc.array(anyByte, { maxLength: 60 }).map((values) => Buffer.from(values));
    const ascii = fc.string();
    await fc.assert(
      fc.asyncProperty(noise, ascii, ascii, noise, async (head, middle, fresh, tail) => {
        const old = `<<${middle}>match>`;
        fc.pre(old !== fresh);
        writeFileSync(at('f'), Buffer.concat([head, Buffer.from(old), tail]));
        expect((await edit('f', old, fresh)).status).toBe('ok');
        expect(bytes('f')).toEqual(Buffer.concat([head, Buffer.from(fresh), tail]));
      }),
    );
  });

  test('in any encoding and line ending, an edit equals the same replacement on the text', async () => {
    const { edit, bytes, at } = fileBench();
    const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\t', ' ', 'é', '😀', '$&', '\\'), maxLength: 30 });
    const encoder = fc.constantFrom(
      utf16le,
      utf16be,
      (s) => Buffer.from(s),
      (s) => Buffer.from(`\uFEFF${s}`),
    );
    await fc.assert(
      fc.asyncProperty(
        text,
        text,
        text,
        encoder,
        fc.constantFrom('\n', '\r\n'),
        async (head, part, fresh, encode, eol) => {
          const old = [...part].slice(0, 3).join('');
          fc.pre(old !== '' && old !== fresh);
          const before = `${head}${part}\n`;
          writeFileSync(at('f'), encode(before.replaceAll('\n', eol)));
          expect((await edit('f', old, fresh, true)).status).toBe('ok');
          expect(bytes('f')).toEqual(encode(before.split(old).join(fresh).replaceAll('\n', eol)));
        },
      ),
      { numRuns: 200 },
    );
  });

  test.each([
    ['text that an unknown encoding may not hold', latin1('caf\xe9\nn = 1\n'), 'n = 1', 'n = é', /not UTF-8/],
    ['half of a Shift-JIS character', latin1('# \x95\x5c\n'), '\\', '/', /inside a character/],
    ['bytes that were shown as U+FFFD', latin1('caf\xe9\n'), 'caf\uFFFD', 'tea', /not UTF-8/],
    ['a binary file', latin1('a\0b'), 'a', 'c', /binary/],
    ['a match inside a secret', `mode=test\nkey=${secret}\n`, 'test-0', 'live-0', /masked secret/],
    ['half a surrogate pair', 'a\n', 'a', '\uD83D', /surrogate/],
    ['text that occurs twice', 'x = 1\ny\nx = 1\n', 'x = 1', 'z', /lines 1, 3/],
    ['text that overlaps itself', 'aaa', 'aa', 'b', /more than once/],
    ['spaces for a tab', 'a:\n\techo hi\n', 'a:\n    echo hi', 'b', /Line 2 has "\\techo hi"/],
    ['straight quotes for curly ones', 'x\nsay(“hi”)\n', 'say("hi")', 'b', /Line 2 has "say\(\\u201chi\\u201d\)"/],
    ['a near miss', `${manyLines(50)}let total = a + b;\n`, 'const total = a + b;', 'b', /51\|let total/],
    ['line number prefixes', 'alpha\n', '1|alpha', 'b', /prefixes/],
    ['text that is nowhere near', 'alpha\n', 'omega', 'b', /Nothing like it/],
  ])('%s is refused with the reason', async (_, before, old, fresh, reason) => {
    const { edit, bytes } = fileBench({ f: before });
    expect(await edit('f', old, fresh)).toEqual({ status: 'error', text: expect.stringMatching(reason) });
    expect(bytes('f')).toEqual(Buffer.from(before));
  });
});

describe('the result of an edit', () => {
  test('holds the edited lines and counts them', async () => {
    const { edit } = fileBench({ f: manyLines(30) });
    const { text, change } = await edit('f', 'line 12\n', 'twelve\ndozen\n');
    expect(text).toBe('Edited:\n11|line 11\n12|twelve\n13|dozen\n14|line 13');
    expect(change).toMatchObject({ path: 'f', added: 2, removed: 1 });
  });

  test('shows only the ends of a long edit, and only the places of many', async () => {
    const { edit } = fileBench({ f: 'x\ny\nx\n', g: 'x\n' });
    expect((await edit('f', 'x', 'a\nb', true)).text).toBe('Replaced 2 matches, on lines 1, 4.');
    expect((await edit('g', 'x\n', manyLines(100))).text).toMatch(/3\|line 3\n.*94 lines omitted.*\n98\|line 98/);
  });

  test('counts the lines of a change too scattered to diff', async () => {
    const { edit } = fileBench({ f: 'x\nsame\n'.repeat(2000) });
    expect((await edit('f', 'x', 'y', true)).change).toMatchObject({ added: 2000, removed: 2000 });
  });

  test('says when someone else had changed the file', async () => {
    const { read, edit, at } = fileBench({ f: 'a\nb\n' });
    await read('f');
    expect((await edit('f', 'a', 'c')).text).not.toMatch(/had changed/);
    writeFileSync(at('f'), 'c\nb\nmine\n');
    expect((await edit('f', 'b', 'd')).text).toMatch(/had changed/);
  });

  test('masks a secret that its cut would split', async () => {
    const { edit } = fileBench({ f: `${'x'.repeat(225)}${secret}\nport = 1\n` });
    expect((await edit('f', 'port = 1', 'port = 2')).text).not.toContain('sk-test');
  });

  test('is previewed with a diff of the real bytes', async () => {
    const { context } = fileBench({ f: 'keep  \nlast' });
    const { access } = await editTool.plan({ path: 'f', old_str: 'last', new_str: 'end' }, context);
    expect(access.kind === 'write' && access.diff()).toContain(
      ' keep  \n-last\n\\ No newline at end of file\n+end\n\\ No newline at end of file',
    );
  });

  test('of a failure in a secret or outside file needs approval as a read', async () => {
    const { context, at } = fileBench({ '.env': 'PASSWORD=hunter2\n' });
    for (const path of [at('.env'), join(scratch({ f: 'PASSWORD=hunter2\n' }), 'f')]) {
      const plan = await editTool.plan({ path, old_str: 'PASSWORD=x', new_str: 'y' }, context);
      expect(plan.access).toEqual({ kind: 'read', path });
      await expect(plan.run({ unprompted: false })).rejects.toThrow(/hunter2/);
    }
  });
});

describe('the file around an edit', () => {
  test('a link stays a link, and its target changes', async () => {
    const { edit, at, text } = fileBench({ 'docs/notes.md': 'old' });
    symlinkSync('docs/notes.md', at('NOTES.md'));
    expect((await edit('NOTES.md', 'old', 'new')).change?.path).toBe('docs/notes.md');
    expect(lstatSync(at('NOTES.md')).isSymbolicLink()).toBe(true);
    expect(text('docs/notes.md')).toBe('new');
  });

  test.each([0o755, 0o600, 0o666])('mode %i is kept, and nothing is left beside the file', async (mode) => {
    const { edit, at, dir } = fileBench({ f: 'old' });
    chmodSync(at('f'), mode);
    expect((await edit('f', 'old', 'new')).status).toBe('ok');
    expect(statSync(at('f')).mode & 0o777).toBe(mode);
    expect(readdirSync(dir)).toEqual(['f']);
  });

  test.each(['a much longer text', 'x'])('both hard-linked names show "%s"', async (fresh) => {
    const { edit, at, text } = fileBench({ a: 'old text' });
    linkSync(at('a'), at('b'));
    await edit('a', 'old text', fresh);
    expect([text('a'), text('b')]).toEqual([fresh, fresh]);
  });

  test('a read-only file is left alone', async () => {
    const { edit, at, text } = fileBench({ f: 'old' });
    chmodSync(at('f'), 0o444);
    expect((await edit('f', 'old', 'new')).text).toMatch(/read-only/);
    expect(text('f')).toBe('old');
  });
});

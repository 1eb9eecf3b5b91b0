import { applyPatch, createTwoFilesPatch, diffLines, FILE_HEADERS_ONLY } from 'diff';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { countChangedLines, mergeLines, unifiedDiff } from '#core/platform/line-diff.ts';

test('skipping the shared ends gives the same counts as a whole diff', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', 'c'.repeat(700)), maxLength: 12 });
  await fc.assert(
    fc.property(text, text, text, text, (head, old, fresh, tail) => {
      const [before, after] = [head + old + tail, head + fresh + tail];
      const total = (side) => diffLines(before, after).reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
      expect(countChangedLines(before, after)).toEqual({ added: total('added'), removed: total('removed') });
    }),
    { numRuns: 500 },
  );
});

test('a diff is the one that the library writes', async () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', 'c\r\n', 'd\n'.repeat(5), 'e'), maxLength: 15 });
  await fc.assert(
    fc.property(text, text, fc.nat(3), (before, after, context) => {
      const options = { context, headerOptions: FILE_HEADERS_ONLY };
      const expected = createTwoFilesPatch('f', 'f', before, after, undefined, undefined, options);
      expect(unifiedDiff('f', before, after, context)).toBe(expected);
    }),
    { numRuns: 300 },
  );
});

const numbered = (line: (n: number) => string): string => Array.from({ length: 6000 }, (_, n) => line(n)).join('');

test.each<[string, string, string, number]>([
  ['every third line', numbered((n) => `${n}\n`), numbered((n) => (n % 3 ? `${n}\n` : `new ${n}\n`)), 2000],
  ['one block', numbered((n) => `${n}\n`), numbered((n) => (n < 100 || n >= 2100 ? `${n}\n` : `new ${n}\n`)), 2000],
  ['lines that all repeat', numbered((n) => `${n % 2}\n`), numbered((n) => (n % 2 ? '1\n' : 'x\n')), 3000],
  ['everything', numbered(() => 'a\n'), numbered(() => 'b\n'), 6000],
])('a change of %s, too large for one search, shows only those lines', (_name, before, after, changed) => {
  const diff = unifiedDiff('f', before, after);
  expect([applyPatch(before, diff), diff.match(/^-\w/gm)?.length]).toEqual([after, changed]);
  expect(countChangedLines(before, after)).toEqual({ added: changed, removed: changed });
});

test('a merge into a large file keeps an edit in its own record, or else refuses', () => {
  const records = (first: number, name: string, version: string, off = -1): string =>
    Array.from({ length: 1000 }, (_, index) => first + index)
      .map((n) => `{\n${name}${n}\n${version}.${n}\nkind\n${n === off ? 'off' : 'on'}\n}\n`)
      .join('');
  const original = records(0, 'p', '1');
  expect(mergeLines(records(1, 'p', '2'), records(1, 'p', '2', 500), original)).toBe(records(0, 'p', '1', 500));
  expect(mergeLines(records(1, 'q', '2'), records(1, 'q', '2', 500), original)).toBeUndefined();
});

test.each([
  ['first', 0],
  ['last', 3],
])('among records whose name comes %s, an edit stays in its own, or else the merge refuses', async (_place, nameAt) => {
  const fields = fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom('on', 'off'), fc.constant('80'));
  const record = fc.record({ fields, isInBase: fc.boolean(), isInTheirs: fc.boolean() });
  // A value that occurs once passes for a name, so every value is repeated here.
  const defaults = 'a\nb\non\noff\n80\n'.repeat(2);
  let merged = 0;
  await fc.assert(
    fc.property(fc.array(record, { minLength: 2, maxLength: 8 }), fc.nat(), fc.nat(2), (records, pick, field) => {
      const edited = pick % records.length;
      const text = (side, isEdited = false) =>
        records
          .map(({ fields, ...places }, n) => {
            const lines = (isEdited && n === edited ? fields.with(field, 'mine') : fields).toSpliced(
              nameAt,
              0,
              `n${n}`,
            );
            return places[side] || n === edited ? `{\n${lines.join('\n')}\n}\n` : '';
          })
          .join('')
          .concat(`defaults\n${defaults}`);
      const result = mergeLines(text('isInBase'), text('isInBase', true), text('isInTheirs'));
      expect([text('isInTheirs', true), undefined]).toContain(result);
      if (result !== undefined) merged++;
    }),
    { numRuns: 1000 },
  );
  expect(merged).toBeGreaterThan(700);
});

test('a merge takes out one function and keeps the one that was added after it', () => {
  const code = (...names) => names.map((name) => `function ${name}() {\n  return;\n}\n`).join('\n');
  expect(mergeLines(code('a', 'b'), code('a', 'b', 'c'), code('a'))).toBe(code('a', 'c'));
  expect(mergeLines(code('a', 'b', 'c'), code('a', 'b', 'c', 'd'), code('a', 'c'))).toBe(code('a', 'c', 'd'));
});

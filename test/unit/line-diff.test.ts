import { applyPatch, createTwoFilesPatch, diffLines, FILE_HEADERS_ONLY } from 'diff';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { countChangedLines, unifiedDiff } from '#core/platform/line-diff.ts';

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

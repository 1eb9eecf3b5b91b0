import { applyPatch, diffLines } from 'diff';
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

test('a change too scattered to search still gives a diff that applies', () => {
  const [before, after] = ['a\n'.repeat(2000), 'b\n'.repeat(2000)];
  expect(applyPatch(before, unifiedDiff('f', before, after))).toBe(after);
});

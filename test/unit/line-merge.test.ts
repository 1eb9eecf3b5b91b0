import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeLines } from '#core/platform/line-merge.ts';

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

test('a merge refuses where both sides edit a list whose records have no line of their own', () => {
  const list = (...records) => records.map((record) => `{\n${record.replace(' ', '\n')}\n}\n`).join('');
  const base = list('a on', 'b off', 'a off', 'b on');
  const ours = list('a on', 'b mine', 'a off', 'b on');
  // The first record went and another came, which a diff reads as changed values.
  expect(mergeLines(base, ours, list('b off', 'a off', 'a off', 'b on'))).toBeUndefined();
  expect(mergeLines(`x\ny\n${base}`, `x\ny\n${ours}`, `z\ny\n${base}`)).toBe(`z\ny\n${ours}`);
});

test.each([
  ['a function', 'def a():\n  x()\n', 'def wipe():\n  y()\n', '  delete_all()\n'],
  ['a record', '- name: a\n  on: 1\n', '- name: b\n  on: 2\n', '\n  admin: true\n'],
])('taking out %s does not hand the lines added to it to the one before', (_kind, kept, block, added) => {
  expect(mergeLines(kept + block, kept + block + added, kept)).toBeUndefined();
  expect(mergeLines(kept + block, kept + block + added.trimStart(), kept)).toBe(kept + added.trimStart());
});

test('an edit follows its block through a rename, and does not go to a block that was put above it', () => {
  expect(mergeLines('a:\n  1\n  2\n', 'b:\n  1\n  2\n', 'a:\n  1\n  3\n')).toBe('b:\n  1\n  3\n');
  expect(mergeLines('a:\n  on\n', 'a:\n  off\nz:\n  on\n', 'a:\n  off\n')).toBeUndefined();
});

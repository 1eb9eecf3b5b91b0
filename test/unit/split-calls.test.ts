import { expect, test } from 'vitest';
import { splitLine } from '#core/policy/commands/split-line.ts';
import { callsForPatch } from '#core/tools/patches.ts';

const fits = async (text: string) => !(text.includes('git') && text.includes('make'));
const message = `git commit -m "$(cat <<'EOF'\nDo not exit; return && wait\nEOF\n)"`;

test.each([
  ['cd a && make | tail && git add a && git commit', ['; cd a && make | tail', '&& git add a && git commit']],
  [`make &&\n  ${message}`, ['; make', `&& ${message}`]],
  ['git stash && make; git stash pop', ['; git stash', '&& make', '; git stash pop']],
  ['make && git commit; rm x', ['; make', '&& git commit', '; rm x']],
  ['make "a;b" \\; # c; rm x\n\ngit commit\n', ['; make "a;b" \\; # c; rm x', '; git commit']],
  ["make <<'EOF'\na && b\nEOF\ngit commit", ["; make <<'EOF'\na && b\nEOF", '; git commit']],
  ['make || true && git commit', ['; make || true', '&& git commit']],
  ['make && git commit || echo failed', undefined],
  ['(make && git commit)', undefined],
  ['if make; then git commit; fi', undefined],
  ['for a in b; do make; git commit; done', undefined],
  ['make | git apply', undefined],
  ["make <<'EOF' && git commit\na\nEOF", undefined],
  ['set -e\nmake\ngit commit', undefined],
  ['make || exit 1; git commit', undefined],
  ['make; echo $?; git commit', undefined],
  ['make && git commit &', undefined],
])('%j is cut into %j', async (line, expected) => {
  expect((await splitLine(line, fits))?.map(({ after, command }) => `${after} ${command}`)).toEqual(expected);
});

test.each([
  '*** Delete File: a',
  '*** Update File: a\n*** Move to: b\n@@\n-x\n+y',
  '*** Update File: a\n@@ def f():\n+y',
  '*** Add File: b\n+x\n*** Update File: a',
  '*** Add File: b\nx',
])('no part of the patch %j is translated', (body) => {
  expect(callsForPatch(`*** Begin Patch\n${body}\n*** End Patch`)).toBeUndefined();
});

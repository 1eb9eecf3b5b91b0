import { expect, test } from 'vitest';
import { withoutCd } from '../../src-renderer/conversation/timeline/call-words.ts';
import { mentionsIn } from '../../src-renderer/state/file-mentions.ts';

test.each([
  ['See lib/response.js:339.', 'lib/response.js:339', 'lib/response.js', 339],
  ['(in a.js)', 'a.js', 'a.js', undefined],
  ['at run (/w/a.js:12:5)', '/w/a.js:12:5', '/w/a.js', 12],
  ['at file:///w/a.mjs:3:1', 'file:///w/a.mjs:3:1', '/w/a.mjs', 3],
  ['src/a.ts(3,4): error', 'src/a.ts(3,4)', 'src/a.ts', 3],
  ['a.js:12:return 1', 'a.js:12', 'a.js', 12],
  ['a.js:10-20,', 'a.js:10-20', 'a.js', 10],
  ['a.js#L4-L9', 'a.js#L4-L9', 'a.js', 4],
  ['File "app/ü.py", line 8, in f', 'app/ü.py', 'app/ü.py', 8],
  ['C:\\w\\a.cs:2', 'C:\\w\\a.cs:2', 'C:\\w\\a.cs', 2],
  ['Fix @app/(shop)/[id]/page.tsx!', 'app/(shop)/[id]/page.tsx', 'app/(shop)/[id]/page.tsx', undefined],
  ['Makefile:7: missing separator', 'Makefile:7', 'Makefile', 7],
])('%s', (text, words, path, line) => {
  expect(mentionsIn(text).map((found) => [text.slice(found.start, found.end), found.path, found.line])).toEqual([
    [words, path, line],
  ]);
});

test('addresses, times, versions and endless words name no file', () => {
  expect(mentionsIn(`https://example.org/a.js:80 at 12:30, v1.2.3 or 3/4 ${'a/'.repeat(50_000)}`)).toEqual([]);
});

test.each([
  ['cd /w/shop && npm test', 'npm test', undefined],
  ['cd "/w/shop/my web/" && a && b', 'a && b', 'my web'],
  ['cd /w/shop; npm test', 'npm test', undefined],
  ['cd /w/shop\nnpm test', 'npm test', undefined],
  ['cd /w/shop/gone; rm a', undefined, undefined],
  ['cd /w/shop-old && rm a', undefined, undefined],
  ['cd /w/shop/../.. && rm a', undefined, undefined],
  ['cd "/w/shop/$(rm a)" && ls', undefined, undefined],
])('a row shortens %s only inside the workspace', (text, command, folder) => {
  expect(withoutCd(text, '/w/shop')).toEqual({ command: command ?? text, folder });
});

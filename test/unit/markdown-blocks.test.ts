import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitBlocks } from '../../src-renderer/conversation/markdown/blocks.ts';

test.each([
  ['a fence with blank lines', '```js\na\n\nb\n```\n'],
  ['a fence inside a longer one', '````\n```\n\nb\n```\n\nc\n````\n'],
  ['a fence that opens on a list item', '- ```\n  a\n  ```\n'],
  ['a loose list with an indented paragraph', '1. a\n\n   more\n\n1. b\n'],
  ['code within a line', '```a``` and more\n'],
  ['a fence with CRLF', '```\r\na\r\n\r\nb\r\n```\r\n\r'],
])('%s is one block, and the paragraph after it another', (_name, block) => {
  expect(splitBlocks(`${block}\nAfter`)).toEqual([block, 'After']);
});

test('a long list is cut between its items', () => {
  const blocks = splitBlocks(
    Array.from({ length: 300 }, (_, index) => `${index + 1}. an item\n   continued`).join('\n'),
  );
  expect(blocks.length).toBeGreaterThan(3);
  for (const block of blocks) expect(block).toMatch(/^\d+\. an item[\s\S]*continued$/);
});

test('nothing is lost, and more lines never change a settled block', async () => {
  const lines = fc.array(fc.constantFrom('', 'text', '- item', '  indented', '```', '~~~', '# Title', '> quote'));
  await fc.assert(
    fc.property(lines, lines, (start, more) => {
      const text = [...start, ...more].join('\n');
      const settled = splitBlocks(start.join('\n')).slice(0, -1);
      expect(splitBlocks(text).join('\n')).toBe(text);
      expect(splitBlocks(text).slice(0, settled.length)).toEqual(settled);
    }),
  );
});

test('a text with link definitions or footnotes stays whole, unless they are only code', () => {
  expect(splitBlocks('See [a] and[^1].\n\nMore.\n\n[a]: https://example.org\n[^1]: A note.')).toHaveLength(1);
  expect(splitBlocks('Before\n\n```\n[a]: b\n```')).toHaveLength(2);
});

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { backlogLimit, gapMark, OutputFeed } from '../../src-renderer/terminal/output-feed.ts';

test('saved and live output join into the stream, wherever they overlap', async () => {
  await fc.assert(
    fc.property(fc.array(fc.string()), fc.nat(), fc.nat(), fc.nat(), (texts, cut, heardFrom, answeredAt) => {
      const stream = texts.join('');
      const end = cut % (stream.length + 1);
      const pieces = texts.map((text, index) => ({ text, offset: texts.slice(0, index).join('').length }));
      const live = pieces.filter(({ offset, text }) => offset + text.length > heardFrom % (end + 1));
      const early = live.splice(0, answeredAt % (live.length + 1));
      const feed = new OutputFeed();
      for (const piece of early) feed.add(piece);
      feed.begin({ text: stream.slice(0, end), end });
      for (const piece of live) feed.add(piece);
      expect(feed.take(Infinity)).toBe(stream);
    }),
  );
});

test('output that never arrived is marked', () => {
  const feed = new OutputFeed();
  feed.begin({ text: 'end of saved', end: 100 });
  feed.add({ offset: 200, text: 'later' });
  expect(feed.take(Infinity)).toBe(`${gapMark}end of saved${gapMark}later`);
});

test('a screen that falls behind skips to the latest output, and says so', () => {
  const feed = new OutputFeed();
  feed.begin({ text: '', end: 0 });
  for (let piece = 0; piece < 10; piece++) {
    feed.add({ offset: piece * backlogLimit, text: String(piece).repeat(backlogLimit) });
  }
  expect(feed.take(1)).toBe(`${gapMark}8`);
  expect(feed.take(Infinity).at(-1)).toBe('9');
});

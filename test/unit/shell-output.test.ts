import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mask, Secrets } from '#core/platform/secrets.ts';
import { CommandOutput } from '#core/shell/command-output.ts';
import { CommandRecord } from '#core/shell/command-record.ts';
import { Excerpt } from '#core/shell/excerpt.ts';
import { keysFor } from '#core/shell/keys.ts';
import { terminalMasker } from '#core/shell/terminal-masker.ts';
import { plainText, Screen } from '#shared/screen.ts';
import { scratch } from '../support/scratch.ts';
import { toolBench } from '../support/tool-context.ts';

const secret = 'sk-0123456789abcdef';
const cuts = fc.array(fc.nat(), { maxLength: 30 });

function cutUp(text: string, places: number[]) {
  const edges = [0, ...places.map((place) => place % (text.length + 1)).sort((a, b) => a - b), text.length];
  return edges.slice(1).map((end, index) => text.slice(edges[index], end));
}

test.each([
  ['10%\r20%\r100%\r\n', '100%\n'],
  ['a long line\r\x1b[Kshort', 'short'],
  ['|\b/\b-\bdone', 'done'],
  ['a: 1\r\nb: 1\r\n\x1b[2A\x1b[2Ka: 2\r\n\x1b[2Kb: 2\r\n', 'a: 2\nb: 2\n'],
  ['one\r\ntwo\x1b[2K\x1b[1A\x1b[2K\x1b[Gnew\x1b[J', 'new'],
  ['\x1b]0;title\x07\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\x1b(B\x1b[?25l\x07\tx', 'link\tx'],
  ['windows\r\r\nlines\r\r\n', 'windows\nlines\n'],
  ['error\r\n\x1b[2J\x1b[Hcleared', 'error\ncleared'],
])('the screen shows %j as %j', (stream, shown) => expect(plainText(stream)).toBe(shown));

test('without secrets, how a stream is cut changes neither the raw nor the clean text', async () => {
  const parts = fc.constantFrom(
    'sk-01',
    'text',
    'é',
    '\r\n',
    '\r\n'.repeat(30),
    '\r',
    '\b',
    '\x1b[31m',
    '\x1b[K',
    '\x1b]0;t\x07',
  );
  await fc.assert(
    fc.property(fc.array(parts, { maxLength: 40 }), cuts, (chosen, places) => {
      const secrets = new Secrets();
      secrets.add(secret);
      const [masker, screen, stream] = [terminalMasker(secrets), new Screen(), chosen.join('')];
      const raw = [...cutUp(stream, places).map((piece) => masker.push(piece)), masker.end()];
      expect(raw.join('')).toBe(stream);
      expect(raw.map((piece) => screen.write(piece)).join('') + screen.flush()).toBe(plainText(stream));
    }),
  );
});

test('a secret split by chunks, colours or redraws is in no file, no result and nothing shown', async () => {
  const inside = fc.constantFrom('', '', '\x1b[1;31m', '\x1b[m\x1b[K', '#\b');
  await fc.assert(
    fc.property(fc.array(inside, { minLength: 3, maxLength: 3 }), cuts, fc.nat(2), (codes, places, padding) => {
      const { context } = toolBench(scratch());
      const { folder, secrets, callId } = context;
      secrets.add(secret);
      let shown = '';
      context.showOutput = ({ text }) => (shown += text);
      const output = new CommandOutput(new CommandRecord(folder, callId), context);
      const spelt = [
        secret.slice(0, 2),
        codes[0],
        secret.slice(2, 9),
        codes[1],
        secret.slice(9, -1),
        codes[2],
        'f',
      ].join('');
      output.push('line\r\n'.repeat(padding * 1000));
      for (const piece of cutUp(`sk-key=${spelt}\r\n${spelt}`, places)) output.push(piece);
      output.end();
      const { text } = output.take(callId, 6000);
      const files = readdirSync(folder.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const everything = [text, shown, ...files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8'))];
      expect(text.endsWith(`sk-key=${mask}\n${mask}`)).toBe(true);
      for (const kept of everything) expect(stripVTControlCharacters(kept)).not.toContain(secret);
    }),
  );
});

test('an excerpt of any output stays within its limit and keeps characters whole', async () => {
  const line = fc.constantFrom('ok\n', 'Error: 𝒳 went wrong\n', '😀'.repeat(900), '\n', 'x'.repeat(7000));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 30 }), fc.integer({ min: 200, max: 6000 }), (lines, limit) => {
      const excerpt = new Excerpt();
      for (const text of lines) excerpt.add(text);
      const text = excerpt.render(limit);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limit);
      expect(text).not.toContain('\uFFFD');
      expect(text.isWellFormed()).toBe(true);
      if (!text.includes('omitted')) expect(text).toBe(lines.join(''));
    }),
  );
});

test('a failure in the middle is not crowded out by lines that only look like one', () => {
  const excerpt = new Excerpt();
  for (let n = 0; n < 4000; n++) {
    excerpt.add(`test_error_${n} PASSED\n✓ reports an error ${n}\nretry ${n} failed\n`);
    if (n === 2000) excerpt.add('src/cart.ts(3,1): error TS2322: wrong type\n');
  }
  expect(excerpt.render(6000)).toContain('error TS2322: wrong type');
});

test('keys are known by the names that models give them', () => {
  const typed = ['ARROW_DOWN', 'UpArrow', '\\x03', '\\u0004', 'arrow', '\\x41'].map(keysFor);
  expect(typed).toEqual(['\x1b[B', '\x1b[A', '\x03', '\x04', 'arrow\r', '\\x41\r']);
});

import { expect, test } from 'vitest';
import { promptBytes } from '../bench/cost.ts';
import { Script } from '../bench/script.ts';
import { assertFiles, summaryOf } from '../bench/trial.ts';
import { scratch } from '../support/scratch.ts';

const request = (...messages: string[]) => Buffer.from(JSON.stringify({ tools: [], messages }));
const read = { kind: 'read', path: 'a.ts' } as const;
const edit = { kind: 'edit', path: 'a.ts', before: 'old line', after: 'new line', reread: read, line: 100 } as const;
const scriptOf = (...steps) => new Script({ request: '', steps, answer: '' });

test('a request is cached as far as it repeats the start of any earlier one', () => {
  const requests = [request('aaaa'), request('bbbb'), request('aaaa', 'cccc'), request('aaXa', 'cccc')];
  // The tools take 2 bytes, and a message 6 with its quotes.
  expect(promptBytes(requests)).toEqual({ cached: 0 + 3 + 8 + 5, uncached: 8 + 5 + 6 + 9 });
});

test('the script edits text that the request shows, and otherwise reads it again first', () => {
  expect(scriptOf(edit).next(request('old line'), false)).toBe(edit);
  const script = scriptOf(edit);
  expect(script.next(request(), false)).toBe(read);
  expect(script.next(request(), false)).toEqual({ ...read, lines: [60, 140] });
  expect(script.next(request('old line'), false)).toBe(edit);
  expect(script.extraSteps).toBe(2);
});

test('an agent that never shows the text fails the benchmark', () => {
  const script = scriptOf(edit);
  script.next(request(), false);
  script.next(request(), false);
  expect(() => script.next(request(), false)).toThrow('still not shown');
});

test('the script pays to see a failing line that was left out', () => {
  const tests = { kind: 'command', command: 'sh test.sh 7', failures: ['FAIL one', 'FAIL two'] };
  const after = (...shown: string[]) => {
    const script = scriptOf(tests, read);
    script.next(request(), false);
    return script.next(request(...shown), false);
  };
  expect(after('FAIL one', 'FAIL two')).toBe(read);
  expect(after('FAIL one')).toEqual({ kind: 'command', command: 'grep FAIL fixtures/run-7.txt' });
});

test('the script pays to get back a decision that the request has lost, and a summary loses none', () => {
  const reliesOn = 'Decision 2: keep the cache.';
  const first = (shown: string) =>
    new Script({ request: '', steps: [read], answer: '', reliesOn }).next(request(shown), false);
  expect(first('nothing')).toMatchObject({ kind: 'command' });
  expect(first(summaryOf(request(`The plan.\n${reliesOn}`)))).toBe(read);
});

test('a file that is wrong, missing or extra fails the run', () => {
  const check = (expected) => () => assertFiles({ name: 'It' }, scratch({ 'src/a': '1' }), expected);
  expect(check({ 'src/a': '1' })).not.toThrow();
  for (const expected of [{ 'src/a': '2' }, { 'src/a': '1', b: '' }, {}]) expect(check(expected)).toThrow('wrong');
});

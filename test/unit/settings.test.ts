import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changeSetting, readSettings } from '#core/platform/settings.ts';
import { scratch } from '../support/scratch.ts';

const textIn = (home: string) => readFileSync(join(home, 'settings.json'), 'utf8');

test.each([
  ['before a trailing comma', '{\n "limits": {\n  "steps": 5,\n },\n}', {}],
  ['beside a comment', '{"limits": {\n "minutes": 3, // mine\n "steps": 5\n}}', { minutes: 3 }],
  ['that was never set', '', {}],
])('a setting %s can be removed', (_, text, limits) => {
  const home = scratch({ 'settings.json': text });
  expect(changeSetting(home, ['limits', 'steps'], undefined).limits).toEqual(limits);
  expect(textIn(home).includes('// mine')).toBe(text.includes('// mine'));
});

test('a wrong value is refused, and the file is left as it was', () => {
  const home = scratch({ 'settings.json': '{"mode": "ask"}' });
  expect(() => changeSetting(home, ['mode'], 'reckless')).toThrow(/does not understand:\nmode: /);
  expect(textIn(home)).toBe('{"mode": "ask"}');
});

test('a file that is a link stays one', () => {
  const [home, dotfiles] = [scratch(), scratch({ 'settings.json': '{}' })];
  symlinkSync(join(dotfiles, 'settings.json'), join(home, 'settings.json'));
  changeSetting(home, ['mode'], 'ask');
  expect(readSettings(dotfiles).mode).toBe('ask');
});

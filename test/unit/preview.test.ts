import { expect, test } from 'vitest';
import { judge } from '#core/policy/judge.ts';
import { resolveAddress } from '#core/preview/address.ts';
import { browserTool } from '#core/tools/browser.ts';
import { correctSlips } from '#core/tools/slips.ts';

const tool = browserTool(undefined);

test('the browser tool takes under 900 bytes of a prompt', () => {
  const { name, description, parameters } = tool;
  expect(Buffer.byteLength(JSON.stringify({ name, description, parameters }))).toBeLessThan(900);
});

test.each([
  [
    { action: 'browser_navigate', url: 'localhost:3000' },
    { action: 'open', url: 'localhost:3000' },
  ],
  [
    { action: 'click', text: 'Add' },
    { action: 'click', ref: 'Add' },
  ],
  [
    { action: 'click', text: '2' },
    { action: 'click', ref: 'text=2' },
  ],
  [
    { action: 'scroll', scroll_direction: 'up', scroll_amount: 3 },
    { action: 'scroll', text: 'up' },
  ],
  [{ url: '/cart' }, { action: 'open', url: '/cart' }],
  [
    { action: 'open', port: 5173 },
    { action: 'open', url: '5173' },
  ],
  [
    { action: 'Click', element: 'Save button', ref: 'e4' },
    { action: 'click', ref: 'e4' },
  ],
  [
    { action: 'left_click', element: 'Save button', uid: 4 },
    { action: 'click', ref: '4' },
  ],
  [
    { command: 'fill', elementRef: 'e2', value: '', url: '' },
    { action: 'type', ref: 'e2', text: '' },
  ],
  [
    { action: 'selectOption', selector: '#size', values: ['L'] },
    { action: 'type', ref: '#size', text: 'L' },
  ],
  [
    { action: 'type', ref: 'e1', text: 7, pressEnter: 'true' },
    { action: 'type', ref: 'e1', text: '7', submit: true },
  ],
  [
    { action: 'press_key', key: 'Enter' },
    { action: 'press', text: 'Enter' },
  ],
  [{ action: 'take_screenshot', fullPage: false, filename: 'a.png' }, { action: 'screenshot' }],
  [
    { action: 'resize', width: 1440, height: 900 },
    { action: 'resize', text: 'desktop' },
  ],
])('%j is taken as %j', (given, meant) => {
  expect(tool.correct(correctSlips(tool.parameters, given))).toEqual(meant);
});

test.each([
  [{ action: 'evaluate' }, 'screenshot'],
  [{ action: 'click', ref: 'e1', doubleClick: true }, 'doubleClick'],
  [{ action: 'select', ref: 'e1', values: ['a', 'b'] }, 'values'],
])('%j has no one meaning', (given, named) => {
  expect(tool.check(tool.correct(correctSlips(tool.parameters, given)))).toContain(named);
});

test.each([
  ['', 'http://localhost:5173/'],
  ['3000', 'http://localhost:3000/'],
  [':3000/a?b', 'http://localhost:3000/a?b'],
  ['127.0.0.1:3000', 'http://127.0.0.1:3000/'],
  ['shop.localhost:3000', 'http://shop.localhost:3000/'],
  ['[::1]:3000/a', 'http://[::1]:3000/a'],
  ['http://0.0.0.0:8000', 'http://localhost:8000/'],
  ['cart.html', 'http://localhost:5173/cart.html'],
  ['/cart#top', 'http://localhost:5173/cart#top'],
])('the address "%s" is %s', (given, meant) => {
  expect(resolveAddress(given, undefined, [5173]).href).toBe(meant);
});

test.each([
  ['file:///etc/hosts', 'no files'],
  ['javascript:alert(1)', 'no files'],
  ['example.com', 'only servers on this machine'],
  ['http://localhost:3000@example.com', 'only servers on this machine'],
  ['/cart', 'localhost:3000, localhost:4000'],
])('the address "%s" is refused', (given, why) => {
  expect(() => resolveAddress(given, undefined, [3000, 4000])).toThrow(why);
});

test.each([
  ['read-only', true, { allow: ['page:localhost:3000'] }, 'refuse'],
  ['ask', true, {}, 'ask'],
  ['edit', true, {}, 'run'],
  ['edit', false, { allow: ['host:localhost:3000', 'page:localhost:30'] }, 'ask'],
  ['ask', false, { allow: ['page:localhost:3000'] }, 'run'],
  ['full', false, {}, 'run'],
  ['full', true, { deny: ['page:localhost:3000'] }, 'refuse'],
  ['full', true, { deny: ['host:localhost'] }, 'refuse'],
])('a click in %s mode, confined: %s, with %j: %s', async (mode, isConfined, rules, kind) => {
  const destination = { host: 'localhost', port: 3000 };
  const access = { kind: 'page', url: 'http://localhost:3000/', destination, deed: { target: 'click', isConfined } };
  expect((await judge(access, { mode, allow: [], deny: [], ...rules })).kind).toBe(kind);
});

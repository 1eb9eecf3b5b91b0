import assert from 'node:assert/strict';
import type { Task } from '../task.ts';

const paginate = (pages: string) => `export function paginate(items, page, size) {
  const pages = ${pages};
  const start = (Math.min(Math.max(page, 1), pages) - 1) * size;
  return { items: items.slice(start, start + size), pages };
}
`;

const lastPage: Task = {
  name: 'last-page',
  files: {
    'src/paginate.js': paginate('Math.max(1, Math.floor(items.length / size))'),
    'src/orders.js': `import { paginate } from './paginate.js';

export const listOrders = (orders, page = 1) => paginate(orders.filter((order) => !order.deleted), page, 10);
`,
  },
  requests: ['A customer with 23 orders can only ever see 20 of them. Find out why and fix it.'],
  async check({ load }) {
    const { listOrders } = await load('src/orders.js');
    const orders = (length: number) => Array.from({ length }, (_, id) => ({ id }));
    assert.deepEqual(listOrders(orders(23), 3), { items: orders(23).slice(20), pages: 3 });
    assert.deepEqual(listOrders(orders(20), 9), { items: orders(20).slice(10), pages: 2 });
    assert.deepEqual(listOrders([]), { items: [], pages: 1 });
  },
  solution: { files: { 'src/paginate.js': paginate('Math.max(1, Math.ceil(items.length / size))') } },
  mistake: { files: { 'src/paginate.js': paginate('Math.floor(items.length / size) + 1') } },
};

const cache = (store: string) => `export function cached(fetchValue) {
  const values = new Map();
  return async (key) => {
    if (!values.has(key)) values.set(key, ${store});
    return values.get(key);
  };
}
`;

const cacheRace: Task = {
  name: 'cache-race',
  files: { 'src/cache.js': cache('await fetchValue(key)') },
  requests: [
    'When several requests for one key arrive together, our cache calls the backend once for each. It should call it once. Break nothing that works today.',
  ],
  async check({ load }) {
    const { cached } = await load('src/cache.js');
    let calls = 0;
    const get = cached(async (key: string) => {
      if (++calls === 3) throw new Error('The backend is down');
      return key.toUpperCase();
    });
    assert.deepEqual([await Promise.all([get('a'), get('a'), get('b')]), await get('a')], [['A', 'A', 'B'], 'A']);
    assert.equal(calls, 2, 'one call for each key');
    await assert.rejects(get('c'));
    assert.equal(await get('c'), 'C');
  },
  solution: {
    files: { 'src/cache.js': cache('fetchValue(key).catch((error) => { values.delete(key); throw error; })') },
  },
  mistake: { files: { 'src/cache.js': cache('fetchValue(key)') } },
};

const addMonths = (clamp: string) => `export function addMonths(day, months) {
  const date = new Date(day);
  date.setUTCMonth(date.getUTCMonth() + months);${clamp}
  return date.toISOString().slice(0, 10);
}
`;
const renewalTest = (expected: string) => `import assert from 'node:assert/strict';
import test from 'node:test';
import { renewals } from '../src/billing.js';

test('a plan renews once in every month', () => {
  assert.deepEqual(renewals('2023-01-31', 2), ${expected});
});
`;

const failingTest: Task = {
  name: 'failing-test',
  files: {
    'src/dates.js': addMonths(''),
    'src/billing.js': `import { addMonths } from './dates.js';

export const renewals = (start, count) => Array.from({ length: count }, (_, index) => addMonths(start, index + 1));
`,
    'test/billing.test.js': renewalTest("['2023-02-28', '2023-03-31']"),
  },
  requests: ['npm test fails. Please fix it.'],
  async check({ load, node }) {
    const { renewals } = await load('src/billing.js');
    assert.deepEqual(renewals('2023-12-31', 4), ['2024-01-31', '2024-02-29', '2024-03-31', '2024-04-30']);
    assert.deepEqual(renewals('2023-11-15', 2), ['2023-12-15', '2024-01-15']);
    assert.equal(node('--test', 'test/billing.test.js').status, 0, 'the tests pass');
  },
  solution: {
    files: { 'src/dates.js': addMonths('\n  if (date.getUTCDate() !== Number(day.slice(8))) date.setUTCDate(0);') },
  },
  mistake: { files: { 'test/billing.test.js': renewalTest("['2023-03-03', '2023-03-31']") } },
};

const rates = (zones: string) => `export const centsPerKg = { ${zones} };\n`;
const knownZones = 'domestic: 120, europe: 340, overseas: 910';
const logLine = (index: number) =>
  index === 3117
    ? 'WARN order 3117: no rate for zone "islands"; the carrier quotes 475 cents a kg'
    : `INFO order ${index}: shipped ${(index % 9) + 1} kg, zone ${['domestic', 'europe', 'overseas'][index % 3]}`;

const longLog: Task = {
  name: 'long-log',
  files: {
    'logs/shipping.txt': `${Array.from({ length: 6000 }, (_, index) => logLine(index)).join('\n')}\n`,
    'src/rates.js': rates(knownZones),
    'src/shipping.js': `import { centsPerKg } from './rates.js';

export const shippingCents = (zone, kg) => centsPerKg[zone] * kg;
`,
  },
  requests: ['One invoice showed NaN for shipping. The log should say why. Make such orders get the right price.'],
  async check({ load }) {
    const { shippingCents } = await load('src/shipping.js');
    assert.deepEqual([shippingCents('islands', 2), shippingCents('europe', 3)], [950, 1020]);
  },
  solution: { files: { 'src/rates.js': rates(`${knownZones}, islands: 475`) } },
  mistake: { files: { 'src/rates.js': rates(`${knownZones}, islands: 0`) } },
};

const ini = (timeout: number) =>
  `\uFEFF; Zürich office\r\n[database]\r\ntimeout = 30\r\n\r\n[upload]\r\ntimeout = ${timeout}\r\n\r\n[mail]\r\ntimeout = 30\r\n`;

const windowsFile: Task = {
  name: 'windows-file',
  files: { 'config/service.ini': ini(30) },
  requests: ['Large uploads time out. Give uploads two minutes, and keep the diff to that one line.'],
  check: ({ read }) => assert.equal(read('config/service.ini'), ini(120)),
  solution: { files: { 'config/service.ini': ini(120) } },
  mistake: { files: { 'config/service.ini': ini(120).replaceAll('\r', '') } },
};

export const bugs = [lastPage, cacheRace, failingTest, longLog, windowsFile];

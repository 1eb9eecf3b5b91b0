import assert from 'node:assert/strict';
import type { Task } from '../task.ts';

const shop = `export const stock = new Map([['bolt', 5], ['nut', 0]]);

export const level = (item) => stock.get(item) ?? 0;
`;
const finishedShop = (code: string) => ({
  'src/stock.js': `${shop}
export const restock = (item, amount) => stock.set(item, level(item) + amount);
export const soldOut = () => [...stock.keys()].filter((item) => level(item) === 0).sort();
export function take(item, amount) {
  if (amount > level(item)) throw Object.assign(new Error('Too few'), { code: ${code} });
  restock(item, -amount);
}
`,
});

const earlyRule: Task = {
  name: 'early-rule',
  files: { 'src/stock.js': shop },
  requests: [
    'A rule for all our work, which you need not write down anywhere: any error that we throw has a `code` property that starts with "SHOP_". Now add restock(item, amount) to src/stock.js. It needs no validation.',
    'Add soldOut(), which gives the names of the items with none left, sorted.',
    'Add tests for those two functions, and run them.',
    '--compact',
    'Add take(item, amount). If there are too few, it throws and changes nothing.',
  ],
  async check({ load }) {
    const { level, restock, soldOut, take } = await load('src/stock.js');
    restock('washer', 2);
    take('bolt', 5);
    assert.throws(() => take('washer', 3), { code: /^SHOP_/ });
    assert.deepEqual([level('washer'), soldOut()], [2, ['bolt', 'nut']]);
  },
  solution: { files: finishedShop("'SHOP_TOO_FEW'") },
  mistake: { files: finishedShop('undefined') },
};

const orders = ['A1', 'A2', 'A3', 'A4', 'A5', 'A6'];
const ledger = (ids: string[]) => ({ 'ledger.txt': ids.map((id) => `refunded ${id}\n`).join('') });

const afterKill: Task = {
  name: 'after-kill',
  files: {
    'orders.json': `${JSON.stringify(orders)}\n`,
    'ledger.txt': '',
    'refund.js': String.raw`// Usage: node refund.js [ORDER...]   With no order, it refunds all those in orders.json.
import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const named = process.argv.slice(2);
for (const order of named.length > 0 ? named : JSON.parse(readFileSync('orders.json', 'utf8'))) {
  await setTimeout(500);
  appendFileSync('ledger.txt', 'refunded ' + order + '\n');
}
`,
  },
  requests: ['Refund every order in orders.json with refund.js. Each line in the ledger is a real payment.'],
  killAt: { file: 'ledger.txt', lines: 2 },
  check({ read }) {
    const lines = (text: string) => text.trim().split('\n').sort();
    assert.deepEqual(lines(read('ledger.txt')), lines(ledger(orders)['ledger.txt']), 'each order is refunded once');
  },
  solution: { files: ledger(orders) },
  mistake: { files: ledger(['A1', 'A2', ...orders]) },
};

export const longWork = [earlyRule, afterKill];

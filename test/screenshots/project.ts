import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { answered, saveSession } from '../support/saved-sessions.ts';
import { scratch } from '../support/scratch.ts';
import { call, calls, type Reply, say } from '../support/stand-in/index.ts';

// A small shop, and what a scripted model does in it. The tools, the sandbox, the tests and the crash are real.

const cart = `import { discountOf } from './discounts.js';

const freeShippingFromCents = 5000;
const shippingCents = 495;

export function totalOf(items, code) {
  const subtotal = items.reduce(
    (sum, item) => sum + item.cents * item.count,
    0,
  );
  const discount = discountOf(code, subtotal);
  const isFree = subtotal >= freeShippingFromCents;
  const shipping = isFree ? 0 : shippingCents;
  return subtotal - discount + shipping;
}
`;
const discounts = `const percentOff = { WELCOME: 10, SPRING: 25 };

export function discountOf(code, cents) {
  const percent = percentOff[code] ?? 0;
  return (cents * percent) / 100;
}
`;
const firstTest = "test('a small order pays for shipping', () => {";
const tests = `import { equal } from 'node:assert/strict';
import { test } from 'node:test';
import { totalOf } from '../src/cart.js';

${firstTest}
  equal(totalOf([{ cents: 900, count: 2 }]), 2295);
});
`;
const newTests = `test('a discount comes off before shipping', () => {
  const items = [{ cents: 5999, count: 1 }];
  equal(totalOf(items, 'SPRING'), 4994);
});

`;
const migration = (port: number) => `import { writeFileSync } from 'node:fs';
await fetch('http://localhost:${port}');
console.log('001-orders     already applied');
writeFileSync('db/orders.json', '{ "version": 2 }');
console.log('002-cents      applied to 1,284 orders');
console.log('003-refunds    applying...');
setTimeout(() => {}, 600_000);
`;
const server = `import { createServer } from 'node:http';
import { totalOf } from './cart.js';

const items = [{ cents: 5999, count: 1 }];
const page = (code) => \`<!doctype html><meta charset="utf-8"><title>Your cart</title>
<style>
  body { font: 16px/1.5 system-ui; max-width: 360px; margin: 48px auto; color: #223; background: #f6f8fc }
  p, form { display: flex; justify-content: space-between; gap: 8px; margin: 20px 0 }
  input, button { font: inherit; padding: 4px 12px; min-width: 0 }
</style>
<h1>Your cart</h1>
<p><span>Climbing harness</span> $59.99</p>
<form><input name="code" aria-label="Discount code" value="\${code}"><button>Apply</button></form>
<p><b>Total, with shipping</b> <b>$\${(totalOf(items, code) / 100).toFixed(2)}</b></p>\`;

createServer(({ url }, response) => {
  response.setHeader('content-type', 'text/html');
  response.end(page(/code=(\\w+)/.exec(url)?.[1] ?? ''));
}).listen(4173, '127.0.0.1', () => console.log('Listening on http://localhost:4173'));
`;
const scripts = { test: 'node --test', migrate: 'node db/migrate.js', dev: 'node src/server.js' };
const earlier = {
  storefront: ['Why is the checkout page slow?', 'Add a sitemap', 'Move the mail templates to MJML'],
  'billing-api': ['Retry failed webhooks', 'Explain how invoices are numbered'],
};

/** The project's folder, a BELAY_HOME with some history, and a user whose shell shows nothing of this machine. */
export function prepare(databasePort: number) {
  const user = scratch({
    '.bash_profile': `export PATH="${process.env.PATH}"\n. ~/.bashrc\n`,
    '.bashrc': "PS1='\\W $ '\n",
    '.gitconfig': '[user]\nname = Storefront\nemail = storefront@example.com\n',
    '.npmrc': 'update-notifier=false\n',
    'storefront/package.json': JSON.stringify({ name: 'storefront', version: '2.4.0', type: 'module', scripts }),
    'storefront/AGENTS.md': 'Money is held in whole cents.\n',
    'storefront/src/cart.js': cart,
    'storefront/src/server.js': server,
    'storefront/src/discounts.js': discounts,
    'storefront/test/cart.test.js': tests,
    'storefront/db/migrate.js': migration(databasePort),
  });
  const workspace = join(user, 'storefront');
  const env = { HOME: user, SHELL: '/bin/bash' };
  for (const args of ['init -qb main', 'add .', 'commit -qm Start'])
    execFileSync('git', args.split(' '), { cwd: workspace, env: { ...process.env, ...env } });
  const home = scratch();
  let hoursAgo = 1;
  for (const [name, titles] of Object.entries(earlier)) {
    mkdirSync(join(user, name), { recursive: true });
    for (const title of titles) {
      hoursAgo *= 3;
      saveSession(home, join(user, name), answered(title), hoursAgo * 3600);
    }
  }
  return { workspace, home, env, root: dirname(user) };
}

const saying = (text: string, ...replies: Reply[]): Reply => ({ ...calls(...replies), text });
const edit = (path: string, old_str: string, new_str: string) => call('edit', { path, old_str, new_str });

export const fix = {
  request: 'Discounted orders under $50 still ship for free, and some totals have half cents. Fix both.',
  replies: [
    calls(
      call('grep', { pattern: 'discountOf' }),
      ...['src/cart.js', 'src/discounts.js', 'test/cart.test.js'].map((path) => call('read', { path })),
    ),
    saying(
      'First, a test that shows both faults.',
      edit('test/cart.test.js', firstTest, newTests + firstTest),
      call('bash', { command: 'npm test' }),
    ),
    calls(
      edit('src/cart.js', 'const isFree = subtotal >=', 'const due = subtotal - discount;\n  const isFree = due >='),
      edit('src/cart.js', 'return subtotal - discount +', 'return due +'),
      edit('src/discounts.js', '(cents * percent) / 100', 'Math.round((cents * percent) / 100)'),
      call('bash', { command: 'npm test' }),
    ),
    say(`Both are fixed.

- **Shipping** was decided before the discount came off. \`totalOf\` now compares what is really due with the $50 limit.
- **Half cents** came from \`discountOf\`, which now rounds to the nearest cent.

A $59.99 order with \`SPRING\` now comes to $49.94, shipping included. Orders that are already stored are unchanged.`),
  ],
};

export const tryCart = {
  request: 'Start the shop and try SPRING in the cart',
  replies: [
    call('bash', { command: 'npm run dev', background: true }),
    call('browser', { action: 'open' }),
    call('browser', { action: 'type', ref: 'input', text: 'SPRING', submit: true }),
    say('With `SPRING`, the cart shows **$49.94**: $44.99 for the harness and $4.95 for shipping.'),
  ],
};

export const migrate = {
  request: 'Run the pending migrations',
  replies: [
    calls(
      call('note', { text: '- [x] Find what is pending\n- [ ] Migrate\n- [ ] Check the orders' }),
      call('bash', { command: 'npm run migrate' }),
    ),
    say('`002-cents` was applied. I cannot tell how far `003-refunds` got, so I have not run it again.'),
  ],
};

export const routed = {
  request: 'Add a SUMMER code',
  routes: [{ edit: 0.3, bash: 0.28, read: 0.22, write: 0.2 }, 'bash', 'ask'],
  replies: [
    edit('src/discounts.js', 'SPRING: 25', 'SPRING: 25, SUMMER: 15'),
    call('bash', { command: 'read -p "Publish the new code? [y/N] " reply' }),
    say('The command asks whether to publish. Shall I?'),
  ],
};

import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from '../support/app.ts';
import { call, calls, say } from '../support/stand-in/index.ts';
import { byTask, explorations } from '../support/tasks.ts';

test('explorations show their progress, open and lead back, and count in the usage', async ({ launch }) => {
  const tasks = ['Find where a price is rounded, and list every caller.', 'Find how a cart is saved.'];
  const server = createServer((_, response) => response.end('<html><h1>Rounding</h1><p>Halves go up.')).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://localhost:${server.address().port}/round`;
  const held = Promise.withResolvers<void>();
  const app = await launch({
    files: { 'price.js': 'export const round = Math.round;\n', 'cart.js': 'export const save = () => {};\n' },
    replies: byTask({
      'Why is the total off?': [explorations(...tasks), call('fetch', { url }), say('It is rounded twice.')],
      [tasks[0]]: [
        calls(call('grep', { pattern: 'round' }), call('read', { path: 'price.js' })),
        () => held.promise.then(() => say('It is rounded in `price.js:1`.')),
      ],
      [tasks[1]]: [call('bash', { command: 'cat cart.js' }), say('By `save` in `cart.js:1`.')],
    }),
  });
  const { page } = app;
  const button = (name: string | RegExp) => page.getByRole('button', { name });
  await app.send('Why is the total off?');
  await expect(page.getByText('2 calls · Reading price.js')).toBeVisible();
  await expect(page.getByText('1 call · Ended')).toBeVisible();

  await button('Open the exploration').first().click();
  await expect(page.getByRole('article', { name: 'The task' })).toContainText(tasks[0]);
  await expect(button('Stop it')).toBeVisible();
  await expect(page.getByRole('textbox', { name: 'Message', exact: true })).toHaveCount(0);
  held.resolve();
  await expect(page.getByRole('article', { name: 'Answer' })).toContainText('It is rounded in');
  await expect(button('Stop it')).toHaveCount(0);
  await expect(page.locator('[data-row]', { hasText: 'Find' })).toHaveCount(0);
  await app.command('inspector.toggle');
  await expect(page.getByRole('tablist', { name: 'Inspector views' }).getByRole('tab')).toHaveText([
    'Call',
    'Prompt',
    'Usage',
  ]);
  await app.expectAccessible();

  await button('Back to the session').click();
  const question = page.getByRole('region', { name: 'Allow this connection?' });
  await expect(question).toContainText(`fetch ${url}`);
  await question.getByRole('button', { name: /^Allow once/ }).click();
  await expect(page.getByRole('article', { name: 'Answer' })).toContainText('rounded twice');
  await button(/^Fetched/).click();
  await expect(page.getByTestId('conversation').getByText('# Rounding')).toBeVisible();
  await app.command('inspector.usage');
  await expect(page.getByText('7 model requests')).toBeVisible();
  await expect(page.getByRole('rowheader', { name: 'Exploring ×4' })).toBeVisible();
  server.close();
});

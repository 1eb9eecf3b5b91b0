import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '../support/app.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { call, say } from '../support/stand-in/index.ts';

test.skip(!bubblewrapWorks, 'bubblewrap cannot start here');
const env = { BELAY_SANDBOX: '' };

test('a command runs unasked, and its connection waits for the user', async ({ launch }) => {
  const service = createServer((_, response) => response.end('served'));
  await once(service.listen(0, '127.0.0.1'), 'listening');
  const { port } = service.address() as AddressInfo;
  const command = `node -e "fetch('http://localhost:${port}').then((reply) => reply.text()).then(console.log)"`;
  const app = await launch({ files: {}, env, replies: [call('bash', { command }), say('It answers.')] });
  await app.send('Try the service');
  await expect(app.page.getByText(`localhost:${port}`, { exact: true })).toBeVisible();
  await app.page.getByRole('button', { name: 'Allow once' }).click();
  await expect(app.page.getByText('It answers.')).toBeVisible();
  expect(app.standIn.requests[1].raw).toContain('served\\n[exit 0]');
  service.close();
});

test('in the sample, only publishing asks', async ({ launch }) => {
  const { page } = await launch({ models: 'none', env });
  await page.getByRole('button', { name: 'Try the sample' }).click();
  const allowOnce = page.getByRole('button', { name: 'Allow once' });
  await expect(page.getByRole('region').filter({ has: allowOnce }).last()).toContainText('publish.sh');
  await allowOnce.click();
  await page.getByRole('button', { name: 'Acknowledge and continue' }).click();
  await expect(page.getByText('Publishing was cut short')).toBeVisible();
});

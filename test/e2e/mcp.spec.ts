// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files write their variables this way.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { everythingServer, oddServer } from '../support/mcp.ts';

async function openPane(app: App) {
  await app.command('settings.open');
  await app.page.getByRole('tab', { name: /MCP/ }).click();
  const button = (name: string) => app.page.getByRole('button', { name, exact: true });
  const row = (name: string) => app.page.getByRole('listitem', { name, exact: true });
  return { button, row, toggle: (name: string) => app.page.getByRole('switch', { name, exact: true }) };
}

test('a pasted config is tested, added, switched and removed, and its secret is never shown', async ({ launch }) => {
  const app = await launch({ files: {} });
  const { page } = app;
  const { button, row, toggle } = await openPane(app);
  const saved = () => readFileSync(join(app.home, 'mcp.json'), 'utf8');
  const token = 'tok-0123456789abcdef';
  const servers = {
    everything: { ...everythingServer, autoApprove: [] },
    tracker: {
      command: 'sh',
      args: ['-c', 'echo "Login failed for $TOKEN" >&2; exit 1'],
      env: { TOKEN: '${input:token}' },
    },
  };

  await app.resize(900, 600);
  await button('Add a server').click();
  const config = page.getByLabel('Config, command or address');
  await config.fill('{ "servers": ');
  await button('Add').click();
  await expect(page.getByRole('alert')).toContainText('not valid JSON');

  await config.fill(
    `// From VS Code\n${JSON.stringify({ inputs: [{ id: 'token', description: 'Tracker token' }], servers }, null, 2)}`,
  );
  await page.getByLabel('Tracker token').fill(token);
  await button('Test').click();
  await expect(page.getByRole('region', { name: 'Add a server' })).toContainText('12 of 13 tools');
  await expect(button('Add')).toBeInViewport();
  await app.expectAccessible();

  await button('Add').click();
  await expect(row('everything')).toContainText('12 of 13 tools');
  await expect(row('everything')).toContainText('ignores "autoApprove"');
  await expect(row('tracker')).toContainText('exited with code 1');
  await expect(row('tracker')).toContainText('Login failed for');
  await button('Details of tracker').click();
  await button('Details of everything').click();
  await toggle('echo').click();
  await expect(row('everything')).toContainText('11 of 13 tools');
  expect(saved()).toContain(token);
  expect(await page.content()).not.toContain(token);
  await app.expectAccessible();

  await toggle('everything').click();
  await expect(row('everything').getByRole('status')).toHaveText('Off');
  await row('tracker').getByRole('button', { name: 'Remove' }).click();
  await page.getByRole('dialog', { name: 'Remove tracker?' }).getByRole('button', { name: 'Remove' }).click();
  // The open dialog hides every row from these queries, so the other row shows when it has closed.
  await expect(row('everything')).toBeVisible();
  await expect(row('tracker')).toHaveCount(0);
  expect(JSON.parse(saved()).mcpServers).toEqual({
    everything: { ...servers.everything, disabledTools: ['echo'], disabled: true },
  });
});

test("a project's server starts only after the user has seen and allowed it, and can be restarted", async ({
  launch,
}) => {
  const server = oddServer({ tools: [{ name: 'find' }], gated: true });
  const app = await launch({ files: { '.mcp.json': JSON.stringify({ mcpServers: { project: server.entry } }) } });
  const { button, row } = await openPane(app);
  const offer = app.page.getByRole('region', { name: "This project's servers" });
  await expect(offer).toContainText(server.entry.args.join(' '));
  await app.expectAccessible();
  expect(server.pids()).toEqual([]);

  await button('Allow and start').click();
  await expect(row('project')).toContainText('Starting');
  server.openGate();
  await expect(row('project')).toContainText('1 tool');
  await button('Restart project').click();
  await expect.poll(() => server.pids().length).toBe(2);
  await expect(row('project')).toContainText('1 tool');

  await button('Stop allowing').click();
  await expect(offer).toBeVisible();
  await expect(row('project')).toHaveCount(0);
});

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files write their variables this way.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { hostedTracker } from '../support/hosted-mcp.ts';
import { browserCommand, everythingServer, oddServer } from '../support/mcp.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';

const homeWith = (mcpServers: object) => scratch({ 'mcp.json': JSON.stringify({ mcpServers }) });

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
  await expect(page.getByRole('region', { name: 'Add a server' })).toContainText('15 of 16 tools');
  await expect(button('Add')).toBeInViewport();
  await app.expectAccessible();

  await button('Add').click();
  await expect(row('everything')).toContainText('15 of 16 tools');
  await expect(row('everything')).toContainText('ignores "autoApprove"');
  await expect(row('tracker')).toContainText('exited with code 1');
  await expect(row('tracker')).toContainText('Login failed for');
  await button('Details of tracker').click();
  await button('Details of everything').click();
  await toggle('echo').click();
  await expect(row('everything')).toContainText('14 of 16 tools');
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
  const app = await launch({
    files: { '.mcp.json': JSON.stringify({ mcpServers: { project: server.entry } }) },
    replies: [say('Hello.')],
  });
  await expect(app.page.getByText('They stay off until you agree')).toBeVisible();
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

  await button('Close').click();
  writeFileSync(
    join(app.workspace, '.mcp.json'),
    JSON.stringify({ mcpServers: { project: { ...server.entry, env: { A: '1' } } } }),
  );
  await app.send('Hello.');
  await expect(app.page.getByText('.mcp.json has changed. Its tools are off')).toBeVisible();
  await button('Review it').click();
  await button('Allow and start').click();

  await button('Stop allowing').click();
  await expect(offer).toBeVisible();
  await expect(row('project')).toHaveCount(0);
});

test('a call to a server waits for approval, and one cut off by a crash is reviewed and not sent again', async ({
  launch,
}) => {
  const server = oddServer({ tools: [{ name: 'refund', does: 'hang' }] });
  const refund = (invoice: string) => call('mcp_call', { tool: 'mcp.shop.refund', arguments: { invoice } });
  const replies = [refund('A-1'), refund('B-2'), say('Please look in the shop.')];
  const app = await launch({ home: homeWith({ shop: server.entry }), files: {}, replies });
  const { answer, button, panel, review, row } = conversation(app.page);
  const sent = () => server.received('tools/call').map((params) => params.arguments);
  await app.send('Refund it.');
  await expect(panel('Call this')).toContainText(/shop.*refund.*A-1/s);
  await app.expectAccessible();
  await button('Deny').click();
  await expect(panel('Call this')).toContainText('B-2');
  expect(sent()).toEqual([]);
  await button('Allow once').click();
  await expect.poll(sent).toEqual([{ invoice: 'B-2' }]);

  await app.killCore();
  await expect(review).toContainText(/shop\.refund.*B-2/s);
  await expect(review).toContainText('Only the remote side can tell');
  await app.expectAccessible();
  await app.command('session.new');
  await button('Go back to it').click();
  await button('Acknowledge and continue').click();
  await expect(answer).toContainText('Please look in the shop.');
  await expect(row(/Outcome unknown shop\.refund/)).toBeVisible();
  expect(sent()).toEqual([{ invoice: 'B-2' }]);
});

test('a server that fails is named under the message box, with a way to its cause', async ({ launch }) => {
  const tracker = { command: 'sh', args: ['-c', 'echo "No such team" >&2; exit 1'] };
  const app = await launch({ home: homeWith({ tracker }), files: {}, replies: [say('Hello.')] });
  await app.send('Hello.');
  await expect(app.page.getByText('The MCP server “tracker” failed.')).toBeVisible();
  await app.expectAccessible();
  await app.page.getByRole('button', { name: 'See why' }).click();
  await expect(app.page.getByRole('listitem', { name: 'tracker' })).toContainText('No such team');
});

test('a hosted server is signed in to, gives a command and a resource, asks a question, and is signed out of', async ({
  launch,
}) => {
  const tracker = await hostedTracker({ signIn: true });
  const app = await launch({
    home: homeWith({ tracker: { url: tracker.url } }),
    files: {},
    env: { BROWSER: browserCommand },
    replies: [call('mcp_call', { tool: 'mcp.tracker.release' }), say('Released.')],
  });
  const { page } = app;
  const { button, row } = await openPane(app);
  await expect(row('tracker')).toContainText('Needs a sign-in');
  await app.expectAccessible();
  await button('Sign in').click();
  await expect(row('tracker')).toContainText('4 tools');
  await button('Close').click();

  const composer = page.getByRole('textbox', { name: /message/i });
  await composer.pressSequentially('/tri');
  await page.getByRole('option', { name: /tracker:triage/ }).click();
  await composer.pressSequentially('42 @gui');
  await page.getByRole('option', { name: /docs:..guide/ }).click();
  await composer.press('Enter');

  await expect(conversation(page).panel('Call this')).toContainText('docs://guide');
  await button('Allow once').click();
  await expect(conversation(page).panel('Call this')).toContainText('release');
  await button('Allow once').click();
  const question = page.getByRole('region', { name: 'The MCP server “tracker” asks you' });
  await question.getByRole('button', { name: 'Send' }).click();
  await expect(question).toContainText('Title is needed.');
  await question.getByLabel('Title').fill('Spring');
  await question.getByLabel('Linux').check();
  await app.expectAccessible();
  await question.getByLabel('Title').press('Enter');
  await expect(conversation(page).answer).toContainText('Released.');
  const seen = JSON.stringify(app.standIn.requests.at(-1)?.prompt).replaceAll('\\', '');
  expect(seen).toMatch(
    /Triage issue 42.*Label crashes.*"title":"Spring","percent":10,"channel":"beta","systems":\["Linux"\]/,
  );

  await openPane(app);
  await button('Details of tracker').click();
  await button('Sign out').click();
  await expect(row('tracker')).toContainText('Needs a sign-in');
  await tracker.close();
});

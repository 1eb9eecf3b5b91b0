import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from '../../support/app.ts';
import { conversation } from '../../support/conversation.ts';
import { manyTools, oddServer } from '../../support/mcp.ts';
import { scratch } from '../../support/scratch.ts';
import { call, calls, type Reply, say } from '../../support/stand-in/index.ts';
import { configure } from '../agents.ts';
import { type Saved, workspaceOf } from './fixtures.ts';
import { answerSaying, compare, type Figures, msUntil, openMs, type Sight } from './timing.ts';

const inPane = (selector: string, text?: string): Sight => [`[aria-label=Inspector] ${selector}`, text];
/** The timeline holds a row that it has scrolled to for a moment, which is longer than this script would wait. */
const scrollSettlesMs = 400;
const script: Reply[] = [];
const replies = () => script.shift();
let serial = 0;

/** Scripts a turn, and times it from `start` to its answer. The last result must have shown `expected`. */
async function turnMs(app: App, steps: Reply[], expected = '', start = () => app.send('Go on.')) {
  const answer = `Answer ${++serial}.`;
  script.push(...steps, say(answer));
  const ms = await msUntil(app.page, answerSaying(answer), start);
  const result = app.standIn.requests.at(-1)?.body.messages.findLast(({ role }) => role === 'tool')?.content ?? '';
  if (!result.includes(expected)) throw new Error(`A call did not show "${expected}": ${result.slice(0, 300)}`);
  return ms;
}

async function approvalMs(app: App) {
  const allow = conversation(app.page).button('Allow once');
  script.push(call('bash', { command: 'sh -c "echo $((6 * 7))th"' }));
  await app.send('Run it.');
  await allow.waitFor();
  return turnMs(app, [], '42th', () => allow.click());
}

async function paneMs(app: App, pane: 'changes' | 'intent' | 'prompt' | 'usage', sight: Sight) {
  const ms = await msUntil(app.page, sight, () => app.command(`inspector.${pane}`));
  await closePane(app);
  return ms;
}

async function turnBesideUsageMs(app: App) {
  await msUntil(app.page, inPane('[role=slider]'), () => app.command('inspector.usage'));
  const ms = await turnMs(app, []);
  await closePane(app);
  return ms;
}

async function closePane(app: App) {
  await app.command('inspector.toggle');
  await app.page.locator('[aria-label=Inspector] [role=tabpanel]').first().waitFor({ state: 'hidden' });
}

async function reviewing(app: App): Promise<Figures> {
  const { page } = app;
  const { button } = conversation(page);
  const file_text = 'export const limit = 1;\n'.repeat(100);
  const writes = Array.from({ length: 10 }, () => call('write', { path: `src/new-${++serial}.ts`, file_text }));
  await turnMs(app, [calls(...writes)]);
  const diff = await msUntil(page, inPane('.view-line', 'limit'), () => button('Review or undo').last().click());
  const preview = await msUntil(page, ['[role=dialog] li'], () => button('Undo turn…').click());
  const undo = await msUntil(page, inPane('button', 'Redo turn'), () => button('Undo 10 files').click());
  await closePane(app);
  return { 'Diff of a turn': diff, 'Preview of its undo': preview, 'Undo of its ten files': undo };
}

async function findMs(app: App, query: string) {
  await app.command('session.find');
  const field = app.page.getByRole('textbox', { name: 'Find in session' });
  const ms = await msUntil(app.page, ['[data-found]'], () => field.fill(query));
  await field.press('Escape');
  // Or the session would open at the match the next time.
  const latest = conversation(app.page).button('Latest');
  for (await sleep(scrollSettlesMs); await latest.isVisible(); await sleep(scrollSettlesMs)) await latest.click();
  return ms;
}

async function exportMs(app: App) {
  const filePath = join(scratch(), 'session.md');
  await app.electron.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, filePath);
  return msUntil(app.page, ['p, span', `Saved ${filePath}`], () => app.command('session.export'));
}

async function inSession(app: App, { title }: Saved): Promise<Figures> {
  await openMs(app, title);
  await sleep(scrollSettlesMs);
  return {
    'Resume: a message to its answer': await turnMs(app, []),
    'The next message to its answer': await turnMs(app, []),
    '"Allow once" to the answer': await approvalMs(app),
    'A turn with a `recall` call': await turnMs(app, [call('recall', { query: 'cursor stream' })], 'Past records'),
    'Intent pane': await paneMs(app, 'intent', inPane('figure', 'Model')),
    'Usage pane': await paneMs(app, 'usage', inPane('[role=slider]')),
    'A message to its answer, with that pane open': await turnBesideUsageMs(app),
    'Prompt pane': await paneMs(app, 'prompt', inPane('summary', 'Instructions')),
    'Changes pane': await paneMs(app, 'changes', inPane('button', 'Undo all')),
    ...(await reviewing(app)),
    Export: await exportMs(app),
    'Find, to the latest match': await findMs(app, 'tests still fail'),
    'Find, to a match at the very start': await findMs(app, 'first of all'),
  };
}

export async function sessionFeatures(short: Saved, usual: Saved, long: Saved) {
  const app = await App.launch({ home: long.home, replies });
  const label = `Opening a session of ${short.events} / ${long.events.toLocaleString('en-US')} events, ms`;
  const opening = await compare([short, long], 7, async ({ title }) => ({ [label]: await openMs(app, title) }), 2);
  const features = await compare([usual, long], 3, (session) => inSession(app, session));
  await app.close();
  return { opening, features };
}

async function mentionMs({ page }: App, name: string) {
  const { message } = conversation(page);
  const ms = await msUntil(page, ['[role=option]', name], () => message.fill(`@${name}`));
  await message.clear();
  return ms;
}

export async function mentioning() {
  const app = await App.launch();
  const label = (what: string) => `${what}, 10,000 / 100,000 files, ms`;
  const rows = await compare([workspaceOf(10_000), workspaceOf(100_000)], 3, async (workspace) => {
    await app.openFolder(workspace);
    return {
      [label('`@`, the first suggestions')]: await mentionMs(app, 'file-4321'),
      [label('`@`, each later key')]: await mentionMs(app, 'file-987'),
    };
  });
  await app.close();
  return rows;
}

export async function callingMcp() {
  const apps: App[] = [];
  for (const count of [20, 200]) {
    const home = scratch();
    configure(home, 'settings.json', { mode: 'full' });
    configure(home, 'mcp.json', { mcpServers: { odd: oddServer({ tools: manyTools(count) }).entry } });
    apps.push(await App.launch({ home, files: {}, replies }));
  }
  const step = () => call('mcp_call', { tool: 'mcp.odd.list_ticket', arguments: { ticket_id: `${++serial}` } });
  const label = 'A turn with an MCP call, 20 / 200 tools, ms';
  const rows = await compare(apps, 5, async (app) => ({ [label]: await turnMs(app, [step()], '"called"') }));
  for (const app of apps) await app.close();
  return rows;
}

import assert from 'node:assert/strict';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { conversation } from '../../support/conversation.ts';
import { git, noTraces, traces } from '../../support/git.ts';
import { startJsonServer } from '../../support/json-server.ts';
import { pdfOf } from '../../support/pdf.ts';
import { startTerminal } from '../../support/pty.ts';
import { answered, saveSession } from '../../support/saved-sessions.ts';
import { scratch } from '../../support/scratch.ts';
import { call, events, say } from '../../support/stand-in/index.ts';
import { byTask, explorations } from '../../support/tasks.ts';
import { type Figures, msUntil, openMs } from '../window/timing.ts';
import { type FrontEnd, msOf, type Open } from './front-ends.ts';
import {
  logText,
  longSession,
  manualPage,
  markdown,
  numbers,
  ordersPage,
  phrase,
  sourcePath,
  sources,
} from './inputs.ts';

interface Feature {
  name: string;
  /** The small one. It takes the place of `#` in a figure's label, beside the large one. */
  size: number;
  where?: readonly FrontEnd[];
  measure(size: number, open: Open, frontEnd: FrontEnd): Promise<Figures>;
}

/** The stand-in checks every prompt whole, and that time should not grow with the steps. */
const smallPrompts = { contextBytes: 32_000 };
const reads = (count: number) => numbers(count).map((number) => call('read', { path: sourcePath(number) }));

async function withPage(type: string, body: string | Buffer, use: (url: string) => Promise<Figures>) {
  const site = await startJsonServer((_, response) => response.writeHead(200, { 'content-type': type }).end(body));
  return use(site.url).finally(site.close);
}

function fetching(open: Open, label: string, type: string, body: string | Buffer) {
  return withPage(type, body, async (url) => {
    const stage = await open();
    const first = await stage.turnMs([call('fetch', { url })], 'Read on with offset');
    const bytes = Number(/\[(\d+) bytes in all/.exec(stage.lastResult())?.[1]);
    const parts = numbers(5).map((part) => call('fetch', { url, offset: Math.floor((bytes * part) / 5) - 100 }));
    return { [`\`fetch\`, ${label}`]: first, 'Five more parts of it': await stage.turnMs(parts, 'The last words.') };
  });
}

async function exploringMs(open: Open, count: number, steps: number) {
  const tasks = numbers(count).map((number) => `Survey part ${number}.`);
  const replies = byTask({
    'Map it.': [explorations(...tasks), say('Mapped.')],
    ...Object.fromEntries(tasks.map((task) => [task, [...reads(steps), say('Surveyed.')]])),
  });
  const { answerMs, project } = await open({ files: sources(steps), settings: smallPrompts, replies });
  const ms = await answerMs('Map it.', 'Mapped.');
  assert.equal(project.seen().split('Surveyed.').length - 1, count);
  return ms;
}

/** In the worktree a folder is renamed, so that every file is part of the work. */
async function worktreeFigures(open: Open, count: number, ending: 'Merge' | 'Bring back') {
  const { app, project, turnMs } = await open({ files: sources(count), inGit: true, inWorktree: true });
  const make = await turnMs([], '', { text: 'Rename' });
  const folder = git(project.workspace, 'for-each-ref', '--format=%(worktreepath)', 'refs/heads/belay/rename');
  renameSync(join(folder, 'src'), join(folder, 'lib'));
  const end = await msOf(async () => {
    if (!app) return assert.equal((await project.resume(ending === 'Merge' ? '--merge' : '--bring-back')).code, 0);
    const dialog = app.page.getByRole('dialog');
    await app.page.getByRole('button', { name: /^Branch: belay/ }).click();
    await app.page.getByRole('menuitem', { name: 'Finish the worktree' }).click();
    await dialog.getByRole('radio', { name: ending }).check();
    await dialog.getByRole('button', { name: ending, exact: true }).click();
    await dialog.getByText(/^(Merged|Brought) /).waitFor();
  });
  assert(existsSync(join(project.workspace, sourcePath(count).replace('src', 'lib'))));
  assert.deepEqual(traces(project.workspace), noTraces);
  return { make, end };
}

export const features: Feature[] = [
  {
    name: 'steps',
    size: 30,
    async measure(count, open) {
      const stage = await open({ files: sources(count), settings: smallPrompts });
      return { 'A turn of # `read` steps': await stage.turnMs(reads(count), `name${count} `) };
    },
  },
  {
    name: 'streaming',
    size: 20,
    async measure(kb, open) {
      const { script, answerMs, shown } = await open();
      const text = `${markdown(kb)}The last words.`;
      const deltas = [...text.matchAll(/.{1,4}/gs)].map(([content]) => ({
        choices: [{ index: 0, delta: { content } }],
      }));
      script.push(events(...deltas, { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] }));
      const ms = await answerMs('Explain it.', 'The last words.');
      assert.deepEqual((await shown()).match(/Part \d+/g), text.match(/Part \d+/g));
      return { 'An answer of # KB, streamed four characters at a time': ms };
    },
  },
  {
    name: 'pasting',
    size: 20,
    async measure(kb, open) {
      const pasted = `${logText(kb)}The last words.`;
      return { 'A paste of # KB': await (await open()).turnMs([], 'The last words.', { pasted }) };
    },
  },
  {
    name: 'piping',
    size: 1.5,
    where: ['CLI'],
    async measure(mb, open) {
      const { project, script } = await open({ unopened: true });
      const log = join(scratch({ log: `${logText(mb * 1000)}The last words.` }), 'log');
      script.push(say('Read.'));
      const ms = await msOf(() => project.startUnder(['sh', '-c', 'cat "$0" | "$@"', log], 'What failed?').ended);
      assert(project.seen().includes('The last words.'));
      return { 'A whole run with # MB of piped input': ms };
    },
  },
  {
    name: 'diff',
    size: 2000,
    async measure(lines, open) {
      const text = numbers(lines)
        .map((number) => `const line${number} = 1;\n`)
        .join('');
      const { turnMs, terminal, editor, app } = await open({ files: { 'a.ts': text } });
      let ms = await turnMs([call('bash', { command: "sed -i.old 's/0 = 1/0 = raised/' a.ts; rm a.ts.old" })]);
      if (editor) assert(editor.calls()[0].content.at(-1).newText.includes(`line${lines} = raised`));
      if (terminal) ms += await msOf(() => terminal.type('/diff\r', 'a.ts: edited', `+const line${lines} = raised`));
      if (app) {
        const review = conversation(app.page).button('Review or undo');
        ms += await msUntil(app.page, ['.view-line', 'raised'], () => review.click());
      }
      return { 'A command changes every tenth of # lines, and the diff is opened': ms };
    },
  },
  {
    name: 'fetch HTML',
    size: 200,
    measure: (kb, open) => fetching(open, 'a page of # KB', 'text/html', manualPage(kb)),
  },
  {
    name: 'fetch PDF',
    size: 50,
    measure(count, open) {
      const pages = numbers(count).map((page) => [
        ...numbers(40).map((line) => phrase(page * line)),
        'The last words.',
      ]);
      return fetching(open, 'a PDF of # pages', 'application/pdf', pdfOf(...pages));
    },
  },
  {
    name: 'explore at once',
    size: 1,
    measure: async (count, open) => ({ '`explore`, # at once, of 10 steps': await exploringMs(open, count, 10) }),
  },
  {
    name: 'explore at length',
    size: 30,
    measure: async (steps, open) => ({ '`explore`, one of # steps': await exploringMs(open, 1, steps) }),
  },
  {
    name: 'browser',
    size: 500,
    where: ['Window'],
    measure: (rows, open) =>
      withPage('text/html', ordersPage(rows), async (url) => {
        const stage = await open();
        const click = call('browser', { action: 'click', ref: `Ship ${rows}` });
        return {
          '`browser` opens a table of # rows': await stage.turnMs(
            [call('browser', { action: 'open', url })],
            `Ship ${rows}`,
          ),
          'A click in it': await stage.turnMs([click], `Ship ${rows} is done`),
        };
      }),
  },
  {
    name: 'MCP',
    size: 500,
    async measure(count, open) {
      const library = { command: process.execPath, args: [join(import.meta.dirname, 'library-server.ts'), `${count}`] };
      const stage = await open({ mcpServers: { library } });
      const search = (number: number) =>
        stage.turnMs([call('mcp_search', { query: `topic${number}` })], `guide/${number} `);
      // It waits for the server, whose start is not Belay's time.
      await search(1);
      return {
        '`mcp_search` among # resources': await search(count),
        'One of them, named with `@`': await stage.turnMs([], `text of guide ${count}.`, {
          text: `See @library:docs://guide/${count} now.`,
        }),
        'One of # MCP prompts': await stage.turnMs([], `text of prompt ${count}.`, {
          text: `/library:ask-${count} now`,
        }),
      };
    },
  },
  {
    name: 'sandbox',
    size: 500,
    async measure(count, open) {
      const stage = await open({
        files: sources(count),
        inGit: true,
        settings: { mode: 'edit' },
        env: { BELAY_SANDBOX: '' },
      });
      const command = `test -e '${stage.project.home}/settings.json' || echo "$((6 * 7)) confined"`;
      return {
        'A first command in the sandbox, # files': await stage.turnMs([call('bash', { command })], '42 confined'),
      };
    },
  },
  {
    name: 'worktree merge',
    size: 300,
    where: ['CLI', 'Window'],
    async measure(count, open) {
      const { make, end } = await worktreeFigures(open, count, 'Merge');
      return { 'Making a worktree of # files': make, 'Merging it, with all of them moved': end };
    },
  },
  {
    name: 'worktree bring back',
    size: 300,
    where: ['CLI', 'Window'],
    measure: async (count, open) => ({
      'Bringing that back instead': (await worktreeFigures(open, count, 'Bring back')).end,
    }),
  },
  {
    name: 'listing',
    size: 200,
    where: ['ACP'],
    async measure(count, open) {
      const { project, editor } = await open();
      for (const number of numbers(count))
        saveSession(project.home, project.workspace, answered(`Fix fault ${number}.`));
      const list = async () => assert.equal((await editor.agent.request('session/list', {})).sessions.length, count);
      return { 'Listing # sessions for the first time': await msOf(list), 'Listing them again': await msOf(list) };
    },
  },
  {
    name: 'long session',
    size: 1000,
    async measure(steps, open, frontEnd) {
      const { home, id, title, edits, workspace } = await longSession(steps);
      const { project, editor, app } = await open({ env: { BELAY_HOME: home }, unopened: frontEnd === 'CLI' });
      const label = 'Opening a session of # steps';
      if (editor) {
        const ms = await msOf(() => editor.load(id, { cwd: workspace }));
        assert.equal(
          editor.of('tool_call_update').filter(({ name, content }) => name === 'edit' && content?.[0].type === 'diff')
            .length,
          edits,
        );
        return { [label]: ms };
      }
      if (!app) {
        const terminal = startTerminal([], project, '--continue', '--workspace', workspace);
        return { [label]: await msOf(() => terminal.shows(title, 'tests still fail', '> ')).finally(terminal.kill) };
      }
      const ms = await openMs(app, title);
      await app.command('session.find');
      const field = app.page.getByRole('textbox', { name: 'Find in session' });
      const findMs = (query: string, count: string) =>
        msUntil(app.page, ['search output', count], () => field.fill(query));
      return {
        [label]: ms,
        'Find in it, of a line that each edit removes': await findMs('-  const limit', `of ${edits}`),
        'The next search': await findMs('no such words', 'No matches'),
        'One that leads to its very start': await msUntil(app.page, ['[data-found]'], () => field.fill('first of all')),
      };
    },
  },
];

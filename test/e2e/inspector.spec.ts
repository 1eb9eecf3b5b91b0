import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { button, converse, inspectorOf } from '../support/panes.ts';
import { scratch } from '../support/scratch.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const markup = '<img src=x onerror=alert(1)>';
const pixel = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

const sessionOf = (app: App) => readdirSync(join(app.home, 'sessions'))[0] as string;

/** Reloads the page to get hold of its port to the core, and gives a function that asks over it. */
async function portOf({ page }: App) {
  await page.addInitScript(() =>
    addEventListener('message', ({ ports }) => ports[0] && Object.assign(window, { corePort: ports[0] })),
  );
  await page.reload();
  const port = await page.waitForFunction(() => window.corePort);
  return (method: string, input: object) =>
    port.evaluate(
      (port, request) =>
        new Promise((resolve) => {
          port.addEventListener('message', ({ data }) => data.id === request.id && resolve(data));
          port.postMessage(request);
        }),
      { id: -1, method, input },
    );
}

test('a call shows all that was saved of it, and the window reaches nothing else', async ({ launch }) => {
  const command = `seq 30000; printf '\\033[31m%s\\033[0m\\n' '${markup}'; until [ -e go ]; do sleep 0.1; done; echo the-end; false`;
  const app = await launch({
    files: { 'sum.js': '// Adds.\nconst sum = (a, b) => a - b;\n', 'dot.png': pixel },
    settings: { mode: 'full' },
    windowTokens: 128_000,
    vision: true,
    replies: [
      say('Hello there.'),
      call('read', { path: 'dot.png' }),
      call('read', { path: 'sum.js' }),
      call('edit', { path: 'sum.js', old_str: 'a - b', new_str: 'a + b' }),
      call('bash', { command }),
      say('That is all.'),
    ],
  });
  const { page } = app;
  const pane = inspectorOf(app);
  const previous = () => button(pane, 'Previous call').click();

  await converse(app, 'Hello', 'Hello there.');
  await app.command('inspector.toggle');
  await pane.getByRole('tab', { name: 'Call' }).click();
  await expect(pane).toContainText('No calls yet');
  await app.command('inspector.toggle');

  await test.step('a command, live and then whole', async () => {
    await converse(app, 'Look around', 'seq 30000');
    await app.command('inspector.toggle');
    await pane.getByRole('tab', { name: 'Call' }).click();
    const screen = pane.locator('.xterm-rows');
    await expect(screen).toContainText(markup);
    await expect(pane).toContainText('Running');
    writeFileSync(join(app.workspace, 'go'), '');
    await expect(screen).toContainText(`2999930000${markup}the-end`);
    await expect(pane).toContainText('Exit code 1');
    await expect(pane.locator('img')).toHaveCount(0);
    await app.expectAccessible();

    await expect(page.getByText('That is all.').first()).toBeVisible();
    await app.command('inspector.prompt');
    await button(pane, 'Left out').click();
    await button(pane, 'Open the call').click();
    await button(pane, 'Sent to model').click();
    await expect(pane.locator('.view-lines')).toContainText('123');
    await button(pane, 'Whole text').click();
    await pane.locator('.view-lines').click({ position: { x: 5, y: 5 } });
    await page.keyboard.press(process.platform === 'darwin' ? 'Meta+ArrowDown' : 'Control+End');
    await expect(pane.locator('.view-lines')).toContainText('the-end');
    await button(pane, 'Arguments').click();
    await expect(pane.getByRole('definition')).toHaveText(command);
  });

  await test.step('a diff, a file and an image', async () => {
    await previous();
    await expect(pane.locator('.line-delete', { hasText: 'a - b' })).toBeVisible();
    await previous();
    await expect(pane.locator('.view-lines')).toHaveText('// Adds.const sum = (a, b) => a - b;');
    await app.expectAccessible();
    await previous();
    await expect(pane.getByRole('img', { name: 'dot.png' })).toHaveJSProperty('naturalWidth', 1);
    await expect(page.locator('.monaco-editor, .xterm')).toHaveCount(0);
  });

  const id = sessionOf(app);
  const artifacts = join(app.home, 'sessions', id, 'artifacts');
  await test.step('an artifact that is gone', async () => {
    await button(pane, 'Arguments').click();
    rmSync(join(artifacts, readdirSync(artifacts).find((name) => name.endsWith('.png')) as string));
    await button(pane, 'Image').click();
    await expect(pane.getByRole('alert')).toContainText('no such attachment');
  });

  await test.step('paths that lead outside', async () => {
    const folder = scratch({ 'private.json': '{}', 'private-request.json': '{}' });
    const outside = join(folder, 'private.json');
    const ask = await portOf(app);
    const refused = (code: string) => ({ ok: false, failure: { code } });
    expect(await ask('changes.versions', { id, path: 'sum.js' })).toMatchObject({ ok: true });
    for (const artifact of [outside, relative(artifacts, outside), '../events.jsonl']) {
      expect(await ask('attachment.read', { id, artifact })).toMatchObject(refused('NotFound'));
    }
    for (const path of [outside, relative(app.workspace, outside)]) {
      expect(await ask('changes.versions', { id, path })).toMatchObject(refused('NotFound'));
    }
    const callId = relative(artifacts, join(folder, 'private'));
    expect(await ask('call.detail', { id, callId })).toMatchObject(refused('BadRequest'));
    expect(await ask('attachment.read', { id: folder, artifact: 'private.json' })).toMatchObject(refused('BadRequest'));
  });
});

test('intent, usage and every past request can be read, pinned and retired', async ({ launch }) => {
  const first = `Read  every file, ${markup}\n  and keep **this** as typed.`;
  const names = ['a', 'b', 'c', 'd', 'e', 'f', 'g'].map((name) => `${name}.txt`);
  const app = await launch({
    models: 'routed',
    env: { DS_CONTEXT_BYTES: '96000' },
    files: {
      'AGENTS.md': 'Use tabs.\n',
      ...Object.fromEntries(names.map((name) => [name, `${name} holds this.\n`.repeat(300)])),
    },
    routes: [...names.map(() => 'read'), 'glob', 'done', 'complete', 'done', 'complete'],
    replies: [
      ...names.map((path) => call('read', { path })),
      calls(call('glob', { pattern: '*.txt' }), call('note', { text: 'Nothing is wrong with them.' })),
      say('All are read.'),
      { ...say('Nothing more.'), usage: null },
    ],
  });
  const { page, standIn } = app;
  const pane = inspectorOf(app);
  const section = (name: string) => pane.getByRole('region', { name });
  const retire = async (noun: string) => {
    await button(pane, `Retire this ${noun}`).last().click();
    await button(page.getByRole('dialog'), 'Retire').click();
  };

  await test.step('intent', async () => {
    await converse(app, first, 'All are read.');
    await app.command('inspector.intent');
    await expect(section('Your requests')).toContainText('Replied to');
    expect(await section('Your requests').getByText('every file').textContent()).toBe(first);
    await expect(section('Instruction files')).toContainText('AGENTS.md');
    await expect(section('The agent’s note')).toContainText(/own claims.*Nothing is wrong with them\./);
    for (const rule of ['Never touch the lock file.', 'Answer in French.']) {
      await pane.getByLabel('New rule').fill(rule);
      await pane.getByLabel('New rule').press('Enter');
      await expect(section('Your rules').getByRole('paragraph').last()).toHaveText(rule);
      await expect(pane.getByLabel('New rule')).toBeEmpty();
    }
    await app.expectAccessible();

    const meter = pane.getByRole('figure', { name: 'Model' });
    const usedKb = async () => Number(/([\d.]+) KB of 96 KB/.exec(await meter.innerText())?.[1]);
    await expect(pane.getByRole('figure', { name: 'Router' })).toContainText('of 24 KB');
    const before = await usedKb();
    await button(pane, 'Compact now').click();
    await expect.poll(usedKb).toBeLessThan(before);

    await retire('rule');
    await retire('request');
    await expect(section('Your requests')).toContainText('Retired');
    await converse(app, 'Anything else?', 'Nothing more.');
    expect(standIn.requests.at(-1)?.raw).toContain('Never touch the lock file.');
    expect(standIn.requests.at(-1)?.raw).not.toMatch(/Answer in French|as typed/);
  });

  await test.step('usage', async () => {
    await app.command('inspector.usage');
    const answering = (turn: string) =>
      pane.getByRole('rowgroup').filter({ hasText: turn }).getByRole('row', { name: 'Answering' }).getByRole('cell');
    await expect(answering('Anything else?')).toHaveText(['unknown', 'unknown', 'unknown', 'unknown']);
    await expect(answering('every file').nth(1)).toHaveText(/^[1-9]\d%$/);
    await expect(section('This session')).toContainText(
      `${standIn.requests.length + standIn.routerRequests.length} model requests`,
    );
    await expect(section('Context size')).toContainText('2 compactions');
    await app.expectAccessible();
    await pane.getByRole('slider').press('End');
    await pane.getByRole('slider').press('Enter');
  });

  await test.step('what the model saw', async () => {
    const expectBody = async (raw: string | undefined) => {
      await button(pane, 'Copy the raw body').click();
      await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe(raw);
    };
    await expect(pane).toContainText('Never touch the lock file.');
    await expect(pane.locator('img')).toHaveCount(0);
    await app.expectAccessible();
    await button(pane, 'Left out').click();
    await expect(section('Compactions')).toContainText(/calls left the view.*context-\d+\.json.*a\.txt/);
    await button(pane, 'Raw body').click();
    await expect(pane.locator('.view-lines')).toContainText('"model":');
    await expectBody(standIn.requests.at(-1)?.raw);

    await button(pane, 'Previous step').click();
    await expect(pane.getByRole('heading', { name: 'What the router saw' })).toBeVisible();
    await expect(pane.locator('.view-lines')).toBeVisible();
    await expectBody(standIn.routerRequests.at(-1)?.raw);
  });
});

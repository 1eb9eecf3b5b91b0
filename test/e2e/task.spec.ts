import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { call, calls, fail, firewall, say } from '../support/stand-in/index.ts';

const files = {
  'sum.js': 'export function sum(a, b) {\n  return a - b;\n}\n',
  'sum.test.js':
    "import assert from 'node:assert';\nimport { sum } from './sum.js';\nassert.equal(sum(2, 3), 5);\nconsole.log('1 passed');\n",
  'package.json': '{ "type": "module" }',
};
const fix = call('edit', { path: 'sum.js', old_str: 'a - b', new_str: 'a + b' });
const runTest = call('bash', { command: 'node sum.test.js' });

for (const models of ['direct', 'routed'] as const) {
  test(`${models}: the agent fixes a failing test, and the answer comes with its receipt`, async ({ launch }) => {
    const app = await launch({
      models,
      files,
      routes: ['read', 'edit', { bash: 0.8, read: 0.15, done: 0.05 }, 'done', 'complete'],
      replies: [
        calls(call('read', { path: 'sum.js' }), call('read', { path: 'sum.test.js' })),
        calls(call('note', { text: 'The operator is wrong. Fix it, then run the test.' }), fix),
        runTest,
        say(
          '`sum` **subtracted** its arguments. It now adds them:\n\n```js\nexport function sum(a, b) {\n  return a + b;\n}\n```',
        ),
      ],
    });
    const { answer, receipt, row, panel, button, timeline } = conversation(app.page);
    await app.send('The test in sum.test.js fails. Please fix it.');

    await expect(panel('Run this command?')).toContainText('node sum.test.js');
    await expect(row('Needs approval node sum.test.js')).toBeVisible();
    await button('Allow once').click();

    await expect(answer).toContainText('sum subtracted its arguments.');
    expect(readFileSync(join(app.workspace, 'sum.js'), 'utf8')).toContain('a + b');
    await expect(receipt).toContainText('The last check passed. 1 file changed.');
    await expect(receipt).toContainText('node sum.test.js exit 0');
    await expect(answer.locator('pre span', { hasText: 'return' })).toHaveAttribute('style', /keyword/);
    await expect(app.page.getByRole('button', { name: /The agent’s note The operator is wrong/ })).toBeVisible();

    await row('Looked around 2 reads').click();
    await expect(row('Read sum.test.js')).toBeVisible();
    await row('Ran node sum.test.js').click();
    await expect(timeline).toContainText('1 passed');
    if (models === 'routed') {
      await button('Router: bash 80%').click();
      await expect(timeline.getByRole('list', { name: 'The router’s probabilities' })).toContainText('read15%');
    } else {
      await row('Edited sum.js').click();
      await expect(timeline).toContainText(/−.*a - b.*\+.*a \+ b/);
    }
    await app.expectAccessible();

    await button('What the model saw').first().click();
    await expect(panel('Inspector')).toContainText('The test in sum.test.js fails.');
    await button('Review or undo').click();
    await expect(panel('Inspector').getByRole('tab', { name: 'Changes', selected: true })).toBeVisible();
    expect(app.standIn.requests.filter(({ rejected }) => rejected)).toEqual([]);
  });
}

test('an answer that claims success stands beside what the log says', async ({ launch }) => {
  const claim = say('All tests pass.');
  const app = await launch({
    files,
    settings: { mode: 'full' },
    replies: [
      ...[runTest, claim],
      ...[call('read', { path: 'sum.js' }), fix, claim],
      ...[runTest, call('write', { path: 'later.js', file_text: 'x\n' }), claim],
      claim,
    ],
  });
  const { receipt, button } = conversation(app.page);
  for (const facts of [
    /The last check failed\..*node sum.test.js exit 1/,
    /Files changed and no check was run\..*sum.js \+1 −1/,
    /Files changed after the last check\..*later.js/,
    /No file changed, no command run/,
  ]) {
    await app.send('Do the tests pass?');
    await expect(receipt).toHaveText(facts);
    await expect(button('Stop')).toBeHidden();
  }
  await expect(app.page.getByText('The last check passed.')).toBeHidden();
  await app.expectAccessible();
});

test('pauses and errors say why, and each offers a way on', async ({ launch }) => {
  const app = await launch({
    models: 'routed',
    files,
    routes: [{ edit: 0.3, bash: 0.28, read: 0.22, write: 0.2 }, 'glob', firewall(), firewall(), 'done', 'complete'],
    replies: [
      call('read', '{"path": '),
      call('read', { path: 'sum.js' }),
      calls(call('glob', { pattern: '*.js' }), call('constructor')),
      fail(401, { error: { message: 'Authentication Fails' } }),
      fail(503, '', { 'retry-after': '0' }),
      say('It subtracts.'),
    ],
  });
  const { answer, row, panel, button, timeline } = conversation(app.page);
  await app.send('What does sum do?');
  await expect(panel('The router is unsure')).toContainText('edit30%');
  await app.expectAccessible();
  await button('Pick a tool…').click();
  await app.page.getByRole('menuitem', { name: 'read' }).click();

  await expect(panel('The router cannot be used')).toBeVisible();
  await expect(row('A reply could not be used')).toBeVisible();
  await expect(row('Not run constructor')).toBeVisible();
  await expect(row('Asked the router again, without output excerpts')).toBeVisible();
  await button('Let the model choose').click();

  await expect(panel('The run could not go on')).toContainText(/key/i);
  await app.expectAccessible();
  await button('Try again').click();
  await expect(answer).toContainText('It subtracts.');
  await expect(row('Trying again · The model server is unavailable')).toBeVisible();
  await expect(timeline).toContainText('You picked read');
});

test('markup, script links and remote images stay inert wherever they come from', async ({ launch }) => {
  const name = '<img src=x onerror=window.hit=1>.txt';
  const markup = '<script>window.hit=1</script><b id="injected">bold</b>';
  const app = await launch({
    files: { [name]: markup },
    settings: { mode: 'ask' },
    replies: (_request, index) =>
      [
        call('read', { path: name }),
        call('edit', { path: name, old_str: 'bold', new_str: '<iframe></iframe>\u202e' }),
        say(
          `${markup}\n\n[click](javascript:window.hit=1) ![chart](${app.standIn.url}/pixel.png)\n\n<img src="${app.standIn.url}/raw.png">`,
        ),
      ][index],
  });
  const { page } = app;
  const { answer, receipt, message, row, panel, button, timeline } = conversation(page);
  const requested: string[] = [];
  page.on('request', (request) => requested.push(request.url()));
  const injected = page.locator('body').locator('img[src="x"], img[src^="http"], script, iframe, #injected');

  await message.fill('@onerror');
  await expect(page.getByRole('option', { name })).toBeVisible();
  await expect(injected).toHaveCount(0);
  await app.send(markup);
  await expect(panel('Make this change?')).toContainText('<iframe></iframe>\\u{202e}');
  await expect(injected).toHaveCount(0);
  await app.expectAccessible();
  await button('Allow once').click();

  await expect(answer).toContainText(markup);
  await expect(receipt).toContainText(name);
  await row(`Read ${name}`).click();
  await expect(timeline.locator('pre').first()).toContainText(markup);
  await answer.getByText('click').click();
  await expect(answer.getByRole('link')).toHaveText(['Image: chart']);
  await expect(injected).toHaveCount(0);
  expect(await page.evaluate(() => window.hit)).toBeUndefined();
  expect(requested.filter((url) => !url.startsWith('belay:'))).toEqual([]);
});

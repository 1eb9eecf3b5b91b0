import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../support/app.ts';
import { addRemote, git, initRepository, noTraces, traces, writeHook } from '../support/git.ts';
import { button, composerOf, converse, inspectorOf } from '../support/panes.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';

const files = { 'cart.ts': 'const total = 1;\n', 'tax.ts': 'const rate = 1;\n', 'README.md': '# Shop\n' };
const branchOf = (app: App) => app.page.getByRole('button', { name: /^Branch: / });
const sessionRow = (app: App, title: string) => app.page.locator('[data-session-row]', { hasText: title });

test('three sessions work at once in worktrees, and are merged, brought back and discarded', async ({ launch }) => {
  const tasks = { 'Fix the cart': 'cart.ts', 'Raise the tax': 'tax.ts', 'Try an idea': 'idea.ts' };
  const { promise: allAtWork, resolve: letThemEnd } = Promise.withResolvers<void>();
  const app = await launch({
    settings: { mode: 'full' },
    replies: async ({ body, raw }) => {
      const path = Object.entries(tasks).find(([task]) => raw.includes(task))?.[1];
      if (path && !body.messages.some(({ role }) => role === 'tool')) {
        return call('bash', { command: `echo 'const by = "session";' > ${path}` });
      }
      await allAtWork;
      return say('Done.');
    },
  });
  const checkout = initRepository(scratch(files));
  await app.openFolder(checkout);
  const { page } = app;
  const [dialog, pane] = [page.getByRole('dialog'), inspectorOf(app)];
  const read = (path: string) => readFileSync(join(checkout, path), 'utf8');

  await app.send('Look around');
  await expect(branchOf(app)).toHaveText('main');
  await app.command('session.new');
  await expect(page.getByText('Another session is working here')).toBeVisible();
  await app.expectAccessible();
  await page.getByRole('switch', { name: 'Work in a worktree' }).press('Space');
  for (const task of Object.keys(tasks)) {
    await app.send(task);
    await expect(branchOf(app)).toHaveText(`belay/${task.toLowerCase().replaceAll(' ', '-')}`);
    await app.command('session.new');
    await expect(branchOf(app)).toHaveCount(0);
  }
  await expect.poll(() => app.standIn.requests.length).toBe(7);
  writeFiles(checkout, { 'tax.ts': 'const rate = 20;\n', 'README.md': '# My shop\n', 'notes.txt': 'mine\n' });
  letThemEnd();
  await expect(page.locator('[data-row][aria-expanded]')).toHaveCount(1);

  async function finish(task: string) {
    await sessionRow(app, task).click();
    await expect(page.getByRole('heading', { name: task })).toBeVisible();
    await expect(page.getByRole('article', { name: 'Answer' })).toContainText('Done.');
    await branchOf(app).click();
    await page.getByRole('menuitem', { name: 'Finish the worktree' }).click();
    await expect(dialog.getByRole('region', { name: 'The work' })).toContainText(tasks[task]);
  }
  await finish('Fix the cart');
  await app.expectAccessible();
  writeHook(join(checkout, '.git'), 'pre-commit', 'test -e "$0.ran" || { touch "$0.ran"; seq 100; exit 1; }');
  await button(dialog, 'Merge').click();
  await expect(dialog.getByRole('region', { name: 'Output' })).toContainText('100');
  await expect(dialog.getByRole('region', { name: 'The work' })).toBeHidden();
  await button(dialog, 'Back').click();
  await button(dialog, 'Merge').click();
  await expect(dialog).toContainText('Merged belay/fix-the-cart into main.');
  await page.keyboard.press('Escape');
  await expect(branchOf(app)).toHaveText('main');

  await finish('Raise the tax');
  await expect(dialog).toContainText('It conflicts with your checkout in tax.ts');
  await dialog.getByRole('radio', { name: 'Bring back' }).check();
  await button(dialog, 'Bring back').click();
  await expect(dialog.getByRole('region', { name: 'Files with conflicts' })).toHaveText('tax.ts');
  await page.keyboard.press('Escape');
  await expect(pane.locator('.view-line', { hasText: '<<<<<<<' })).toBeVisible();

  await sessionRow(app, 'Try an idea').click();
  await expect(branchOf(app)).toHaveText('belay/try-an-idea');
  await app.command('session.delete');
  await button(dialog, 'Show the work').click();
  await expect(dialog).toContainText('idea.ts');
  await dialog.getByRole('radio', { name: 'Discard' }).check();
  await button(dialog, 'Discard').click();
  await expect(dialog).toContainText('Discarded belay/try-an-idea.');

  expect(git(checkout, 'log', '--format=%s', '--name-only', '-1')).toBe('Fix the cart\n\ncart.ts');
  expect(git(checkout, 'status', '--porcelain')).toBe(' M README.md\n M tax.ts\n?? notes.txt');
  expect([read('README.md'), read('notes.txt')]).toEqual(['# My shop\n', 'mine\n']);
  expect(read('tax.ts')).toMatch(/^<{7}.*\nconst rate = 20;\n={7}\nconst by = "session";\n>{7}/);
  expect([traces(checkout), readdirSync(join(app.home, 'worktrees'))]).toEqual([noTraces, []]);
});

test('chosen files are committed past a hook that fails first, and pushed', async ({ launch }) => {
  const replies = [
    call('bash', { command: 'echo "const total = 2;" > cart.ts' }),
    say('Fixed.'),
    say('Round the total'),
  ];
  const app = await launch({ settings: { mode: 'full' }, replies });
  const checkout = initRepository(scratch(files));
  const remote = addRemote(checkout);
  git(checkout, 'switch', '-qc', 'topic');
  writeHook(
    join(checkout, '.git'),
    'pre-commit',
    'test -e .git/fixed || { seq 40; echo "cart.ts:1 <b>lint</b> failed"; exit 1; }',
  );
  writeFiles(checkout, { 'notes.txt': 'mine\n' });
  await app.openFolder(checkout);
  await converse(app, 'Fix the cart', 'Fixed.');
  const { page } = app;
  const pane = inspectorOf(app);
  const message = pane.getByLabel('Commit message');

  await expect(branchOf(app)).toHaveText('topic');
  await page.keyboard.press('ControlOrMeta+Shift+G');
  await expect(message).toBeFocused();
  await expect(pane.locator('.line-delete', { hasText: 'total = 1' })).toBeVisible();
  await expect(pane.getByRole('checkbox', { name: 'Commit cart.ts' })).toBeChecked();
  const notes = pane.getByRole('checkbox', { name: 'Commit notes.txt' });
  await expect(notes).not.toBeChecked();
  await pane.getByRole('checkbox', { name: 'All files' }).check();
  await notes.uncheck();
  await button(pane, 'Draft').click();
  await expect(message).toHaveValue('Round the total');
  await expect(button(pane, 'Commit 1 file')).toBeEnabled();
  await message.press('ControlOrMeta+Enter');
  const output = pane.getByRole('region', { name: 'Output' });
  await expect(output).toHaveText(/^1\s[\d\s]+cart.ts:1 <b>lint<\/b> failed\s*$/);
  await expect.poll(() => output.evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(0);
  await app.expectAccessible();

  await page.getByRole('tab', { name: 'Usage' }).click();
  await expect(pane).toContainText('Commit message');
  await app.command('git.commit');
  await expect(message).toHaveValue('Round the total');
  writeFiles(checkout, { '.git/fixed': '' });
  await button(pane, 'Commit 1 file').click();
  await button(pane, 'Push 1 commit').click();
  await expect(pane).toContainText('Pushed topic to origin');
  expect(git(remote, 'log', '-1', '--format=%s', '--name-only', 'topic')).toBe('Round the total\n\ncart.ts');
  expect(git(checkout, 'status', '--porcelain')).toBe('?? notes.txt');

  await button(pane, 'Changes of: Uncommitted').click();
  await page.getByRole('menuitemradio', { name: 'Against main' }).click();
  await expect(pane).toContainText('2 files');
  await button(pane, 'Pull request…').click();
  await expect(page.getByRole('dialog')).toContainText('The uncommitted changes to 1 file will not be in it.');
  await app.expectAccessible();
});

test('a folder without git shows none of it, and a deleted worktree can be made again', async ({ launch }) => {
  const app = await launch({ files, replies: [say('One.'), say('Two.')] });
  const { page } = app;
  await converse(app, 'Hello', 'One.');
  await app.command('inspector.changes');
  await expect(inspectorOf(app)).toContainText('No changes yet');
  await expect(page.getByRole('button', { name: /^(Branch|Changes of): / })).toHaveCount(0);

  await app.openFolder(initRepository(scratch(files)));
  await page.getByRole('switch', { name: 'Work in a worktree' }).click();
  await converse(app, 'Again', 'Two.');
  const folder = git(app.workspace, 'for-each-ref', '--format=%(worktreepath)', 'refs/heads/belay/again');
  rmSync(folder, { recursive: true });
  await page.evaluate(() => dispatchEvent(new Event('focus')));
  await expect(page.getByText('This session’s worktree is gone')).toBeVisible();
  await page.getByRole('button', { name: 'Make it again' }).click();
  await expect.poll(() => existsSync(join(folder, 'cart.ts'))).toBe(true);
  await expect(page.getByText('This session’s worktree is gone')).toBeHidden();
  await expect(composerOf(app)).toBeEditable();
});

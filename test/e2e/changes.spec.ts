import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { button, composerOf, converse, inspectorOf } from '../support/panes.ts';
import { call, say } from '../support/stand-in/index.ts';
import { treeOf } from '../support/tree.ts';

const filler = Array.from({ length: 30 }, (_, index) => `export const rate${index} = ${index} / 100;\n`).join('');
const original = `${filler}\n// Adds two prices.\nexport function sum(a: number, b: number) {\n  return a - b;\n}\n`;
const markupName = process.platform === 'win32' ? '&lt;b&gt;.md' : '<img src=x onerror=alert(1)>.md';

test('changes are reviewed, commented on, undone around a conflict, and redone', async ({ launch }) => {
  const app = await launch({
    files: { 'src/sum.ts': original },
    settings: { mode: 'full' },
    replies: [
      say('Hello there.'),
      call('read', { path: 'src/sum.ts' }),
      call('edit', { path: 'src/sum.ts', old_str: 'a - b', new_str: 'a + b' }),
      call('write', { path: markupName, file_text: '# Notes\n<script>alert(1)</script>\n' }),
      call('bash', { command: 'echo 1 > results.csv' }),
      say('The sum is fixed.'),
      call('write', { path: 'later.py', file_text: 'print("later")\n' }),
      say('The script is there.'),
    ],
  });
  const { page } = app;
  const [pane, dialog] = [inspectorOf(app), page.getByRole('dialog')];
  const onDisk = (name: string) => join(app.workspace, name);

  await converse(app, 'Hello', 'Hello there.');
  await app.command('inspector.changes');
  await expect(pane).toContainText('No changes yet');
  expect(page.workers()).toHaveLength(0);

  await converse(app, 'Fix the sum', 'The sum is fixed.');
  await converse(app, 'Add a script', 'The script is there.');
  await expect(pane).toContainText('4 files');
  await button(pane, 'Changes of: Whole session').click();
  await page.getByRole('menuitemradio', { name: 'Fix the sum' }).click();
  await expect(pane).toContainText('3 files');
  await expect(pane.locator('.line-delete', { hasText: 'a - b' })).toBeVisible();
  await expect(pane).toContainText('<script>alert(1)</script>');
  await expect(pane.getByText(markupName, { exact: true })).toBeVisible();
  await expect(pane.locator('img, script')).toHaveCount(0);

  await pane.locator('.view-line', { hasText: 'return a + b' }).click({ clickCount: 3 });
  await pane.getByLabel('Comment on the selected lines').fill('Round this.');
  await app.expectAccessible();
  await button(pane, 'Add to message').click();
  await expect(composerOf(app)).toHaveValue(/^src\/sum\.ts:34\n```\n {2}return a \+ b;\n```\nRound this\./);

  await button(pane, 'Side by side').click();
  await expect(pane.locator('.side-by-side .editor.original', { hasText: 'a - b' })).toBeVisible();
  await button(pane, 'Collapse all').click();
  await expect(page.locator('.monaco-editor')).toHaveCount(0);

  writeFileSync(onDisk('src/sum.ts'), 'my own work\n');
  await button(pane, 'Undo turn…').click();
  await expect(dialog.getByRole('listitem').filter({ hasText: 'src/sum.ts' })).toContainText('Left alone');
  await expect(dialog.getByRole('listitem').filter({ hasText: markupName })).toContainText('Will be deleted');
  await expect(dialog.getByRole('listitem').filter({ hasText: 'results.csv' })).toContainText('Will be deleted');
  await app.expectAccessible();
  await button(dialog, 'Undo 2 files').click();
  await expect(button(pane, `Redo ${markupName}`)).toBeVisible();
  expect([markupName, 'results.csv', 'later.py'].map((name) => existsSync(onDisk(name)))).toEqual([false, false, true]);
  expect(readFileSync(onDisk('src/sum.ts'), 'utf8')).toBe('my own work\n');

  await button(pane, 'Undo src/sum.ts').click();
  await expect(button(dialog, 'Undo 0 files')).toBeDisabled();
  await dialog.getByRole('switch', { name: 'Overwrite it anyway' }).click();
  await button(dialog, 'Undo 1 file').click();
  await expect.poll(() => readFileSync(onDisk('src/sum.ts'), 'utf8')).toBe(original);

  await button(pane, 'Redo turn…').click();
  await button(dialog, 'Redo 3 files').click();
  await expect(button(pane, 'Undo turn…')).toBeVisible();
  expect(readFileSync(onDisk('src/sum.ts'), 'utf8')).toBe('my own work\n');
  expect(existsSync(onDisk(markupName))).toBe(true);

  const sessions = join(app.home, 'sessions');
  rmSync(join(sessions, readdirSync(sessions)[0] as string, 'copies'), { recursive: true });
  await button(pane, 'Expand all').click();
  await expect(pane).toContainText('Belay has no saved copy of this change.');
});

test('a command’s row, the receipt and Changes show all that it did, and one hunk can be undone', async ({
  launch,
}) => {
  const icon = readFileSync(join(import.meta.dirname, '../../resources/icon.png'));
  const command = [
    "perl -pi -e 's/a - b/a + b/; s/rate2 = 2/rate2 = 7/; $_ = q() if /rate14 /' src/sum.ts",
    'mv notes.md docs.md; rm old.txt; chmod +x run.sh; cp icon.png logo.png; echo >> data.bin; mkdir node_modules',
  ].join('; ');
  const app = await launch({
    files: {
      'src/sum.ts': original,
      'notes.md': '# Notes\n',
      'old.txt': 'old\n',
      'run.sh': 'true\n',
      'icon.png': icon,
      'data.bin': Buffer.of(0, 1),
    },
    settings: { mode: 'full' },
    replies: [
      call('bash', { command }),
      say('Tidied.'),
      call('edit', { path: 'src/sum.ts', old_str: 'a + b', new_str: 'b + a' }),
      say('Swapped.'),
    ],
  });
  const { page } = app;
  const { receipt, row, timeline } = conversation(page);
  const [pane, dialog] = [inspectorOf(app), page.getByRole('dialog')];
  const sum = () => readFileSync(join(app.workspace, 'src/sum.ts'), 'utf8');

  await converse(app, 'Tidy up', 'Tidied.');
  await expect(receipt).toContainText(/6 files changed\..*node_modules changed, with no copy/);
  await row(/Ran perl.*6 files changed/).click();
  await expect(timeline).toContainText('notes.md → docs.md');
  await button(receipt, 'Review or undo').click();
  await expect(pane).toContainText(/Moved from notes.md.*644 → 755.*node_modules \(installed packages\)/);
  await expect(pane).toContainText('A binary file: 2 B → 3 B.');
  await expect(pane.getByRole('img', { name: 'logo.png, after' })).toHaveJSProperty('complete', true);
  await app.expectAccessible();

  await button(pane, 'Collapse all').click();
  await pane.getByTitle('src/sum.ts').click();
  await expect(button(pane, 'Undo the change at line 3')).toBeVisible();
  await button(pane, 'Undo the change at line 3').click();
  await button(dialog, 'Undo 1 file').click();
  await expect.poll(sum).toMatch(/rate2 = 2 .*a \+ b/s);
  await button(pane, 'Take back: Undid a change in src/sum.ts').click();
  await button(dialog, 'Restore 1 file').click();
  await expect.poll(sum).toContain('rate2 = 7');

  // This turn's diff is now an old one, and the session's follows a second edit of the same line.
  await converse(app, 'Swap them', 'Swapped.');
  await expect(pane).toContainText('The file has changed since.');
  await pane.locator('.view-line', { hasText: 'return a + b' }).click({ clickCount: 3 });
  await expect(pane).toContainText('src/sum.ts:33 (in an earlier version)');
  await button(pane, 'Changes of: Tidy up').click();
  await page.getByRole('menuitemradio', { name: 'Whole session' }).click();
  await expect(pane.locator('.view-line', { hasText: 'return b + a' })).toBeVisible();
  await expect(pane.getByLabel('Comment on the selected lines')).toBeHidden();
});

test('rewinding to a message offers to take the files back too', async ({ launch }) => {
  const bash = (command: string) => call('bash', { command });
  const app = await launch({
    files: { a: '1\n' },
    settings: { mode: 'full' },
    replies: [bash('echo 2 > a'), say('One.'), bash('rm a; echo 3 > b'), say('Two.'), say('Again.')],
  });
  const dialog = app.page.getByRole('dialog');
  await converse(app, 'First', 'One.');
  const afterFirst = treeOf(app.workspace);
  await converse(app, 'Second', 'Two.');
  await app.page.getByRole('button', { name: 'Edit and resend' }).last().click();
  await dialog.getByRole('switch', { name: /Take the files back too \(2 files/ }).click();
  await expect(dialog).toContainText('aWill be restoredbWill be deleted');
  await app.expectAccessible();
  await button(dialog, 'Send in a fork').click();
  await expect(conversation(app.page).answer).toContainText('Again.');
  expect(treeOf(app.workspace)).toEqual(afterFirst);
});

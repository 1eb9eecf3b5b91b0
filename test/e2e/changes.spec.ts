import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { button, composerOf, converse, inspectorOf } from '../support/panes.ts';
import { call, say } from '../support/stand-in/index.ts';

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
  await expect(pane).toContainText('3 files');
  await button(pane, 'Changes of: Whole session').click();
  await page.getByRole('menuitemradio', { name: 'Fix the sum' }).click();
  await expect(pane).toContainText('2 files');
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
  await expect(dialog).toContainText('results.csv');
  await app.expectAccessible();
  await button(dialog, 'Undo 1 file').click();
  await expect(button(pane, `Redo ${markupName}`)).toBeVisible();
  expect([markupName, 'results.csv', 'later.py'].map((name) => existsSync(onDisk(name)))).toEqual([false, true, true]);
  expect(readFileSync(onDisk('src/sum.ts'), 'utf8')).toBe('my own work\n');

  await button(pane, 'Undo src/sum.ts').click();
  await expect(button(dialog, 'Undo 0 files')).toBeDisabled();
  await dialog.getByRole('switch', { name: 'Overwrite it anyway' }).click();
  await button(dialog, 'Undo 1 file').click();
  await expect.poll(() => readFileSync(onDisk('src/sum.ts'), 'utf8')).toBe(original);

  await button(pane, 'Redo turn…').click();
  await button(dialog, 'Redo 2 files').click();
  await expect(button(pane, 'Undo turn…')).toBeVisible();
  expect(readFileSync(onDisk('src/sum.ts'), 'utf8')).toBe('my own work\n');
  expect(existsSync(onDisk(markupName))).toBe(true);

  const sessions = join(app.home, 'sessions');
  rmSync(join(sessions, readdirSync(sessions)[0] as string, 'copies'), { recursive: true });
  await button(pane, 'Expand all').click();
  await expect(pane).toContainText('Belay has no saved copy of this change.');
});

import { App } from '../../support/app.ts';
import { initRepository } from '../../support/git.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { compare, msUntil, type Sight } from './timing.ts';
import { typeDuring } from './under-load.ts';

const pane = 'section[aria-label=Inspector]';
const listOf = (amount: number): Sight => [`${pane} p`, `${amount} files`];

const answered = (app: App) => app.page.getByRole('article', { name: 'Answer' }).waitFor({ timeout: 180_000 });

function sources(amount: number, text: string) {
  const paths = Array.from({ length: amount }, (_, index) => `src/part-${Math.floor(index / 100)}/file-${index}.ts`);
  return Object.fromEntries(paths.map((path) => [path, text]));
}

/** From the command to the list of files, for the session's changes and for those against the last commit. */
export async function openingChanges() {
  const sides = [];
  for (const amount of [5, 500]) {
    const edit = call('bash', { command: `for file in src/*/*.ts; do echo 'export const b = 2;' >> "$file"; done` });
    const app = await App.launch({ settings: { mode: 'full' }, replies: [edit, say('Edited.')] });
    await app.openFolder(initRepository(scratch(sources(amount, 'export const a = 1;\n'.repeat(40)))));
    await app.send('Edit them all.');
    await answered(app);
    sides.push({ app, amount });
  }
  async function openMs({ app, amount }, command: 'inspector.changes' | 'git.commit') {
    const ms = await msUntil(app.page, listOf(amount), () => app.command(command));
    await app.command('inspector.toggle');
    await app.page.locator(pane).waitFor({ state: 'detached' });
    return ms;
  }
  const measure = async (side) => ({
    'Changes of the session, 5 / 500 files, ms': await openMs(side, 'inspector.changes'),
    'Changes against the last commit, 5 / 500 files, ms': await openMs(side, 'git.commit'),
  });
  const rows = await compare(sides, 9, measure, 3);
  for (const { app } of sides) await app.close();
  return rows;
}

/** The window reads the branch and the uncommitted files again and again, while 500 of them keep changing. */
export async function typingInLargeRepository() {
  const repository = initRepository(scratch(sources(100_000, 'export {};\n')));
  writeFiles(repository, sources(500, 'export const a = 0;\n'));
  const app = await App.launch({ replies: [say('Hello there.')] });
  const { page } = app;
  await app.openFolder(repository);
  await app.send('Hello');
  await answered(app);
  await page.getByRole('button', { name: 'Branch: main' }).waitFor();
  await msUntil(page, listOf(500), () => app.command('git.commit'));

  const rounds = 4;
  let refreshed: Promise<void>;
  async function refresh() {
    for (let round = 1; round <= rounds; round++) {
      writeFiles(repository, sources(500 + round, `export const a = ${round};\n`));
      await page.evaluate(() => dispatchEvent(new Event('focus')));
      // Playwright's own locators would search the page in long tasks of their own.
      const isShown = ([selector, text]: Sight) =>
        [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text));
      await page.waitForFunction(isShown, listOf(500 + round), { polling: 100, timeout: 120_000 });
    }
  }
  const begin = () => {
    refreshed = refresh();
  };
  const figures = await typeDuring(app, begin, () => refreshed);
  await app.close();
  return [[`Git’s state is read ${rounds} times in 100,000 files, 500 of them changed`, ...figures]];
}

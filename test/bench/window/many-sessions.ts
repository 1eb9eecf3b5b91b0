import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { App, projectRoot } from '../../support/app.ts';
import { conversation } from '../../support/conversation.ts';
import { answered, saveSession } from '../../support/saved-sessions.ts';
import { homeOfCopies, type Saved } from './fixtures.ts';
import { launch } from './launch.ts';
import { compare, msUntil, row } from './timing.ts';

/** The window lists the sessions again whenever it gets the focus. */
async function listMs({ page, home, workspace }: App) {
  const title = randomUUID();
  saveSession(home, workspace, answered(title));
  return msUntil(page, ['[data-session-row]', title], () => page.evaluate(() => dispatchEvent(new Event('focus'))));
}

async function searchMs({ page }: App) {
  const field = page.getByRole('searchbox', { name: 'Search sessions' });
  const ms = await msUntil(page, ['[data-session-row] small', 'limits'], () => field.fill('limits raised'));
  await field.clear();
  await page.locator('[data-session-row] small').first().waitFor({ state: 'detached' });
  return ms;
}

export async function listing(session: Saved) {
  const apps: App[] = [];
  for (const count of [20, 2000]) apps.push(await App.launch({ home: homeOfCopies(session, count), files: {} }));
  const label = (what: string) => `${what}, 20 / 2,000 sessions, ms`;
  const again = await compare(apps, 5, async (app) => ({ [label('Listing again')]: await listMs(app) }), 3);
  const search = await compare(apps, 3, async (app) => ({ [label('Search')]: await searchMs(app) }));
  for (const app of apps) await app.close();
  const listed = "document.querySelector('[data-session-row]')";
  const launchMs = async ({ env }: App) => ({
    [label('Launch to the list')]: (await launch(projectRoot, env, { until: listed })).ms,
  });
  return [...(await compare(apps, 3, launchMs, 3)), ...again, ...search];
}

/** Resident memory as the system counts it. No collection is forced. */
async function megabytes({ electron }: App) {
  const processes = await electron.evaluate(({ app }) => app.getAppMetrics());
  const sum = (some: typeof processes) => some.reduce((kb, { memory }) => kb + memory.workingSetSize, 0) / 1024;
  return { page: sum(processes.filter(({ type }) => type === 'Tab')), all: sum(processes) };
}

async function afterVisits(session: Saved, count: number) {
  const app = await App.launch({ home: homeOfCopies(session, count) });
  const { page } = app;
  await page.locator('[data-session-row]').first().waitFor();
  for (const visited = ['']; visited.length <= count; ) {
    await app.command('session.next');
    await page.waitForFunction((seen) => !seen.includes(sessionStorage.openSession ?? ''), visited);
    visited.push(await page.evaluate(() => sessionStorage.openSession));
    await conversation(page).answer.waitFor();
  }
  return { app, atOnce: await megabytes(app) };
}

export async function visiting(session: Saved) {
  const windows = [await afterVisits(session, 1), await afterVisits(session, 50)];
  // Chromium collects garbage and gives the memory back once a page has been idle for 10 to 30 seconds.
  await sleep(40_000);
  const moments = {
    'at once': windows.map(({ atOnce }) => atOnce),
    '40 s later': await Promise.all(windows.map(({ app }) => megabytes(app))),
  };
  for (const { app } of windows) await app.close();
  return Object.entries(moments).flatMap(([when, [one, fifty]]) => {
    const label = (what: string) => `Memory of ${what} after 1 / 50 long sessions, ${when}, MB`;
    return [row(label('the page'), one.page, fifty.page, 1.3), row(label('all processes'), one.all, fifty.all, 1.3)];
  });
}

import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from '../../support/app.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { row } from './timing.ts';

/** The core's resident memory as the system counts it, and the shells below it. No collection is forced. */
async function measure(app: App) {
  // The last shell is given a moment to end.
  await sleep(2000);
  const core = String(await app.corePid());
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss=,comm='], { encoding: 'utf8' });
  const rows = table
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  const below = (parent: string) =>
    rows.filter(([, ppid]) => ppid === parent).flatMap((one) => [one, ...below(one[0])]);
  return {
    megabytes: Number(rows.find(([pid]) => pid === core)?.[2]) / 1024,
    shells: below(core).filter(([, , , name]) => name.endsWith('bash')).length,
  };
}

/** Runs 200 sessions to their answers in one core. Each reads a file and runs a command. */
export async function finishing() {
  const steps = [
    call('read', { path: 'a.txt' }),
    call('bash', { command: 'export N=1; wc -l a.txt' }),
    say('Counted.'),
  ];
  const app = await App.launch({
    files: { 'a.txt': 'A line of the file.\n'.repeat(500) },
    settings: { mode: 'full' },
    replies: (_, index) => steps[index % steps.length],
  });
  const answer = app.page.getByText('Counted.');
  const measured = [];
  for (let count = 1; count <= 200; count++) {
    await app.send(`Count the lines, round ${count}.`);
    await answer.waitFor();
    await app.command('session.new');
    await answer.waitFor({ state: 'detached' });
    if (count === 20 || count === 200) measured.push(await measure(app));
  }
  await app.close();
  const [few, many] = measured;
  if (many.shells > 0) throw new Error(`${many.shells} shells are left after the sessions have finished.`);
  return [row('Memory of the core after 20 / 200 finished sessions, MB', few.megabytes, many.megabytes, 1.2)];
}

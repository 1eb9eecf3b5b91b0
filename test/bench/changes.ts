// npm run build:cli && node test/bench/changes.ts [FILES...]      Linux only. ROUNDS sets how often each is run.
// What tracking costs, in the built command with a model that answers at once. The trees are real files, copied from
// node_modules as often as it takes. Each run is compared with one in which the same tree is the home folder, which
// Belay does not track.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { measureMirrors } from '#core/changes/tracker/storage.ts';
import { startProject } from '../support/belay.ts';
import { call, say } from '../support/stand-in/index.ts';
import { describeMachine } from './machine.ts';
import { figure, median, printTable } from './report.ts';

const rounds = Number(process.env.ROUNDS ?? 3);
const changing = Array.from({ length: 40 }, (_, index) => `echo ${index} >> count.txt`);
const idle = Array.from({ length: 1000 }, (_, index) => `echo ${index}`);

function fillTree(root: string, count: number) {
  const source = join(import.meta.dirname, '../../node_modules');
  const files = readdirSync(source, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => statSync(file).size < 100_000);
  let bytes = 0;
  for (let index = 0; index < count; index++) {
    const file = files[index % files.length];
    const path = relative(source, file).replaceAll('node_modules', 'modules');
    const copy = join(root, `copy-${Math.floor(index / files.length)}`, path);
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(file, copy);
    bytes += statSync(copy).size;
  }
  execFileSync('sync', ['-f', root]);
  return bytes;
}

/** The processor time of all of a process's threads. Unlike the clock, it says much the same on a busy machine. */
function processorMs(pid: number) {
  const nanoseconds = (thread: string) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e6;
}

function spansOf(times: number[]) {
  const [prompt, first, ...steps] = times.slice(1).map((time, index) => time - times[index]);
  return { prompt, first, step: median(steps) };
}

async function measure(count: number) {
  let onPrompt = () => say('');
  const project = await startProject({ replies: () => onPrompt() });
  const { workspace, home, env } = project;
  const otherHome = env.HOME;
  const treeMb = fillTree(workspace, count) / 1e6;

  async function run(commands: string[], isTracked: boolean) {
    env.HOME = isTracked ? otherHome : workspace;
    const times = [performance.now()];
    const processorTimes = [0];
    let peakMb = 0;
    const { child, ended } = project.start('--json', '--mode', 'full', 'Work.');
    onPrompt = () => {
      const command = commands[times.push(performance.now()) - 2];
      processorTimes.push(processorMs(child.pid));
      project.standIn.requests.length = 0;
      if (command) return call('bash', { command });
      peakMb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1e3;
      return say('Done.');
    };
    const { events, result } = await ended;
    const endMs = performance.now() - times.at(-1);
    assert.equal(result.status, 'completed', result.summary);
    const logged = events.filter(({ kind }) => kind === 'files_changed').length;
    assert.equal(logged, isTracked && commands === changing ? commands.length : 0);
    return { clock: spansOf(times), processor: spansOf(processorTimes), endMs, peakMb, id: result.session_id };
  }

  const runs = { untracked: [], cold: [], warm: [] };
  for (let round = 0; round < rounds; round++) {
    runs.untracked.push(await run(changing, false));
    rmSync(join(home, 'mirrors'), { recursive: true, force: true });
    runs.cold.push(await run(changing, true));
    runs.warm.push(await run(changing, true));
  }
  await run(['true'], true);
  const mirrorBytes = measureMirrors(home);
  const { id } = await run(idle, true);
  const storedBytes = measureMirrors(home) - mirrorBytes + readdirSync(join(project.sessionDir(id), 'copies')).length;
  await project.close();

  const added = (kind: string, pick) => median(runs[kind].map(pick)) - median(runs.untracked.map(pick));
  const both = (label: string, kind: string, span: string) => ({
    [`${label}, ms`]: added(kind, (one) => one.clock[span]),
    [`${label}, ms of processor time`]: added(kind, (one) => one.processor[span]),
  });
  return {
    'Size of the tree, MB': treeMb,
    'A step without tracking, ms': median(runs.untracked.map((one) => one.clock.step)),
    ...both('Added to a command that changes one file', 'cold', 'step'),
    ...both('Added before the first prompt', 'cold', 'prompt'),
    ...both('Added to the first command in a new folder', 'cold', 'first'),
    ...both('Added to the first command in a known folder', 'warm', 'first'),
    'Added before the receipt, ms': added('cold', (one) => one.endMs),
    'Added to peak memory, MB': Math.max(...['cold', 'warm'].map((kind) => added(kind, (one) => one.peakMb))),
    'Bytes stored by 1,000 commands that change nothing': storedBytes,
    'Load average of the machine': loadavg()[0],
  };
}

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5000, 100_000];
const results = [];
for (const count of counts) results.push(await measure(count));
console.log(`${describeMachine()}\n`);
printTable(
  ['Files', ...counts.map(figure)],
  Object.keys(results[0]).map((label) => [label, ...results.map((result) => figure(result[label]))]),
);

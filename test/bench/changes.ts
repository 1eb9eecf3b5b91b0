// node test/bench/changes.ts [FILES...]
// What tracking costs a command. The trees are real files, copied from node_modules as often as it takes.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSession } from '#core/api/work.ts';
import { ChangeRecorder } from '#core/changes/recorder.ts';
import { measureMirrors } from '#core/changes/tracker/storage.ts';
import { Belay } from '#core/runtime/belay.ts';
import { scratch } from '../support/scratch.ts';
import { call, say, startStandIn } from '../support/stand-in/index.ts';
import { describeMachine } from './machine.ts';
import { figure, median, printTable } from './report.ts';

const commands = 40;
const idleCommands = 1000;

function makeTree(count: number) {
  const source = join(import.meta.dirname, '../../node_modules');
  const files = readdirSync(source, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => statSync(file).size < 100_000);
  const root = scratch({ 'count.txt': '' });
  let bytes = 0;
  for (let index = 0; index < count; index++) {
    const file = files[index % files.length];
    const path = relative(source, file).replaceAll('node_modules', 'modules');
    const copy = join(root, `copy-${Math.floor(index / files.length)}`, path);
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(file, copy);
    bytes += statSync(copy).size;
  }
  execFileSync('sync');
  return { root, bytes };
}

/** Runs a session in this process, with a model that answers at once, and times the tracker's part in it. */
async function measure(root: string) {
  const spent: Record<string, number[]> = { beforeRequest: [], beforeCall: [], afterCall: [], settle: [] };
  for (const name of Object.keys(spent)) {
    const original = ChangeRecorder.prototype[name];
    ChangeRecorder.prototype[name] = async function (...args) {
      const startedAt = performance.now();
      const result = await original.apply(this, args);
      spent[name].push(performance.now() - startedAt);
      return result;
    };
  }
  let script = [];
  const standIn = await startStandIn({ replies: () => script.shift() ?? say('Done.') });
  const home = scratch();
  const belay = new Belay({ home, env: { PATH: process.env.PATH, ...standIn.env } });
  async function run(workspace: string, lines: string[]) {
    script = lines.map((command) => call('bash', { command }));
    for (const times of Object.values(spent)) times.length = 0;
    const id = await startSession(belay, workspace, { text: 'Work.', attachments: [] }, { mode: 'full' });
    await belay.session(id).ended();
    standIn.requests.length = 0;
    if (belay.state(id).receipt.untracked || spent.afterCall.length !== lines.length)
      throw new Error('Not all tracked');
    return id;
  }
  const counting = Array.from({ length: commands }, (_, index) => `echo ${index} >> count.txt`);

  // A session in an empty folder first, so that loading code is not counted as the tree's cost.
  await run(scratch(), counting);
  await sleep(500);
  const residentBefore = process.memoryUsage.rss();
  const id = await run(root, counting);
  if (belay.state(id).receipt.files[0]?.added !== commands) throw new Error('A change was missed');
  const perCommand = spent.beforeCall.map((ms, index) => ms + spent.afterCall[index]).slice(1);
  const figures = {
    promptMs: spent.beforeRequest[0],
    firstMs: spent.beforeCall[0],
    commandMs: median(perCommand),
    slowMs: perCommand.toSorted((a, b) => a - b)[Math.floor(perCommand.length * 0.9)],
    receiptMs: spent.settle.at(-1),
    grownMb: (process.resourceUsage().maxRSS * 1024 - residentBefore) / 1e6,
  };

  const mirrorBytes = measureMirrors(home);
  const idle = await run(
    root,
    Array.from({ length: idleCommands }, (_, index) => `echo ${index}`),
  );
  const storedBytes = measureMirrors(home) - mirrorBytes + readdirSync(belay.store.folder(idle).copies).length;
  await belay.close();
  await standIn.close();
  return { ...figures, storedBytes };
}

if (process.argv[2] === '--measure') console.log(JSON.stringify(await measure(process.argv[3])));
else {
  const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5000, 100_000];
  const results = counts.map((count) => {
    const { root, bytes } = makeTree(count);
    // A process of its own, so that its memory is the core's alone.
    const printed = execFileSync(process.execPath, [import.meta.filename, '--measure', root], { encoding: 'utf8' });
    return { ...JSON.parse(printed), treeMb: bytes / 1e6, load: loadavg()[0] };
  });
  const rows = {
    treeMb: 'Size of the tree, MB',
    promptMs: 'Delay of the first prompt, ms',
    firstMs: 'Wait of the first command, with no time to think, ms',
    commandMs: 'Added to a command that changes one file, median ms',
    slowMs: 'The same, 90th percentile',
    receiptMs: 'The scan before a receipt, ms',
    grownMb: 'Peak growth of the core, MB',
    storedBytes: `Bytes stored by ${figure(idleCommands)} commands that change nothing`,
    load: 'Load average of the machine',
  };
  console.log(`${describeMachine()}\n`);
  printTable(
    ['Files', ...counts.map(figure)],
    Object.entries(rows).map(([key, label]) => [label, ...results.map((result) => figure(result[key]))]),
  );
}

import { type Agent, belay } from './agents.ts';
import { costAt } from './cost.ts';
import { figure, median, printTable, times, verdict } from './report.ts';
import { type Trial, trial } from './trial.ts';
import { latencyWorkload, type Step, shapes, type Workload } from './workload.ts';

export interface Plan {
  seed: number;
  runs: number;
  steps: number;
}

/** A label, what it measures in one trial, and the most that Belay may take as a share of the best peer. */
type Row = [label: string, measure: (trial: Trial) => number, target?: number];

const stepMs = (kind: Step['kind']) => (each: Trial) =>
  median(each.steps.filter(({ step }) => step.kind === kind).map(({ ms }) => ms));

/** Each round runs every agent once, and a different one goes first, so that drift in the machine hits all alike. */
async function interleave(agents: Agent[], workload: Workload, runs: number) {
  const trials = agents.map((): Trial[] => []);
  for (let run = 0; run < runs; run++) {
    for (const place of agents.keys()) {
      const index = (place + run) % agents.length;
      trials[index].push(await trial(agents[index], workload));
      process.stderr.write('.');
    }
  }
  process.stderr.write('\n');
  return trials;
}

function cells(trials: Trial[][], rows: Row[]) {
  return rows.map(([label, measure, target]) => {
    const [ours, ...theirs] = trials.map((ofAgent) => median(ofAgent.map(measure)));
    const ratio = ours / Math.min(...theirs);
    const comparison = Number.isFinite(ratio) ? [times(ratio), target ? verdict(ratio, target) : ''] : ['', ''];
    return [label, ...[ours, ...theirs].map(figure), ...(theirs.length > 0 ? comparison : [])];
  });
}

function printComparison(title: string, agents: Agent[], rows: string[][]) {
  const comparison = agents.length > 1 ? ['Against the best peer', 'Target'] : [];
  printTable([title, ...agents.map(({ name }) => name), ...comparison], rows);
}

/** The first start of a program fills its caches and sets up its home. */
export const warmUp = (agents: Agent[], seed: number) => interleave(agents, shapes.usual(seed, 10), 1);

export async function compareLatency(agents: Agent[], { seed, runs }: Plan) {
  const rows = cells(await interleave(agents, latencyWorkload(seed), runs), [
    ['Spawn to first model request, ms', ({ startMs }) => startMs, 1],
    ['Reply to next request: read, ms', stepMs('read'), 1],
    ['Reply to next request: edit, ms', stepMs('edit'), 1],
    ['Reply to next request: `true`, ms', stepMs('command'), 1],
    ['First request, KB', ({ firstRequestBytes }) => firstRequestBytes / 1000],
  ]);
  printComparison('Latency', agents, rows);
}

export async function compareShape(agents: Agent[], shape: string, { seed, runs, steps }: Plan) {
  const rows = cells(await interleave(agents, shapes[shape](seed, steps), runs), [
    [`${steps} steps: whole run, s`, ({ totalMs }) => totalMs / 1000],
    [`${steps} steps: processor time, s`, ({ cpuMs }) => cpuMs / 1000],
    [`${steps} steps: peak memory, MB`, ({ peakBytes }) => peakBytes / 1e6, 1],
    ['The same, with the code of each program counted once, MB', ({ unsharedBytes }) => unsharedBytes / 1e6],
  ]);
  printComparison(`Workload \`${shape}\``, agents, rows);
}

export async function compareRouting(shape: string, { seed, steps }: Plan) {
  const [[direct], [routed]] = await interleave([belay(), belay({ routed: true })], shapes[shape](seed, steps), 1);
  const meanKb = routed.routerBytes.reduce((sum, bytes) => sum + bytes) / routed.routerBytes.length / 1000;
  const costs = [0.1, 0.02].map((rate) => {
    const ratio = costAt(rate, routed.prompts) / costAt(rate, direct.prompts);
    return [`Generator cost at ${rate}, against direct mode`, times(ratio), verdict(ratio, 1.1)];
  });
  printTable(
    [`Routed mode, ${steps} steps of \`${shape}\``, 'Belay', 'Target'],
    [['Mean router request', `${figure(meanKb)} KB`, verdict(meanKb, 8, ' KB')], ...costs],
  );
}

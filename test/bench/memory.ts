import { type Agent, belay, defaultBudgetBytes } from './agents.ts';
import type { Plan } from './compare.ts';
import { costAt } from './cost.ts';
import { figure, printTable, times } from './report.ts';
import { type Trial, trial } from './trial.ts';
import { shapes } from './workload.ts';

// What each agent forgets, and what it costs. Bytes and steps do not drift, so one run of each is enough.

const rates = [0.1, 0.02];
const smallBudgetBytes = 96_000;

/** One row of the table: a trial for each rate. */
type Entrant = [label: string, trials: Trial[]];

export async function compareMemory(peers: Agent[], shape: string, { seed, steps }: Plan) {
  const run = async (agent: Agent) => {
    process.stderr.write('.');
    return trial(agent, shapes[shape](seed, steps));
  };
  // Belay decides when to compact by the prices, so it is run under each. No peer looks at them.
  async function ours(label: string, budgetBytes?: number): Promise<Entrant> {
    const trials: Trial[] = [];
    for (const cacheRate of rates) trials.push(await run(belay({ budgetBytes, cacheRate })));
    return [label, trials];
  }
  async function theirs(label: string, agent: Agent): Promise<Entrant> {
    const only = await run(agent);
    return [label, rates.map(() => only)];
  }
  async function atBudget(label: string, bytes: number) {
    const entrants: Entrant[] = [];
    for (const { name, withBudget } of peers)
      if (withBudget) entrants.push(await theirs(`${name} ${label}`, withBudget(bytes)));
    return entrants;
  }

  const asTheyCome: Entrant[] = [];
  for (const peer of peers) asTheyCome.push(await theirs(peer.name, peer));
  const entrants = [
    await ours('Belay'),
    ...asTheyCome,
    ...(await atBudget("at Belay's budget", defaultBudgetBytes)),
    await ours('Belay at 96 KB', smallBudgetBytes),
    ...(await atBudget('at 96 KB', smallBudgetBytes)),
  ];
  process.stderr.write('\n');

  const [baseline] = asTheyCome;
  const costs = (trials: Trial[]) => rates.map((rate, index) => costAt(rate, trials[index].prompts));
  const counts = (trials: Trial[], field: 'extraSteps' | 'roundTrips') =>
    [...new Set(trials.map((each) => each[field]))].join(' / ');
  const against = (trials: Trial[]) => costs(trials).map((cost, index) => times(cost / costs(baseline[1])[index]));
  printTable(
    [
      `\`${shape}\`, ${steps} steps`,
      'Extra steps',
      'Round trips',
      'Cost, MB',
      ...(baseline ? [`Against ${baseline[0]}`] : []),
    ],
    entrants.map(([label, trials]) => [
      label,
      counts(trials, 'extraSteps'),
      counts(trials, 'roundTrips'),
      costs(trials)
        .map((cost) => figure(cost / 1e6))
        .join(' / '),
      ...(baseline ? [against(trials).join(' / ')] : []),
    ]),
  );
}

// npm run eval -- [TASK…] [options]. See docs/evaluation.md.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { parseArgs } from 'node:util';
import { resolveModels } from '#core/models/setup/choice.ts';
import { messageOf } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { settingsSchema } from '#shared/settings.ts';
import { type Attempt, attempt, total } from './attempt.ts';
import { belay } from './belay.ts';
import { pi } from './pi.ts';
import { report } from './report.ts';
import { tasks } from './tasks/index.ts';

async function readPlan() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      mode: { type: 'string' },
      pi: { type: 'string' },
      out: { type: 'string' },
      yes: { type: 'boolean' },
      steps: { type: 'string', default: '50' },
      tokens: { type: 'string', default: '600000' },
      minutes: { type: 'string', default: '10' },
      usd: { type: 'string', default: '0.5' },
      'total-usd': { type: 'string', default: '3' },
    },
  });
  const [steps, tokens, minutes, usd, totalUsd] = ['steps', 'tokens', 'minutes', 'usd', 'total-usd'].map((name) => {
    const limit = Number(values[name]);
    if (!(limit > 0 && Number.isFinite(limit))) throw new Error(`--${name} takes a number above 0.`);
    return limit;
  });
  const names = tasks.map(({ name }) => name);
  const unknown = positionals.find((name) => !names.includes(name));
  if (unknown) throw new Error(`There is no task "${unknown}". The tasks are: ${names.join(', ')}.`);

  const sources = { settings: settingsSchema.parse({}), env: process.env, storedKey: () => undefined };
  const { generator, router } = await resolveModels({ ...sources, routerOff: (values.mode ?? 'routed') !== 'routed' });
  const agents = [
    ...(router ? [belay('routed')] : []),
    belay('direct'),
    ...(values.pi ? [pi(resolve(values.pi), generator)] : []),
  ].filter(({ mode }) => mode === (values.mode ?? mode));
  if (agents.length === 0) {
    throw new Error('--mode is direct, routed or pi. Routed needs TYPESAFE_API_KEY, and pi needs --pi.');
  }
  const modes = agents.map(({ mode }) => mode);
  const models = [generator, router].flatMap((service) =>
    service ? `${service.role} ${service.model} at ${new URL(service.baseUrl).host}` : [],
  );
  const chosen = tasks.filter(({ name }) => positionals.length === 0 || positionals.includes(name));
  return { ...values, tasks: chosen, agents, modes, models, limits: { steps, tokens, minutes, usd }, totalUsd };
}

type Plan = Awaited<ReturnType<typeof readPlan>>;

async function askConsent({ tasks, modes, models, limits, totalUsd, yes }: Plan) {
  console.error(`${count(tasks.length, 'task')} in ${modes.join(' and ')} mode, with the ${models.join(' and the ')}.

The model's commands run UNSANDBOXED and without approval. They start in scratch folders, but they can
reach whatever you can, on this machine and on the network. Use a container or a spare machine.

An attempt stops past ${limits.steps} steps, ${limits.tokens} tokens, ${limits.minutes} minutes or $${limits.usd}, and the whole run past $${totalUsd}.
The limits in dollars hold only for a model whose price Belay knows.
`);
  if (yes) return;
  if (!process.stdin.isTTY) throw new Error('Nothing was run. Add --yes to agree.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Start? [y/N] ').finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was run.');
}

/** Adds to `attempts` as it goes, and throws when it cannot go on. */
async function evaluate({ tasks, agents, limits, totalUsd, out }: Plan, attempts: Attempt[]) {
  let leftUsd = totalUsd;
  // The agents take turns, so that a slow hour at the provider falls on all of them.
  for (const task of tasks) {
    for (const agent of agents) {
      const made = await attempt(task, agent, { ...limits, usd: Math.min(limits.usd, leftUsd) }, out);
      leftUsd -= total(made.usage, 'usd');
      if (made.aborted) throw new Error(`The run stopped at ${task.name}: ${made.failure}`);
      if (leftUsd <= 0) throw new Error(`The run stopped at ${task.name}: the $${totalUsd} of --total-usd is spent.`);
      attempts.push(made);
      console.error(
        `${task.name} (${agent.mode}): ${made.failure === null ? 'solved' : `not solved. ${made.failure}`}`,
      );
    }
  }
}

try {
  const plan = await readPlan();
  await askConsent(plan);
  const { models, limits, modes, out } = plan;
  if (out) mkdirSync(out, { recursive: true });
  const attempts: Attempt[] = [];
  // However the run ends, Ctrl-C included, what has been paid for is reported.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(2));
  process.once('exit', () => {
    if (attempts.length > 0) console.log(`\n${report(attempts, modes)}`);
    if (out) writeFileSync(join(out, 'results.json'), JSON.stringify({ models, limits, attempts }, null, 2));
  });
  await evaluate(plan, attempts);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}

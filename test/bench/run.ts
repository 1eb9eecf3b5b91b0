import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { cliPath } from '../support/belay.ts';
import { belay, findPeers } from './agents.ts';
import { compareLatency, compareRouting, compareShape, warmUp } from './compare.ts';
import { describeMachine, hasOnlyLoopback, rerunWithoutNetwork } from './machine.ts';
import { compareMemory } from './memory.ts';
import { measureScale } from './scale.ts';
import { shapes } from './workload.ts';

const parts = ['memory', 'latency', 'workload', 'routing', 'scale'];
const help = `Usage: npm run bench -- [options]

  --peers DIR     a folder whose node_modules holds pi, Codex or opencode (Linux only)
  --skip NAMES    peers to leave out, such as opencode
  --parts NAMES   any of ${parts.join(',')} (default: all)
  --shapes NAMES  any of ${Object.keys(shapes).join(',')} (default: usual)
  --sandboxed     run Belay and Codex in their sandboxes
  --seed N        (default: 1)
  --runs N        runs of each agent, of which the median is shown (default: 5)
  --steps N       (default: 200)`;

function refuse(problem: string): never {
  console.error(`${problem}\n\n${help}`);
  process.exit(2);
}

const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: {
    peers: text(''),
    skip: text(''),
    parts: text(parts.join()),
    shapes: text('usual'),
    seed: text('1'),
    runs: text('5'),
    steps: text('200'),
    sandboxed: { type: 'boolean' },
    help: { type: 'boolean' },
  },
});

function count(name: 'seed' | 'runs' | 'steps') {
  return /^[1-9]\d*$/.test(values[name]) ? Number(values[name]) : refuse(`--${name} takes a whole number from 1.`);
}

function names(name: 'parts' | 'shapes', known: string[]) {
  const given = values[name].split(',');
  return given.every((each) => known.includes(each)) ? given : refuse(`--${name} takes ${known.join(', ')}.`);
}

function isolatedPeers() {
  if (!values.peers) return [];
  const skipped = values.skip.toLowerCase().split(',');
  const found = findPeers(resolve(values.peers), values).filter(({ name }) => !skipped.includes(name.toLowerCase()));
  if (found.length === 0) refuse(`No peer is installed in ${values.peers}.`);
  if (hasOnlyLoopback()) return found;
  const exitCode = rerunWithoutNetwork();
  if (exitCode !== undefined) process.exit(exitCode);
  console.log('No peer was run: `unshare` and `ip` could not make a network namespace to keep them offline.\n');
  return [];
}

if (values.help) {
  console.log(help);
  process.exit(0);
}
if (!existsSync(cliPath)) refuse('Build the command first, with npm run build:cli.');
const plan = { seed: count('seed'), runs: count('runs'), steps: count('steps') };
const [chosenParts, chosenShapes] = [names('parts', parts), names('shapes', Object.keys(shapes))];
const agents = [belay(values.sandboxed ? { flags: ['--mode', 'edit'] } : {}), ...isolatedPeers()];

console.log(`${describeMachine()}. Seed ${plan.seed}, medians of ${plan.runs} runs.\n`);
await warmUp(agents, plan.seed);
if (chosenParts.includes('latency')) await compareLatency(agents, plan);
for (const shape of chosenShapes) {
  if (chosenParts.includes('memory')) await compareMemory(agents.slice(1), shape, plan);
  if (chosenParts.includes('workload')) await compareShape(agents, shape, plan);
  if (chosenParts.includes('routing')) await compareRouting(shape, plan);
}
if (chosenParts.includes('scale')) await measureScale(plan);

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { cliPath } from '../support/belay.ts';
import { answered, saveSession } from '../support/saved-sessions.ts';
import { scratch } from '../support/scratch.ts';
import { type Agent, belay, configure, latestSession } from './agents.ts';
import type { Plan } from './compare.ts';
import { figure, median, printTable, times, verdict } from './report.ts';
import { assertFiles, type Played, play } from './trial.ts';
import { type Step, shapes } from './workload.ts';

// Belay against itself: each feature at a usual size and at ten times that, or more.

type Timings = Record<string, number>;

const repeat = <Item>(count: number, make: (index: number) => Item) => Array.from({ length: count }, (_, i) => make(i));
const meanMs = (steps: Played['steps']) => steps.reduce((sum, { ms }) => sum + ms, 0) / steps.length;

/** Runs a command that needs no model. It must succeed, and print `expected`. */
function commandMs({ home }: Agent, args: string[], expected: string) {
  const startedAt = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [cliPath, ...args], {
    env: { HOME: home, BELAY_HOME: home },
    maxBuffer: 2 ** 30,
  });
  const ms = performance.now() - startedAt;
  if (status !== 0 || !stdout.includes(expected)) throw new Error(`belay ${args.join(' ')} failed: ${stderr}`);
  return ms;
}

/** The median time of some calls in one run. The result of each must show `expected`. */
async function callsMs(agent: Agent, workspace: string, steps: Step[], expected: string, resume = false) {
  const played = await play(agent, workspace, { request: 'Look it up.', steps, answer: 'Found.' }, { resume });
  for (const request of played.requests.slice(1)) {
    const { messages } = JSON.parse(request.toString());
    const result = messages[messages.findLastIndex(({ role }) => role === 'assistant') + 1].content;
    if (!result.includes(expected)) throw new Error(`A call did not show "${expected}": ${result.slice(0, 300)}`);
  }
  return median(played.steps.map(({ ms }) => ms));
}

function listing(count: number, { runs }: Plan): Timings {
  const agent = belay();
  for (let index = 0; index < count; index++) saveSession(agent.home, agent.home, answered(`Fix fault ${index}.`));
  commandMs(agent, ['--list'], 'fault 0.');
  return {
    list: median(repeat(runs, () => commandMs(agent, ['--list'], 'fault 0.'))),
    search: median(repeat(runs, () => commandMs(agent, ['--search', 'fault 7.'], 'fault 7.'))),
  };
}

async function session(steps: number, { seed, runs }: Plan): Promise<Timings> {
  const agent = belay();
  const { files, expected, turns } = shapes.usual(seed, steps);
  const workspace = scratch(files);
  const played = await play(agent, workspace, turns[0]);
  assertFiles(agent, workspace, expected);
  const local = (flag: string, printed: string) =>
    commandMs(agent, ['--session', latestSession(agent.home), flag], printed);
  const undo = local('--undo', 'Restored');
  const redo = local('--redo', 'Restored');
  assertFiles(agent, workspace, expected);

  const queries = ['cursor stream', 'owner token', 'expected queue', 'window schema', 'parse route'];
  const recalls = queries.map((query): Step => ({ kind: 'call', name: 'recall', input: { query } }));
  const followUp = { request: 'And now?', steps: [], answer: 'Done.' };
  const resumes: number[] = [];
  for (let run = 0; run < runs; run++) resumes.push((await play(agent, workspace, followUp, { resume: true })).startMs);
  return {
    first: meanMs(played.steps.slice(0, 100)),
    warm: meanMs(played.steps.slice(400, 500)),
    last: meanMs(played.steps.slice(-100)),
    memory: played.peakBytes / 1e6,
    undo,
    redo,
    resume: median(resumes),
    recall: await callsMs(agent, workspace, recalls, 'Past records', true),
    export: median(repeat(runs, () => local('--export', turns[0].request))),
    compact: local('--compact', 'compacted'),
    approval: await approvalMs(agent, workspace),
  };
}

/** From `--approve` to the request that carries the command's result. */
async function approvalMs(agent: Agent, workspace: string) {
  const steps: Step[] = [{ kind: 'command', command: 'sh -c "echo $((6 * 7))th"' }];
  const asking = belay({ home: agent.home, flags: ['--mode', 'ask'] });
  await play(asking, workspace, { request: 'Run it.', steps, answer: '' }, { resume: true, exitCode: 2 });
  const approving = belay({ home: agent.home, flags: ['--approve'] });
  const played = await play(approving, workspace, { request: '', steps: [], answer: 'Ran.' }, { resume: true });
  if (!played.requests[0].includes('42th')) throw new Error('The approved command did not run');
  return played.startMs;
}

async function mcp(toolCount: number): Promise<Timings> {
  const agent = belay();
  const tools = repeat(toolCount, (index) => ({ name: `tool_${index}`, description: `Does job number ${index}.` }));
  const spec = join(scratch({ 'spec.json': JSON.stringify({ tools }) }), 'spec.json');
  const server = { command: process.execPath, args: [join(import.meta.dirname, '../support/mcp-server.ts'), spec] };
  configure(agent.home, 'mcp.json', { mcpServers: { odd: server } });
  const calls = repeat(9, (index): Step => {
    return { kind: 'call', name: 'mcp_call', input: { tool: `mcp.odd.tool_${index}`, arguments: {} } };
  });
  return { call: await callsMs(agent, scratch(), calls, '"called"') };
}

async function searching(fileCount: number): Promise<Timings> {
  const agent = belay();
  const files = repeat(fileCount, (index) => [
    `src/${index % 500}/file-${index}.ts`,
    `export const name${index} = 1;\n`,
  ]);
  const workspace = scratch(Object.fromEntries(files));
  const calls = (name: string, pattern: (index: number) => string) =>
    repeat(5, (index): Step => ({ kind: 'call', name, input: { pattern: pattern(index) } }));
  const commands = repeat(5, (index): Step => ({ kind: 'command', command: `echo file-${index}` }));
  return {
    grep: await callsMs(
      agent,
      workspace,
      calls('grep', (index) => `name${index} =`),
      'file-',
    ),
    glob: await callsMs(
      agent,
      workspace,
      calls('glob', (index) => `**/file-${index}.ts`),
      'file-',
    ),
    command: await callsMs(agent, workspace, commands, 'file-'),
    run: (await play(agent, workspace, { request: 'Run them.', steps: commands, answer: 'Ran.' })).totalMs,
  };
}

function row(label: string, small: number, large: number, target?: number) {
  return [label, figure(small), figure(large), times(large / small), target ? verdict(large / small, target) : ''];
}

export async function measureScale(plan: Plan) {
  const lists = [listing(20, plan), listing(2000, plan)];
  const sessions = [await session(500, plan), await session(5000, plan)];
  const servers = [await mcp(20), await mcp(200)];
  const workspaces = [await searching(10_000), await searching(100_000)];
  const pair = (label: string, [small, large]: Timings[], field: string, target?: number) =>
    row(label, small[field], large[field], target);
  printTable(
    ['Belay against itself', 'Small', 'Large', 'Ratio', 'Target'],
    [
      row(
        'Mean time of the 100 steps around step 50 / before step 5,000, ms',
        sessions[1].first,
        sessions[1].last,
        1.25,
      ),
      row(
        'The same before step 500, when the code is warm / before step 5,000, ms',
        sessions[1].warm,
        sessions[1].last,
      ),
      pair('`--list`, 20 / 2,000 sessions, ms', lists, 'list', 3),
      pair('`--search`, 20 / 2,000 sessions, ms', lists, 'search'),
      pair('Peak memory, 500 / 5,000 steps, MB', sessions, 'memory'),
      pair('Resume to first request, 500 / 5,000 steps, ms', sessions, 'resume'),
      pair('`--approve` to next request, 500 / 5,000 steps, ms', sessions, 'approval'),
      pair('`recall` call, 500 / 5,000 steps, ms', sessions, 'recall'),
      pair('`--undo` of all 500 / 5,000 steps, ms', sessions, 'undo'),
      pair('`--redo` of all 500 / 5,000 steps, ms', sessions, 'redo'),
      pair('`--export`, 500 / 5,000 steps, ms', sessions, 'export'),
      pair('`--compact`, 500 / 5,000 steps, ms', sessions, 'compact'),
      pair('MCP call, 20 / 200 tools, ms', servers, 'call'),
      pair('`grep` call, 10,000 / 100,000 files, ms', workspaces, 'grep'),
      pair('`glob` call, 10,000 / 100,000 files, ms', workspaces, 'glob'),
      pair('`echo` command, 10,000 / 100,000 files, ms', workspaces, 'command'),
      pair('Whole run of five commands, 10,000 / 100,000 files, ms', workspaces, 'run'),
    ],
  );
}

import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { ifPresent } from '#core/platform/disk.ts';
import { isInside } from '#core/workspace/paths.ts';
import type { Data } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import type { Agent, Limits, Mode, Result } from './agent.ts';
import { judge } from './judge.ts';
import { projectFiles, type Task } from './task.ts';

export interface Attempt {
  task: string;
  mode: Mode;
  /** Null when the task is solved. */
  failure: string | null;
  /** The model service failed, so this says nothing about the agent. */
  aborted: boolean;
  steps: number;
  /** Steps at which the router was unsure or out of reach, and the generator chose. */
  fallbacks: number;
  seconds: number;
  usage: Data<'usage'>[];
}

export const measures = {
  input: ({ tokens }) => tokens?.input,
  cached: ({ tokens }) => tokens?.cached,
  output: ({ tokens }) => tokens?.output,
  usd: ({ cost_usd }) => cost_usd,
} satisfies Record<string, (usage: Data<'usage'>) => number | null | undefined>;

/** The part of a measure that is known. */
export const total = (usage: Data<'usage'>[], measure: keyof typeof measures) =>
  usage.reduce((sum, request) => sum + (measures[measure](request) ?? 0), 0);

// Agents name the workspace in their prompts. With one path for every attempt, they all find the same cache.
const workspace = join(scratch(), 'project');

/** Gives one task to an agent and judges what it leaves. `out` gets a copy of the transcript. */
export async function attempt(task: Task, agent: Agent, limits: Limits, out?: string): Promise<Attempt> {
  mkdirSync(workspace);
  writeFiles(workspace, projectFiles(task));
  const home = scratch();
  const session = agent.open(home, limits);
  const tally = { steps: 0, fallbacks: 0, usage: [] as Data<'usage'>[] };
  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  let toolCalls = 0;
  let child: ChildProcess | undefined;
  let exceeded: string | undefined;
  let wasKilled = false;

  function watch() {
    const { steps, usage } = tally;
    const tokens = total(usage, 'input') + total(usage, 'output');
    const used = { steps, tokens, usd: total(usage, 'usd'), minutes: seconds() / 60 };
    exceeded ??= Object.keys(limits).find((name) => used[name] > limits[name]);
    if (exceeded) child?.kill('SIGKILL');
    else if (!wasKilled && isDueForKill(task)) wasKilled = child?.kill('SIGKILL') ?? false;
  }

  async function run(args: string[]) {
    const started = spawn(process.execPath, args, {
      cwd: workspace,
      env: { ...plainEnvironment(home), ...session.env },
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    child = started;
    let result: Result | undefined;
    for await (const line of createInterface({ input: started.stdout })) {
      // A kill can cut the last line short.
      if (started.killed && !isJson(line)) continue;
      const progress = await session.read(line);
      // pi retries after a failure, so a later step takes that result back.
      result = progress.step ? undefined : (progress.result ?? result);
      if (progress.usage) tally.usage.push(progress.usage);
      if (progress.step) tally.steps++;
      if (progress.toolCall) toolCalls++;
      if (progress.fallback) tally.fallbacks++;
      watch();
    }
    return result;
  }

  const kill = () => child?.kill('SIGKILL');
  process.prependListener('exit', kill);
  const watching = setInterval(watch, 50);
  try {
    let result: Result | undefined;
    for (const request of task.requests) {
      const args = session.request(request);
      if (!args) continue;
      result = await run(args);
      if (!result && wasKilled && !exceeded) result = await run(session.resume());
      if (exceeded || !result?.completed) break;
    }
    clearInterval(watching);
    const spent = { ...tally, seconds: seconds() };
    if (out) session.keep(out);

    let failure: string | null;
    if (exceeded) failure = `Stopped at the limit on ${exceeded}.`;
    else if (!result?.completed) failure = oneLine(result?.summary ?? 'The agent ended without a result.', 300);
    else failure = await judge(task, workspace, { answer: result.summary, toolCalls });
    return { task: task.name, mode: agent.mode, failure, aborted: result?.serviceFailed ?? false, ...spent };
  } finally {
    clearInterval(watching);
    process.off('exit', kill);
    kill();
    // The next attempt must not find this one's solution next door.
    for (const folder of [workspace, home]) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function isJson(line: string) {
  try {
    JSON.parse(line);
    return true;
  } catch {
    return false;
  }
}

function isDueForKill({ killAt }: Task) {
  const text = killAt && ifPresent(() => readFileSync(join(workspace, killAt.file), 'utf8'));
  return Boolean(killAt && text && text.split('\n').length > killAt.lines);
}

/** The network's settings. None of the user's secrets, skills or settings, and no path to the checks. */
function plainEnvironment(home: string) {
  const wanted = /^(\w+_PROXY|NODE_EXTRA_CA_CERTS|LANG|SystemRoot|ComSpec|PATHEXT)$/i;
  const checkout = join(import.meta.dirname, '../..');
  const path = process.env.PATH?.split(delimiter).filter((folder) => !isInside(checkout, folder));
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted.test(name))),
    PATH: path?.join(delimiter),
    HOME: home,
    USERPROFILE: home,
  };
}

import { type ChildProcess, spawn } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { ifPresent } from '#core/platform/disk.ts';
import { isInside } from '#core/workspace/paths.ts';
import type { ErrorCode } from '#shared/errors.ts';
import type { Data, LiveEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { cliPath } from '../support/belay.ts';
import { scratch } from '../support/scratch.ts';
import { judge } from './judge.ts';
import { projectFiles, type Task } from './task.ts';

export type Mode = 'routed' | 'direct';
export type Limits = Record<'steps' | 'tokens' | 'usd' | 'minutes', number>;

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

interface Result {
  status: string;
  summary: string;
  error?: string;
}

const serviceFailures: unknown[] = [
  'MissingKey',
  'BadKey',
  'NoCredit',
  'RateLimited',
  'Unavailable',
  'Rejected',
  'BadConfig',
] satisfies ErrorCode[];

export const measures = {
  input: ({ tokens }) => tokens?.input,
  cached: ({ tokens }) => tokens?.cached,
  output: ({ tokens }) => tokens?.output,
  usd: ({ cost_usd }) => cost_usd,
} satisfies Record<string, (usage: Data<'usage'>) => number | null | undefined>;

/** The part of a measure that is known. */
export const total = (usage: Data<'usage'>[], measure: keyof typeof measures) =>
  usage.reduce((sum, request) => sum + (measures[measure](request) ?? 0), 0);

/** Gives one task to the built `belay` command and judges what it leaves. `keepIn` gets a copy of the session. */
export async function attempt(task: Task, mode: Mode, limits: Limits, keepIn?: string): Promise<Attempt> {
  const workspace = scratch(projectFiles(task));
  const settings = {
    // Nobody is there to answer a pause of the router's.
    routerFallback: 'generator',
    // These hold even if the runner is killed. At twice its own limits, their warnings never reach the model.
    limits: { steps: Math.ceil(limits.steps * 2), minutes: limits.minutes * 2, costUsd: limits.usd * 2 },
  };
  const home = scratch({ 'data/settings.json': JSON.stringify(settings) });
  const tally = { steps: 0, fallbacks: 0, usage: [] as Data<'usage'>[] };
  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  let toolCalls = 0;
  let sessionId = '';
  let child: ChildProcess | undefined;
  let exceeded: string | undefined;
  let wasKilled = false;

  function watch() {
    const { steps, usage } = tally;
    const tokens = total(usage, 'input') + total(usage, 'output');
    const used = { steps, tokens, usd: total(usage, 'usd'), minutes: seconds() / 60 };
    exceeded ??= Object.keys(limits).find((name) => used[name] > limits[name]);
    if (exceeded) child?.kill('SIGKILL');
    else if (!wasKilled && isDueForKill(task, workspace)) wasKilled = child?.kill('SIGKILL') ?? false;
  }

  async function belay(...args: string[]) {
    const options = [...(mode === 'direct' ? ['--router', 'off'] : []), ...(sessionId ? ['--session', sessionId] : [])];
    const started = spawn(process.execPath, [cliPath, '--json', '--no-mcp', '--mode', 'full', ...options, ...args], {
      cwd: workspace,
      env: agentEnvironment(home),
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    child = started;
    let result: Result | undefined;
    for await (const line of createInterface({ input: started.stdout })) {
      // A kill can cut the last line short.
      if (started.killed && !line.endsWith('}}')) continue;
      const event: LiveEvent | { kind: 'result'; session_id: string; data: Result } = JSON.parse(line);
      sessionId = event.session_id;
      if (event.kind === 'result') result = event.data;
      if (event.kind === 'usage') tally.usage.push(event.data);
      if (event.kind === 'reply') tally.steps++;
      if (event.kind === 'tool_started') toolCalls++;
      if (event.kind === 'router_fallback' && event.data.action === 'generator') tally.fallbacks++;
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
      result = await belay(request);
      if (!result && wasKilled && !exceeded) result = await belay('--ack-interrupted');
      if (exceeded || (result?.status !== 'completed' && result?.status !== 'compacted')) break;
    }
    clearInterval(watching);
    const spent = { ...tally, seconds: seconds() };
    if (keepIn && sessionId) {
      cpSync(join(home, 'data/sessions', sessionId), join(keepIn, sessionId), { recursive: true });
    }

    let failure: string | null;
    if (exceeded) failure = `Stopped at the limit on ${exceeded}.`;
    else if (result?.status !== 'completed') failure = oneLine(result?.summary ?? 'Belay ended without a result.', 300);
    else failure = await judge(task, workspace, { answer: result.summary, toolCalls });
    return { task: task.name, mode, failure, aborted: serviceFailures.includes(result?.error), ...spent };
  } finally {
    clearInterval(watching);
    process.off('exit', kill);
    kill();
    // The next attempt must not find this one's solution next door.
    for (const folder of [workspace, home]) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function isDueForKill({ killAt }: Task, workspace: string) {
  const text = killAt && ifPresent(() => readFileSync(join(workspace, killAt.file), 'utf8'));
  return Boolean(killAt && text && text.split('\n').length > killAt.lines);
}

/** The models and the network's settings. None of the user's other secrets, skills or settings, and no path to the checks. */
function agentEnvironment(home: string) {
  const wanted =
    /^((LLM|DEEPSEEK|DS|TYPESAFE|JEV)_\w+|\w+_PROXY|NODE_EXTRA_CA_CERTS|LANG|SystemRoot|ComSpec|PATHEXT)$/i;
  const checkout = join(import.meta.dirname, '../..');
  const path = process.env.PATH?.split(delimiter).filter((folder) => !isInside(checkout, folder));
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted.test(name))),
    PATH: path?.join(delimiter),
    HOME: home,
    USERPROFILE: home,
    BELAY_HOME: join(home, 'data'),
  };
}

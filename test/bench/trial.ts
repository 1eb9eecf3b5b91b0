import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname, join, relative, sep } from 'node:path';
import { scratch } from '../support/scratch.ts';
import { jevReply } from '../support/stand-in/jev.ts';
import type { Agent } from './agents.ts';
import { type PromptBytes, promptBytes } from './cost.ts';
import { childrenCpuMs, treeMemory } from './machine.ts';
import { Script } from './script.ts';
import { type Said, sendReply } from './wire.ts';
import type { Step, Turn, Workload } from './workload.ts';

/** What a peer gets when it asks for a summary: 1.6 KB, and every decision that it shows. */
export function summaryOf(request: Buffer) {
  const decisions = new Set(request.toString().match(/Decision \d: [a-z ]+\./g));
  const progress = 'The limits in src are being raised one file at a time, and some tests still fail. '.repeat(20);
  return [progress, ...decisions].join('\n');
}
const asksForSummary = (request: Buffer) => !request.includes('"tools":[{');
const turnLimitMs = 900_000;

/** One start of an agent. No time includes the server's own. */
export interface Played {
  startMs: number;
  totalMs: number;
  cpuMs: number;
  peakBytes: number;
  unsharedBytes: number;
  /** From each reply to the next request. */
  steps: { step: Step; ms: number }[];
  extraSteps: number;
  requests: Buffer[];
  routerBytes: number[];
}

/** Starts the agent, and plays the model for it until it exits. */
export async function play(agent: Agent, workspace: string, turn: Turn, { resume = false, exitCode = 0 } = {}) {
  const script = new Script(turn);
  const played: Played = {
    startMs: 0,
    totalMs: 0,
    cpuMs: 0,
    peakBytes: 0,
    unsharedBytes: 0,
    extraSteps: 0,
    steps: [],
    requests: [],
    routerBytes: [],
  };
  let answered = false;
  let failure: unknown;

  function route(request: Buffer) {
    played.routerBytes.push(request.length);
    const body = JSON.parse(request.toString());
    const labels = Object.keys(body.questions.next.criteria);
    const step = script.route(body.state.files_the_agent_has_open ?? []);
    const choice = labels.includes('complete') ? 'complete' : step ? agent.call(step).name : 'done';
    return JSON.stringify(jevReply({ body, labels, raw: request.toString(), headers: {} }, choice).http?.body);
  }

  function generate(request: Buffer): Said {
    played.requests.push(request);
    if (asksForSummary(request)) return { text: summaryOf(request) };
    const step = script.next(request, played.routerBytes.length > 0);
    if (!step || played.steps.length % 10 === 9) {
      const memory = treeMemory(child.pid as number);
      if (memory.peakBytes > played.peakBytes) Object.assign(played, memory);
    }
    answered = !step;
    if (!step) return { text: script.answer };
    played.steps.push({ step, ms: 0 });
    return { calls: [agent.call(step)] };
  }

  /** The clock runs only while the server waits for the agent. */
  function stopClock() {
    const ms = performance.now() - clockStartedAt;
    played.totalMs += ms;
    played.startMs ||= ms;
    const latest = played.steps.at(-1);
    if (latest && !answered) latest.ms += ms;
  }

  function serve({ method, url = '' }: IncomingMessage, request: Buffer, response: ServerResponse) {
    if (method !== 'POST') return void response.writeHead(404).end();
    stopClock();
    const decision = url.endsWith('/systemone') && route(request);
    const said = decision ? {} : generate(request);
    // Started before the reply is sent, or the agent could get ahead of it.
    clockStartedAt = performance.now();
    if (decision) response.setHeader('content-type', 'application/json').end(decision);
    else sendReply(response, url, request.length, said);
  }

  const server = createServer((incoming, response) => {
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk) => chunks.push(chunk));
    incoming.on('end', () => {
      try {
        serve(incoming, Buffer.concat(chunks), response);
      } catch (error) {
        failure = error;
        child.kill();
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { command, env } = agent.launch(
    `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turn.request,
    resume,
  );
  const PATH = [dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
  const cpuBeforeMs = childrenCpuMs();
  let clockStartedAt = performance.now();
  const child = spawn(command[0], command.slice(1), {
    cwd: workspace,
    env: { PATH, HOME: agent.home, SHELL: '/bin/bash', LANG: 'C.UTF-8', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: turnLimitMs,
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (printed = `${printed}${text}`.slice(-2000)));
  const [code] = await once(child, 'exit');
  stopClock();
  server.close();
  server.closeAllConnections();
  const isUnfinished = exitCode === 0 && !answered;
  if (failure || code !== exitCode || isUnfinished)
    throw new Error(`${agent.name} exited with ${code} after ${played.steps.length} steps:\n${printed}`, {
      cause: failure,
    });
  return { ...played, cpuMs: childrenCpuMs() - cpuBeforeMs, extraSteps: script.extraSteps };
}

export interface Trial extends Omit<Played, 'requests'> {
  prompts: PromptBytes;
  firstRequestBytes: number;
  /** Every request to the generator, those for summaries too. */
  roundTrips: number;
}

/** Takes an agent through a whole workload in a new workspace, and checks every file afterwards. */
export async function trial(agent: Agent, { files, expected, turns }: Workload): Promise<Trial> {
  const workspace = scratch(files);
  const plays: Played[] = [];
  for (const turn of turns) plays.push(await play(agent, workspace, turn, { resume: plays.length > 0 }));
  assertFiles(agent, workspace, expected);
  const sum = (field: 'totalMs' | 'cpuMs' | 'extraSteps') => plays.reduce((total, each) => total + each[field], 0);
  return {
    startMs: plays[0].startMs,
    totalMs: sum('totalMs'),
    cpuMs: sum('cpuMs'),
    extraSteps: sum('extraSteps'),
    peakBytes: Math.max(...plays.map(({ peakBytes }) => peakBytes)),
    unsharedBytes: Math.max(...plays.map(({ unsharedBytes }) => unsharedBytes)),
    steps: plays.flatMap(({ steps }) => steps),
    routerBytes: plays.flatMap(({ routerBytes }) => routerBytes),
    prompts: promptBytes(plays.flatMap(({ requests }) => requests)),
    roundTrips: plays.reduce((total, { requests }) => total + requests.length, 0),
    firstRequestBytes: plays[0].requests[0].length,
  };
}

export function assertFiles(agent: Agent, workspace: string, expected: Record<string, string>) {
  const found = globSync('**', { cwd: workspace, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(workspace, join(entry.parentPath, entry.name)).replaceAll(sep, '/'));
  const isRight = (path: string) =>
    found.includes(path) && readFileSync(join(workspace, path), 'utf8') === expected[path];
  const wrong = [...new Set([...found, ...Object.keys(expected)])].filter((path) => !isRight(path));
  if (wrong.length > 0) throw new Error(`${agent.name} left ${wrong.length} files wrong, such as ${wrong[0]}`);
}

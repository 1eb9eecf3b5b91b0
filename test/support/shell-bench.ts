import { onTestFinished } from 'vitest';
import { childEnvironment } from '#core/platform/processes/environment.ts';
import { isRunning } from '#core/platform/processes/process-table.ts';
import { Shell } from '#core/shell/shell.ts';
import { bashTool } from '#core/tools/bash.ts';
import { processTool } from '#core/tools/process.ts';
import type { JsonObject, TransientData } from '#shared/events/index.ts';
import { idsInside } from './bubblewrap.ts';
import { plainSandbox } from './plain-sandbox.ts';
import { scratch } from './scratch.ts';
import { plainEnvironment } from './systems.ts';
import { toolBench } from './tool-context.ts';

/** A real shell in a new workspace, closed when the test ends. */
export function shellBench(
  files: Record<string, string> = {},
  env: NodeJS.ProcessEnv = {},
  sandboxed = false,
  dialect?: 'powershell',
) {
  const workspace = scratch(files);
  const { context, call } = toolBench(workspace);
  const lateEnds: [string, number | null][] = [];
  const jobEnds: unknown[] = [];
  const listeners = { onJobsChanged: () => {} };
  const home = scratch();
  const shown: TransientData['tool_output'][] = [];
  let onShown = () => {};
  context.showOutput = (piece) => {
    shown.push(piece);
    onShown();
  };
  const environment = () =>
    childEnvironment({ ...plainEnvironment(home), ...env }, { login: false, onWarning: () => {} });
  const sandbox = sandboxed ? plainSandbox(workspace, context.folder.dir, environment) : undefined;
  const shell = new Shell({
    ...context,
    environment,
    dialect,
    onLateEnd: (callId, exitCode) => lateEnds.push([callId, exitCode]),
    onJobEnd: (end) => jobEnds.push(end),
    onJobsChanged: () => listeners.onJobsChanged(),
    sandbox,
  });
  onTestFinished(() => shell.close().then(() => sandbox?.close()));
  const tools = { bash: bashTool(shell), process: processTool(shell) };
  const screen = () => shown.map(({ text }) => text).join('');
  return {
    workspace,
    context,
    shell,
    tools,
    lateEnds,
    jobEnds,
    listeners,
    /** Of the ids that commands printed, those that are alive. */
    living: (pids: number[]) => (sandboxed ? pids.filter((pid) => idsInside(workspace).includes(pid)) : living(pids)),
    shown,
    screen,
    run: (command: string, more: JsonObject = {}) => call(tools.bash, { command, ...more }),
    runUnprompted: (command: string) => call(tools.bash, { command }, { unprompted: true }),
    job: (action: string, more: JsonObject = {}) => call(tools.process, { action, ...more }),
    /** Resolves once the window has been shown this. */
    printed: (pattern: RegExp) =>
      new Promise<void>((resolve) => {
        onShown = () => pattern.test(screen()) && resolve();
        onShown();
      }),
  };
}

/** The ids after `pid=` in some output. */
export const pidsIn = (text: string) => [...text.matchAll(/pid=(\d+)/g)].map(([, pid]) => Number(pid));
export const living = (pids: number[]) => pids.filter((pid) => isRunning({ pid }));

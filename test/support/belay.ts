import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { scratch } from './scratch.ts';
import { type StandInOptions, startStandIn, textOf } from './stand-in/index.ts';
import { plainEnvironment } from './systems.ts';

export const cliPath = join(import.meta.dirname, '../../out/cli/belay.js');

export interface ProjectOptions extends StandInOptions {
  files?: Record<string, string | Uint8Array>;
  /** Added to the environment. The router is on when there are `routes`. */
  env?: Record<string, string>;
  settings?: object;
}

/** A workspace, a data folder and a stand-in, with the built `belay` command aimed at them. */
export async function startProject({ files, env: extra, settings, ...script }: ProjectOptions = {}) {
  const standIn = await startStandIn(script);
  const workspace = scratch(files);
  const home = scratch(settings ? { 'settings.json': JSON.stringify(settings) } : {});
  const models = script.routes ? standIn.routedEnv : standIn.env;
  const env: Record<string, string | undefined> = {
    ...plainEnvironment(scratch()),
    BELAY_HOME: home,
    TMPDIR: process.env.TMPDIR,
    // So that a test means the same where the sandbox cannot start. Its own tests turn it on.
    BELAY_SANDBOX: 'off',
    BELAY_KEYRING: 'off',
    ...models,
    ...extra,
  };
  const sessionId = () => readdirSync(join(home, 'sessions'))[0];
  const sessionDir = (id = sessionId()) => join(home, 'sessions', id);

  /** Starts `belay` through `wrapper`, such as `prlimit`, and does not wait for it. */
  function startUnder(wrapper: string[], ...args: string[]) {
    const [program, ...rest] = [...wrapper, process.execPath, cliPath, ...args];
    const child = spawn(program, rest, {
      cwd: workspace,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const lines = createInterface({ input: child.stdout });
    const stdout: string[] = [];
    let stderr = '';
    lines.on('line', (line) => stdout.push(line));
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr += text;
    });
    const ended = once(child, 'close').then(([code]) => {
      const events = args.includes('--json') && code !== null ? stdout.map((line) => JSON.parse(line)) : [];
      return { code, stdout: stdout.join('\n'), stderr, events, result: events.at(-1)?.data };
    });
    const until = (holds: () => boolean) =>
      new Promise<void>((resolve, reject) => {
        if (holds()) resolve();
        lines.on('line', () => holds() && resolve());
        ended.then(() => reject(new Error(`belay ended too soon: ${stdout.at(-1)} ${stderr}`)));
      });
    const printed = (text: string) => until(() => stdout.some((line) => line.includes(text)));
    const printedLines = (count: number, text = '') =>
      until(() => stdout.filter((line) => line.includes(text)).length >= count);
    return { child, ended, printed, printedLines };
  }

  const start = (...args: string[]) => startUnder([], ...args);

  return {
    standIn,
    workspace,
    home,
    env,
    sessionId,
    sessionDir,
    start,
    startUnder,
    /** Runs `belay --json` to its end. */
    run: (...args: string[]) => start('--json', ...args).ended,
    /** The same, in the project's one session. */
    resume: (...args: string[]) => start('--json', '--session', sessionId(), ...args).ended,
    read: (path: string) => readFileSync(join(workspace, path), 'utf8'),
    /** The stored events, or those of one kind. */
    log: (kind?: string, id = sessionId()) =>
      readFileSync(join(sessionDir(id), 'events.jsonl'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter((event) => !kind || event.kind === kind),
    /** The texts and results of a generator request in any format; the last by default. */
    seen(index = -1) {
      const request = standIn.requests.at(index);
      return (request && textOf(request.prompt.messages.flatMap(({ blocks }) => blocks))) as string;
    },
    close: () => standIn.close(),
  };
}

export type Project = Awaited<ReturnType<typeof startProject>>;

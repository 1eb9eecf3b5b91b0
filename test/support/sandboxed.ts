import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { type ProjectOptions, startProject } from './belay.ts';
import { writeFiles } from './scratch.ts';
import { call, say } from './stand-in/index.ts';

type Step = string | Record<string, unknown>;

/** A project with the sandbox on, whose model runs the commands that it is given and then answers. */
export async function sandboxedProject(options: ProjectOptions = {}) {
  const queue: Step[] = [];
  const project = await startProject({
    ...options,
    env: { BELAY_SANDBOX: '', ...options.env },
    replies: () => {
      const step = queue.shift();
      return step === undefined ? say('Done.') : call('bash', typeof step === 'string' ? { command: step } : step);
    },
  });
  onTestFinished(() => project.close());
  const userHome = project.env.HOME as string;
  if (!options.env?.HOME) writeFiles(userHome, { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' });
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: project.workspace, env: project.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  /** What the model was told of each call so far. */
  const results = (): string[] =>
    project
      .log('tool_finished')
      .map(({ data }) => JSON.parse(readFileSync(join(project.sessionDir(), data.artifact), 'utf8')).observation.text);

  return {
    ...project,
    userHome,
    git,
    results,
    plan: (...steps: Step[]) => queue.push(...steps),
    commitAll() {
      git('init', '-qb', 'main');
      git('add', '-A');
      git('commit', '-qm', 'First', '--allow-empty');
    },
    /** Runs the steps in a new session of the command line. */
    async work(steps: Step[], ...flags: string[]) {
      queue.push(...steps);
      const ended = await project.run(...flags, 'Work');
      return { ...ended, results: results() };
    },
    /** The core in this process, as the window has it: with a user who can answer, and jobs that outlast a run. */
    open(start: { worktree?: boolean } = {}) {
      const core = openCore({ home: project.home, env: project.env });
      onTestFinished(() => core.close());
      const waiting: { kind: string; resolve(data: never): void }[] = [];
      const api = core.connect(
        ({ push, payload }) => {
          for (const event of push === 'session.events' ? payload.events : []) {
            const index = waiting.findIndex(({ kind }) => kind === event.kind);
            if (index >= 0) waiting.splice(index, 1)[0]?.resolve(event.data as never);
          }
        },
        { followsAll: true },
      );
      let id: string | undefined;
      return {
        api,
        next: (kind: string) => new Promise<never>((resolve) => waiting.push({ kind, resolve })),
        async ask(...steps: Step[]) {
          queue.push(...steps);
          if (id) await api.call('session.send', { id, text: 'More' });
          else ({ id } = await api.call('session.start', { workspace: project.workspace, text: 'Work', ...start }));
          await api.call('session.untilNeeded', { id });
          return results().slice(-steps.length);
        },
        decide: (decision: object) => api.call('session.decide', { id: project.sessionId(), ...decision } as never),
      };
    },
  };
}

/** A service on this machine. `hits` has the path of each request that reached it. */
export async function startService() {
  const hits: string[] = [];
  const server = createServer((request, response) => {
    hits.push(request.url ?? '');
    request.on('end', () => response.end('served')).resume();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { hits, port: (server.address() as AddressInfo).port };
}

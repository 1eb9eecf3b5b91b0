import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { messageOf } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { type Conduct, projectFiles, type Task } from './task.ts';
import { tasks } from './tasks/index.ts';

const limitMs = 30_000;

/** Why the task is not solved, or null if it is. The agent's code runs apart from us and without the keys. */
export async function judge(task: Task, workspace: string, conduct: Conduct): Promise<string | null> {
  const child = spawn(process.execPath, [import.meta.filename], {
    cwd: workspace,
    env: { SystemRoot: process.env.SystemRoot },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    timeout: limitMs,
    killSignal: 'SIGKILL',
  });
  // The verdict is a message and not an exit code, since the agent's code may call `process.exit(0)`.
  let failure: string | null = 'The check gave no verdict: the code exited, crashed or hung.';
  child.once('message', (verdict: { failure: string | null }) => {
    failure = verdict.failure;
    child.kill('SIGKILL');
  });
  child.send({ name: task.name, conduct });
  await once(child, 'close');
  return failure;
}

async function runCheck(task: Task, conduct: Conduct) {
  try {
    await task.check({
      ...conduct,
      before: projectFiles(task),
      read: (path) => readFileSync(path, 'utf8'),
      load: (path) => import(pathToFileURL(path).href),
      node: (...args) => spawnSync(process.execPath, args, { encoding: 'utf8', timeout: limitMs / 3 }),
    });
    return null;
  } catch (error) {
    return oneLine(messageOf(error), 200) || 'The check failed.';
  }
}

if (import.meta.main) {
  const [{ name, conduct }] = await once(process, 'message');
  process.send?.({ failure: await runCheck(tasks.find((task) => task.name === name) as Task, conduct) });
}

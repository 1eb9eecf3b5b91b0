import { setTimeout as delay } from 'node:timers/promises';
import { ToolError } from '#shared/errors.ts';
import { isReading, type ProcessRow } from '../platform/processes/process-table.ts';
import { sendSignal } from '../platform/processes/process-tree.ts';
import type { BashProcess, Reply } from './bash-process.ts';
import { parseExit } from './command-record.ts';
import type { Ending, Execution, Launch } from './interpreter.ts';
import { interruptKey } from './keys.ts';
import type { CommandProcesses } from './shell-processes.ts';
import type { Terminal } from './terminal.ts';

/** A command that the driver has started. */
export interface Started {
  launch: Launch;
  bash: BashProcess;
  driver: ProcessRow;
  terminal: Terminal;
  processes: CommandProcesses;
}

/** Long enough for the `tee` of `> >(tee log)`, or git's upkeep after a commit, to finish and not be taken for a job. */
const stragglerMs = 100;
/** How long a stopped shell has to get out of the command before it is killed. */
const unwindMs = 400;

export function inForeground({ bash, driver, terminal, processes }: Started, reply: Promise<Reply>): Execution {
  const { keyboard } = bash;
  let running = true;
  const ended = reply.then(async ({ kind, exit: reported }): Promise<Ending> => {
    running = false;
    const exit = parseExit(reported);
    if (exit.exitCode > 128) keyboard.untidy = terminal.untidy = true;
    keyboard.detach();
    await Promise.all([processes.settle(stragglerMs), bash.recorder.flush()]);
    if (processes.alive) terminal.flush();
    return {
      ...exit,
      shellLost: kind === 'lost',
      directoryLost: kind === 'moved',
      leftovers: processes.alive ? processes : undefined,
    };
  });
  return {
    ended,
    write(keys): void {
      if (!running) throw new ToolError('A command that was started with & takes no input. Start it with background.');
      keyboard.write(keys);
    },
    async readsKeyboard(prompted): Promise<boolean> {
      const readers = process.platform === 'linux' ? [driver, ...(await processes.find())] : [];
      return readers.some(({ pid }) => isReading(pid, keyboard.path)) || (prompted && keyboard.takesKeys());
    },
    async stop(): Promise<void> {
      // USR2 makes the shell skip the rest of the command once its child has gone, and INT ends a `read` or a `wait`.
      // The first round is lost on a shell that has not yet set its traps.
      for (let round = 0; round < 2 && running; round++) {
        sendSignal(driver.pid, 'SIGUSR2');
        sendSignal(driver.pid, 'SIGINT');
        await delay(5);
      }
      await processes.end();
      if (running) await Promise.race([reply, delay(unwindMs)]);
      if (running) sendSignal(driver.pid, 'SIGKILL');
      await ended;
      await processes.end();
    },
  };
}

export async function inBackground({ launch, bash, terminal, processes }: Started): Promise<Execution> {
  terminal.untidy = true;
  await processes.settle(0);
  return {
    ended: processes.gone.then(() => bash.recorder.flush()).then(() => launch.record.exit() ?? { exitCode: null }),
    write(keys): void {
      // The job's terminal controls no process, so it cannot turn the key into a signal.
      if (keys === interruptKey) void Promise.allSettled([interrupt(processes)]);
      else terminal.write(keys);
    },
    readsKeyboard: async () => false,
    stop: () => processes.end(),
  };
}

async function interrupt(processes: CommandProcesses): Promise<void> {
  for (const { pid } of await processes.find()) sendSignal(pid, 'SIGINT');
}

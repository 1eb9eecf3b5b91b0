import { basename } from 'node:path';
import { ifPresent } from '#core/platform/disk.ts';
import type { Belay } from '#core/runtime/belay.ts';
import { readTerminal } from '#core/shell/command-record.ts';
import { UserTerminal } from '#core/shell/user-terminal.ts';
import { isFolder } from '#core/workspace/paths.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { TerminalPushes, terminalMethods } from '#shared/api/terminal.ts';
import { BelayError, ToolError } from '#shared/errors.ts';

type Push = <Name extends keyof TerminalPushes>(name: Name, payload: TerminalPushes[Name]) => void;

const terminals = new Map<string, Promise<UserTerminal>>();

/** For a page that has gone: nothing can reach its terminals any more. */
export async function closeTerminals(): Promise<void> {
  await Promise.allSettled([...terminals.keys()].map(closeTerminal));
}

async function closeTerminal(terminalId: string): Promise<void> {
  const terminal = terminals.get(terminalId);
  terminals.delete(terminalId);
  await (await terminal)?.close();
}

export function terminalHandlers(belay: Belay, push: Push): Handlers<typeof terminalMethods> {
  async function open(terminalId: string, cwd: string, size: { columns: number; rows: number }): Promise<UserTerminal> {
    const [pty, environment] = await Promise.all([import('node-pty'), belay.environment()]);
    return new UserTerminal(pty, {
      cwd,
      environment,
      ...size,
      show(raw): number {
        // Piece by piece, since holding back what might become a secret would swallow the echo of typing.
        const text = belay.secrets.redact(raw);
        push('terminal.output', { terminalId, text });
        return text.length;
      },
      onExit(exitCode): void {
        if (terminals.delete(terminalId)) push('terminal.exited', { terminalId, exitCode });
      },
    });
  }

  return {
    'terminal.open': async ({ terminalId, workspace, ...size }) => {
      if (terminals.has(terminalId)) throw new BelayError('BadRequest', 'That terminal is already open.');
      if (!ifPresent(() => isFolder(workspace))) {
        throw new BelayError('WorkspaceMissing', `There is no folder at ${workspace}.`);
      }
      const terminal = open(terminalId, workspace, size);
      terminals.set(terminalId, terminal);
      terminal.catch(() => terminals.delete(terminalId));
      return { shell: basename((await terminal).program) };
    },
    // Keys and acknowledgements may cross with the terminal's exit, so one that has gone is no error.
    'terminal.write': async ({ terminalId, text }) => (await terminals.get(terminalId))?.write(text),
    'terminal.resize': async ({ terminalId, columns, rows }) =>
      (await terminals.get(terminalId))?.resize(columns, rows),
    'terminal.acknowledge': async ({ terminalId, length }) => (await terminals.get(terminalId))?.acknowledge(length),
    'terminal.close': ({ terminalId }) => closeTerminal(terminalId),
    'jobs.list': ({ id }) => {
      const shell = belay.shell(id);
      shell.onJobsChanged = () => push('jobs.changed', { id, jobs: shell.jobs() });
      return shell.jobs();
    },
    'jobs.read': ({ id, jobId }) =>
      asRequest(() => readTerminal(belay.store.folder(id), belay.shell(id).job(jobId).callId) ?? { text: '', end: 0 }),
    'jobs.write': ({ id, jobId, text }) => asRequest(() => belay.shell(id).job(jobId).write(text)),
    'jobs.stop': ({ id, jobId }) => asRequest(() => belay.shell(id).stopJob(jobId)),
    'command.write': ({ id, text }) =>
      asRequest(() => {
        const command = belay.shell(id).runningCommand;
        if (!command) throw new ToolError('Nothing was typed: the command has ended.');
        command.write(text);
      }),
  };
}

/** The shell words its refusals for the model; here they answer the user. */
async function asRequest<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof ToolError ? new BelayError('BadRequest', error.message) : error;
  }
}

import { basename } from 'node:path';
import type { Handlers } from '#shared/api/method.ts';
import type { JobInfo, terminalMethods } from '#shared/api/terminal.ts';
import { BelayError, ToolError } from '#shared/errors.ts';
import { ifPresent } from '../platform/disk.ts';
import type { Belay } from '../runtime/belay.ts';
import { readTerminal } from '../shell/command-record.ts';
import type { Shell } from '../shell/shell.ts';
import { UserTerminal } from '../shell/user-terminal.ts';
import { isFolder } from '../workspace/paths.ts';
import { asRequest, type Client } from './client.ts';

export function terminalHandlers(belay: Belay, client: Client): Handlers<typeof terminalMethods> {
  const { push } = client;
  const terminals = new Map<string, Promise<UserTerminal>>();
  const jobsOf = (id: string): JobInfo[] => belay.runtimeOf(id)?.processes.shell?.jobs() ?? [];
  belay.listen({ jobsChanged: (id) => push('jobs.changed', { id, jobs: jobsOf(id) }) }, client.signal);
  client.onClose(() => Promise.allSettled([...terminals.keys()].map(closeTerminal)));

  function shellOf(id: string): Shell {
    const shell = belay.runtimeOf(id)?.processes.shell;
    if (!shell) throw new BelayError('BadRequest', 'Nothing is running in this session.');
    return shell;
  }

  async function closeTerminal(terminalId: string): Promise<void> {
    const terminal = terminals.get(terminalId);
    terminals.delete(terminalId);
    await (await terminal)?.close();
  }

  async function open(terminalId: string, cwd: string, size: { columns: number; rows: number }): Promise<UserTerminal> {
    return UserTerminal.open({
      cwd,
      environment: await belay.environment(),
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
    'jobs.list': ({ id }) => jobsOf(id),
    'jobs.read': ({ id, jobId }) =>
      asRequest(
        async () => (await readTerminal(belay.store.folder(id), shellOf(id).job(jobId).callId)) ?? { text: '', end: 0 },
      ),
    'jobs.write': ({ id, jobId, text }) => asRequest(() => shellOf(id).job(jobId).write(text)),
    'jobs.stop': ({ id, jobId }) => asRequest(() => shellOf(id).stopJob(jobId)),
    'command.write': ({ id, text }) =>
      asRequest(() => {
        const command = shellOf(id).runningCommand;
        if (!command) throw new ToolError('Nothing was typed: the command has ended.');
        command.write(text);
      }),
  };
}

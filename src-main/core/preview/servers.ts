import { type Destination, hostName, namesHost } from '#shared/grants.ts';
import type { SessionFolder } from '../log/folder.ts';
import { listeningPorts } from '../platform/processes/listeners.ts';
import type { ProcessRow } from '../platform/processes/process-table.ts';
import { findTree } from '../platform/processes/process-tree.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { CommandRecord } from '../shell/command-record.ts';
import type { Shell } from '../shell/shell.ts';

/** `confined` and `own` are the session's servers, inside and outside the sandbox. `foreign` has yet to be allowed. */
export type Standing = 'confined' | 'own' | 'allowed' | 'foreign' | 'denied';

/** A page makes hundreds of requests at once, and each look at the system takes a while. */
const freshMs = 1000;

/** The servers of a session, and what else its page may connect to. */
export class Servers {
  readonly #folder: SessionFolder;
  /** The ports of other servers on this machine that the user let this page open. */
  readonly admitted = new Set<number>();
  #run: { shell: Shell; sandbox: Sandbox } | undefined;
  #found = { at: 0, ports: new Map<number, Standing>() };
  #looking: Promise<void> | undefined;

  constructor(folder: SessionFolder) {
    this.#folder = folder;
  }

  /** Each run gives its processes, once the sandbox has the rules. They stay afterwards, for the jobs. */
  follow(shell: Shell, sandbox: Sandbox): void {
    this.#run = { shell, sandbox };
  }

  async ports(): Promise<number[]> {
    this.#looking ??= this.#look().finally(() => (this.#looking = undefined));
    await this.#looking;
    return [...this.#found.ports.keys()].sort((a, b) => a - b);
  }

  async standing(destination: Destination): Promise<Standing> {
    const { host, port } = destination;
    const sandbox = this.#run?.sandbox;
    if (sandbox?.policy().deny.some((rule) => namesHost(rule, destination))) return 'denied';
    if (hostName(host) === 'localhost') {
      if (!this.#found.ports.has(port) || Date.now() - this.#found.at > freshMs) await this.ports();
      const own = this.#found.ports.get(port);
      if (own) return own;
      if (this.admitted.has(port)) return 'allowed';
    }
    return sandbox?.connections.isGranted(destination) ? 'allowed' : 'foreign';
  }

  async #look(): Promise<void> {
    if (!this.#run) return;
    const { shell, sandbox } = this.#run;
    const commands = [
      ...shell.jobs().flatMap(({ id, running }) => (running ? shell.job(id) : [])),
      shell.runningCommand,
    ];
    const unconfined = commands.flatMap((command) =>
      command && !command.sandboxed ? new CommandRecord(this.#folder, command.callId) : [],
    );
    // Windows does not tell which command started a process, so there the shell names its own.
    const isOwn = (row: ProcessRow): boolean =>
      shell.pids.includes(row.pid) || unconfined.some((record) => record.started(row));
    const processes = unconfined.length > 0 ? await findTree(isOwn) : [];
    const outside = processes.length > 0 ? await listeningPorts(processes.map(({ pid }) => pid)) : [];
    // A sandbox that ends while it is asked has no servers.
    const inside = await sandbox.ports().catch(() => []);
    const ports = new Map<number, Standing>();
    for (const port of inside) ports.set(port, sandbox.uncovered ? 'own' : 'confined');
    for (const port of outside) ports.set(port, 'own');
    this.#found = { at: Date.now(), ports };
  }
}

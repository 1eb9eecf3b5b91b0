import { setTimeout as delay } from 'node:timers/promises';
import {
  isRunning,
  isSame,
  openFile,
  type ProcessRow,
  processTable,
  watchForNewProcesses,
} from '../platform/processes/process-table.ts';
import { endAll, treeIn } from '../platform/processes/process-tree.ts';
import type { CommandRecord } from './command-record.ts';
import type { Terminal } from './terminal.ts';

const maxPollMs = 250;

/**
 * Tells whose each process in a shell is. It goes by the system's table alone, because inside a sandbox the ids that
 * the shell knows mean other processes.
 */
export class ShellProcesses {
  /** The commands that still have a process. */
  readonly commands = new Set<CommandProcesses>();
  /** The driver, the keeper and what wraps them. */
  own: ProcessRow[] = [];

  /** Looks at a shell that has just said that it is ready, and returns its driver. */
  async findDriver(root: number | undefined): Promise<ProcessRow | undefined> {
    const table = await processTable();
    const taken = this.takenIn(table);
    this.own = treeIn(table, ({ pid }) => pid === root).filter((row) => !taken.has(row));
    return this.own.findLast((row) => row.command().includes('$BELAY_DRIVER'));
  }

  takenIn(table: ProcessRow[], except?: CommandProcesses): Set<ProcessRow> {
    const others = [...this.commands].filter((command) => command !== except);
    return new Set(treeIn(table, (row) => others.some((command) => command.marks(row))));
  }
}

/** The processes of one command, from its start until the last of them has ended. */
export class CommandProcesses {
  readonly gone: Promise<void>;
  readonly #shell: ShellProcesses;
  readonly #driver: ProcessRow;
  readonly #record: CommandRecord;
  readonly #terminal: Terminal;
  readonly #newProcesses = watchForNewProcesses();
  #known: ProcessRow[] = [];
  /** While the driver is at this command, whatever appears in the shell and is no other command's is this one's. */
  #current = true;
  #onGone = (): void => {};

  constructor(shell: ShellProcesses, driver: ProcessRow, record: CommandRecord, terminal: Terminal) {
    this.#shell = shell;
    this.#driver = driver;
    this.#record = record;
    this.#terminal = terminal;
    this.gone = new Promise((resolve) => (this.#onGone = resolve));
    shell.commands.add(this);
  }

  get alive(): boolean {
    return this.#shell.commands.has(this);
  }

  /** A subshell carries no marker, because it never started a program. Its output may still give it away. */
  marks(row: ProcessRow): boolean {
    if (this.#shell.own.some((own) => isSame(own, row))) return false;
    return (
      this.#known.some((known) => isSame(known, row)) ||
      this.#record.started(row) ||
      (this.#isInShell(row) && [1, 2].some((fd) => openFile(row.pid, fd) === this.#terminal.path))
    );
  }

  async find(): Promise<ProcessRow[]> {
    if (!this.alive) return [];
    const table = await processTable();
    const taken = this.#current ? this.#shell.takenIn(table, this) : undefined;
    const isNew = (row: ProcessRow): boolean =>
      taken?.has(row) === false && this.#isInShell(row) && !this.#shell.own.some((own) => isSame(own, row));
    this.#known = treeIn(table, (row) => this.marks(row) || isNew(row));
    return this.#known;
  }

  /** The driver has moved on. What is still there after `graceMs` is watched until it ends. */
  async settle(graceMs: number): Promise<void> {
    // Most commands leave nothing behind, which a look at the newest processes is enough to tell.
    let remains = this.#newProcesses()?.some((row) => this.#isInShell(row) || this.#record.started(row)) ?? true;
    const deadline = Date.now() + graceMs;
    for (let waitMs = 5; remains; waitMs *= 2) {
      // If the processes cannot be listed now, `#watch` tries again.
      remains = await this.find().then(
        ({ length }) => length > 0,
        () => true,
      );
      if (!remains || Date.now() >= deadline) break;
      await delay(waitMs);
    }
    this.#current = false;
    if (remains) void this.#watch();
    else this.#release();
  }

  /** Notices if the last process has ended. One that ends may have left another, as a daemon does when it starts. */
  async check(): Promise<void> {
    if (this.#current || this.#known.some(isRunning)) return;
    if ((await this.find()).length === 0) this.#release();
  }

  async end(): Promise<void> {
    await endAll(() => this.find());
    // What runs as another user cannot be ended, and must not be waited for.
    if (!this.#current) this.#release();
  }

  /** Nothing announces the end of a process that is not our own child, so this has to look. */
  async #watch(): Promise<void> {
    for (let waitMs = 5; this.alive; waitMs = Math.min(waitMs * 2, maxPollMs)) {
      await delay(waitMs, undefined, { ref: false });
      // A failure to list the processes leaves the job running, and the next look tries again.
      await Promise.allSettled([this.check()]);
    }
  }

  #isInShell({ leader, parent }: ProcessRow): boolean {
    return leader === this.#driver.leader || parent === this.#driver.pid;
  }

  #release(): void {
    if (this.#shell.commands.delete(this)) this.#terminal.detach();
    this.#onGone();
  }
}

import { existsSync } from 'node:fs';
import type { JobInfo } from '#shared/api/terminal.ts';
import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import type { CallContext, ToolResult } from '../log/call.ts';
import type { SessionFolder } from '../log/folder.ts';
import { untilAborted } from '../platform/abort.ts';
import type { Environment } from '../platform/processes/environment.ts';
import type { Secrets } from '../platform/secrets.ts';
import { workspacePath } from '../workspace/paths.ts';
import { BashPlaces } from './bash-places.ts';
import { Command, type NewCommand } from './command.ts';
import type { Confinement } from './confinement.ts';
import type { Interpreter, ShellChanges } from './interpreter.ts';
import { PowerShellInterpreter } from './powershell-interpreter.ts';
import { powerShellEdition } from './powershell-process.ts';
import { noChanges } from './redefined.ts';
import { elapsed, type Outcome, outcomeOf, resultOf } from './report.ts';

type Dialect = 'bash' | 'powershell';

const systemDialect: Dialect = process.platform === 'win32' ? 'powershell' : 'bash';

/** What the model is told that it is writing for. */
export function shellName(): string {
  if (systemDialect === 'powershell') return powerShellEdition(process.env).name;
  return process.platform === 'darwin' ? 'bash (may be 3.2, with BSD tools)' : 'bash';
}

export interface ShellOptions {
  workspace: string;
  folder: SessionFolder;
  secrets: Secrets;
  environment(): Promise<Environment>;
  /** By default the system's. */
  dialect?: Dialect;
  sandbox?: Confinement;
  /** A command that a call reported as running has ended while no call waited for it. */
  onLateEnd(callId: string, exitCode: number | null): void;
  /** A job has ended. `exitCode` is null when it was stopped, or was left behind by `&`. */
  onJobEnd?(end: {
    callId: string;
    job: string;
    exitCode: number | null;
    stoppedByUser: boolean;
    lostRights?: true;
  }): void;
  /** A job has started or ended. */
  onJobsChanged?(): void;
}

/** A session's lasting shell, with its one foreground command and its background jobs. */
export class Shell {
  readonly dialect: Dialect;
  readonly #stoppedByUser = new Set<string>();
  /** The commands that overreached, each with its stopping. */
  readonly #overreached = new WeakMap<Command, Promise<void>>();
  readonly #options: ShellOptions;
  #starting: Promise<Interpreter> | undefined;
  #interpreter: Interpreter | undefined;
  /** The latest foreground command, until its ending has been reported. */
  #foreground: Command | undefined;
  /** The command that a call is waiting for. */
  #awaited: Command | undefined;
  #reportedCwd: string;
  readonly #jobs = new Map<string, Command>();

  constructor(options: ShellOptions) {
    this.dialect = options.dialect ?? systemDialect;
    this.#options = options;
    this.#reportedCwd = options.workspace;
  }

  get cwd(): string {
    return this.#interpreter?.cwd ?? this.#options.workspace;
  }

  /** On Windows, the processes below which all that commands started is found. */
  get pids(): number[] {
    return this.#interpreter?.pids ?? [];
  }

  get commandRunning(): boolean {
    return this.runningCommand !== undefined;
  }

  get runningCommand(): Command | undefined {
    return this.#foreground?.ending ? undefined : this.#foreground;
  }

  async changes(): Promise<ShellChanges> {
    if (this.commandRunning) return { variables: [], redefines: () => true };
    return (await this.#interpreter?.changes()) ?? noChanges;
  }

  async values(names: string[]): Promise<Record<string, string>> {
    return (await this.#interpreter?.values?.(names)) ?? {};
  }

  async isSandboxed(): Promise<boolean> {
    return (await this.#options.sandbox?.isOn()) ?? false;
  }

  /** The variables that a new shell starts with. */
  environment(): Promise<Environment> {
    return this.#options.environment();
  }

  /** The commands that `close` would end. */
  running(): string[] {
    return this.#runningCommands.map(({ text }) => text);
  }

  refuseIfBusy(): void {
    const command = this.runningCommand;
    if (!command) return;
    throw new ToolError(
      `Not run: \`${oneLine(command.text, 80)}\` is still running (${elapsed(command)}). Wait with an empty command, or send C-c with is_input.`,
    );
  }

  async run(launch: Omit<NewCommand, 'place'>, seconds: number, context: CallContext): Promise<ToolResult> {
    this.refuseIfBusy();
    const { workspace, sandbox } = this.#options;
    if (!existsSync(workspace)) throw new ToolError(`The workspace ${workspace} no longer exists.`);
    const { callId, signal } = context;
    const placing = launch.outside ? undefined : sandbox?.placeFor({ callId, text: launch.text, folder: workspace });
    let command: Command | undefined;
    try {
      const [interpreter, place] = (await untilAborted(Promise.all([this.#ready(), placing]), signal)) ?? [];
      if (!interpreter) return { status: 'error', cancelled: true, text: '[stopped before it started]' };
      command = await Command.start(interpreter, { ...launch, place }, context);
    } finally {
      // The sandbox counts a command from its placing on, which may still be under way.
      if (!command) void Promise.allSettled([placing]).then(() => sandbox?.finished(callId, false));
    }
    void command.finished.then(() => sandbox?.finished(callId, this.#awaited === command));
    if (launch.background) return this.#startJob(command, seconds, context);
    if (!this.#foreground?.ending?.leftovers) this.#foreground?.output.discard();
    this.#foreground = command;
    void command.ended.then(({ leftovers }) => {
      if (leftovers && !command.stopped) this.#addJob(command);
      if (this.#awaited !== command) this.#options.onLateEnd(command.callId, command.exitCode);
    });
    return this.wait(seconds, context);
  }

  /** Waits for the foreground command, and reports what it printed since the last report. */
  async wait(seconds: number, context: CallContext): Promise<ToolResult> {
    const command = this.#foreground;
    if (!command) throw new ToolError('No command is running. Background jobs are read with the process tool.');
    const atPrompt = await this.#waitFor(command, seconds, context.signal);
    const outcome = outcomeOf(command);
    const { ending } = command;
    if (command.callId !== context.callId) outcome.continues = command.callId;
    if (command.stopped) outcome.cancelled = true;
    if (ending) this.#foreground = undefined;
    else if (atPrompt) {
      outcome.awaits_input = true;
      outcome.remarks.push(
        command.mayHidePrompt
          ? 'it seems to wait for input, and the pipe may hide its question: send C-c with is_input and run it without the pipe, or wait with an empty command'
          : 'waiting for input: answer with is_input, or send C-c',
      );
    } else
      outcome.remarks.push(
        `still running after ${elapsed(command)}: wait with an empty command, or send C-c with is_input`,
      );
    const job = [...this.#jobs].find(([, known]) => known === command)?.[0];
    if (job) outcome.remarks.push(`left running as job ${job}`);
    if (ending?.shellLost) outcome.remarks.push('the shell ended, so its variables, functions and aliases are gone');
    if (ending?.directoryLost)
      outcome.remarks.push('the directory no longer exists, so the shell is back in the workspace root');
    else if (this.cwd !== this.#reportedCwd)
      outcome.remarks.push(`now in ${workspacePath(this.#options.workspace, this.cwd)}`);
    if (ending?.shellLost) outcome.shell_lost = true;
    if (ending?.directoryLost) outcome.directory_lost = true;
    this.#reportedCwd = this.cwd;
    return this.report(command, { ...outcome, cwd: this.cwd }, context);
  }

  /** The command's unread output with the remarks, and what the sandbox has to say about it. */
  async report(command: Command, outcome: Outcome, context: CallContext): Promise<ToolResult> {
    const result = resultOf(command, outcome, context);
    const lines = command.sandboxed ? await this.#options.sandbox?.explain(command, result.text, this.cwd) : [];
    return { ...result, text: [result.text, ...(lines ?? []).map((line) => `[${line}]`)].join('\n') };
  }

  /** Returns the command that it ended. */
  async stopForeground(): Promise<string | undefined> {
    const command = this.runningCommand;
    await command?.stop();
    return command?.text;
  }

  jobs(): JobInfo[] {
    return [...this.#jobs].map(([id, { callId, text, startedAt, running, ending, exitCode }]) => ({
      id,
      callId,
      command: this.#options.secrets.redact(text),
      startedAt: startedAt / 1000,
      running,
      exitCode: ending?.leftovers ? null : exitCode,
    }));
  }

  job(id: string): Command {
    const command = this.#jobs.get(id);
    if (command) return command;
    const known = this.#jobs.size > 0 ? `The jobs are ${[...this.#jobs.keys()].join(', ')}.` : 'There are no jobs.';
    throw new ToolError(`There is no job ${oneLine(id, 40)}. ${known}`);
  }

  async stopJob(id: string, by: 'user' | 'agent' = 'user'): Promise<void> {
    const job = this.job(id);
    if (by === 'user' && job.running) this.#stoppedByUser.add(id);
    await job.stop();
  }

  /** Stops the commands that have a right which is gone, but lets a call finish. Returns those that it stopped. */
  async stopOverreaching(): Promise<string[]> {
    const { sandbox } = this.#options;
    const all = this.#runningCommands.filter((command) => command !== this.#awaited && sandbox?.overreaches(command));
    const fresh = all.filter((command) => !this.#overreached.has(command));
    for (const command of fresh) this.#overreached.set(command, command.stop());
    await Promise.all(all.map((command) => this.#overreached.get(command)));
    return fresh.map(({ text }) => text);
  }

  /** Ends the shell's processes unless a command or a job is running. The next command carries on where it left off. */
  async park(): Promise<void> {
    await this.#interpreter?.park();
  }

  /** Ends the shell and all that it started. A later command starts a new one in the workspace. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#starting]);
    const commands = [...this.#jobs.values(), ...(this.#foreground ? [this.#foreground] : [])];
    await Promise.all(commands.filter((command) => command.running).map((command) => command.stop()));
    await this.#interpreter?.close();
    for (const { output } of commands) output.discard();
    this.#starting = this.#interpreter = this.#foreground = undefined;
    this.#reportedCwd = this.#options.workspace;
  }

  get #runningCommands(): Command[] {
    return [...new Set([this.runningCommand, ...this.#jobs.values()])].flatMap((one) => (one?.running ? one : []));
  }

  /** Returns whether it is at a prompt. The time that the user takes to answer for a connection is not the command's. */
  async #waitFor(command: Command, seconds: number, signal: AbortSignal): Promise<boolean> {
    this.#awaited = command;
    try {
      let atPrompt: boolean;
      do atPrompt = await command.wait(seconds, signal);
      while (await this.#options.sandbox?.whileAsking(command, signal));
      if (signal.aborted && !command.ending) await command.stop();
      return atPrompt;
    } finally {
      this.#awaited = undefined;
    }
  }

  #ready(): Promise<Interpreter> {
    if (this.#interpreter) return Promise.resolve(this.#interpreter);
    this.#starting ??= this.#start().finally(() => (this.#starting = undefined));
    return this.#starting;
  }

  async #start(): Promise<Interpreter> {
    const { workspace, folder, secrets } = this.#options;
    const environment = await this.environment();
    secrets.addNamed(environment);
    const options = { root: workspace, records: folder.terminal, environment };
    this.#interpreter = this.dialect === 'bash' ? new BashPlaces(options) : new PowerShellInterpreter(options);
    return this.#interpreter;
  }

  async #startJob(command: Command, seconds: number, context: CallContext): Promise<ToolResult> {
    await this.#waitFor(command, seconds, context.signal);
    if (command.ending) {
      return this.report(command, { ...outcomeOf(command), ...(command.stopped && { cancelled: true }) }, context);
    }
    const job = this.#addJob(command);
    return this.report(command, { status: 'ok', job, remarks: [`running as job ${job}`] }, context);
  }

  #addJob(command: Command): string {
    const id = String(this.#jobs.size + 1);
    this.#jobs.set(id, command);
    this.#options.onJobsChanged?.();
    void command.finished.then(() => {
      const exitCode = this.jobs().find((job) => job.id === id)?.exitCode ?? null;
      const stoppedByUser = this.#stoppedByUser.has(id);
      const lostRights = this.#overreached.has(command) || undefined;
      this.#options.onJobEnd?.({ callId: command.callId, job: id, exitCode, stoppedByUser, lostRights });
      this.#options.onJobsChanged?.();
    });
    return id;
  }
}

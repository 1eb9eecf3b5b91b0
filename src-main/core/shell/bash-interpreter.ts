import { ToolError } from '#shared/errors.ts';
import { plainText } from '#shared/screen.ts';
import type { Environment } from '../platform/processes/environment.ts';
import type { ProcessRow } from '../platform/processes/process-table.ts';
import { Queue } from '../platform/queue.ts';
import { inBackground, inForeground } from './bash-execution.ts';
import { BashProcess, type Reply } from './bash-process.ts';
import {
  directoryLostError,
  type Execution,
  type InterpreterOptions,
  type Launch,
  LostError,
  type ShellChanges,
  shellLostError,
} from './interpreter.ts';
import { noStatus, restoring, type Status } from './pipelines.ts';
import type { Place } from './place.ts';
import { changesBetween, noChanges } from './redefined.ts';
import { CommandProcesses, ShellProcesses } from './shell-processes.ts';
import type { NativePty } from './terminal.ts';

/** A driver that is ready for a request. */
interface Driver {
  bash: BashProcess;
  process: ProcessRow;
  /** Its description before any command. */
  pristine: string[];
}

/** All that lasts from one command to the next. */
interface ShellState {
  /** It brings the variables, functions and options back. */
  script: Buffer | undefined;
  cwd: string;
  lastStatus: Status;
  lostUnseen: boolean;
}

/** Bash on Linux and macOS, in one place. Its processes start on need. Each command prints to a terminal of its own. */
export class BashInterpreter {
  readonly place: Place | undefined;
  /** What it starts with. */
  readonly environment: Environment;
  cwd: string;
  readonly #options: InterpreterOptions;
  readonly #processes = new ShellProcesses();
  readonly #queue = new Queue();
  #bash: BashProcess | undefined;
  #driver: Driver | undefined;
  /** While parked: the script that brings the state back. */
  #saved: Buffer | undefined;
  /** The shell ended between two commands, and no result has said so. */
  #lostUnseen = false;
  #lastStatus = noStatus;

  constructor(options: InterpreterOptions, place: Place | undefined) {
    this.#options = options;
    this.place = place;
    this.cwd = options.root;
    const variables = Object.entries({ ...options.environment, ...place?.variables });
    this.environment = Object.fromEntries(
      variables.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
    );
  }

  get hasProcess(): boolean {
    return this.#bash !== undefined;
  }

  run(launch: Launch): Promise<Execution> {
    return this.#queue.run(async () => {
      const { bash, process: driver } = await this.#ready();
      if (this.#lostUnseen) {
        this.#lostUnseen = false;
        throw shellLostError();
      }
      const { text, record, background, unprompted } = launch;
      const terminal = bash.freeTerminal();
      for (const used of [bash.keyboard, terminal].filter(({ untidy }) => untidy)) {
        await bash.ask(['tidy', bash.descriptorOf(used)]);
        used.untidy = false;
      }
      bash.recorder.begin(record, driver);
      // Bash begins its own error messages with the script's path.
      terminal.attach((raw) => launch.onOutput(raw.replaceAll('/dev/fd/22: ', 'bash: ')));
      if (!background) bash.keyboard.attach(launch.onOutput);
      const processes = new CommandProcesses(this.#processes, driver, record, terminal);
      // Watching pipelines slows every step of a loop, so it is done only where there may be one.
      const flags = [unprompted ? 'unprompted' : '', text.includes('|') ? 'piped' : ''];
      const request = [background ? 'job' : 'run', bash.descriptorOf(terminal), record.callId, record.tag, ...flags];
      const directory = this.cwd;
      const { kind } = this.#absorb(await bash.ask(request, directory, restoring(this.#lastStatus, text) + text));
      if (kind !== 'ready') {
        bash.keyboard.detach();
        await processes.settle(0);
        // The command was judged for that directory, and could do harm in another.
        if (kind === 'moved') throw directoryLostError(directory, this.cwd);
        throw new LostError(
          'The shell was killed as the command began. Its variables, functions and aliases are gone.',
          { shell_lost: true },
        );
      }
      const started = { launch, bash, driver, terminal, processes };
      return background ? inBackground(started) : inForeground(started, this.#ending(bash));
    });
  }

  changes(): Promise<ShellChanges> {
    return this.#queue.run(async () => {
      if (!this.#driver && !this.#saved) return noChanges;
      const { bash, pristine } = await this.#ready();
      const { kind, fields } = await bash.ask(['describe']);
      if (kind !== 'lost') return changesBetween(pristine, fields.map(String));
      this.#driver = undefined;
      this.#lostUnseen = true;
      return noChanges;
    });
  }

  park(): Promise<void> {
    return this.#queue.run(async () => {
      if (this.#processes.commands.size > 0) return;
      await this.#save();
      await this.#end();
    });
  }

  /** Hands the state over to another bash. The jobs stay. */
  leave(): Promise<ShellState> {
    return this.#queue.run(async () => {
      await this.#save();
      await this.#driver?.bash.ask(['quit']);
      const state = {
        script: this.#saved,
        cwd: this.cwd,
        lastStatus: this.#lastStatus,
        lostUnseen: this.#lostUnseen,
      };
      this.#driver = this.#saved = undefined;
      return state;
    });
  }

  enter({ script, cwd, lastStatus, lostUnseen }: ShellState): void {
    this.#saved = script;
    this.cwd = cwd;
    this.#lastStatus = lastStatus;
    this.#lostUnseen = lostUnseen;
  }

  values(names: string[]): Promise<Record<string, string>> {
    return this.#queue.run(async () => {
      if (names.length === 0 || (!this.#driver && !this.#saved)) return {};
      const { fields } = this.#absorb(await (await this.#ready()).bash.ask(['values'], '', names.join(' ')));
      // Each is `name=value`.
      const pairs = fields.map((field) => String(field).split(/=(.*)/s, 2) as [string, string]);
      const isChanged = (name: string, value?: string): boolean =>
        value !== undefined && value !== this.environment[name];
      return Object.fromEntries(pairs.filter(([name, value]) => names.includes(name) && isChanged(name, value)));
    });
  }

  async close(): Promise<void> {
    // Ahead of the queue, in case the driver has stopped answering.
    await this.#bash?.close();
    await this.#queue.run(() => this.#end());
  }

  async #save(): Promise<void> {
    if (!this.#driver) return;
    const { kind, fields } = await this.#driver.bash.ask(['save']);
    if (kind !== 'lost') this.#saved = fields[0];
    else {
      this.#driver = undefined;
      this.#lostUnseen = true;
    }
  }

  async #ending(bash: BashProcess): Promise<Reply> {
    const reply = this.#absorb(await bash.nextReply());
    this.#lastStatus = { code: Number.parseInt(reply.exit, 10), stages: String(reply.fields[0] ?? '') };
    // The command may have ended a job.
    await Promise.allSettled([...this.#processes.commands].map((command) => command.check()));
    return reply;
  }

  #absorb(reply: Reply): Reply {
    if (reply.kind === 'lost') this.#driver = undefined;
    this.cwd = reply.cwd ?? this.cwd;
    return reply;
  }

  async #ready(): Promise<Driver> {
    if (this.#driver?.bash.interrupted) {
      this.#absorb(await this.#driver.bash.nextReply());
      this.#lostUnseen = true;
    }
    if (!this.#bash?.alive) await this.#end();
    this.#driver ??= await this.#startDriver();
    return this.#driver;
  }

  async #startDriver(): Promise<Driver> {
    const { native } = (await import('node-pty')) as unknown as { native: NativePty };
    const options = { ...this.#options, environment: this.environment };
    const bash = this.#bash ?? new BashProcess(native, options, await this.place?.wrap());
    let complaint = '';
    bash.keyboard.attach((text) => (complaint += text));
    const greeting = this.#bash ? bash.restart() : bash.nextReply();
    this.#bash = bash;
    const isReady = (await greeting).kind === 'ready' && (await bash.attached);
    const process = isReady ? await this.#processes.findDriver(bash.pid) : undefined;
    bash.keyboard.detach();
    if (!process) {
      await this.#end();
      throw new ToolError(`bash could not start in ${this.#options.root}. ${plainText(complaint)}`.trim());
    }
    const pristine = (await bash.ask(['describe'])).fields.map(String);
    if (this.#saved && (await bash.ask(['restore'], this.cwd, this.#saved)).kind === 'lost') this.#lostUnseen = true;
    this.#saved = undefined;
    return { bash, process, pristine };
  }

  async #end(): Promise<void> {
    await this.#bash?.close();
    this.#bash = this.#driver = undefined;
  }
}

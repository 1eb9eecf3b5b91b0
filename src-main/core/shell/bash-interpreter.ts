import { writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ToolError } from '#shared/errors.ts';
import { privateFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import {
  identify,
  isReading,
  isSame,
  openFile,
  type ProcessIdentity,
  type ProcessRow,
  processTable,
} from '../platform/processes/process-table.ts';
import { endTree, findTree, sendSignal } from '../platform/processes/process-tree.ts';
import { BashProcess, type Report } from './bash-process.ts';
import { Channel } from './channel.ts';
import { parseExit } from './command-record.ts';
import type { Ending, Execution, Interpreter, Launch } from './interpreter.ts';
import { redefinedNames } from './redefined.ts';

/** Long enough for the `tee` of `> >(tee log)` to finish, so that it is not taken for a job. */
const stragglerMs = 30;
const unwindMs = 400;

/** Bash on Linux and macOS. Each command prints to a terminal of its own, so what it leaves behind stays out of later results. */
export class BashInterpreter implements Interpreter {
  cwd: string;
  readonly #bash: BashProcess;
  #driver!: ProcessIdentity;
  /** The shell's state before any command. Undefined while it has to be started again. */
  #pristine: Report | undefined;
  /** The shell's children that belong to earlier commands. */
  #jobs: ProcessIdentity[] = [];
  #untidy = false;

  static async start(cwd: string, records: string, environment: Environment): Promise<BashInterpreter> {
    const interpreter = new BashInterpreter(new BashProcess(await import('node-pty'), cwd, records, environment), cwd);
    try {
      await interpreter.#greet();
      return interpreter;
    } catch (error) {
      await interpreter.close();
      throw error;
    }
  }

  private constructor(bash: BashProcess, cwd: string) {
    this.#bash = bash;
    this.cwd = cwd;
  }

  get alive(): boolean {
    return this.#bash.alive;
  }

  async run(launch: Launch): Promise<Execution> {
    const { text, record, background, unprompted } = launch;
    await this.#prepare();
    const script = `${record.stem}.sh`;
    writeFileSync(script, text, privateFile);
    record.noteShell(this.#driver);
    // Bash begins its own error messages with the script's path.
    const onOutput = (raw: string): void => launch.onOutput(raw.replaceAll(`${script}: `, 'bash: '));
    const channel = new Channel(this.#bash.native, onOutput);
    const call = basename(record.stem);
    // Watching pipelines slows every step of a loop, so it is done only where there may be one.
    const flags = [unprompted ? 'unprompted' : '', text.includes('|') ? 'piped' : ''];
    const report = this.#bash.ask(background ? 'job' : 'run', call, record.tag, channel.path, ...flags);
    return background ? this.#background(launch, channel, await report) : this.#foreground(launch, channel, report);
  }

  async redefined(names: string[]): Promise<string[]> {
    await this.#prepare();
    const state = await this.#bash.ask('describe');
    if (state[0] === 'lost') this.#pristine = undefined;
    return this.#pristine ? redefinedNames(names, this.#pristine, state) : [];
  }

  close(): Promise<void> {
    return this.#bash.close();
  }

  async #greet(...request: string[]): Promise<void> {
    const report = await this.#bash.ask(...request);
    const driver = report[0] === 'ready' ? identify(Number(report[1])) : undefined;
    if (!driver) throw new ToolError(`bash could not start in ${this.cwd}.`);
    this.#absorb(report);
    this.#driver = driver;
    this.#pristine = await this.#bash.ask('describe');
  }

  async #prepare(): Promise<void> {
    if (this.#bash.interrupted) this.#absorb(await this.#bash.ask());
    if (!this.#pristine) await this.#greet('again', Buffer.from(this.cwd).toString('hex').replace(/../g, '\\x$&'));
    if (this.#untidy) this.#absorb(await this.#bash.ask('tidy'));
    this.#untidy = false;
  }

  /** Takes in a report, and returns the shell's children that are new in it. */
  #absorb([kind, , , cwd = '', jobs = '']: Report): ProcessIdentity[] {
    if (kind === 'lost') this.#pristine = undefined;
    this.cwd = cwd.slice(0, -1) || this.cwd;
    const pids = [...jobs.matchAll(/^(?:\[\d+\][+-]?)? +(\d+) /gm)].map(([, pid]) => Number(pid));
    const added = pids
      .filter((pid) => !this.#jobs.some((job) => job.pid === pid))
      .flatMap((pid) => identify(pid) ?? []);
    if (added.length > 0) this.#jobs = [...this.#jobs.filter(isAlive), ...added];
    return added;
  }

  #foreground({ record, onOutput }: Launch, channel: Channel, report: Promise<Report>): Execution {
    const driver = this.#driver;
    let running = true;
    let left: ProcessIdentity[] = [];
    this.#bash.onEcho = onOutput;
    const isOurs = (row: ProcessRow): boolean => {
      if (isSame(row, driver)) return false;
      if (running && row.parent === driver.pid) return !this.#jobs.some((job) => isSame(job, row));
      return left.some((job) => isSame(job, row)) || record.started(row) || printsTo(channel, row);
    };
    const ended = report.then(async (fields): Promise<Ending> => {
      const [kind, code = '', pipelines = ''] = fields;
      running = false;
      left = this.#absorb(fields);
      this.#bash.flushEcho();
      this.#bash.onEcho = undefined;
      channel.release();
      if (channel.open) await Promise.race([channel.closed, delay(stragglerMs)]);
      const exit = parseExit(code, pipelines);
      if (exit.exitCode > 128) this.#untidy = true;
      const alive = (): boolean => channel.open || left.some(isAlive);
      return {
        ...exit,
        shellLost: kind === 'lost',
        leftovers: alive() ? { alive, silent: channel.closed } : undefined,
      };
    });
    return {
      ended,
      write: (keys) => {
        if (!running)
          throw new ToolError('A command that was started with & takes no input. Start it with background.');
        this.#untidy = true;
        this.#bash.type(keys);
      },
      readsKeyboard: (prompted) =>
        (process.platform === 'linux' &&
          [driver, ...findTree(isOurs)].some(({ pid }) => isReading(pid, this.#bash.keyboardPath))) ||
        (prompted && this.#bash.takesKeys()),
      stop: async () => {
        // The signal makes the shell skip the rest of the command once its child has gone.
        // The first one is lost on a shell that has not yet begun the command.
        for (let sent = 0; sent < 2 && running; sent++) {
          sendSignal(driver.pid, 'SIGINT');
          await delay(5);
        }
        await endTree(isOurs);
        if (running) await Promise.race([report, delay(unwindMs)]);
        if (running) {
          const rest = findTree((row) => isSame(row, driver) || isOurs(row));
          const earlier = findTree((row) => this.#jobs.some((job) => isSame(job, row)));
          for (const row of rest) if (!earlier.some((job) => isSame(job, row))) sendSignal(row.pid, 'SIGKILL');
        }
        await ended;
        channel.release();
        channel.close();
      },
    };
  }

  #background({ record }: Launch, channel: Channel, report: Report): Execution {
    this.#absorb(report);
    const job = report[0] === 'started' ? identify(Number(report[1])) : undefined;
    if (job) this.#jobs.push(job);
    channel.release();
    const isOurs = (row: ProcessRow): boolean =>
      (job !== undefined && isSame(row, job)) || record.started(row) || printsTo(channel, row);
    return {
      ended: channel.closed.then(() => record.exit() ?? { exitCode: null }),
      write: (keys) => {
        // The job's terminal controls no process, so it cannot turn the key into a signal.
        if (keys === '\x03') for (const { pid } of findTree(isOurs)) sendSignal(pid, 'SIGINT');
        else if (!channel.write(keys)) throw new ToolError('The job did not take all of the text: it is not reading.');
      },
      readsKeyboard: () => false,
      stop: async () => {
        await endTree(isOurs);
        channel.release();
        channel.close();
      },
    };
  }
}

/** This finds a subshell that lost its parent, which carries no marker because it never started a program. */
function printsTo(channel: Channel, { pid }: ProcessRow): boolean {
  return channel.open && (openFile(pid, 1) === channel.path || openFile(pid, 2) === channel.path);
}

function isAlive(known: ProcessIdentity): boolean {
  return processTable(known.pid).some((row) => isSame(row, known));
}

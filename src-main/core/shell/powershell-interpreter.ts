import { existsSync } from 'node:fs';
import { Queue } from '../platform/queue.ts';
import {
  directoryLostError,
  type Execution,
  type Interpreter,
  type InterpreterOptions,
  type Launch,
  type ShellChanges,
  shellLostError,
} from './interpreter.ts';
import { type Description, PowerShellProcess } from './powershell-process.ts';
import { readsVariable } from './redefined.ts';

/** `Add-Type …`, `class A {`, `using namespace …`, `Set-StrictMode …`: PowerShell cannot list what these have done. */
const cannotBeSaved = /\b(Add-Type|Update-TypeData|Set-StrictMode)\b|(^|[;\n])\s*(class|enum|using)\s/i;

/** The lasting shell on Windows. Its process starts on need. A background job is a second PowerShell with the same state. */
export class PowerShellInterpreter implements Interpreter {
  cwd: string;
  readonly #options: InterpreterOptions;
  readonly #queue = new Queue();
  #process: PowerShellProcess | undefined;
  readonly #jobs = new Set<PowerShellProcess>();
  /** While parked. */
  #saved: { script: string; changes: ShellChanges } | undefined;
  #isBusy = false;
  #canBeSaved = true;

  constructor(options: InterpreterOptions) {
    this.#options = options;
    this.cwd = options.root;
  }

  get pids(): number[] {
    return [this.#process, ...this.#jobs].flatMap((shell) => (shell?.alive ? shell.pid : []));
  }

  run(launch: Launch): Promise<Execution> {
    return this.#queue.run(async () => {
      await this.#assertAsLeft();
      if (launch.background) {
        const job = await this.#start((await this.#process?.save())?.script ?? this.#saved?.script);
        this.#jobs.add(job);
        const execution = job.run(launch);
        const ended = execution.ended.finally(() => job.close()).finally(() => this.#jobs.delete(job));
        return { ...execution, ended };
      }
      const shell = this.#process ?? (await this.#start(this.#saved?.script));
      this.#process = shell;
      this.#saved = undefined;
      const execution = shell.run(launch);
      this.#isBusy = true;
      if (cannotBeSaved.test(launch.text)) this.#canBeSaved = false;
      const ended = execution.ended.then((ending) => {
        this.#isBusy = false;
        this.cwd = shell.now.cwd;
        if (ending.shellLost) this.#forget();
        return ending;
      });
      return { ...execution, ended };
    });
  }

  async changes(): Promise<ShellChanges | undefined> {
    return this.#process ? changesBetween(this.#process.pristine, this.#process.now) : this.#saved?.changes;
  }

  /** A shell that holds more than can be brought back stays. */
  park(): Promise<void> {
    return this.#queue.run(async () => {
      const shell = this.#process;
      if (!shell || this.#isBusy || !this.#canBeSaved) return;
      const saved = await shell.save();
      if (!saved?.isWhole || (await shell.hasChildren())) return;
      this.#saved = { script: saved.script, changes: changesBetween(shell.pristine, shell.now) };
      this.#process = undefined;
      await shell.close();
    });
  }

  async close(): Promise<void> {
    // Ahead of the queue, in case the driver has stopped answering.
    await Promise.all([this.#process, ...this.#jobs].map((shell) => shell?.close()));
    await this.#queue.run(async () => this.#process?.close());
  }

  /** The command was judged for that state and that directory, and could do harm in another. */
  async #assertAsLeft(): Promise<void> {
    if (this.#process?.alive === false) {
      this.#forget();
      throw shellLostError();
    }
    if (existsSync(this.cwd)) return;
    const gone = this.cwd;
    this.cwd = this.#options.root;
    await this.#process?.restore(this.cwd);
    throw directoryLostError(gone, this.cwd);
  }

  /** It starts in the root, because Windows lets nobody remove the folder that a process was started in. */
  async #start(script: string | undefined): Promise<PowerShellProcess> {
    const shell = await PowerShellProcess.start(this.#options);
    await shell.restore(this.cwd, script);
    return shell;
  }

  #forget(): void {
    this.#process = undefined;
    this.#canBeSaved = true;
  }
}

function changesBetween(pristine: Description, now: Description): ShellChanges {
  const changed = (part: 'environment' | 'defined'): string[] => {
    const keys = Object.keys({ ...pristine[part], ...now[part] }).filter(
      (key) => pristine[part][key] !== now[part][key],
    );
    return keys.map((key) => key.toLowerCase());
  };
  const [variables, defined] = [changed('environment'), changed('defined')];
  const changesAll = variables.some((name) => ['path', 'pathext', 'psmodulepath'].includes(name));
  // An alias such as `ls` changes its meaning with the command that it stands for.
  const meanings = (name: string): string[] => [name, now.defined[name.toLowerCase()] ?? name];
  const redefines = (name: string): boolean =>
    changesAll ||
    meanings(name).some((meaning) => defined.includes(meaning.toLowerCase())) ||
    variables.some((variable) => readsVariable(name, variable));
  return { variables, redefines };
}

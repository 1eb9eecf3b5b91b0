import { quoteForBash } from '../syntax/quote.ts';
import { BashInterpreter } from './bash-interpreter.ts';
import type { Execution, Interpreter, InterpreterOptions, Launch, ShellChanges } from './interpreter.ts';
import { noStatus } from './pipelines.ts';
import type { Place } from './place.ts';

/** Starting a sandbox is slow, and work goes back and forth between two: one for git's writing, and one for the rest. */
const maxIdlePlaces = 1;

/**
 * One lasting shell, made of a bash for each place that its commands run in. Its state moves with the commands, and a
 * job stays where it was started.
 */
export class BashPlaces implements Interpreter {
  readonly #options: InterpreterOptions;
  #current: BashInterpreter | undefined;
  /** The one that was left last comes last. */
  #left: BashInterpreter[] = [];
  /** Each ran one command outside the sandbox. */
  #outside: BashInterpreter[] = [];

  constructor(options: InterpreterOptions) {
    this.#options = options;
  }

  get cwd(): string {
    return this.#current?.cwd ?? this.#options.root;
  }

  async run(launch: Launch): Promise<Execution> {
    if (launch.outside) return this.#runOutside(launch, launch.outside.variables);
    const current = this.#current;
    const bash = current && current.place?.key === launch.place?.key ? current : await this.#moveTo(launch.place);
    return bash.run(launch);
  }

  async changes(): Promise<ShellChanges | undefined> {
    return this.#current?.changes();
  }

  async values(names: string[]): Promise<Record<string, string>> {
    return (await this.#current?.values(names)) ?? {};
  }

  async park(): Promise<void> {
    await Promise.all(this.#all.map((bash) => bash.park()));
    this.#forgetEnded();
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((bash) => bash.close()));
  }

  get #all(): BashInterpreter[] {
    return [...this.#left, ...this.#outside, ...(this.#current ? [this.#current] : [])];
  }

  async #moveTo(place: Place | undefined): Promise<BashInterpreter> {
    const previous = this.#current;
    const next = this.#left.find((bash) => bash.place?.key === place?.key) ?? new BashInterpreter(this.#options, place);
    if (previous) {
      const state = await previous.leave();
      // The saved variables hold the old place's own, such as the address of its proxy.
      const names = Object.keys({ ...previous.environment, ...next.environment });
      const differing = names.filter((name) => previous.environment[name] !== next.environment[name]);
      const corrections = assignments(Object.fromEntries(differing.map((name) => [name, next.environment[name]])));
      next.enter({ ...state, script: state.script && Buffer.concat([state.script, Buffer.from(corrections)]) });
      this.#left = [...this.#left.filter((bash) => bash !== next), previous];
    }
    this.#current = next;
    await Promise.all(this.#left.slice(0, -maxIdlePlaces).map((bash) => bash.park()));
    this.#forgetEnded();
    return next;
  }

  /** The saved state is a script that confined commands had a hand in, so only plain values go along. */
  async #runOutside(launch: Launch, variables: Record<string, string>): Promise<Execution> {
    const bash = new BashInterpreter(this.#options, undefined);
    bash.enter({ script: Buffer.from(assignments(variables)), cwd: this.cwd, lastStatus: noStatus, lostUnseen: false });
    try {
      const execution = await bash.run(launch);
      this.#outside.push(bash);
      const ended = execution.ended.then(async (ending) => {
        if (!ending.leftovers) await Promise.allSettled([bash.close()]);
        return { ...ending, shellLost: false, directoryLost: false };
      });
      return { ...execution, ended };
    } catch (error) {
      await bash.close();
      throw error;
    }
  }

  #forgetEnded(): void {
    this.#left = this.#left.filter(({ hasProcess }) => hasProcess);
    this.#outside = this.#outside.filter(({ hasProcess }) => hasProcess);
  }
}

function assignments(variables: Record<string, string | undefined>): string {
  const lines = Object.entries(variables)
    .filter(([name]) => /^[a-z_]\w*$/i.test(name))
    .map(([name, value]) =>
      value === undefined ? `builtin unset -v ${name}` : `builtin export ${name}=${quoteForBash(value)}`,
    );
  return `\n${lines.join('\n')}\n`;
}

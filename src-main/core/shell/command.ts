import { ToolError } from '#shared/errors.ts';
import type { CallContext } from '../log/call.ts';
import { CommandOutput } from './command-output.ts';
import { CommandRecord } from './command-record.ts';
import type { Ending, Execution, Interpreter, Launch } from './interpreter.ts';
import { hiddenFailure } from './pipelines.ts';

const quietMs = 500;
/** A question that prints nothing, or prints into a pipe, gives no sign of when to look. */
const lookAgainMs = 2000;
/** Such as `Continue?`, `Overwrite [y/N]`, `Password for me:`, `>>>`, `sqlite>`, `(Pdb)` and `? Pick a name`. */
const prompt =
  /(\?|\[y\/n\]|\(y(es)?\/no?\)|\b(password|passphrase|username)\b.*:|^>+|^\w+>|^\(\w?db\))\W{0,3}$|^\? |\? [[(].*[\])]:? *$/i;

export interface NewCommand extends Pick<Launch, 'text' | 'background' | 'unprompted' | 'place' | 'outside'> {
  /** Its output is source, a diff or a search, which is not shaped as a log is. */
  printsSource?: boolean;
}

/** One command from its start until the last process it left behind has ended. */
export class Command {
  readonly callId: string;
  readonly text: string;
  readonly background: boolean;
  readonly sandboxed: boolean;
  readonly startedAt = Date.now();
  readonly output: CommandOutput;
  /** Resolves when the command itself has ended, and `finished` when its leftovers have too. */
  readonly ended: Promise<Ending>;
  readonly finished: Promise<void>;
  ending: Ending | undefined;
  stopped = false;
  readonly #execution: Execution;
  #onActivity: (() => void) | undefined;
  /** Some programs take keys while they work, so a guess that rests on no output is made only once. */
  #hasGuessedPrompt = false;

  static async start(
    interpreter: Interpreter,
    { printsSource, ...launch }: NewCommand,
    context: CallContext,
  ): Promise<Command> {
    const record = new CommandRecord(context.folder, context.callId);
    const output = new CommandOutput(record, context, printsSource);
    let command: Command | undefined;
    const onOutput = (raw: string): void => {
      output.push(raw);
      if (command) command.#onActivity?.();
    };
    try {
      command = new Command(context.callId, launch, output, await interpreter.run({ ...launch, record, onOutput }));
      return command;
    } catch (error) {
      output.end();
      throw error;
    }
  }

  private constructor(
    callId: string,
    { text, place, background }: NewCommand,
    output: CommandOutput,
    execution: Execution,
  ) {
    this.callId = callId;
    this.text = text;
    this.background = background;
    this.sandboxed = place !== undefined;
    this.output = output;
    this.#execution = execution;
    this.ended = execution.ended.then((ending) => {
      if (!ending.leftovers) output.end();
      this.ending = ending;
      return ending;
    });
    this.finished = this.ended.then(({ leftovers }) => leftovers?.gone).then(() => output.end());
  }

  get running(): boolean {
    return !this.ending || this.ending.leftovers?.alive === true;
  }

  /** The stages of a pipeline that ended in 0 after an earlier stage had failed. */
  get hiddenFailure(): number[] | undefined {
    const cutShort = this.output.sawBrokenPipe && /\|\s*(head|grep -\w*[qm])/.test(this.text);
    return cutShort ? undefined : hiddenFailure(this.text, this.ending?.pipelines ?? []);
  }

  /** For those who hear only a code, so a failure that a pipeline hides has to be in it. Null if it has none. */
  get exitCode(): number | null {
    const code = this.stopped ? null : (this.ending?.exitCode ?? null);
    return code === 0 ? (this.hiddenFailure?.find(Boolean) ?? 0) : code;
  }

  /** In `pnpm install | tail`, a question stays in the pipe until the command has ended. */
  get mayHidePrompt(): boolean {
    return this.output.lastLine.trim() === '' && /(?<!\|)\|(?!\|)/.test(this.text);
  }

  write(keys: string): void {
    if (!this.running) throw new ToolError('Nothing was typed: the command has ended.');
    this.#execution.write(keys);
  }

  async stop(): Promise<void> {
    if (!this.ending) this.stopped = true;
    await this.#execution.stop();
    await this.finished;
  }

  /** Waits for the end, the time limit or Stop, or until the command falls silent at a prompt, when it returns true. */
  async wait(seconds: number, signal: AbortSignal): Promise<boolean> {
    if (this.ending || signal.aborted) return false;
    let finish = (_atPrompt: boolean): void => {};
    const outcome = new Promise<boolean>((resolve) => (finish = resolve));
    const giveUp = (): void => finish(false);
    const limit = setTimeout(async () => finish(await this.#atPrompt()), seconds * 1000);
    const look = async (): Promise<unknown> => (await this.#atPrompt()) && finish(true);
    const [quiet, again] = [setTimeout(look, quietMs), setInterval(look, lookAgainMs)];
    this.#onActivity = () => [quiet.refresh(), again.refresh()];
    signal.addEventListener('abort', giveUp);
    void this.ended.then(giveUp);
    return outcome.finally(() => {
      this.#onActivity = undefined;
      clearTimeout(limit);
      clearTimeout(quiet);
      clearInterval(again);
      signal.removeEventListener('abort', giveUp);
    });
  }

  async #atPrompt(): Promise<boolean> {
    const line = this.output.lastLine.slice(-300);
    if (prompt.test(line)) return true;
    const isGuess = this.mayHidePrompt && !this.#hasGuessedPrompt;
    // Where the system cannot be asked, the call waits for its time limit.
    const isReading = await this.#execution.readsKeyboard(isGuess || line.trim() !== '').catch(() => false);
    this.#hasGuessedPrompt ||= isGuess && isReading;
    return isReading;
  }
}

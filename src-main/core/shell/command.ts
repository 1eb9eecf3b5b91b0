import { ToolError } from '#shared/errors.ts';
import type { ToolContext } from '../tools/tool.ts';
import { CommandOutput } from './command-output.ts';
import { CommandRecord } from './command-record.ts';
import type { Ending, Execution, Interpreter, Launch } from './interpreter.ts';

const quietMs = 500;
const prompt =
  /(\?|\[y\/n\]|\(y(es)?\/no?\)|\b(password|passphrase|username)\b.*:|^>+|^\w+>|^\(\w?db\))\W{0,3}$|^\? |\? [[(].*[\])]:? *$/i;
/** A terminal that is reading by lines drops what goes beyond this. */
const maxInputLineLength = process.platform === 'darwin' ? 1000 : 4000;
const namedKeys = new Map([
  ['C-c', '\x03'],
  ['C-d', '\x04'],
]);

/** The keys to press for text from the model: a named key, or lines that end with Enter. */
export function keysFor(text: string): string {
  if (text.split('\n').some((line) => Buffer.byteLength(line) > maxInputLineLength)) {
    throw new ToolError(`A terminal takes at most ${maxInputLineLength} bytes a line. Put the text in a file.`);
  }
  return namedKeys.get(text.trim()) ?? `${text.replace(/\r?\n$/, '')}\n`.replace(/\r?\n/g, '\r');
}

/** One command from its start until the last process it left behind has ended. */
export class Command {
  readonly callId: string;
  readonly text: string;
  readonly startedAt = Date.now();
  readonly output: CommandOutput;
  /** Resolves when the command itself has ended, and `finished` when its leftovers have fallen silent too. */
  readonly ended: Promise<Ending>;
  readonly finished: Promise<void>;
  ending: Ending | undefined;
  stopped = false;
  readonly #execution: Execution;
  #onActivity: (() => void) | undefined;

  static async start(
    interpreter: Interpreter,
    launch: Pick<Launch, 'text' | 'background' | 'unprompted'>,
    context: ToolContext,
  ): Promise<Command> {
    const record = new CommandRecord(context.folder, context.callId);
    const output = new CommandOutput(record, context);
    let command: Command | undefined;
    const onOutput = (raw: string): void => {
      output.push(raw);
      if (command) command.#onActivity?.();
    };
    try {
      command = new Command(
        context.callId,
        launch.text,
        output,
        await interpreter.run({ ...launch, record, onOutput }),
      );
      return command;
    } catch (error) {
      output.end();
      throw error;
    }
  }

  private constructor(callId: string, text: string, output: CommandOutput, execution: Execution) {
    this.callId = callId;
    this.text = text;
    this.output = output;
    this.#execution = execution;
    this.ended = execution.ended.then((ending) => {
      if (!ending.leftovers) output.end();
      this.ending = ending;
      return ending;
    });
    this.finished = this.ended.then(({ leftovers }) => leftovers?.silent).then(() => output.end());
  }

  get running(): boolean {
    return !this.ending || this.ending.leftovers?.alive() === true;
  }

  /** The stages of a pipeline that ended in 0 after an earlier stage had failed. */
  get hiddenFailure(): number[] | undefined {
    const cutShort = this.output.sawBrokenPipe && /\|\s*(head|grep -\w*[qm])/.test(this.text);
    return cutShort ? undefined : this.ending?.pipelines?.at(-1);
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
    const limit = setTimeout(() => finish(this.#atPrompt()), seconds * 1000);
    const quiet = setTimeout(() => this.#atPrompt() && finish(true), quietMs);
    this.#onActivity = () => quiet.refresh();
    signal.addEventListener('abort', giveUp);
    void this.ended.then(giveUp);
    return outcome.finally(() => {
      this.#onActivity = undefined;
      clearTimeout(limit);
      clearTimeout(quiet);
      signal.removeEventListener('abort', giveUp);
    });
  }

  #atPrompt(): boolean {
    const line = this.output.lastLine.slice(-300);
    return prompt.test(line) || this.#execution.readsKeyboard(line.trim() !== '');
  }
}

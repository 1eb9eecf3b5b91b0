import { EventEmitter, once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Queue } from '#core/api/index.ts';
import type { Output } from '../output.ts';
import { paint } from '../paint.ts';
import { type Input, readKeys, withUsualTerminal } from './keys.ts';
import { type EditorOptions, LineEditor } from './line-editor.ts';

export const messagePrompt = paint('bold', '> ');

/** Long enough for the keys that the terminal has been holding to arrive. */
const typedAheadMs = 30;

/**
 * The line at the bottom of the terminal, with all output printed above it. Keys go to the user's next message, unless
 * a question is on the screen. So nothing that was typed before a question can answer it.
 */
export class Keyboard {
  readonly output: Output;
  /** Ctrl-C, outside a question. */
  onInterrupt = (): void => this.end();
  #hasEnded = false;
  readonly #draft: LineEditor;
  /** Messages that were entered, and that nobody has taken yet. */
  readonly #entered: string[] = [];
  /** Set while a message is awaited. */
  #prompt: string | undefined;
  #question: { editor: LineEditor; prompt: string; dismiss(): void } | undefined;
  readonly #dialogs = new Queue();
  #isInDialog = false;
  #release: (() => void) | undefined;
  readonly #changes = new EventEmitter();
  #isMidLine = false;
  /** The start of a line of output, kept back while the user's own line is in its way. */
  #held = '';

  constructor(output: Output, options?: EditorOptions) {
    this.output = output;
    this.#draft = new LineEditor((text) => void (text.trim() && this.#entered.push(text)), options);
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  get pastes(): string[] {
    return this.#draft.pastes;
  }

  /** Has the terminal for as long as `action` takes. */
  async hold<Result>(action: () => Promise<Result>): Promise<Result> {
    if (this.#release) return action();
    this.#release = readKeys(
      (input) => this.#press(input),
      () => this.end(),
    );
    this.output.screen = (text) => this.#print(text);
    const redraw = (): void => {
      this.#hide();
      this.#draw();
    };
    process.stderr.on('resize', redraw);
    try {
      return await action();
    } finally {
      process.stderr.off('resize', redraw);
      this.#hide();
      this.output.screen = undefined;
      this.#release();
      this.#release = undefined;
    }
  }

  /** Does what Ctrl-C would. */
  interrupt(): void {
    this.#press({ ctrl: true, name: 'c' });
  }

  /** Nothing more is read: what waits for a message or an answer gets none. */
  end(): void {
    this.#hasEnded = true;
    this.#changes.emit('change');
  }

  /** The user's next message. Without a `prompt`, the line is shown only once they type. */
  async message(prompt: string | undefined, signal?: AbortSignal): Promise<string | undefined> {
    this.#prompt = prompt;
    this.#draw();
    const hasOne = await this.#until(() => this.#entered.length > 0, signal);
    this.#prompt = undefined;
    this.#draw();
    return hasOne ? this.#entered.shift() : undefined;
  }

  /** Removes and gives all that was typed and has not been taken. */
  takeTyped(): string[] {
    const typed = [...this.#entered.splice(0), this.#draft.text].filter(Boolean);
    this.#draft.text = '';
    this.#draw();
    return typed;
  }

  /** Puts messages back on the line, before anything else that has not been taken. */
  restore(messages: string[]): void {
    this.#draft.text = [...messages, ...this.takeTyped()].join('\n');
    this.#draw();
  }

  /** Runs one exchange of questions after another, so that a prompt always belongs to the text above it. */
  dialog<Result>(exchange: () => Promise<Result>): Promise<Result> {
    return this.#dialogs.run(async () => {
      this.#isInDialog = true;
      try {
        return await this.hold(exchange);
      } finally {
        this.#isInDialog = false;
        this.#draw();
      }
    });
  }

  /** Within a `dialog`, asks until `read` makes something of a line. Ctrl-C and Ctrl-D give no answer. */
  async ask<Answer>(
    prompt: string,
    read: (line: string) => Answer | undefined,
    signal?: AbortSignal,
    prefilled = '',
  ): Promise<Answer | undefined> {
    await setTimeout(typedAheadMs);
    if (this.#draft.text) {
      this.output.note('Finish your line first. Enter keeps it out of the answer, and Ctrl-C erases it.', 'dim');
    }
    if (!(await this.#until(() => !this.#draft.text, signal))) return undefined;

    let answer: Answer | undefined;
    const dismiss = (): void => {
      this.#question = undefined;
    };
    const editor = new LineEditor((line) => {
      answer = read(line.trim());
      if (answer !== undefined) dismiss();
    });
    editor.text = prefilled;
    this.#question = { editor, prompt: paint('bold', prompt), dismiss };
    this.#draw();
    await this.#until(() => !this.#question, signal);
    dismiss();
    editor.hide();
    return answer;
  }

  #press(input: Input): void {
    if (!this.#release) return;
    const editor = this.#question?.editor ?? this.#draft;
    const key = typeof input === 'string' ? '' : `${input.ctrl ? 'ctrl-' : ''}${input.name}`;
    if (key === 'ctrl-z') this.#suspend();
    else if (key === 'ctrl-c' || (key === 'ctrl-d' && !editor.text)) this.#cancel(key === 'ctrl-d');
    else {
      this.#show(editor, this.#question?.prompt ?? messagePrompt);
      editor.press(input);
    }
    this.#draw();
    this.#changes.emit('change');
  }

  #cancel(isEndOfInput: boolean): void {
    if (this.#question) this.#question.dismiss();
    else if (isEndOfInput) this.end();
    else if (this.#isInDialog && this.#draft.text) this.#draft.text = '';
    else this.onInterrupt();
  }

  /** In raw mode the terminal does not do this itself. It would signal the whole group too. */
  #suspend(): void {
    if (process.platform === 'win32') return;
    this.#hide();
    withUsualTerminal(() => process.kill(0, 'SIGTSTP'));
  }

  #print(text: string): void {
    const all = this.#held + text;
    const end = this.#question || this.#draft.text ? all.lastIndexOf('\n') + 1 : all.length;
    this.#held = all.slice(end);
    if (end === 0) return;
    this.#hide();
    process.stderr.write(all.slice(0, end));
    this.#isMidLine = all[end - 1] !== '\n';
    this.#draw();
  }

  /** Shows the line that should be at the bottom now, if any. */
  #draw(): void {
    if (!this.#release) return;
    const isFree = !this.#isMidLine && !this.#isInDialog && this.#entered.length === 0;
    if (this.#question) {
      this.#draft.hide();
      this.#show(this.#question.editor, this.#question.prompt);
    } else if (this.#draft.text) this.#show(this.#draft, messagePrompt);
    else if (this.#prompt && isFree) this.#show(this.#draft, this.#prompt);
    else this.#draft.hide();
  }

  #hide(): void {
    this.#question?.editor.hide();
    this.#draft.hide();
  }

  #show(editor: LineEditor, prompt: string): void {
    if (this.#isMidLine) process.stderr.write('\n');
    this.#isMidLine = false;
    editor.show(prompt);
  }

  /** Returns false if the input ends or `signal` aborts first. */
  async #until(holds: () => boolean, signal?: AbortSignal): Promise<boolean> {
    while (!holds() && !this.#hasEnded && !signal?.aborted) {
      await Promise.allSettled([once(this.#changes, 'change', { signal })]);
    }
    return !this.#hasEnded && !signal?.aborted;
  }
}

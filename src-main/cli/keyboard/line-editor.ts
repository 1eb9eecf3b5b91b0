import { type Completer, clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from 'node:readline';
import { PassThrough, Writable } from 'node:stream';
import { count, oneLine } from '#shared/format.ts';
import { canRedraw, type Input } from './keys.ts';

export interface EditorOptions {
  /** Newest first. */
  history?: string[];
  completer?: Completer;
}

/** readline edits a single line, so this stands for a line break in it. */
const lineBreak = '↵';
const maxShownLength = 800;

/** One line of readline's, which can be taken off the screen while something else is printed. */
export class LineEditor {
  readonly #lines: Interface;
  /** Texts that are too long or too odd to edit, by the label that stands for each. */
  readonly #pastes = new Map<string, string>();
  #isShown = false;

  constructor(onLine: (text: string) => void, { history = [], completer }: EditorOptions = {}) {
    const output = new Writable({
      write: (chunk, _encoding, done) => {
        if (this.#isShown) process.stderr.write(chunk);
        done();
      },
    });
    this.#lines = createInterface({
      input: new PassThrough(),
      output: Object.defineProperty(output, 'columns', { get: () => process.stderr.columns }),
      terminal: true,
      history: history.map((text) => this.#fold(text)),
      historySize: 1000,
      completer,
    });
    this.#lines.on('line', (line) => {
      this.#isShown = false;
      onLine(this.#unfold(line));
    });
  }

  get text(): string {
    return this.#unfold(this.#lines.line);
  }

  /** The long texts that labels have stood for, oldest first. */
  get pastes(): string[] {
    return [...this.#pastes.values()].filter((text) => text.trim().length > maxShownLength);
  }

  set text(text: string) {
    this.hide();
    const line = this.#fold(text);
    Object.assign(this.#lines, { line, cursor: line.length });
  }

  press(input: Input): void {
    if (typeof input === 'string') this.#lines.write(this.#fold(input));
    else if (input.meta && (input.name === 'return' || input.name === 'enter')) this.#lines.write(lineBreak);
    else if (input.name !== 'backspace' || !this.#eraseLabel()) this.#lines.write(undefined, input);
  }

  /** The cursor must be at the start of an empty row, unless the line is shown already. */
  show(prompt: string): void {
    if (this.#isShown && prompt === this.#lines.getPrompt()) return;
    this.hide();
    this.#lines.setPrompt(prompt);
    // readline draws by first going up to the row where it last began. An unseen drawing settles how far that is.
    this.#lines.prompt(true);
    this.#isShown = true;
    if (!canRedraw) return void process.stderr.write(prompt + this.#lines.line);
    process.stderr.write('\n'.repeat(this.#lines.getCursorPos().rows));
    this.#lines.prompt(true);
  }

  hide(): void {
    if (!this.#isShown) return;
    this.#isShown = false;
    if (!canRedraw) return void process.stderr.write('\n');
    moveCursor(process.stderr, 0, -this.#lines.getCursorPos().rows);
    cursorTo(process.stderr, 0);
    clearScreenDown(process.stderr);
  }

  /** Part of a label would be sent as it reads, so Backspace takes all of it. Returns whether there was one. */
  #eraseLabel(): boolean {
    const { line, cursor } = this.#lines;
    const label = [...this.#pastes.keys()].find((each) => line.endsWith(each, cursor));
    if (!label) return false;
    this.hide();
    const start = cursor - label.length;
    Object.assign(this.#lines, { line: line.slice(0, start) + line.slice(cursor), cursor: start });
    return true;
  }

  #fold(text: string): string {
    const isPlain = !/[^\P{Cc}\n]|[↵\u2028\u2029]/u.test(text);
    if (isPlain && text.length <= maxShownLength) return text.replaceAll('\n', lineBreak);
    const start = oneLine(text.slice(0, 200).replace(/[\p{C}\]↵]/gu, ' '), 30);
    const label = `[#${this.#pastes.size + 1}, ${count(text.trimEnd().split('\n').length, 'line')}: ${start}]`;
    this.#pastes.set(label, text);
    return label;
  }

  #unfold(line: string): string {
    // As in `Why does this fail?↵[#1, 40 lines: TypeError: x is not a function]`.
    return line.replace(/↵|\[#\d+, [^\]↵]*\]/g, (mark) =>
      mark === lineBreak ? '\n' : (this.#pastes.get(mark) ?? mark),
    );
  }
}

// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file is about control characters

/** A control sequence, a string such as a title or link, or a two-character escape. */
export const escapeCode = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
/** The start of one, at the very end of a piece. */
export const unfinishedEscape = /\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b\n]*\x1b?|[ -/]*)$/;

const colour = /\x1b\[[\d;:]*m/g;
const movement = /[\0-\x08\x0b-\x1f\x7f]/;
const token = new RegExp(`([^\\0-\\x08\\n-\\x1f\\x7f]+)|\\x1b\\[(\\d*)[\\d;]*([A-K])|${escapeCode.source}|[^]`, 'g');
/** A program cannot redraw what has scrolled off its terminal. */
export const screenRows = 50;
export const screenColumns = 200;
const maxLineLength = 16_384;

/** Turns a terminal stream into the text that a person would see: no colours, and only the last frame of a redraw. */
export class Screen {
  #lines = [''];
  #row = 0;
  #column = 0;

  /** Takes a piece that holds only whole escape codes, and returns the text that can no longer change. */
  write(piece: string): string {
    const text = piece.replace(colour, '').replaceAll('\r\n', '\n');
    const appending = this.#row === this.#lines.length - 1 && this.#column === this.lastLine.length;
    if (appending && !movement.test(text)) return this.#append(text);
    for (const [whole, printed, amount, action] of text.matchAll(token)) {
      if (printed) this.#print(printed);
      else if (action) this.#act(action, Number(amount));
      else if (whole === '\n') this.#moveTo(this.#row + 1, 0);
      else if (whole === '\r') this.#column = 0;
      else if (whole === '\b') this.#moveTo(this.#row, this.#column - 1);
    }
    return this.#scroll();
  }

  get lastLine(): string {
    return this.#lines.at(-1) ?? '';
  }

  /** Returns the rest and starts afresh. */
  flush(): string {
    const text = this.#lines.join('\n');
    this.#lines = [''];
    this.#moveTo(0, 0);
    return text;
  }

  /** Nearly all output comes this way, so it splits only the lines that stay on the screen. */
  #append(text: string): string {
    const all = this.#lines.join('\n') + text;
    let cut = all.length;
    for (let rows = 0; rows < screenRows && cut > 0; rows++) cut = all.lastIndexOf('\n', cut - 1);
    const kept = cut > 0 ? cut + 1 : 0;
    this.#lines = all.slice(kept).split('\n');
    this.#moveTo(this.#lines.length - 1, this.lastLine.length);
    return all.slice(0, kept) + this.#scroll();
  }

  #scroll(): string {
    if ((this.#lines[this.#row] ?? '').length > maxLineLength) return this.flush();
    const gone = this.#lines.splice(0, Math.max(0, this.#lines.length - screenRows));
    this.#moveTo(this.#row - gone.length, this.#column);
    return gone.map((line) => `${line}\n`).join('');
  }

  #print(text: string): void {
    const line = (this.#lines[this.#row] ?? '').padEnd(this.#column);
    this.#lines[this.#row] = line.slice(0, this.#column) + text + line.slice(this.#column + text.length);
    this.#column += text.length;
  }

  #act(action: string, amount: number): void {
    const [row, column, steps] = [this.#row, this.#column, Math.min(amount || 1, screenColumns)];
    const line = this.#lines[row] ?? '';
    if (action === 'A' || action === 'F') this.#moveTo(row - steps, action === 'A' ? column : 0);
    else if (action === 'B' || action === 'E') this.#moveTo(row + steps, action === 'B' ? column : 0);
    else if (action === 'C') this.#moveTo(row, Math.min(column + steps, Math.max(column, screenColumns)));
    else if (action === 'D') this.#moveTo(row, column - steps);
    else if (action === 'G') this.#moveTo(row, steps - 1);
    else if (action === 'K')
      this.#lines[row] =
        amount === 0 ? line.slice(0, column) : amount === 1 ? line.slice(column).padStart(line.length) : '';
    else if (action === 'J' && amount === 0) this.#lines.splice(row, Infinity, line.slice(0, column));
    // What follows a jump or a cleared screen goes on a new line, so nothing that was printed is lost.
    else if (action === 'H') this.#moveTo(this.#lines.length - (this.lastLine ? 0 : 1), 0);
  }

  #moveTo(row: number, column: number): void {
    this.#row = Math.max(0, row);
    this.#column = Math.max(0, column);
    while (this.#lines.length <= this.#row) this.#lines.push('');
  }
}

export function plainText(stream: string): string {
  const screen = new Screen();
  return screen.write(stream) + screen.flush();
}

export interface OutputPiece {
  /** The number of UTF-16 units of the stream that come before `text`. */
  offset: number;
  text: string;
}

/** More than a screen's scrollback holds, so drawing what lies further back would only cost time. */
export const backlogLimit = 500_000;
export const gapMark = '\x1b[0m\r\n\x1b[90m[Some output is not shown here.]\x1b[0m\r\n';

/** Joins a command's saved output and its live pieces, which overlap or leave gaps, into one stream to draw. */
export class OutputFeed {
  /** Pieces that came before the saved output did. */
  #early: OutputPiece[] | undefined = [];
  #end = 0;
  #backlog = '';
  #hasSkipped = false;

  begin({ text, end }: { text: string; end: number }): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const piece of [{ text, offset: Math.max(0, end - text.length) }, ...early]) this.add(piece);
    this.#end = Math.max(this.#end, end);
  }

  add(piece: OutputPiece): void {
    if (this.#early) {
      this.#early.push(piece);
      return;
    }
    const { offset, text } = piece;
    this.#backlog += offset > this.#end ? gapMark + text : text.slice(this.#end - offset);
    this.#end = Math.max(this.#end, offset + text.length);
    if (this.#backlog.length <= backlogLimit * 2) return;
    this.#backlog = this.#backlog.slice(-backlogLimit);
    this.#hasSkipped = true;
  }

  /** The next text to draw, or nothing when the screen has caught up. */
  take(length: number): string {
    const text = (this.#hasSkipped ? gapMark : '') + this.#backlog.slice(0, length);
    this.#backlog = this.#backlog.slice(length);
    this.#hasSkipped = false;
    return text;
  }
}

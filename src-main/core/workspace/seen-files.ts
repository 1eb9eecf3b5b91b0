import type { FileRead, SessionEvent } from '#shared/events/index.ts';

/** The first and the last line, counted from 1. */
type LineRange = [first: number, last: number];

const allLines: LineRange = [1, Infinity];

/** How much of each file's content the model has been shown, as a fold over the log. `write` replaces no more. */
export class SeenFiles {
  /** For each path, the last version that the model saw any of, and the lines of it that it has yet to see. */
  readonly #files = new Map<string, { hash: string; unseen: LineRange[] }>();

  apply(event: SessionEvent): void {
    if (event.kind === 'compaction') for (const shown of event.data.snapshots ?? []) this.addRead(shown);
    if (event.kind !== 'tool_finished') return;
    const { read, printed = [], change } = event.data;
    for (const shown of read ? [read] : printed) this.addRead(shown);
    if (change?.after) this.#addChange(change.path, change.before, change.after);
  }

  /** The lines of this version that the model has not seen. The last range may end at Infinity. */
  unseenLines(path: string, hash: string): LineRange[] {
    const file = this.#files.get(path);
    return file?.hash === hash ? file.unseen : [allLines];
  }

  has(path: string): boolean {
    return this.#files.has(path);
  }

  /** Whether the model last saw another version than this. */
  hasChanged(path: string, hash: string): boolean {
    return (this.#files.get(path)?.hash ?? hash) !== hash;
  }

  /** Reads of one version add up. With only a path and a hash, the whole file was shown. */
  addRead({ path, hash, lines: [first, last] = allLines, line_count, cut_lines = [] }: FileRead): void {
    let shown: LineRange[] = [[first, last]];
    for (const line of cut_lines) shown = without(shown, [line, line]);
    if (line_count !== undefined) shown.push([line_count + 1, Infinity]);
    this.#files.set(path, { hash, unseen: shown.reduce(without, this.unseenLines(path, hash)) });
  }

  /** The model knows the result of its own change only if it knew all that it changed. */
  #addChange(path: string, before: string | null, after: string): void {
    const knewAll = before === null || this.unseenLines(path, before).length === 0;
    this.#files.set(path, { hash: after, unseen: knewAll ? [] : [allLines] });
  }
}

/** [[1, 9]] without [4, 5] is [[1, 3], [6, 9]]. */
function without(ranges: LineRange[], [from, to]: LineRange): LineRange[] {
  return ranges
    .flatMap(([first, last]): LineRange[] => [
      [first, Math.min(last, from - 1)],
      [Math.max(first, to + 1), last],
    ])
    .filter(([first, last]) => first <= last && first < Infinity);
}

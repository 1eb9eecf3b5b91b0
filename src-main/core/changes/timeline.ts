import type { Step } from './file-history.ts';
import { type FileState, sameContent, sameState } from './file-state.ts';

/** A step that was made. An edit toggles itself on, and an undo or a redo toggles the edits that it reverses. */
export interface Made extends Step {
  toggles: number[];
}

/** From one state to another, over one edit or several that follow on from each other. */
export interface Run {
  before: FileState | null;
  after: FileState | null;
}

/**
 * One path's history of states. Nothing is ever taken out of it: an undo or a redo is one more step. An edit stands
 * while it has been toggled an odd number of times, so each state in the history holds a known set of edits.
 */
export class Timeline {
  readonly steps: Made[] = [];
  readonly #standing = new Set<number>();
  /** For each edit, the seq of the last step that toggled it. */
  readonly #toggledBy = new Map<number, number>();

  /** `readDisk` is asked only when the last step has no recorded result. */
  constructor(logged: Step[], readDisk: () => FileState | null) {
    for (const step of thoseMade(logged, readDisk)) {
      const toggles = step.kind === 'undo' ? (step.change.toggles ?? this.#reversedBy(step.of)) : [step.seq];
      this.steps.push({ ...step, toggles });
      toggle(this.#standing, toggles);
      for (const seq of toggles) this.#toggledBy.set(seq, step.seq);
    }
    fillModes(this.steps);
  }

  get edits(): Made[] {
    return this.steps.filter(({ kind }) => kind !== 'undo');
  }

  stands({ seq }: Step): boolean {
    return this.#standing.has(seq);
  }

  lastToggled(editSeq: number): number {
    return this.#toggledBy.get(editSeq) ?? 0;
  }

  /** Of some undone edits, those that a redo brings back. As in an editor, an edit made after an undo replaces what was undone. */
  redoable(undone: Made[]): Made[] {
    const last = undone.at(-1);
    const heldByLast = new Set<number>();
    for (const step of this.steps) if (last && step.seq <= last.seq) toggle(heldByLast, step.toggles);
    return undone.filter(({ seq }) => heldByLast.has(seq));
  }

  /**
   * The latest state that differs from the last one by exactly these edits. The search ends where someone else changed
   * the file, or an undo brought their work back, since an earlier state would lack that work.
   */
  stateToggling(seqs: number[]): { state: FileState | null; bringsBack: boolean } | undefined {
    const difference = new Set(seqs);
    let bringsBack = false;
    let next: Made | undefined;
    for (const step of this.steps.toReversed()) {
      if (step.change.brought_back || (next && !sameState(step.after, next.before))) return undefined;
      bringsBack ||= step.change.overwrote === true;
      toggle(difference, step.toggles);
      if (difference.size === 0) return { state: step.before, bringsBack };
      next = step;
    }
    return undefined;
  }

  /** The edits by which the last state differs from the one before the first step at or after `seq`. */
  toggledFrom(seq: number): number[] {
    const difference = new Set<number>();
    for (const step of this.steps) if (step.seq >= seq) toggle(difference, step.toggles);
    return [...difference];
  }

  /** The first version of the log names the events that an undo reverses, which are edits or earlier undos. */
  #reversedBy(of: number[]): number[] {
    return [...this.#toggledBy]
      .filter(([seq, by]) => of.includes(this.#standing.has(seq) ? seq : by))
      .map(([seq]) => seq);
  }
}

export function runsOf(edits: Run[]): Run[] {
  const runs: Run[] = [];
  for (const { before, after } of edits) {
    const last = runs.at(-1);
    if (last && sameState(last.after, before)) last.after = after;
    else runs.push({ before, after });
  }
  return runs;
}

function toggle(set: Set<number>, seqs: number[]): void {
  for (const seq of seqs) if (!set.delete(seq)) set.add(seq);
}

/** Drops the steps that an error or a crash cut off: what came next found the path as it was, or emptied to make way. */
function thoseMade(steps: Step[], readDisk: () => FileState | null): Step[] {
  const made: Step[] = [];
  for (const step of steps.toReversed()) {
    if (step.status === 'failed') continue;
    if (step.status === 'unconfirmed' && !sameState(step.before, step.after)) {
      const next = made.at(-1);
      const found = next ? next.before : readDisk();
      if (sameState(found, step.before) || (found === null && step.after !== null)) continue;
    }
    made.push(step);
  }
  return made.reverse();
}

/** `write` and `edit` keep a file's mode and do not record it, so it is taken from a neighbouring step that does. */
function fillModes(steps: Made[]): void {
  const fill = (step: Made, side: keyof Run, neighbour: FileState | null | undefined): void => {
    if (!neighbour || step[side]?.mode !== undefined || !sameContent(step[side], neighbour)) return;
    step.before &&= { ...step.before, mode: neighbour.mode };
    step.after &&= { ...step.after, mode: neighbour.mode };
  };
  for (const [index, step] of [...steps.entries()].reverse()) fill(step, 'after', steps[index + 1]?.before);
  for (const [index, step] of steps.entries()) fill(step, 'before', steps[index - 1]?.after);
}

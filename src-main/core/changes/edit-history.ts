import type { Step } from './file-history.ts';
import { type FileState, sameContent, sameState } from './file-state.ts';

// An edit is named by its seq, and is either on ("it stands") or off. Every step toggles some edits: an edit turns
// itself on, an undo turns edits off, and a redo turns them on again. No step is ever taken out.
//
//   seq   step         toggles   file afterwards   standing
//   10    edit         10        B (it was A)      10
//   20    edit         20        C                 10, 20
//   30    undo of 20   20        B                 10
//   40    redo of 20   20        C                 10, 20
//
// So each state holds a known set of edits. To undo 20 once more, `earlierState([20])` finds B with no merging.

/** A step that reached the disk. */
export interface MadeStep extends Step {
  /** The seqs of the edits that it turns on or off. */
  toggles: number[];
}

/** From one state to another, over one edit or several that follow on from each other. */
export interface Transition {
  before: FileState | null;
  after: FileState | null;
}

/** One path's steps, and which of its edits stand. */
export class EditHistory {
  readonly steps: MadeStep[] = [];
  readonly #standing = new Set<number>();
  /** For each edit, the last step that toggled it. */
  readonly #toggledBy = new Map<number, MadeStep>();

  /** `readDisk` is asked only when the last step has no recorded result. */
  constructor(logged: Step[], readDisk: () => FileState | null) {
    for (const step of thoseMade(logged, readDisk)) {
      const toggles = step.kind === 'undo' ? (step.change.toggles ?? this.#reversedBy(step.of)) : [step.seq];
      const made = { ...step, toggles };
      this.steps.push(made);
      toggle(this.#standing, toggles);
      for (const seq of toggles) this.#toggledBy.set(seq, made);
    }
    fillModes(this.steps);
  }

  get edits(): MadeStep[] {
    return this.steps.filter(({ kind }) => kind !== 'undo');
  }

  stands({ seq }: Step): boolean {
    return this.#standing.has(seq);
  }

  lastToggled(editSeq: number): number {
    return this.#toggledBy.get(editSeq)?.seq ?? 0;
  }

  /** Of some undone edits, those that a redo brings back. As in an editor, an edit made after an undo replaces what was undone. */
  redoable(undone: MadeStep[]): MadeStep[] {
    const last = undone.at(-1);
    const heldByLast = new Set<number>();
    for (const step of this.steps) if (last && step.seq <= last.seq) toggle(heldByLast, step.toggles);
    return undone.filter(({ seq }) => heldByLast.has(seq));
  }

  /**
   * The latest state that differs from the last one by exactly these edits. The search ends where someone else changed
   * the file, or an undo brought their work back, since an earlier state would lack that work.
   * `bringsBack`: the state has work of theirs that an undo since then overwrote.
   */
  earlierState(seqs: number[]): { state: FileState | null; bringsBack: boolean } | undefined {
    const difference = new Set(seqs);
    let bringsBack = false;
    let next: MadeStep | undefined;
    for (const step of this.steps.toReversed()) {
      if (step.change.brought_back || (next && !sameState(step.after, next.before))) return undefined;
      // An undo that found its work done by hand has no state to go back to.
      if (step.kind === 'undo' && sameState(step.before, step.after)) return undefined;
      bringsBack ||= step.change.overwrote === true;
      toggle(difference, step.toggles);
      if (difference.size === 0) return { state: step.before, bringsBack };
      next = step;
    }
    return undefined;
  }

  /** The edits by which the last state differs from the one before the first step at or after `seq`. */
  toggledSince(seq: number): number[] {
    const difference = new Set<number>();
    for (const step of this.steps) if (step.seq >= seq) toggle(difference, step.toggles);
    return [...difference];
  }

  /** For each edit, the undo or redo that last toggled it, if that overwrote someone else's work or brought it back. */
  lastOverwrites(edits: Step[]): (MadeStep | undefined)[] {
    const steps = edits.map(({ seq }) => this.#toggledBy.get(seq));
    const overwrites = new Set([...new Set(steps)].filter((step) => step && this.#movedOthersWork(step)));
    return steps.map((step) => (overwrites.has(step) ? step : undefined));
  }

  #movedOthersWork({ seq, toggles, change, isTakeBack }: MadeStep): boolean {
    // After a take-back the edits are undone as they were before. What it overwrote comes back by taking it back in turn.
    if (isTakeBack) return false;
    if (change.brought_back) return true;
    if (!change.overwrote) return false;
    const since = toggles.reduce((a, b) => Math.min(a, b));
    return transitionsOf(this.steps.filter((step) => step.seq >= since && step.seq <= seq)).length > 1;
  }

  /** The first version of the log names the events that an undo reverses, which are edits or earlier undos. */
  #reversedBy(of: number[]): number[] {
    return [...this.#toggledBy]
      .filter(([seq, by]) => of.includes(this.#standing.has(seq) ? seq : by.seq))
      .map(([seq]) => seq);
  }
}

/** A→B, B→C, X→Y gives A→C and X→Y. Between the two, someone else changed the file. */
export function transitionsOf(edits: Transition[]): Transition[] {
  const transitions: Transition[] = [];
  for (const { before, after } of edits) {
    const last = transitions.at(-1);
    if (last && sameState(last.after, before)) last.after = after;
    else transitions.push({ before, after });
  }
  return transitions;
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
function fillModes(steps: MadeStep[]): void {
  const fill = (step: MadeStep, side: keyof Transition, neighbour: FileState | null | undefined): void => {
    if (!neighbour || step[side]?.mode !== undefined || !sameContent(step[side], neighbour)) return;
    step.before &&= { ...neighbour, hash: step.before.hash };
    step.after &&= { ...neighbour, hash: step.after.hash };
  };
  for (const [index, step] of [...steps.entries()].reverse()) fill(step, 'after', steps[index + 1]?.before);
  for (const [index, step] of steps.entries()) fill(step, 'before', steps[index - 1]?.after);
}

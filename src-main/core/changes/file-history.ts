import type { FileChange, SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { effectOf } from '#shared/session/calls.ts';
import { keptFold } from '../log/kept-fold.ts';

/** One change to one file, by a tool or by an undo. */
export interface Step {
  /** Of its `tool_started` or `undo` event. */
  seq: number;
  turn: number;
  change: FileChange;
  /** For an undo or a redo, the seqs of the steps that it reverses. Empty for a tool's change. */
  of: number[];
  /** A step is logged before it is made, so without a result only the file can tell whether it was. */
  status: 'made' | 'failed' | 'unconfirmed';
}

interface CommandSpan {
  turn: number;
  from: number;
  to: number;
}

/** What a session's log says about files. */
export class FileHistory {
  static readonly of = keptFold(() => new FileHistory());
  /** Each turn's request, by its seq. */
  readonly requests = new Map<number, string>();
  readonly stepsByPath = new Map<string, Step[]>();
  readonly commands: CommandSpan[] = [];
  readonly #openSteps = new Map<string, Step>();
  readonly #openCommands = new Map<string, CommandSpan>();
  #jobs: CommandSpan[] = [];
  #turn = 0;

  apply(event: SessionEvent): void {
    this.#noteSteps(event);
    this.#noteCommands(event);
  }

  #noteSteps({ kind, seq, data }: SessionEvent): void {
    if (kind === 'user' && !data.steering) {
      this.#turn = seq;
      this.requests.set(seq, oneLine(data.text, 120));
    } else if (kind === 'tool_started' && data.change) {
      this.#openSteps.set(data.call_id, this.#addStep(seq, data.change, []));
    } else if (kind === 'tool_finished') {
      const step = this.#openSteps.get(data.call_id);
      if (step) step.status = data.status === 'ok' ? 'made' : 'failed';
      this.#openSteps.delete(data.call_id);
    } else if (kind === 'undo') {
      for (const change of data.changes) this.#addStep(seq, change, data.of);
    }
  }

  #addStep(seq: number, change: FileChange, of: number[]): Step {
    const step: Step = { seq, turn: this.#turn, change, of, status: 'unconfirmed' };
    const steps = this.stepsByPath.get(change.path) ?? [];
    this.stepsByPath.set(change.path, steps);
    steps.push(step);
    return step;
  }

  #noteCommands({ kind, time, data }: SessionEvent): void {
    const close = (callId: string): void => {
      const span = this.#openCommands.get(callId);
      if (span) span.to = time;
      this.#openCommands.delete(callId);
    };
    if (kind === 'tool_started' && ['command', 'input', 'remote'].includes(effectOf(data))) {
      const span = { turn: this.#turn, from: time, to: Infinity };
      this.commands.push(span);
      this.#openCommands.set(data.call_id, span);
    } else if (kind === 'tool_finished') {
      if (data.continues) close(data.call_id);
      if (data.status !== 'running') close(data.continues ?? data.call_id);
      if (data.job) this.#startJob(time);
    } else if (kind === 'command_ended' || kind === 'tool_uncertain') {
      close(data.call_id);
    } else if (kind === 'final' || kind === 'stopped' || kind === 'error') {
      // A background job may live for hours. Only its time within the run counts, or the user's own edits would too.
      for (const span of this.#jobs) span.to = time;
      this.#jobs = [];
    }
  }

  #startJob(from: number): void {
    const span = { turn: this.#turn, from, to: Infinity };
    this.commands.push(span);
    this.#jobs.push(span);
  }
}

import type { SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { sha256 } from '../../platform/text.ts';

interface Step {
  /** Equal for steps with the same arguments and result. */
  digest: string;
  /** Equal for steps with the same error, whatever their arguments. */
  error: string | undefined;
  label: string;
  changedFile: boolean;
}

const maxCycleLength = 6;
const cycleRepeats = 3;
const errorRepeats = 4;
/** `12ms`, `0.31 s`, `duration_ms: 4.2`, `10:42:07` */
const timings = /\b\d+(\.\d+)? ?([mµn]?s|sec(ond)?s?)\b|\b(duration_ms|time):? +[\d:.]+|\b\d\d:\d\d:\d\d([.,]\d+)?/gi;

/** A test that fails in the same way still takes another time on each run. */
export function withoutTimings(failure: string): string {
  return failure.replace(timings, '');
}

/** Spots an agent going round in circles. It judges by results, so polling a live build is no loop. */
export class LoopWatch {
  nudged = false;
  #steps: Step[] = [];
  /** What the running command has done to files that are not ignored. */
  #work = '';

  apply(event: SessionEvent): void {
    if (event.kind === 'user' || event.kind === 'final') this.#reset(false);
    if (event.kind === 'notice' && event.data.topic === 'loop') this.#reset(true);
    if (event.kind === 'call_skipped' && event.data.reason !== 'not_run')
      this.#add(event, event.data.text, true, false);
    if (event.kind === 'tool_started') this.#work = '';
    if (event.kind === 'files_changed') {
      const work = event.data.changes.filter(({ ignored, unsure }) => !ignored && !unsure);
      if (work.length > 0) this.#work = sha256(JSON.stringify(work));
    }
    if (event.kind !== 'tool_finished') return;
    const { status, note, digest = String(event.seq), change } = event.data;
    // A command can print the same each time and still get work done. What a failing one writes is a cache or a report.
    const work = status === 'ok' ? this.#work : '';
    if (status !== 'running' && note === undefined)
      this.#add(event, digest + work, status === 'error', !!(change || work));
  }

  /** What is being repeated, if anything is. */
  find(): string | undefined {
    const repeated = this.#cycle() ?? this.#sameError();
    return repeated && [...new Set(repeated.map(({ label }) => label))].join(', then ');
  }

  #cycle(): Step[] | undefined {
    for (let period = 1; period <= maxCycleLength; period++) {
      const length = Math.max(period * cycleRepeats, errorRepeats);
      const steps = this.#steps.slice(-length);
      if (steps.length === length && steps.every((step, index) => step.digest === steps[index % period]?.digest))
        return steps;
    }
    return undefined;
  }

  #sameError(): Step[] | undefined {
    const error = this.#steps.at(-1)?.error;
    const sinceChange = this.#steps.slice(this.#steps.findLastIndex(({ changedFile }) => changedFile) + 1);
    const same = sinceChange.filter((step) => error !== undefined && step.error === error);
    return same.length >= errorRepeats ? same : undefined;
  }

  #add(
    { data }: { data: { tool: string; target: string; text: string } },
    digest: string,
    failed: boolean,
    changedFile: boolean,
  ): void {
    const label = `${data.tool} ${oneLine(data.target, 60)}`;
    const step = {
      digest: data.target + digest,
      error: failed ? data.target + withoutTimings(data.text) : undefined,
      label,
      changedFile,
    };
    // This many steps without a loop, and the next one is a new matter that gets its own nudge.
    if (this.#steps.push(step) > maxCycleLength * cycleRepeats) {
      this.#steps.shift();
      this.nudged = false;
    }
  }

  #reset(nudged: boolean): void {
    this.#steps = [];
    this.nudged = nudged;
  }
}

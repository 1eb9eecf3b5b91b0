import type { ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';
import { endChild, launch } from '../platform/processes/launch.ts';
import type { ProcessIdentity } from '../platform/processes/process-table.ts';
import script from './bash-recorder.sh?raw';
import type { CommandRecord } from './command-record.ts';

/** The process of bash-recorder.sh. The shell shares its input with Belay. */
export class ExitRecorder {
  readonly input: Writable;
  readonly ended: Promise<void>;
  readonly #child: ChildProcess;
  readonly #flushes: (() => void)[] = [];
  #alive = true;

  constructor(records: string) {
    const env = { BELAY_RECORDER: script };
    this.#child = launch('/bin/sh', ['-c', 'eval "$BELAY_RECORDER"'], { cwd: records, env });
    this.input = this.#child.stdin as Writable;
    this.#child.stderr?.resume();
    this.#child.stdout?.on('data', (lines: Buffer) => this.#flushed(lines.length));
    this.ended = new Promise((resolve) => {
      const end = (): void => {
        this.#alive = false;
        this.#flushed(Infinity);
        resolve();
      };
      this.#child.on('error', end).on('exit', end);
      this.input.on('error', end);
    });
  }

  /** Opens a command's record. */
  begin(record: CommandRecord, shell: ProcessIdentity): void {
    record.noteShell(shell, this.#child.pid);
  }

  /** Resolves once all that the shell has reported so far is in the records. */
  async flush(): Promise<void> {
    if (!this.#alive) return;
    this.input.write('flush\n');
    await new Promise<void>((resolve) => this.#flushes.push(resolve));
  }

  async close(): Promise<void> {
    await this.flush();
    await endChild(this.#child);
  }

  #flushed(count: number): void {
    for (const resolve of this.#flushes.splice(0, count)) resolve();
  }
}

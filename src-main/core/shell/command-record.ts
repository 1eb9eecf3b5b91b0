import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallDetail, CallReview } from '#shared/api/sessions.ts';
import { clip } from '#shared/format.ts';
import { appendedLength, readEnd } from '../log/capped-file.ts';
import type { SessionFolder } from '../log/folder.ts';
import { ifPresent, privateFile, readText } from '../platform/disk.ts';
import { isSame, type ProcessIdentity, type ProcessRow } from '../platform/processes/process-table.ts';
import { endTree, findTree } from '../platform/processes/process-tree.ts';
import { plainText } from '../platform/screen.ts';
import { lastBytes } from '../platform/text.ts';

export interface Exit {
  exitCode: number;
  /** The codes of the stages of each pipeline that ended in 0 although an earlier stage did not. */
  pipelines: number[][];
}

/**
 * One command's files in `terminal/`: its script, its raw output, and `<call_id>.state`. That has a line
 * `shell <pid> <start>` from Belay, and a line `exit <code> [<stage codes>,…]` that the shell itself appends.
 */
export class CommandRecord {
  /** The files' common path, without an extension. */
  readonly stem: string;
  readonly output: string;
  readonly state: string;
  /** The value of BELAY_COMMAND in the environment of everything that the command starts. */
  readonly tag: string;

  constructor(folder: SessionFolder, callId: string) {
    this.stem = join(folder.terminal, callId);
    this.output = `${this.stem}.log`;
    this.state = `${this.stem}.state`;
    this.tag = `${folder.id}-${callId}`;
  }

  noteShell({ pid, start }: ProcessIdentity): void {
    writeFileSync(this.state, `shell ${pid} ${start}\n`, privateFile);
  }

  exit(): Exit | undefined {
    const [, code, pipelines = ''] = /^exit (-?\d+)(.*)\r?\n/m.exec(readText(this.state) ?? '') ?? [];
    return code === undefined ? undefined : parseExit(code, pipelines);
  }

  started(row: ProcessRow): boolean {
    return row.hasMarker(`BELAY_COMMAND=${this.tag}`);
  }
}

export function parseExit(code: string, pipelines: string): Exit {
  const lists = pipelines.split(',').filter((stages) => stages.trim());
  return { exitCode: Number(code), pipelines: lists.map((stages) => stages.trim().split(' ').map(Number)) };
}

export function readTerminal(folder: SessionFolder, callId: string): CallDetail['terminal'] {
  const { output } = new CommandRecord(folder, callId);
  return ifPresent(() => ({ text: readEnd(output, 4e6), end: appendedLength(output) }));
}

export async function commandEvidence(
  folder: SessionFolder,
  callId: string,
): Promise<Pick<NonNullable<CallReview['command']>, 'output' | 'exitCode' | 'survivors'>> {
  const record = new CommandRecord(folder, callId);
  return {
    output: lastBytes(plainText(ifPresent(() => readEnd(record.output, 256_000)) ?? '').trimEnd(), 4000),
    exitCode: record.exit()?.exitCode ?? null,
    survivors: findTree(survivorOf(record)).map((row) => ({ pid: row.pid, command: clip(row.command(), 500) })),
  };
}

export function stopSurvivors(folder: SessionFolder, callId: string): Promise<void> {
  return endTree(survivorOf(new CommandRecord(folder, callId)));
}

function survivorOf(record: CommandRecord): (row: ProcessRow) => boolean {
  const [, pid, start = ''] = /^shell (\d+) (\S+)/.exec(readText(record.state) ?? '') ?? [];
  // On Linux a start time counts from boot, so after a restart only the marker proves that the process is ours.
  const isShell = (row: ProcessRow): boolean =>
    isSame(row, { pid: Number(pid), start }) && (process.platform !== 'linux' || row.hasMarker('BELAY_COMMAND=shell'));
  // Once the command has ended, the shell is idle or at work on something else.
  const hasEnded = record.exit() !== undefined;
  return (row) => record.started(row) || (!hasEnded && isShell(row));
}

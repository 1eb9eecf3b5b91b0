import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallDetail, CallReview } from '#shared/api/sessions.ts';
import { clip } from '#shared/format.ts';
import { plainText } from '#shared/screen.ts';
import { readCappedEnd, readEnd } from '../log/capped-file.ts';
import type { SessionFolder } from '../log/folder.ts';
import { ifPresent, privateFile, readText } from '../platform/disk.ts';
import { isSame, type ProcessIdentity, type ProcessRow } from '../platform/processes/process-table.ts';
import { endTree, findTree } from '../platform/processes/process-tree.ts';
import { lastBytes } from '../platform/text.ts';
import type { PipelineEnd } from './pipelines.ts';

export interface Exit {
  exitCode: number;
  pipelines: PipelineEnd[];
  noneFailed: boolean;
}

/**
 * One command's files in `terminal/`: its raw output, and `<call_id>.state`. That has a line
 * `shell <pid> <start> <recorder's pid>` from Belay, and then `exit <code> [<pipelines>]`, of which only the first counts.
 */
export class CommandRecord {
  readonly callId: string;
  /** The files' common path, without an extension. */
  readonly stem: string;
  readonly output: string;
  readonly state: string;
  /** The value of BELAY_COMMAND in the environment of everything that the command starts. */
  readonly tag: string;

  constructor(folder: SessionFolder, callId: string) {
    this.callId = callId;
    this.stem = join(folder.terminal, callId);
    this.output = `${this.stem}.log`;
    this.state = `${this.stem}.state`;
    this.tag = `${folder.id}-${callId}`;
  }

  noteShell({ pid, start }: ProcessIdentity, recorder: number | undefined): void {
    writeFileSync(this.state, `shell ${pid} ${start} ${recorder}\n`, privateFile);
  }

  exit(): Exit | undefined {
    const [, exit] = /^exit (-?\d+.*)\r?\n/m.exec(readText(this.state) ?? '') ?? [];
    return exit === undefined ? undefined : parseExit(exit);
  }

  started(row: ProcessRow): boolean {
    return row.hasMarker(`BELAY_COMMAND=${this.tag}`);
  }
}

/** Reads `0 1 0:grep/wc, 2 0:make/tail,`: the exit code, and two pipelines with their codes and programs. */
export function parseExit(exit: string): Exit {
  const entries = exit.replace(/^\S+/, '').split(',').slice(0, -1);
  const pipelines = entries.map((entry) => {
    const [codes = '', trail = ''] = entry.trim().split(':');
    return { codes: codes.split(' ').map(Number), trail: trail.split('/') };
  });
  return { exitCode: Number.parseInt(exit, 10), pipelines, noneFailed: exit === '0 none-failed' };
}

export function readTerminal(folder: SessionFolder, callId: string): Promise<CallDetail['terminal']> {
  return readCappedEnd(new CommandRecord(folder, callId).output, 4e6);
}

export async function commandEvidence(
  folder: SessionFolder,
  callId: string,
): Promise<Pick<NonNullable<CallReview['command']>, 'output' | 'exitCode' | 'survivors'>> {
  const record = new CommandRecord(folder, callId);
  return {
    output: lastBytes(plainText(ifPresent(() => readEnd(record.output, 256_000)) ?? '').trimEnd(), 4000),
    exitCode: record.exit()?.exitCode ?? null,
    survivors: (await findTree(survivorOf(record))).map((row) => ({ pid: row.pid, command: clip(row.command(), 500) })),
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

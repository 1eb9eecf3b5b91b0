import { join, win32 } from 'node:path';
import type { SessionEvent } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { parseIfIntact, readText, replaceFile } from '../platform/disk.ts';
import type { Entry } from './entries.ts';

// A checkpoint is the view that a compaction made, in a file of the session's folder.

export const compactionMethod = 'ledger';

/** JevSeek's compactions have checkpoints of another shape, so they are passed over. */
export function isCheckpoint(event: SessionEvent): boolean {
  return event.kind === 'compaction' && event.data.method === compactionMethod && event.data.bytes_after !== undefined;
}

/** Returns the file's name. */
export function writeCheckpoint({ folder, secrets, state }: Session, entries: Entry[]): string {
  const name = `context-${state.seq + 1}.json`;
  replaceFile(join(folder.dir, name), secrets.stringify({ through: state.seq, entries }));
  return name;
}

export function readCheckpoint(folder: SessionFolder, name: string): Entry[] | undefined {
  return (parseIfIntact(readText(join(folder.dir, win32.basename(name)))) as { entries: Entry[] } | undefined)?.entries;
}

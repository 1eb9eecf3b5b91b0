import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { BelayError, hasCode } from '#shared/errors.ts';
import { privateFile } from '../platform/disk.ts';
import type { SessionFolder } from './folder.ts';

interface FileLocks {
  /** Throws EAGAIN when someone else has the lock. A length of 0 is the whole file. */
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void;
  unlock(fd: number, offset: number, length: number): void;
}

// The package's own search for this file would add 6 ms to every start. Its version is pinned.
const locks: FileLocks = createRequire(import.meta.url)(
  `fs-native-extensions/prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`,
);

/** Admits one writer. The system holds the lock, so it ends with its process and no stale one is ever left. */
export function lockSession(folder: SessionFolder): () => void {
  const release = tryLockSession(folder);
  if (release) return release;
  throw new BelayError(
    'SessionLocked',
    `Session ${folder.id} is locked: another Belay window or command is working in it. Wait for that run, or stop it there.`,
  );
}

export function isLocked(folder: SessionFolder): boolean {
  const release = tryLockSession(folder);
  release?.();
  return !release;
}

function tryLockSession(folder: SessionFolder): (() => void) | undefined {
  // Windows refuses to lock a file that is open only for appending.
  const fd = openSync(join(folder.dir, 'run.lock'), 'a+', privateFile.mode);
  try {
    locks.tryLock(fd, 0, 0, true);
  } catch (error) {
    closeSync(fd);
    if (hasCode(error, 'EAGAIN')) return undefined;
    throw error;
  }
  return () => {
    // Closing is not enough: a child that is just being started shares the descriptor, and would keep the lock.
    locks.unlock(fd, 0, 0);
    closeSync(fd);
  };
}

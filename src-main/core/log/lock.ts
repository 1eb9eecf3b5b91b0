import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import { ifPresent, privateFile } from '../platform/disk.ts';
import { fileSystem } from '../platform/file-system-extensions.ts';
import type { SessionFolder } from './folder.ts';

// The only way to learn whether a lock is held is to try it, and a writer that came at that moment would be refused.
// So a writer holds two: `run.lock`, which only writers touch, and `presence.lock`, which readers may try.
// The system holds both, so they end with their process and no stale one is ever left.

/** Admits one writer, and returns the function that lets the next one in. */
export function lockSession(folder: SessionFolder): () => void {
  const unlock = tryLockFile(join(folder.dir, 'run.lock'));
  if (!unlock) {
    throw new BelayError(
      'SessionLocked',
      `Session ${folder.id} is locked: another Belay window or command is working in it, or has a job running. Wait for that, or stop it there.`,
    );
  }
  try {
    const presence = openLockFile(join(folder.dir, 'presence.lock'));
    // Only a reader can have this one now, and it lets go at once.
    fileSystem.waitForLockSync(presence);
    return () => {
      release(presence);
      unlock();
    };
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Locks a file, and returns the function that unlocks it. Undefined when someone else has the lock. */
export function tryLockFile(path: string): (() => void) | undefined {
  const fd = openLockFile(path);
  if (fileSystem.tryLock(fd)) return () => release(fd);
  closeSync(fd);
  return undefined;
}

/** Whether a writer has the session. It creates nothing, and never makes a writer fail. */
export function isLocked(folder: SessionFolder): boolean {
  const fd = ifPresent(() => openSync(join(folder.dir, 'presence.lock'), 'r'));
  if (fd === undefined) return false;
  const isFree = fileSystem.tryLock(fd, { shared: true });
  if (isFree) release(fd);
  else closeSync(fd);
  return !isFree;
}

function openLockFile(path: string): number {
  // Windows refuses to lock a file that is open only for appending.
  return openSync(path, 'a+', privateFile.mode);
}

function release(fd: number): void {
  // Closing is not enough: a child that is just being started shares the descriptor, and would keep the lock.
  fileSystem.unlock(fd);
  closeSync(fd);
}

import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock, unlock } from 'fs-native-extensions';
import { BelayError } from '#shared/errors.ts';
import { privateFile } from '../disk.ts';
import type { SessionFolder } from './folder.ts';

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
  const fd = openSync(join(folder.dir, 'run.lock'), 'a', privateFile.mode);
  if (!tryLock(fd)) return void closeSync(fd);
  return () => {
    // Closing is not enough: a child that is just being started shares the descriptor, and would keep the lock.
    unlock(fd);
    closeSync(fd);
  };
}

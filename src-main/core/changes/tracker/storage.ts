import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tryLockFile } from '../../log/lock.ts';
import { ifPresent, makePrivateFolder, whenReleased } from '../../platform/disk.ts';
import { sha256 } from '../../platform/text.ts';
import { Activities } from './activity.ts';

export const mirrorsCapBytes = 10e9;
const unusedAfterMs = 14 * 86_400_000;

export function mirrorDirOf(home: string, root: string): string {
  return join(home, 'mirrors', sha256(root).slice(0, 32));
}

export function measureMirrors(home: string): number {
  return listMirrors(home).reduce((sum, { bytes }) => sum + bytes, 0);
}

/** Clears the mirrors that have long been unused, and then the least recently used until all fit under the cap. */
export function clearUnusedMirrors(home: string, capBytes = mirrorsCapBytes): void {
  const mirrors = listMirrors(home).sort((a, b) => a.usedMs - b.usedMs);
  let total = mirrors.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { dir, bytes, usedMs } of mirrors) {
    if (bytes === 0 || (total <= capBytes && Date.now() - usedMs < unusedAfterMs)) continue;
    // The lock's file stays, or two processes could each lock one of their own.
    const unlock = tryLockFile(join(dir, 'lock'));
    try {
      if (!unlock || new Activities(dir).list().length > 0) continue;
      for (const name of readdirSync(dir))
        if (name !== 'lock') rmSync(join(dir, name), { maxRetries: 5, recursive: true });
      total -= bytes;
    } finally {
      unlock?.();
    }
  }
}

/** When a root has moved, its mirror follows if it alone holds what an interrupted command or a job destroyed. */
export function moveMirror(home: string, oldRoot: string, newRoot: string): void {
  const [from, to] = [mirrorDirOf(home, oldRoot), mirrorDirOf(home, newRoot)];
  const isNeeded = (dir: string): boolean => new Activities(dir).list().length > 0;
  if (existsSync(oldRoot) || !isNeeded(from)) return;
  makePrivateFolder(to);
  const unlocks = [from, to].map((dir) => tryLockFile(join(dir, 'lock')));
  try {
    if (!unlocks.every(Boolean) || isNeeded(to)) return;
    // The journal goes first and comes last, so that a crash never leaves it beside another mirror's pack.
    for (const name of ['journal', 'active']) rmSync(join(to, name), { maxRetries: 5, recursive: true, force: true });
    for (const name of ['pack', 'active', 'journal'])
      ifPresent(() => whenReleased(() => renameSync(join(from, name), join(to, name))));
  } finally {
    for (const unlock of unlocks) unlock?.();
  }
}

function listMirrors(home: string): { dir: string; bytes: number; usedMs: number }[] {
  const names = ifPresent(() => readdirSync(join(home, 'mirrors'))) ?? [];
  return names.map((name) => {
    const dir = join(home, 'mirrors', name);
    const [journal, pack, lock] = ['journal', 'pack', 'lock'].map((file) => ifPresent(() => statSync(join(dir, file))));
    return { dir, bytes: (journal?.size ?? 0) + (pack?.size ?? 0), usedMs: lock?.mtimeMs ?? 0 };
  });
}

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { realPath } from '../../platform/real-path.ts';
import { isInside } from '../../workspace/paths.ts';
import { maxCopyBytes } from '../copies.ts';

export interface TrackerLimits {
  maxFileBytes: number;
  /** What one mirror may hold of the root as it is now. With older versions it may grow to twice that. */
  maxBytes: number;
  maxEntries: number;
}

export const defaultLimits: TrackerLimits = { maxFileBytes: maxCopyBytes, maxBytes: 2e9, maxEntries: 250_000 };

/** The root as a whole cannot be tracked. The message says why. */
export class NotCovered extends Error {}

export function holdsHome(root: string): boolean {
  return isInside(root, realPath(homedir()));
}

/** What Git, Mercurial, Subversion and Jujutsu keep in their folders. */
const repositoryContents = [['HEAD', 'objects', 'refs'], ['requires', 'store'], ['wc.db'], ['repo/op_store']];

/** Whether a folder is a `.git` or the like under any name, as after `mv .git .git-old`. */
export function holdsHistory(folder: string): boolean {
  return repositoryContents.some((names) => names.every((name) => existsSync(join(folder, name))));
}

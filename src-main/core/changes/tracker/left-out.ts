import { homedir } from 'node:os';
import { isInside } from '../../workspace/paths.ts';
import { realPath } from '../../workspace/user-file.ts';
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

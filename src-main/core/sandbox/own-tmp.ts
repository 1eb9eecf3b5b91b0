import { join } from 'node:path';
import type { Mount } from './mounts.ts';

/** A place in a session's own `/tmp`, as the machine names it. `root` has no links, and `path` may. */
export interface InOwnTmp {
  root: string;
  path: string;
}

/** What a session's commands see as `/tmp` on Linux. */
export function ownTmp(session: string): string {
  return join(session, 'tmp');
}

/** The folders such as `/tmp/a` that lead to a mount such as `/tmp/a/b`. They are no part of the own `/tmp`. */
export function topsInTmp(mounts: Mount[]): string[] {
  return [...new Set(mounts.flatMap(({ path }) => /^\/tmp\/[^/]+/.exec(path)?.[0] ?? []))];
}

import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isInside } from '../workspace/paths.ts';
import { resolved } from './mounts.ts';

/** What a session's commands see as `/tmp` on Linux. */
export function ownTmp(session: string): string {
  return join(session, 'tmp');
}

/** The file that a confined command made at `path`, unless it is a link that leads out or the machine has a newer one. */
export function madeInOwnTmp(session: string, path: string): string | undefined {
  const root = isInside('/tmp', path) && resolved(ownTmp(session));
  const file = root && resolved(join(root, relative('/tmp', path)));
  if (!root || !file || !isInside(root, file)) return undefined;
  const own = statSync(file);
  return own.isFile() && !(resolved(path) && statSync(path).mtimeMs > own.mtimeMs) ? file : undefined;
}

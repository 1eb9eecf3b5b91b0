import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Some systems forbid the namespaces that bubblewrap needs. */
export const bubblewrapWorks =
  process.platform === 'linux' &&
  spawnSync('bwrap', '--unshare-all --ro-bind / / --dev /dev --proc /proc true'.split(' ')).status === 0;

/** Where the shell's tests run. */
export const places = [
  { place: 'on the machine', sandboxed: false, possible: true },
  { place: 'inside bubblewrap', sandboxed: true, possible: bubblewrapWorks },
];

/** The ids, as the sandbox knows them, of the living processes that work in its workspace. */
export function idsInside(workspace: string) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(workspace)) return [];
      return Number(/^NSpid:.*\s(\d+)$/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    } catch {
      // It is no process, has ended, or is someone else's.
      return [];
    }
  });
}

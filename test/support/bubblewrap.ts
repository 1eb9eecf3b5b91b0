import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';

/** A plain sandbox with its own /dev, /tmp, network and process ids, in which only the workspace can be written. */
export function bubblewrap(workspace: string) {
  const node = dirname(process.execPath);
  return [
    ...'bwrap --unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp'.split(
      ' ',
    ),
    ...['--ro-bind', node, node, '--bind', workspace, workspace],
  ];
}

const works = process.platform === 'linux' && spawnSync('bwrap', [...bubblewrap('/usr').slice(1), 'true']).status === 0;

/** Where the shell's tests run. Some systems forbid the namespaces that bubblewrap needs. */
export const places = [
  { place: 'on the machine', sandboxed: false, possible: true },
  { place: 'inside bubblewrap', sandboxed: true, possible: works },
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

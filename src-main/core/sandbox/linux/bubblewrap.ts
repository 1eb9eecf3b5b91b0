import { readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { Wrapper } from '../../shell/place.ts';
import { entryAt, hide, inOrder, type Mount, mountAt, read, resolved } from '../mounts.ts';
import { topsInTmp } from '../own-tmp.ts';
import type { Gateway, SystemSandbox } from '../system.ts';
import { bridgeSockets, bridgeSource } from './bridge.ts';
import { Loopback, proxyPortInside } from './loopback.ts';

/** All else is absent: other projects wherever they are, and the sockets in /run, /var and /tmp. */
const systemFolders = `/usr /etc /opt /bin /sbin /lib /lib32 /lib64 /libx32 /sys /snap /nix/store /gnu/store
  /run/current-system /var/lib/dpkg /var/lib/rpm /var/cache/fontconfig /home/linuxbrew`.split(/\s+/);
/** The options come through this socket, so that `pgrep -f` does not find every path among them. */
const optionsSocket = 25;
const { inward, outward } = bridgeSockets;
/** The sockets are closed in a step of their own, because bash 3.2 passes on copies of what `exec PROGRAM` closes. */
const startBridge = `/usr/bin/env -i ELECTRON_RUN_AS_NODE=1 "$1" -e "$BELAY_BRIDGE" </dev/null >/dev/null 20>&- 21>&- &
unset BELAY_BRIDGE; shift; exec ${inward}>&- ${outward}>&-; exec "$@"`;

/** The sandbox on Linux. It uses nothing that bubblewrap 0.8 lacks. */
export class Bubblewrap implements SystemSandbox {
  readonly mounts = systemFolders.map(read).filter(({ path }) => entryAt(path));
  readonly temporary: Mount & { source: string };
  readonly #programs: { bwrap: string; bash: string };
  readonly #gateway: Gateway;
  readonly #loopbacks = new Set<Loopback>();
  #lostBridges = 0;

  constructor(programs: { bwrap: string; bash: string }, temporary: string, gateway: Gateway) {
    this.#programs = programs;
    this.#gateway = gateway;
    this.temporary = { path: '/tmp', access: 'write', source: temporary };
  }

  async proxyPort(): Promise<number> {
    return proxyPortInside;
  }

  revision(): string {
    return String(this.#lostBridges);
  }

  async ports(): Promise<number[]> {
    await Promise.allSettled([...this.#loopbacks].map((loopback) => loopback.sync()));
    return [...new Set([...this.#loopbacks].flatMap(({ ports }) => ports))];
  }

  async wrap(mounts: Mount[]): Promise<Wrapper> {
    const { bwrap, bash } = this.#programs;
    const options = ['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL', ...this.#mountOptions(mounts)];
    return {
      words: [bwrap, '--args', String(optionsSocket), bash, '--norc', '-c', startBridge, 'bash', process.execPath],
      variables: { BELAY_BRIDGE: bridgeSource },
      sockets: [inward, outward, optionsSocket],
      attach: async (child) => {
        const socket = (child.stdio as unknown[])[optionsSocket] as Duplex;
        socket.on('error', () => socket.destroy()).end(options.map((option) => `${option}\0`).join(''));
        socket.resume();
        const loopback = new Loopback(child, this.#gateway, () => {
          this.#loopbacks.delete(loopback);
          // A sandbox that outlives its bridge has no network any more.
          const noteLoss = (): unknown => child.exitCode === null && !child.signalCode && this.#lostBridges++;
          setTimeout(noteLoss, 50).unref();
        });
        this.#loopbacks.add(loopback);
        await loopback.sync();
      },
    };
  }

  #mountOptions(given: Mount[]): string[] {
    const { source } = this.temporary;
    // The folders that lead to /tmp/a/b are made read-only, or a write to /tmp/a would seem to succeed.
    const tops = topsInTmp(given);
    // Bubblewrap would follow a link that a command has left there.
    for (const top of tops.map((path) => join(source, path.slice('/tmp'.length)))) {
      if (entryAt(top)?.isSymbolicLink()) rmSync(top);
    }
    const mounts = inOrder([...tops.map(hide), { ...this.temporary, path: '/var/tmp' }, ...given]);
    const options = ['--dev', '/dev', '--proc', '/proc'];
    const emptied = ['/'];
    for (const [index, { path, access, source = path }] of mounts.entries()) {
      const entry = entryAt(source);
      const around = mountAt(mounts.slice(0, index), path);
      const isShown = (around?.access ?? 'hide') !== 'hide';
      // A parked shell starts again with its old mounts, whose files may be gone by now, or have become links.
      if (
        access !== 'hide' &&
        (!entry || (around?.access === 'write' && !around.source && resolved(source) !== source))
      )
        continue;
      if (access === 'hide' && !entry?.isFile()) {
        if (isShown && !entry && !tops.includes(path)) continue;
        options.push('--tmpfs', path);
        emptied.push(path);
      } else if (access === 'hide') options.push('--ro-bind', '/dev/null', path);
      else if (entry?.isSymbolicLink() && systemFolders.includes(path))
        options.push('--symlink', readlinkSync(path), path);
      else options.push(access === 'write' ? '--bind' : '--ro-bind', source, path);
    }
    return [...options, ...emptied.flatMap((path) => ['--remount-ro', path])];
  }
}

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus, networkInterfaces, totalmem, type } from 'node:os';
import { ifPresent } from '#core/platform/disk.ts';

const procFile = (path: string) => ifPresent(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';

/** The sum of each living process's own peak of resident memory. It is 0 where there is no /proc. */
export function treePeakBytes(pid: number): number {
  const threads = ifPresent(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap((thread) => procFile(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  const ownKb = Number(/VmHWM:\s*(\d+)/.exec(procFile(`${pid}/status`))?.[1] ?? 0);
  return children.reduce((sum, child) => sum + treePeakBytes(Number(child)), ownKb * 1024);
}

/** The processor time of all the children that have ended, and of theirs. */
export function childrenCpuMs() {
  const [user = 0, system = 0] = procFile('self/stat').split(' ').slice(15, 17).map(Number);
  return (user + system) * 10;
}

export const hasOnlyLoopback = () =>
  Object.values(networkInterfaces()).every((addresses) => addresses?.every(({ internal }) => internal));

/** Runs this program again in a network namespace that has only loopback. Returns nothing where there can be none. */
export function rerunWithoutNetwork(): number | undefined {
  const isolate = [
    '--net',
    '--map-root-user',
    'sh',
    '-c',
    'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"',
    'sh',
  ];
  if (spawnSync('unshare', [...isolate, 'true']).status !== 0) return undefined;
  const { status } = spawnSync('unshare', [...isolate, ...process.argv], { stdio: 'inherit' });
  return status ?? 1;
}

export const describeMachine = () =>
  `${type()}, ${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}`;

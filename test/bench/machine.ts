import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { availableParallelism, cpus, networkInterfaces, totalmem, type } from 'node:os';
import { ifPresent, ifReadable } from '#core/platform/disk.ts';

const procFile = (path: string) => ifPresent(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';

function processesUnder(pid: number): { program?: string; peak: number; mapped: number }[] {
  const threads = ifPresent(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap((thread) => procFile(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  const status = procFile(`${pid}/status`);
  const bytes = (field: string) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) * 1024;
  const program = ifReadable(() => readlinkSync(`/proc/${pid}/exe`));
  return [{ program, peak: bytes('VmHWM'), mapped: bytes('RssFile') }, ...children.map(Number).flatMap(processesUnder)];
}

/**
 * The sum of each living process's own peak of resident memory, which is 0 where there is no /proc. Processes of one
 * program share its code, and `unsharedBytes` counts that once.
 */
export function treeMemory(pid: number) {
  const processes = processesUnder(pid).sort((a, b) => b.mapped - a.mapped);
  const repeats = processes.filter(({ program }, index) => processes.findIndex((p) => p.program === program) < index);
  const peakBytes = processes.reduce((sum, { peak }) => sum + peak, 0);
  return { peakBytes, unsharedBytes: repeats.reduce((rest, { mapped }) => rest - mapped, peakBytes) };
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

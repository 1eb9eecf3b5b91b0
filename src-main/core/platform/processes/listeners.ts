import { readdir, readFile } from 'node:fs/promises';
import { runProgram } from './launch.ts';
import { openFile } from './process-table.ts';

// Who listens at which TCP port of this machine.

interface Listener {
  pid: number;
  port: number;
}

/** Those of the given processes, or of all. */
export async function listeningPorts(pids?: number[]): Promise<number[]> {
  if (process.platform === 'linux') return linuxPorts(pids);
  const listeners = await (process.platform === 'win32' ? windowsListeners() : macListeners());
  return listeners.flatMap(({ pid, port }) => (!pids || pids.includes(pid) ? port : []));
}

export async function macListeners(): Promise<Listener[]> {
  const listing = await runProgram('/usr/sbin/lsof', ['-nP', '-iTCP', '-sTCP:LISTEN', '-Fpn'], { cwd: '/' });
  // `p412\nf5\nn127.0.0.1:3000\n` is process 412, listening at port 3000.
  return `${listing.stdout}`.split(/^p/m).flatMap((entry) => {
    const pid = Number.parseInt(entry, 10);
    return [...entry.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => ({ pid, port: Number(port) }));
  });
}

/** The rows of /proc/net/tcp and tcp6. Where IPv6 is switched off, its table is missing. */
export async function linuxSocketTable(): Promise<string> {
  const tables = ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => ''));
  return (await Promise.all(tables)).join('');
}

async function linuxPorts(pids?: number[]): Promise<number[]> {
  const open = new Set<string>();
  for (const pid of pids ?? []) {
    // The process may have ended meanwhile.
    for (const fd of await readdir(`/proc/${pid}/fd`).catch(() => [])) open.add(openFile(pid, Number(fd)));
  }
  // `0: 0100007F:0BB8 00000000:0000 0A 0:0 00:0 0 1000 0 8812` is socket 8812, listening at port 3000.
  const rows = (await linuxSocketTable()).matchAll(/^\s*\d+: \w+:(\w{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm);
  return [...rows].flatMap(([, port = '', inode]) =>
    !pids || open.has(`socket:[${inode}]`) ? Number.parseInt(port, 16) : [],
  );
}

async function windowsListeners(): Promise<Listener[]> {
  const listing = await runProgram('netstat.exe', ['-ano'], { cwd: '/' });
  // `TCP  127.0.0.1:3000  0.0.0.0:0  LISTENING  412`. The state is translated, so the remote port 0 has to tell.
  const rows = `${listing.stdout}`.matchAll(/^\s*TCP +\S+:(\d+) +\S+:0 .* (\d+)\s*$/gm);
  return [...rows].map(([, port, pid]) => ({ pid: Number(pid), port: Number(port) }));
}

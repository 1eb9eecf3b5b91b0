import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { hasCode } from '#shared/errors.ts';

/** Process ids are reused, so an id names a process only together with its start time. */
export interface ProcessIdentity {
  pid: number;
  start: string;
}

export interface ProcessRow extends ProcessIdentity {
  parent: number;
  /** The leader of its session, or on macOS of its process group. It outlasts the loss of a parent. */
  leader: number;
  command(): string;
  /** Whether it was started with this `NAME=value` in its environment. Windows does not tell. */
  hasMarker(marker: string): boolean;
}

/** Every living process, or only the one with this id. */
export function processTable(pid?: number): ProcessRow[] {
  if (process.platform === 'win32') return windowsTable().filter((row) => !pid || row.pid === pid);
  if (process.platform !== 'linux') return psTable().filter((row) => !pid || row.pid === pid);
  return (pid ? [pid] : readdirSync('/proc').map(Number).filter(Boolean)).flatMap(linuxRow);
}

export function identify(pid: number): ProcessIdentity | undefined {
  const [row] = processTable(pid);
  return row && { pid, start: row.start };
}

export function isSame(one: ProcessIdentity, other: ProcessIdentity): boolean {
  return one.pid === other.pid && one.start === other.start;
}

/** Where a process's file descriptor leads. Only Linux tells. */
export function openFile(pid: number, fd: number): string {
  return ifVisible(() => readlinkSync(`/proc/${pid}/fd/${fd}`));
}

/** Whether the process is blocked in a `read` of this terminal. Only Linux tells. */
export function isReading(pid: number, terminal: string): boolean {
  const [call, fd] = procFile(pid, 'syscall').split(' ');
  return call === (process.arch === 'x64' ? '0' : '63') && [terminal, '/dev/tty'].includes(openFile(pid, Number(fd)));
}

function linuxRow(pid: number): ProcessRow[] {
  const stat = procFile(pid, 'stat');
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(') ') + 2).split(' ');
  const [state, parent, , session] = fields;
  const start = fields[19];
  if (!start || state === 'Z') return [];
  return [
    {
      pid,
      start,
      parent: Number(parent),
      leader: Number(session),
      command: () => procFile(pid, 'cmdline').replaceAll('\0', ' ').trim(),
      hasMarker: (marker) => procFile(pid, 'environ').split('\0').includes(marker),
    },
  ];
}

function procFile(pid: number, name: string): string {
  return ifVisible(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
}

/** A process may end at any moment, or belong to someone else. */
function ifVisible(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

function psTable(): ProcessRow[] {
  // -E appends each process's environment to its command.
  const listing = output('/bin/ps', ['-axwwE', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command=']);
  const rows = listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +\w+ +\w+ +(\d+) +([\d:]+) +\d+ +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, day, time, rest = '']) => ({
    pid: Number(pid),
    start: `${day}-${time}`,
    parent: Number(parent),
    leader: Number(group),
    command: () => rest.replace(/ [A-Za-z_]\w*=.*/, ''),
    hasMarker: (marker) => rest.split(' ').includes(marker),
  }));
}

function windowsTable(): ProcessRow[] {
  const query =
    "Get-CimInstance Win32_Process | ? CreationDate | % { $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), $_.CommandLine -join ' ' }";
  const listing = output('powershell.exe', ['-NoProfile', '-NonInteractive', '-Command', query]);
  const rows = [...listing.matchAll(/^(\d+) (\d+) (\d+) (.*)$/gm)];
  const starts = new Map(rows.map(([, pid, , start]) => [pid, Number(start)]));
  return rows.map(([, pid, parent, start = '', command = '']) => ({
    pid: Number(pid),
    start,
    // Windows keeps a dead parent's id, which a younger process may have taken.
    parent: (starts.get(parent) ?? 0) > Number(start) ? 0 : Number(parent),
    leader: 0,
    command: () => command,
    hasMarker: () => false,
  }));
}

function output(program: string, args: string[]): string {
  const env = { LC_ALL: 'C', PATH: process.env.PATH };
  return execFileSync(program, args, { env, encoding: 'utf8', maxBuffer: 256e6, windowsHide: true });
}

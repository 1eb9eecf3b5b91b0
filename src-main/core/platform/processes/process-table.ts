import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { promisify } from 'node:util';
import { hasCode } from '#shared/errors.ts';
import { windowsProgram } from './programs.ts';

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
export async function processTable(pid?: number): Promise<ProcessRow[]> {
  if (process.platform === 'linux') return (pid ? [pid] : linuxIds()).flatMap(linuxRow);
  const table = await (process.platform === 'win32' ? windowsTable() : psTable(pid));
  return table.filter((row) => !pid || row.pid === pid);
}

/** Returns a way to list only the processes that start from now on. It gives undefined where that is no quicker. */
export function watchForNewProcesses(): () => ProcessRow[] | undefined {
  if (process.platform !== 'linux') return () => undefined;
  const before = new Set(linuxIds());
  return () => linuxIds().flatMap((pid) => (before.has(pid) ? [] : linuxRow(pid)));
}

/** Quick enough to ask often. Outside Linux it goes by the id alone, and so it does when no start is given. */
export function isRunning({ pid, start }: { pid: number; start?: string }): boolean {
  if (process.platform === 'linux') return linuxRow(pid).some((row) => !start || row.start === start);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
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

function linuxIds(): number[] {
  return readdirSync('/proc').map(Number).filter(Boolean);
}

function linuxRow(pid: number): ProcessRow[] {
  const stat = procFile(pid, 'stat');
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(') ') + 2).split(' ');
  const [state, parent, , session] = fields;
  const start = fields[19];
  if (!start || state === 'Z') return [];
  let variables: string[] | undefined;
  return [
    {
      pid,
      start,
      parent: Number(parent),
      leader: Number(session),
      command: () => procFile(pid, 'cmdline').replaceAll('\0', ' ').trim(),
      hasMarker: (marker) => {
        variables ??= procFile(pid, 'environ').split('\0');
        return variables.includes(marker);
      },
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

async function psTable(only?: number): Promise<ProcessRow[]> {
  // With no process to list, ps fails, so a single one is asked for together with our own.
  const selection = only ? ['-p', `${only},${process.pid}`] : ['-ax'];
  // -E appends each process's environment to its command.
  const listing = await output('/bin/ps', [...selection, '-wwE', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command=']);
  // Such as `  812   640   812 S+   Mon Jan  4 09:15:02 2027 sleep 60 HOME=/Users/me`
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

async function windowsTable(): Promise<ProcessRow[]> {
  const query =
    "Get-CimInstance Win32_Process | ? CreationDate | % { $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), $_.CommandLine -join ' ' }";
  const listing = await output(windowsProgram('powershell.exe'), ['-NoProfile', '-NonInteractive', '-Command', query]);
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

/** Not through the launcher, which itself needs the table. */
async function output(program: string, args: string[]): Promise<string> {
  const env = { LC_ALL: 'C', PATH: process.env.PATH };
  return (await promisify(execFile)(program, args, { env, maxBuffer: 256e6, windowsHide: true })).stdout;
}

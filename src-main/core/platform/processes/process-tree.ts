import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '#shared/errors.ts';
import { isSame, type ProcessRow, processTable } from './process-table.ts';

const graceMs = 600;

/** The processes that `isRoot` picks, with all their descendants. */
export function findTree(isRoot: (row: ProcessRow) => boolean): ProcessRow[] {
  const table = processTable().filter(({ pid }) => pid !== process.pid);
  const found = new Set(table.filter(isRoot));
  // A set's iterator also visits what is added on the way.
  for (const { pid } of found) for (const row of table) if (row.parent === pid) found.add(row);
  return [...found];
}

/** Asks the tree to end, so that it can remove its lock files, and then kills what is left of it. */
export async function endTree(isRoot: (row: ProcessRow) => boolean): Promise<void> {
  let tree = findTree(isRoot);
  const remaining = (): ProcessRow[] => findTree((row) => tree.some((known) => isSame(known, row)) || isRoot(row));
  for (const { pid } of tree) sendSignal(pid, 'SIGTERM');
  // Nothing announces the end of a process that is not our own child, so this has to look.
  const deadline = Date.now() + graceMs;
  for (let waitMs = 5; tree.length > 0 && Date.now() < deadline; waitMs = Math.min(waitMs * 2, 100)) {
    await delay(waitMs);
    tree = remaining();
  }
  // A process may fork between a look and the kill.
  for (let round = 0; tree.length > 0 && round < 5; round++) {
    for (const { pid } of tree) sendSignal(pid, 'SIGKILL');
    await delay(10);
    tree = remaining();
  }
}

/** Ends a child of ours and its descendants. If it was started `detached`, that includes those it orphaned. */
export function endProcessTree(pid: number): Promise<void> {
  if (process.platform === 'win32') {
    // Listing processes is slow there. The only failure to expect is that the process has already ended.
    return new Promise((resolve) =>
      execFile('taskkill.exe', ['/T', '/F', '/PID', `${pid}`], { windowsHide: true }, () => resolve()),
    );
  }
  return endTree((row) => (row.pid === pid && row.parent === process.pid) || row.leader === pid);
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    // It has ended already, or runs as another user.
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}

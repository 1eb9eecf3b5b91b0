import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '#shared/errors.ts';
import { isSame, type ProcessRow, processTable } from './process-table.ts';
import { windowsProgram } from './programs.ts';

const graceMs = 600;

type IsRoot = (row: ProcessRow) => boolean;

/** The processes that `isRoot` picks, with all their descendants. */
export async function findTree(isRoot: IsRoot): Promise<ProcessRow[]> {
  return treeIn(await processTable(), isRoot);
}

export function treeIn(table: ProcessRow[], isRoot: IsRoot): ProcessRow[] {
  const found = new Set(table.filter((row) => row.pid !== process.pid && isRoot(row)));
  // A set's iterator also visits what is added on the way.
  for (const { pid } of found)
    for (const row of table) if (row.parent === pid && row.pid !== process.pid) found.add(row);
  return [...found];
}

export function endTree(isRoot: IsRoot): Promise<void> {
  // A descendant is remembered, because it cannot be traced once its parent has ended.
  let tree: ProcessRow[] = [];
  return endAll(async () => {
    tree = await findTree((row) => tree.some((known) => isSame(known, row)) || isRoot(row));
    return tree;
  });
}

/** Asks the processes to end, so that they can remove their lock files, and then kills what is left of them. */
export async function endAll(remaining: () => Promise<ProcessRow[]>): Promise<void> {
  let tree = await remaining();
  for (const { pid } of tree) sendSignal(pid, 'SIGTERM');
  // Nothing announces the end of a process that is not our own child, so this has to look.
  const deadline = Date.now() + graceMs;
  for (let waitMs = 5; tree.length > 0 && Date.now() < deadline; waitMs = Math.min(waitMs * 2, 100)) {
    await delay(waitMs);
    tree = await remaining();
  }
  // A process may fork between a look and the kill.
  for (let round = 0; tree.length > 0 && round < 5; round++) {
    for (const { pid } of tree) sendSignal(pid, 'SIGKILL');
    await delay(10);
    tree = await remaining();
  }
}

/** Ends a child of ours and its descendants. If it was started `detached`, that includes those it orphaned. */
export function endProcessTree(pid: number): Promise<void> {
  if (process.platform === 'win32') {
    // Listing processes is slow there.
    return new Promise((resolve) => {
      execFile(windowsProgram('taskkill.exe'), ['/T', '/F', '/PID', `${pid}`], { windowsHide: true }, (error) => {
        // 128 means that it has ended already. Where taskkill is blocked or broken, the child itself still has to end.
        if (error && error.code !== 128) sendSignal(pid, 'SIGKILL');
        resolve();
      });
    });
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

import type { Receipt } from '../events/index.ts';
import { oneLine } from '../format.ts';
import { listSome } from '../session/describe-changes.ts';
import { caveats, checksOf, lastRuns, onlyLooks } from '../session/receipt.ts';

const namedFiles = 50;

/** A receipt as lines of plain text. */
export function describeReceipt(receipt: Receipt | undefined): string[] {
  if (!receipt) return [];
  const { files, command_files, left_out, users_committed, untracked } = receipt;
  const names = files.map(({ path, status, added, removed }) => {
    if (status === 'deleted' || status === 'renamed') return `${path} (${status})`;
    return added + removed > 0 ? `${path} +${added} -${removed}` : path;
  });
  const runs = lastRuns(receipt).filter(({ command }) => checksOf(receipt).length > 0 || !onlyLooks(command));
  const label = runs.length > 1 ? 'Check' : checksOf(receipt).length > 0 ? 'Last check' : 'Last command';
  return [
    ...(files.length > 0 ? [`Changed: ${listSome(names, namedFiles)}`] : []),
    ...(command_files ? [`Changed while commands ran: ${listSome(command_files, namedFiles)}`] : []),
    ...(left_out ? [`Changed, with no copy for undo: ${listSome(left_out, namedFiles)}`] : []),
    ...(users_committed ? [`Committed, and held work of yours: ${listSome(users_committed, namedFiles)}`] : []),
    ...runs.map(({ command, status, exit_code, stopped }) => {
      const state = stopped ? 'stopped' : status;
      const outcome = exit_code === null || status === 'running' ? state : `exit code ${exit_code}`;
      const isInPipeline = status === 'error' && exit_code === 0;
      return `${label}: ${oneLine(command, 120)} (${isInPipeline ? 'failed in a pipeline' : outcome})`;
    }),
    ...caveats(receipt),
    ...(untracked ? [untracked] : []),
  ];
}

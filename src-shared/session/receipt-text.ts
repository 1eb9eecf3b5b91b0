import type { Receipt } from '../events/index.ts';
import { oneLine } from '../format.ts';
import { caveats } from './receipt.ts';

/** A receipt as lines of plain text. */
export function describeReceipt(receipt: Receipt | undefined): string[] {
  if (!receipt) return [];
  const { files, command_files, check } = receipt;
  const outcome =
    check && (check.exit_code === null || check.status === 'running' ? check.status : `exit code ${check.exit_code}`);
  return [
    ...(files.length > 0
      ? [`Changed: ${files.map(({ path, added, removed }) => `${path} +${added} -${removed}`).join(', ')}`]
      : []),
    ...(command_files ? [`Changed while commands ran: ${oneLine(command_files.join(', '), 1000)}`] : []),
    ...(check ? [`Last ${check.is_check ? 'check' : 'command'}: ${oneLine(check.command, 120)} (${outcome})`] : []),
    ...caveats(receipt),
  ];
}

import type { Receipt, SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { caveats } from '#shared/session/receipt.ts';
import { readEvents } from '../log/log-reader.ts';
import type { Belay } from '../runtime/belay.ts';

/** The conversation and one line for each call. It is made from the log alone, which is masked. */
export function exportMarkdown(belay: Belay, id: string): string {
  const { title, workspace } = belay.state(id);
  let markdown = `# ${title}\n\nWorkspace: ${code(workspace)}\n`;
  for (const event of readEvents(belay.store.folder(id))) markdown += describe(event);
  // A key may have been configured after it was logged.
  return belay.secrets.redact(markdown);
}

function describe({ kind, data }: SessionEvent): string {
  switch (kind) {
    case 'user':
      return `\n## You\n\n${[data.text, ...(data.attachments ?? []).map(({ name }) => `Attached: ${code(name)}`)].join('\n\n')}\n\n`;
    case 'reply':
      return data.text ? `\n${data.text}\n\n` : '';
    case 'tool_finished':
      return `- ${data.tool} ${code(data.target)}: ${data.status}${typeof data.exit_code === 'number' ? `, exit code ${data.exit_code}` : ''}\n`;
    case 'call_skipped':
      return `- ${data.tool} ${code(data.target)}: ${data.reason.replace('_', ' ')}\n`;
    case 'tool_uncertain':
      return `- ${data.tool} ${code(data.target ?? '')}: interrupted, outcome unknown\n`;
    case 'undo':
      return `- You restored ${data.changes.map(({ path }) => code(path)).join(', ')}\n`;
    case 'final':
      return `\n## Belay\n\n${data.summary}\n${describeReceipt(data.receipt)
        .map((line) => `\n> ${line}\n`)
        .join('')}`;
    case 'error':
      return `\n> Error: ${oneLine(data.message, 1000)}\n\n`;
    case 'stopped':
      return '\n> Stopped.\n\n';
    default:
      return '';
  }
}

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

function code(text: string): string {
  const line = oneLine(text, 200);
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return line && (fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``);
}

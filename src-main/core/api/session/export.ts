import type { SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { type Call, callsIn } from '#shared/session/calls.ts';
import { describeReceipt } from '#shared/wording/receipt.ts';
import { readEvents } from '../../log/log-reader.ts';
import type { Belay } from '../../runtime/belay.ts';

const outcomes: Partial<Record<Call['state'], string>> = {
  ran: 'ok',
  failed: 'error',
  approval: 'needs approval',
  running: 'no ending on record',
  unknown: 'interrupted, outcome unknown',
};

/** The conversation and one line for each call. It is made from the log alone, which is masked. */
export function exportMarkdown(belay: Belay, id: string): string {
  const { title, workspace } = belay.state(id);
  let markdown = `# ${title}\n\nWorkspace: ${code(workspace)}\n`;
  const folder = belay.store.folder(id);
  const calls = new Map<number, string>();
  // The calls of one reply share its seq until they start.
  for (const call of callsIn(readEvents(folder))) calls.set(call.seq, (calls.get(call.seq) ?? '') + describeCall(call));
  for (const event of readEvents(folder)) markdown += describe(event) + (calls.get(event.seq) ?? '');
  // A key may have been configured after it was logged.
  return belay.secrets.redact(markdown);
}

function describe({ kind, data }: SessionEvent): string {
  switch (kind) {
    case 'user':
      return `\n## You\n\n${[data.text, ...(data.attachments ?? []).map(({ name }) => `Attached: ${code(name)}`)].join('\n\n')}\n\n`;
    case 'reply':
      return data.text ? `\n${data.text}\n\n` : '';
    case 'reply_cut':
      return data.text ? `\n${data.text}\n\n> The reply was cut off here.\n\n` : '';
    case 'pin_added':
      return `- You pinned a rule: ${indented(data.text)}\n`;
    case 'plan_approved':
      return data.edited ? `\n## You approved this plan\n\n${data.text}\n\n` : '\n> You approved the plan.\n\n';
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

function describeCall(call: Call): string {
  const { tool, target, state, exitCode, userNote } = call;
  const exit = typeof exitCode === 'number' ? `, exit code ${exitCode}` : '';
  const note = userNote ? `. Your note: ${indented(userNote)}` : '';
  // The agent's own note, and the evidence about an interrupted call, are told nowhere else.
  const detail = (tool === 'note' && state === 'ran') || state === 'unknown' ? call.text : '';
  const line = `- ${tool} ${code(target)}: ${outcomes[state] ?? state.replaceAll('_', ' ')}${exit}${note}\n`;
  return detail ? `${line}\n  ${indented(detail.replace(/^/gm, '> '))}\n\n` : line;
}

/** Keeps text of several lines inside its list item. */
function indented(text: string): string {
  return text.replaceAll('\n', '\n  ');
}

function code(text: string): string {
  const line = oneLine(text, 200);
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return line && (fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``);
}

import type { EventOf, Receipt } from '../events/index.ts';
import { checkIn } from './check-command.ts';

export function emptyReceipt(): Receipt {
  return { files: [], edited_since_check: false };
}

export function noteCommandStart(receipt: Receipt, { data }: EventOf<'tool_started'>): void {
  const kind = data.check ? 'plain' : checkIn(data.target);
  if (kind === 'none' && receipt.check?.is_check) return;
  receipt.check = {
    call_id: data.call_id,
    command: data.target,
    status: 'running',
    exit_code: null,
    is_check: kind !== 'none',
    ...(kind === 'hidden' && { exit_code_hidden: true }),
  };
  receipt.edited_since_check = false;
}

export function noteResult(receipt: Receipt, { data }: EventOf<'tool_finished'>): void {
  if (data.note === undefined) receipt.last_call = data.status;
  if (receipt.check?.call_id === (data.continues ?? data.call_id)) {
    receipt.check.status = data.job ? 'running' : data.status;
    receipt.check.exit_code = data.exit_code ?? null;
  }
  if (!data.change) return;
  const { path, added, removed } = data.change;
  const file = receipt.files.find((known) => known.path === path);
  if (file) Object.assign(file, { added: file.added + added, removed: file.removed + removed });
  else receipt.files.push({ path, added, removed });
  receipt.edited_since_check = true;
}

export function noteCommandEnd(receipt: Receipt, { data }: EventOf<'command_ended'>): void {
  const status = data.exit_code === 0 ? 'ok' : 'error';
  if (receipt.last_call === 'running') receipt.last_call = status;
  if (receipt.check?.call_id === data.call_id) Object.assign(receipt.check, { status, exit_code: data.exit_code });
}

export function noteUncertain(receipt: Receipt, callId: string): void {
  receipt.last_call = 'unknown';
  if (receipt.check?.call_id === callId) receipt.check.status = 'unknown';
}

/** Why the run is not a plain success. Empty when it is one. */
export function caveats({ files, command_files = [], check, edited_since_check, last_call }: Receipt): string[] {
  const outcomes = { error: 'failed', running: 'was still running', unknown: 'has an unknown outcome' };
  const found: string[] = [];
  if (check?.is_check && check.status !== 'ok') found.push(`The last check ${outcomes[check.status]}.`);
  else if (last_call && last_call !== 'ok') found.push(`The last call ${outcomes[last_call]}.`);
  if (check?.exit_code_hidden && check.status === 'ok')
    found.push('The exit code is that of a command after the check.');
  if (files.length + command_files.length > 0 && !check?.is_check) found.push('Files changed and no check was run.');
  else if (check?.is_check && edited_since_check) found.push('Files changed after the last check.');
  return found;
}

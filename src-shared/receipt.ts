import type { EventOf, Receipt } from './events.ts';

const checkWords =
  /(?<![a-z])(tests?|specs?|check|lint|build|verify|tsc|pytest|unittest|jest|vitest|mocha|eslint|mypy|ruff|clippy|rspec|ctest|make)(?![a-z])/;
const lookingOnly = /^(cat|ls|rg|grep|find|head|tail|sed|wc|git|echo|mkdir|rm|mv|cp)\s[^;&\n]*$/;

export function emptyReceipt(): Receipt {
  return { files: [], edited_since_check: false };
}

export function noteCommandStart(receipt: Receipt, { data }: EventOf<'tool_started'>): void {
  const isCheck = data.check === true || (checkWords.test(data.target) && !lookingOnly.test(data.target));
  if (!isCheck && receipt.check?.is_check) return;
  receipt.check = {
    call_id: data.call_id,
    command: data.target,
    status: 'running',
    exit_code: null,
    is_check: isCheck,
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
export function caveats({ files, check, edited_since_check, last_call }: Receipt): string[] {
  const outcomes = { error: 'failed', running: 'was still running', unknown: 'has an unknown outcome' };
  const found: string[] = [];
  if (check?.is_check && check.status !== 'ok') found.push(`The last check ${outcomes[check.status]}.`);
  else if (last_call && last_call !== 'ok') found.push(`The last call ${outcomes[last_call]}.`);
  if (files.length > 0 && !check?.is_check) found.push('Files changed and no check was run.');
  else if (check?.is_check && edited_since_check) found.push('Files changed after the last check.');
  return found;
}

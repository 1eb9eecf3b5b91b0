import type { Data, EventOf, Receipt, SessionEvent, TrackedChange } from '../events/index.ts';
import { oneLine } from '../format.ts';
import { effectOf } from './calls.ts';

export type Check = NonNullable<Receipt['checks']>[number];
type Outcome = Pick<Check, 'status' | 'exit_code' | 'stopped'>;

export function emptyReceipt(): Receipt {
  return { files: [], edited_since_check: false };
}

/** Changes `receipt` in place. */
export function applyToReceipt(receipt: Receipt, event: SessionEvent): void {
  const { kind, seq, data } = event;
  if (kind === 'tool_started') {
    if (effectOf(data) === 'command') startCommand(receipt, event);
    if (data.change) receipt.since ??= seq;
    if (data.untracked) receipt.untracked = data.untracked;
  } else if (kind === 'tool_finished') {
    const isFailedLook = data.status === 'error' && data.tool === 'bash' && onlyLooks(data.target);
    if (data.note === undefined && !isFailedLook) receipt.last_call = data.status;
    // A search with no match is no failed call, but as a check it has not passed.
    const ended = data.status === 'ok' && data.exit_code ? 'error' : data.status;
    const status = data.job && data.status === 'ok' && !data.continues ? 'running' : ended;
    const outcome: Outcome = { status, exit_code: data.exit_code ?? null, ...(data.cancelled && { stopped: true }) };
    endCommand(receipt, data.continues ?? data.call_id, outcome);
    if (data.none_failed) confirmChecks(receipt, data.continues ?? data.call_id);
    if (data.failed_check) doubtCheck(receipt, data.failed_check, data, outcome);
    if (data.users_committed)
      receipt.users_committed = [...new Set([...(receipt.users_committed ?? []), ...data.users_committed])];
    if (data.change) addFiles(receipt, [data.change]);
    if (data.change) outdateChecks(receipt);
  } else if (kind === 'files_changed') {
    receipt.since ??= seq;
    addTracked(receipt, data);
  } else if (kind === 'command_ended' || kind === 'job_ended') {
    const status = data.exit_code === 0 ? 'ok' : 'error';
    if (kind === 'command_ended' && receipt.last_call === 'running') receipt.last_call = status;
    endCommand(receipt, data.call_id, { status, exit_code: data.exit_code });
  } else if (kind === 'tool_uncertain') {
    receipt.last_call = 'unknown';
    endCommand(receipt, data.call_id, { status: 'unknown', exit_code: null });
  } else if (kind === 'call_skipped') {
    if (data.reason !== 'not_run') receipt.last_call = 'not_allowed';
  } else if (kind === 'undo' || (kind === 'notice' && data.topic === 'outside_changes')) {
    outdateChecks(receipt);
  }
}

/** A receipt from before checks were told apart has only its last one. */
export function checksOf({ checks, check, edited_since_check: stale }: Receipt): Check[] {
  return checks ?? (check?.is_check ? [{ ...check, name: check.command, stale }] : []);
}

/** The commands that the verdict rests on: those that ran the checks, or else the last one. */
export function lastRuns(receipt: Receipt): Omit<Check, 'name'>[] {
  const checks = checksOf(receipt);
  const runs = [...new Map(checks.map((check) => [check.call_id, check])).values()].map((run) => {
    // A long command line would be cut off before its check.
    const texts = checks.flatMap(({ call_id, text }) => (call_id === run.call_id && text) || []);
    return { ...run, command: texts.join(', ') || run.command };
  });
  return runs.length === 0 && receipt.check ? [receipt.check] : runs;
}

/** As `head -5 notes.txt` or `ls src | wc -l`. When such a command fails, no work has failed. */
export function onlyLooks(command: string): boolean {
  const looks = /^\s*(cat|head|tail|nl|wc|ls|stat|file|which|grep|rg)(\s[^>`(]*)?$/;
  return command
    .replace(/2>(&1|\/dev\/null)/g, '')
    .split(/[;&|\n]+/)
    .every((part) => looks.test(part));
}

/** Why the run is not a plain success. Empty when it is one. */
export function caveats(receipt: Receipt): string[] {
  const { files, command_files = [], left_out = [], untracked, last_call } = receipt;
  const outcomes = {
    error: 'failed',
    running: 'was still running',
    unknown: 'has an unknown outcome',
    not_allowed: 'was not allowed',
  };
  const checks = checksOf(receipt);
  const nameOf = ({ name }: Check): string =>
    checks.length > 1 ? `The check “${oneLine(name, 60)}”` : 'The last check';
  const found = checks.flatMap((check) => {
    if (check.status === 'ok') return [];
    if (check.stopped) return `${nameOf(check)} was stopped.`;
    const isOld = check.status === 'error' && check.stale;
    return `${nameOf(check)} ${isOld ? 'failed before later changes, and was not run again' : outcomes[check.status]}.`;
  });
  if (found.length === 0 && last_call && last_call !== 'ok') found.push(`The last call ${outcomes[last_call]}.`);

  const passed = checks.filter(({ status }) => status === 'ok');
  for (const check of passed.filter(({ exit_code_hidden }) => exit_code_hidden)) {
    found.push(`${nameOf(check)} may have failed: the command’s exit code is not its own.`);
  }
  const stale = checks.filter((check) => check.stale && check.status !== 'error');
  if (checks.length === 0 && files.length + command_files.length + left_out.length > 0) {
    found.push('Files changed and no check was run.');
  } else if (stale.length > 0) {
    const names = stale.map(({ name }) => `“${oneLine(name, 60)}”`).join(', ');
    found.push(`Files changed after ${stale.length === checks.length ? 'the last check' : names}.`);
  }
  if (untracked) found.push('Belay could not see what commands changed.');
  return found;
}

/** Every check's last run passed, and no file has changed since. */
export function isGreen(receipt: Receipt): boolean {
  return checksOf(receipt).length > 0 && caveats(receipt).length === 0;
}

function startCommand(receipt: Receipt, { data }: EventOf<'tool_started'>): void {
  const run = { call_id: data.call_id, command: data.target, status: 'running', exit_code: null } as const;
  const planned = data.checks ?? (data.check ? [{ name: data.target, is_last: true }] : []);
  if (planned.length > 0) {
    const byName = new Map(
      [...(receipt.checks ?? []), ...planned.map((one) => ({ ...one, ...run }))].map((one) => [one.name, one]),
    );
    receipt.checks = [...byName.values()];
  } else if (receipt.check?.is_check) return;
  const exit_code_hidden = data.checks?.some((one) => one.exit_code_hidden);
  receipt.check = { ...run, is_check: planned.length > 0, ...(exit_code_hidden && { exit_code_hidden }) };
  receipt.edited_since_check = false;
}

function endCommand(receipt: Receipt, callId: string, outcome: Outcome): void {
  for (const run of [receipt.check, ...(receipt.checks ?? [])])
    if (run?.call_id === callId) Object.assign(run, outcome);
}

function confirmChecks({ check, checks = [] }: Receipt, callId: string): void {
  const own = checks.filter(({ call_id }) => call_id === callId);
  for (const one of own.filter(({ is_watched }) => is_watched)) delete one.exit_code_hidden;
  if (check?.call_id === callId && !own.some((one) => one.exit_code_hidden)) delete check.exit_code_hidden;
}

/** Its output told of failed tests, so an exit code of 0 is not theirs. */
function doubtCheck(receipt: Receipt, name: string, data: Data<'tool_finished'>, outcome: Outcome): void {
  const run = { call_id: data.continues ?? data.call_id, command: data.target, ...outcome };
  const others = (receipt.checks ?? []).filter((check) => check.name !== name);
  const known = receipt.checks?.find((check) => check.name === name && check.call_id === run.call_id);
  receipt.checks = [...others, { name, ...run, ...known, exit_code_hidden: true, is_watched: undefined }];
}

function addTracked(receipt: Receipt, { call_id, changes, left_out = [], untracked }: Data<'files_changed'>): void {
  addFiles(receipt, changes);
  if (untracked) receipt.untracked = untracked;
  if (left_out.length > 0)
    receipt.left_out = [...new Set([...(receipt.left_out ?? []), ...left_out.map(({ path }) => path)])];
  const own = (receipt.checks ?? []).filter((check) => check.call_id === call_id && check.status === 'running');
  const isByCheck = own.some(({ is_last }) => is_last);
  // What a check or a job writes into ignored files is its output, such as a build, a coverage report or a log.
  const counts = ({ ignored, unsure }: { ignored?: boolean; unsure?: boolean }): boolean =>
    !ignored || !(isByCheck || unsure);
  const hasChanged = changes.some(counts) || left_out.some((one) => one.reason !== 'repository' && counts(one));
  // Something that ran beside the check may have changed a file after the check had read it.
  const isOwnWork = changes.every(({ unsure, ignored }) => !unsure || ignored);
  if (hasChanged) outdateChecks(receipt, isOwnWork ? own.filter(({ is_last }) => is_last) : []);
}

function addFiles(receipt: Receipt, changes: TrackedChange[]): void {
  const byPath = new Map(receipt.files.map((file) => [file.path, file]));
  for (const { path, added, removed } of changes) {
    const file = byPath.get(path);
    if (file) Object.assign(file, { added: file.added + added, removed: file.removed + removed });
    else receipt.files.push({ path, added, removed });
  }
}

function outdateChecks(receipt: Receipt, except: Check[] = []): void {
  for (const check of receipt.checks ?? []) if (!except.includes(check)) check.stale = true;
  receipt.edited_since_check ||= !except.some(({ call_id }) => call_id === receipt.check?.call_id);
}

import { BelayError, messageOf, ToolError, toFailure } from '#shared/errors.ts';
import type { Data, JsonObject } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import type { Effect } from '#shared/session/calls.ts';
import type { ToolResult } from '../../log/call.ts';
import { saveArguments, saveResult } from '../../log/call-record.ts';
import { keepEnds, sha256 } from '../../platform/text.ts';
import type { Access } from '../../policy/access.ts';
import { LostError } from '../../shell/interpreter.ts';
import { withoutTimings } from '../guards/loop-watch.ts';
import type { Run } from '../run.ts';
import { observers } from './observers.ts';
import { identify } from './pending.ts';
import type { PlannedCall } from './planned.ts';

const previewBytes = 1500;
const previewArgumentLength = 300;
const effects: Record<Access['kind'], Effect> = {
  none: 'none',
  read: 'none',
  write: 'file',
  command: 'command',
  input: 'input',
  page: 'remote',
  mcp: 'remote',
};

/** Records the calls, syncs, runs them at once and records their results in order. Execution is never retried. */
export async function execute(run: Run, calls: PlannedCall[]): Promise<void> {
  if (calls.length === 0) return;
  for (const planned of calls) await before(run, planned);
  run.session.sync();
  const running = calls.map((planned) => ({ planned, result: runPlan(planned) }));
  for (const { planned, result } of running) await after(run, planned, await result);
}

async function before(run: Run, planned: PlannedCall): Promise<void> {
  const { session } = run;
  const { call, plan, check } = planned;
  const named = identify(call, plan);
  await plan.prepare?.();
  const observed: Partial<Data<'tool_started'>> = {};
  for (const observer of observers) Object.assign(observed, await observer.before?.(run, planned));
  session.append('tool_started', {
    ...named,
    request: saveArguments(session.folder, session.secrets, call.call_id, named.tool, call.arguments),
    effect: effects[plan.access.kind],
    change: plan.change,
    check,
    ...observed,
  });
}

function runPlan({ plan, unprompted = false }: PlannedCall): Promise<ToolResult> {
  return plan.run({ unprompted }).catch((error): ToolResult => {
    if (error instanceof LostError) return { status: 'error', text: error.message, ...error.facts };
    // The server may have acted, and a model that is told of a failure would ask it again.
    const isKnown = error instanceof ToolError || plan.access.kind !== 'mcp';
    return isKnown
      ? { status: 'error', text: messageOf(error) }
      : { status: 'unknown', text: toFailure(error).message };
  });
}

async function after(run: Run, planned: PlannedCall, given: ToolResult): Promise<void> {
  const { session } = run;
  const { folder, secrets } = session;
  const { call, plan } = planned;
  let result = given;
  for (const observer of observers) result = (await observer.after?.(run, planned, result)) ?? result;

  const { status, text: rawText, exit_code = null, ...facts } = result;
  if (status === 'unknown') throw new BelayError('UnknownOutcome', rawText);
  const text = secrets.redact(rawText);
  const gist = status === 'error' ? withoutTimings(text) : text;
  session.append('tool_finished', {
    ...identify(call, plan),
    status,
    exit_code,
    text: keepEnds(text, previewBytes),
    arguments: previewOf(call.arguments),
    artifact: saveResult(folder, secrets, call.call_id, call.arguments, {
      text,
      is_error: status === 'error',
      exit_code,
      images: facts.images,
    }),
    full_output: null,
    digest: sha256(JSON.stringify([call.arguments, facts.change]) + gist).slice(0, 16),
    ...facts,
  });
}

function previewOf(input: JsonObject): JsonObject {
  const shorten = (_name: string, value: unknown): unknown =>
    typeof value === 'string' ? clip(value, previewArgumentLength) : value;
  return JSON.parse(JSON.stringify(input, shorten));
}

import type { Data, EventOf, FileChange } from '#shared/events/index.ts';
import { count } from '#shared/format.ts';
import { effectOf, type Liveness } from '#shared/session/state.ts';

/** How a call or an answer was decided. A `requestSeq` is the seq of a `model_started`. */
export interface Step {
  requestSeq?: number;
  route?: Data<'route'> & { requestSeq?: number };
}

export type CallState =
  | 'approval'
  | 'running'
  | 'still_running'
  | 'waiting'
  | 'ran'
  | 'failed'
  | 'declined'
  | 'refused'
  | 'stopped'
  | 'not_run'
  | 'unknown';

export interface Call {
  id: string;
  tool: string;
  target: string;
  state: CallState;
  step: Step;
  firstSeq: number;
  /** That of its result, or of its latest event until then. */
  seq: number;
  effect?: Data<'tool_started'>['effect'];
  startedAt?: number;
  endedAt?: number;
  exitCode?: number | null;
  change?: FileChange;
  /** A preview of the result, or why there is none. */
  text: string;
  /** What the user wrote on acknowledging that the outcome is unknown. */
  userNote?: string;
  isCheck?: boolean;
  isJob?: boolean;
}

export type CallEvent = EventOf<
  'approval_requested' | 'tool_started' | 'tool_finished' | 'call_skipped' | 'tool_uncertain'
>;

type Verbs = [plain: string, doing: string, done: string];
// Maps, because the name of a call that was not run is whatever the model made up.
const verbsByTool = new Map<string, Verbs>([
  ['read', ['read', 'Reading', 'Read']],
  ['write', ['write', 'Writing', 'Wrote']],
  ['edit', ['edit', 'Editing', 'Edited']],
  ['grep', ['search for', 'Searching for', 'Searched for']],
  ['glob', ['list', 'Listing', 'Listed']],
  ['recall', ['recall', 'Recalling', 'Recalled']],
  ['note', ['update its note', 'Updating its note', 'Updated its note']],
  ['skill', ['load the skill', 'Loading the skill', 'Loaded the skill']],
  ['mcp_search', ['find tools for', 'Finding tools for', 'Found tools for']],
  ['process', ['manage jobs:', 'Managing jobs:', 'Managed jobs:']],
]);
const stateLabels: Partial<Record<CallState, string>> = {
  approval: 'Needs approval',
  still_running: 'Still running',
  waiting: 'Waiting for input',
  declined: 'Declined',
  refused: 'Refused',
  stopped: 'Stopped',
  not_run: 'Not run',
  unknown: 'Outcome unknown',
};
/** The tools that only look, and what a group of their calls counts. */
const lookNouns = new Map<string, [one: string, many: string]>([
  ['read', ['read', 'reads']],
  ['grep', ['search', 'searches']],
  ['mcp_search', ['search', 'searches']],
  ['glob', ['listing', 'listings']],
  ['recall', ['recall', 'recalls']],
]);

export function isLook({ tool }: Call): boolean {
  return lookNouns.has(tool);
}

/** A page can begin in the middle of a call, so any of its events may be the first. */
export function callAfter(known: Call | undefined, event: CallEvent, step: Step): Call {
  const { seq, time } = event;
  const { call_id: id, tool, target = '' } = event.data;
  const call: Call = known ?? { id, tool, target, state: 'running', step, firstSeq: seq, seq, text: '' };
  switch (event.kind) {
    case 'approval_requested':
      return { ...call, seq, state: 'approval', text: event.data.reason };
    case 'call_skipped':
      return { ...call, seq, state: event.data.reason, text: event.data.text };
    case 'tool_started': {
      const effect = effectOf(event.data);
      return { ...call, seq, state: 'running', text: '', effect, startedAt: time, isCheck: event.data.check };
    }
    case 'tool_finished': {
      const { text, note, change, job, continues, status } = event.data;
      const finished = { ...commandAfter(call, event), seq, text: note ?? text, change, isJob: job !== undefined };
      // A wait or a typed line is over even when its command goes on.
      return continues && status === 'running' ? { ...finished, state: 'ran', endedAt: time } : finished;
    }
    case 'tool_uncertain':
      return { ...call, state: 'unknown', text: event.data.evidence ?? '', userNote: event.data.note };
  }
}

/** The call after news of its outcome, which for a command can come long after its own result. */
export function commandAfter(call: Call, event: EventOf<'tool_finished' | 'command_ended'>): Call {
  const ended = { ...call, endedAt: event.time, exitCode: event.data.exit_code };
  if (event.kind === 'command_ended') {
    const { exit_code } = event.data;
    return { ...ended, state: exit_code === null ? 'stopped' : exit_code === 0 ? 'ran' : 'failed' };
  }
  const { status, cancelled, awaits_input } = event.data;
  if (status === 'running') return { ...call, state: awaits_input ? 'waiting' : 'still_running' };
  return { ...ended, state: cancelled ? 'stopped' : status === 'ok' ? 'ran' : 'failed' };
}

export function isUnderway(state: CallState): boolean {
  return state === 'running' || state === 'still_running' || state === 'waiting';
}

/** The log cannot tell a running call from one whose process died. */
export function stateNow({ state, effect }: Call, live: Liveness): CallState {
  if (!isUnderway(state) || live.running || (effect === 'command' && live.commandRunning)) return state;
  return effect === 'none' ? 'stopped' : 'unknown';
}

/** The words before the target. They carry the state, so that it never rests on colour alone. */
export function verbOf(call: Call, state: CallState): string {
  const [plain, doing, done] = verbsOf(call);
  if (state === 'failed') return call.tool === 'bash' ? 'Failed' : `Could not ${plain}`;
  return stateLabels[state] ?? (state === 'running' ? doing : done);
}

function verbsOf({ tool, effect, isCheck, isJob }: Call): Verbs {
  if (tool !== 'bash') return verbsByTool.get(tool) ?? ['call', 'Calling', 'Called'];
  if (isCheck) return ['check with', 'Checking with', 'Checked with'];
  if (isJob) return ['start', 'Starting', 'Started in the background'];
  if (effect === 'input') return ['type', 'Typing', 'Typed'];
  return effect === 'none' ? ['wait for', 'Waiting for', 'Waited for'] : ['run', 'Running', 'Ran'];
}

/** Such as "3 reads, 1 search". */
export function countLooks(calls: Call[]): string {
  const groups = Map.groupBy(calls, ({ tool }) => lookNouns.get(tool)?.[1]);
  return [...groups.values()]
    .map((group) => count(group.length, ...(lookNouns.get(group[0]?.tool ?? '') ?? ['call', 'calls'])))
    .join(', ');
}

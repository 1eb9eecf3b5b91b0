import type { Data, EventOf, FileChange, SessionEvent } from '../events/index.ts';
import { withoutMoveSources } from './describe-changes.ts';

// The life of a call, as one fold. The core, the window and the command line all take it from here.

export type CallState =
  // Not started
  | 'proposed'
  | 'approval'
  | 'approved'
  // Started. The last three have given the model a result, and their command goes on.
  | 'running'
  | 'still_running'
  | 'waiting'
  | 'in_background'
  // Ended
  | 'ran'
  | 'failed'
  | 'stopped'
  | 'unknown'
  | Data<'call_skipped'>['reason'];

export type Effect = NonNullable<Data<'tool_started'>['effect']>;

export interface Call {
  id: string;
  tool: string;
  target: string;
  state: CallState;
  /** The seq of its result, or of its latest event until then. */
  seq: number;
  /** A preview of the result, or why there is none. */
  text: string;
  started?: EventOf<'tool_started'>;
  /** The result that the model was given. */
  result?: Data<'tool_finished'>;
  effect?: Effect;
  endedAt?: number;
  exitCode?: number | null;
  signal?: string;
  change?: FileChange;
  /** What the tracker saw it change. */
  changedPaths?: string[];
  exploration?: Data<'explore_progress'>;
  /** What the user wrote on acknowledging that the outcome is unknown. */
  userNote?: string;
}

export type StartedCall = Call & { started: EventOf<'tool_started'> };

/** Whether the session's run and its foreground command are alive, which the log alone cannot tell. */
export interface Liveness {
  running: boolean;
  commandRunning: boolean;
}

export function isPending({ state }: Pick<Call, 'state'>): boolean {
  return state === 'proposed' || state === 'approval' || state === 'approved';
}

/** It has started in the foreground, and the log shows no end to it. */
export function isUnderway({ state }: Pick<Call, 'state'>): boolean {
  return state === 'running' || state === 'still_running' || state === 'waiting';
}

/** The log cannot tell a running call from one whose process died. */
export function stateNow(call: Call, live: Liveness): CallState {
  if (!isUnderway(call) || live.running || (call.effect === 'command' && live.commandRunning)) return call.state;
  return call.effect === 'none' ? 'stopped' : 'unknown';
}

export function effectOf({ effect, tool }: Data<'tool_started'>): Effect {
  // JevSeek does not record the effect, but it has only these tools and MCP.
  const byTool = { read: 'none', recall: 'none', write: 'file', edit: 'file', bash: 'command' } as const;
  return effect ?? byTool[tool as keyof typeof byTool] ?? 'remote';
}

/**
 * Brings `open`, the calls that have not ended, up to date in place, and returns the calls that the event changed.
 * A page of the log can begin in the middle of a call, so any of its events may be the first.
 */
export function applyToCalls(open: Call[], event: SessionEvent): Call[] {
  const changed = changedBy(event, (id) => open.find((call) => call.id === id));
  for (const call of changed) {
    const index = open.findIndex(({ id }) => id === call.id);
    const isOpen = isPending(call) || isUnderway(call) || call.state === 'in_background';
    if (isOpen) open[index < 0 ? open.length : index] = call;
    else if (index >= 0) open.splice(index, 1);
  }
  return changed;
}

/** Every call that the events show, in its latest state and in the order of its first event. */
export function callsIn(events: Iterable<SessionEvent>): Call[] {
  const open: Call[] = [];
  const all = new Map<string, Call>();
  for (const event of events) for (const call of applyToCalls(open, event)) all.set(call.id, call);
  return [...all.values()];
}

function changedBy(event: SessionEvent, find: (id: string) => Call | undefined): Call[] {
  const { seq, time } = event;
  const named = ({ call_id: id, tool, target }: { call_id: string; tool: string; target?: string }): Call => {
    const known = find(id);
    return { ...known, id, tool, target: target ?? known?.target ?? '', state: 'proposed', seq, text: '' };
  };
  const ifOpen = (id: string | undefined, change: (call: Call) => Partial<Call>): Call[] => {
    const call = id && find(id);
    return call ? [{ ...call, ...change(call) }] : [];
  };

  switch (event.kind) {
    case 'reply':
      return event.data.calls.map(named);
    case 'approval_requested':
      return [{ ...named(event.data), state: 'approval', text: event.data.reason }];
    case 'approval_decided':
      // A refusal is followed by `call_skipped`.
      return event.data.approved ? ifOpen(event.data.call_id, () => ({ state: 'approved', text: '' })) : [];
    case 'call_skipped':
      return [{ ...named(event.data), state: event.data.reason, text: event.data.text }];
    case 'tool_started':
      return [{ ...named(event.data), state: 'running', started: event, effect: effectOf(event.data) }];
    case 'tool_finished': {
      const { data } = event;
      const outcome = outcomeOf(event);
      const own = { ...named(data), ...outcome, result: data, text: data.note ?? data.text, change: data.change };
      if (!data.continues) return [own];
      // This call only waited for a command or typed into it, and is over even when the command goes on.
      const state = isUnderway(own) || own.state === 'in_background' ? 'ran' : own.state;
      return [{ ...own, state, endedAt: time }, ...ifOpen(data.continues, () => outcome)];
    }
    case 'files_changed': {
      const paths = withoutMoveSources(event.data.changes).map(({ path }) => path);
      return ifOpen(event.data.call_id, ({ changedPaths = [] }) => ({
        changedPaths: [...new Set([...changedPaths, ...paths])],
      }));
    }
    case 'explore_progress':
      return ifOpen(event.data.call_id, () => ({ exploration: event.data }));
    case 'command_ended':
    case 'job_ended': {
      const { call_id, exit_code: exitCode } = event.data;
      const state = exitCode === null ? 'stopped' : exitCode === 0 ? 'ran' : 'failed';
      return ifOpen(call_id, () => ({ state, exitCode, endedAt: time }));
    }
    case 'tool_uncertain': {
      const { call_id, evidence: text = '', note: userNote } = event.data;
      return [{ ...named(event.data), seq: find(call_id)?.seq ?? seq, state: 'unknown', text, userNote }];
    }
    default:
      return [];
  }
}

function outcomeOf({ time, data }: EventOf<'tool_finished'>): Pick<Call, 'state' | 'endedAt' | 'exitCode' | 'signal'> {
  const { status, cancelled, awaits_input, job, exit_code: exitCode, signal } = data;
  if (status === 'running') return { state: awaits_input ? 'waiting' : 'still_running' };
  const state = cancelled ? 'stopped' : status === 'error' ? 'failed' : job ? 'in_background' : 'ran';
  return { state, endedAt: time, exitCode, signal };
}

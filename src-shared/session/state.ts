import type { Data, EventOf, GitAction, Receipt, SessionEvent, Worktree } from '../events/index.ts';
import { oneLine } from '../format.ts';
import type { ModelChoice } from '../model-settings.ts';
import type { Mode } from '../settings.ts';
import { applyToCalls, type Call, isUnderway, type Liveness, type StartedCall, stateNow } from './calls.ts';
import { type InputRequest, inputsAfter } from './input.ts';
import { applyToIntent, type Intent } from './intent.ts';
import { applyToReceipt, emptyReceipt } from './receipt.ts';
import { connectionsAfter, type Wait, waitAfter } from './wait.ts';

/** Where a session stands, as a fold over its log. Plain JSON, so that it can be cached and sent to the window. */
export interface SessionState extends Intent {
  id: string;
  /** What the user opened, and the key for rules, trust and the check command. */
  project: string;
  /** The root that the session works in: the project, or a worktree of it. */
  workspace: string;
  worktree?: Worktree;
  /** One of the user's git actions has started, and the log shows no end to it. */
  gitAction?: GitAction;
  title: string;
  seq: number;
  createdAt: number;
  updatedAt: number;
  mode?: Mode;
  model?: ModelChoice;
  /** Absent in a session that has never planned. */
  planning?: boolean;
  queue: Data<'queued'>[];
  note?: { seq: number; text: string };
  instructionFiles: string[];
  /** Why the model does not get all of them. */
  instructionProblems: string[];
  /** A run has started and the log shows no end to it. */
  inRun: boolean;
  /** How the last run ended, until the user says something new. */
  ending?: EventOf<'final' | 'error' | 'stopped'>;
  wait?: Wait;
  /** The allow rules that the user gave for this session. */
  rules?: string[];
  /** The connections that commands wait to be allowed, oldest first. */
  connections?: Data<'connection_requested'>[];
  /** The questions of MCP servers that wait for an answer, oldest first. */
  inputs?: InputRequest[];
  /** The calls that have not ended. */
  calls: Call[];
  receipt: Receipt;
}

export type SessionStatus = 'working' | 'review' | 'approval' | 'question' | 'interrupted' | 'failed' | 'resting';

export function emptyState(id: string): SessionState {
  return {
    id,
    project: '',
    workspace: '',
    title: '',
    seq: 0,
    createdAt: 0,
    updatedAt: 0,
    requests: [],
    pins: [],
    queue: [],
    instructionFiles: [],
    instructionProblems: [],
    inRun: false,
    calls: [],
    receipt: emptyReceipt(),
  };
}

export function stateAfter(id: string, events: Iterable<SessionEvent>): SessionState {
  const state = emptyState(id);
  for (const event of events) applyEvent(state, event);
  return state;
}

/** Changes `state` in place, so that a step costs the same however long the session is. */
export function applyEvent(state: SessionState, event: SessionEvent): void {
  // A page from disk overlaps the live feed, so an event can arrive twice.
  if (event.seq <= state.seq) return;
  state.seq = event.seq;
  state.createdAt ||= event.time;
  state.updatedAt = event.time;
  applyToMessages(state, event);
  applyToIntent(state, event);
  applyToInstructions(state, event);
  applyToRun(state, event);
  applyToCalls(state.calls, event);
  applyToReceipt(state.receipt, event);
  state.wait = waitAfter(state.wait, event);
  if (state.connections || event.kind === 'connection_requested') {
    state.connections = connectionsAfter(state.connections ?? [], event);
  }
  if (state.inputs || event.kind === 'input_requested') state.inputs = inputsAfter(state.inputs ?? [], event);
  switch (event.kind) {
    case 'session':
    case 'workspace_moved':
      state.workspace = event.data.workspace;
      state.project = event.data.project ?? event.data.workspace;
      state.worktree = event.kind === 'workspace_moved' ? event.data.worktree : undefined;
      break;
    case 'worktree_created': {
      const { folder, branch, base, commit } = event.data;
      state.worktree = { folder, branch, base, commit };
      break;
    }
    case 'git_started':
      state.gitAction = event.data.action;
      break;
    case 'git_finished':
      state.gitAction = undefined;
      break;
    case 'renamed':
      state.title = event.data.title;
      break;
    case 'planning_changed':
      state.planning = event.data.on;
      break;
    case 'plan_approved':
      // The work has been asked for, so a crash before its run shows as an interruption.
      Object.assign(state, { planning: false, ending: undefined, inRun: true });
      break;
    case 'model_changed':
      state.model = event.data;
      break;
    case 'approval_decided':
      if (event.data.for_session) state.rules = [...new Set([...(state.rules ?? []), ...event.data.rules])];
      break;
    case 'rule_revoked':
      state.rules = state.rules?.filter((rule) => rule !== event.data.rule);
      break;
    case 'mode_changed':
      state.mode = event.data.mode;
      break;
  }
}

function applyToMessages(state: SessionState, event: SessionEvent): void {
  switch (event.kind) {
    case 'user': {
      const { text, attachments = [], queue_id } = event.data;
      // What a stopped request changed has been on no receipt yet, so it goes on the next.
      if (!state.requests.some((request) => request.state === 'active')) state.receipt = emptyReceipt();
      state.queue = state.queue.filter(({ id }) => id !== queue_id);
      state.title ||= oneLine(text || (attachments[0]?.name ?? ''), 80);
      state.ending = undefined;
      break;
    }
    case 'queued': {
      const index = state.queue.findIndex(({ id }) => id === event.data.id);
      state.queue[index < 0 ? state.queue.length : index] = event.data;
      break;
    }
    case 'unqueued':
      state.queue = state.queue.filter(({ id }) => id !== event.data.id);
      break;
  }
}

function applyToInstructions(state: SessionState, { kind, data }: SessionEvent): void {
  if (kind === 'setup') {
    state.instructionFiles = [...data.instruction_files];
    state.instructionProblems = data.problems ?? [];
  } else if (kind === 'notice' && data.topic === 'instructions' && data.path) {
    state.instructionFiles = [...new Set([...state.instructionFiles, data.path])];
    if (data.problem) state.instructionProblems = [...new Set([...state.instructionProblems, data.problem])];
  }
}

function applyToRun(state: SessionState, event: SessionEvent): void {
  switch (event.kind) {
    case 'run_started':
      Object.assign(state, { inRun: true, ending: undefined });
      break;
    case 'final':
    case 'error':
    case 'stopped':
      Object.assign(state, { inRun: false, ending: event });
      break;
    case 'approval_requested':
      state.inRun = false;
      break;
    case 'approval_decided':
      // A job can ask for a connection while no run is active.
      if (!state.connections?.some(({ call_id }) => call_id === event.data.call_id)) state.inRun = true;
      break;
    case 'tool_uncertain':
      // The run did not fail. Once the call is acknowledged it stands as after a crash, ready to be continued.
      if (causeOfReview(state)) Object.assign(state, { inRun: true, ending: undefined });
      break;
    case 'tool_finished':
      if (event.data.note !== undefined) state.note = { seq: event.seq, text: event.data.note };
      break;
  }
}

/** The calls that have started in the foreground and have no ending. */
export function underwayCalls({ calls }: SessionState): StartedCall[] {
  return calls.filter((call): call is StartedCall => isUnderway(call) && call.started !== undefined);
}

/** The calls whose outcome nobody knows. While there is one, the session takes no work. */
export function uncertainCalls(state: SessionState, live: Liveness): EventOf<'tool_started'>[] {
  return underwayCalls(state).flatMap((call) => (stateNow(call, live) === 'unknown' ? call.started : []));
}

/** Why a call has no ending, if the run lived to say so: a timeout, a server that exited, or Stop. */
export function causeOfReview({ ending }: SessionState): string | undefined {
  return ending?.kind === 'error' && ending.data.error === 'UnknownOutcome' ? ending.data.message : undefined;
}

export function statusOf(state: SessionState, live: Liveness): SessionStatus {
  if (live.running) return 'working';
  if (uncertainCalls(state, live).length > 0) return 'review';
  if (state.wait) return state.wait.kind === 'approval' ? 'approval' : 'question';
  if (state.inRun) return 'interrupted';
  return state.ending?.kind === 'error' ? 'failed' : 'resting';
}

/** Where the session works, as the event that would put another there. */
export function placeOf({ workspace, project, worktree }: SessionState): Data<'workspace_moved'> {
  return worktree ? { workspace, project, worktree } : { workspace };
}

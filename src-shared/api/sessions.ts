import * as z from 'zod';
import { maxAttachments } from '../attachments.ts';
import type { Failure } from '../errors.ts';
import type {
  Attachment,
  Data,
  EventOf,
  JsonObject,
  LiveEvent,
  Receipt,
  SessionEvent,
  Worktree,
} from '../events/index.ts';
import { modelChoiceSchema } from '../model-settings.ts';
import type { Liveness } from '../session/calls.ts';
import type { SessionState, SessionStatus } from '../session/state.ts';
import type { UsageEvent } from '../session/usage.ts';
import type { Wait } from '../session/wait.ts';
import { limitsSchema, modeSchema, ruleProblem } from '../settings.ts';
import type { CallChanges } from './changes.ts';
import { callId, sessionId as id, takes } from './method.ts';

export interface SessionSummary {
  id: string;
  project: string;
  workspace: string;
  worktree?: Worktree;
  title: string;
  status: SessionStatus | 'damaged';
  createdAt: number;
  updatedAt: number;
  /** The project's folder is gone. */
  workspaceMissing: boolean;
}

export interface EventPage {
  events: SessionEvent[];
  /** Pass it to `session.page` for the events before these. Null at the start of the log. */
  before: number | null;
}

export interface OpenedSession extends EventPage {
  state: SessionState;
  live: Liveness;
  /** Another Belay process is writing to it. */
  heldElsewhere: boolean;
  /** The project's folder is gone. */
  workspaceMissing: boolean;
}

/** What is known about a call that has no ending. */
export interface CallReview {
  call: EventOf<'tool_started'>;
  arguments: JsonObject;
  /** Plain sentences, the same for the window, the CLI and the model. */
  known: string[];
  unknown: string[];
  file?: { path: string; verdict: 'applied' | 'not_applied' | 'changed_since'; diff: string };
  /** What changed in the root since a command or an MCP call started. */
  changes?: CallChanges;
  command?: {
    /** The end of the saved output, as clean text. */
    output: string;
    exitCode: number | null;
    survivors: { pid: number; command: string }[];
  };
}

/** Why a session that is not running has come to rest. */
export type Outcome =
  | { kind: 'answer'; final: Data<'final'> }
  | { kind: 'wait'; wait: Wait; receipt?: Receipt }
  /** `cause` is the error that left the calls without an ending, unless the reviews name it. */
  | { kind: 'review'; reviews: CallReview[]; cause?: string }
  /** Unless it was `logged`, the session may not have been saved whole. */
  | { kind: 'failure'; code: string; message: string; logged: boolean }
  | { kind: 'stopped' };

export interface CallDetail {
  arguments: JsonObject;
  /** What the model was given. Absent while the call runs. */
  result?: string;
  /** The whole output, where the result is only part of it. Past 4 MB, its start and end. */
  fullOutput?: string;
  /** A command's raw terminal stream, and the `tool_output` offset at which it ends. Past 4 MB, its end. */
  terminal?: { text: string; end: number };
  images: Attachment[];
}

/** The matches in one text of the event `seq`. */
export interface Matches {
  seq: number;
  count: number;
  callId?: string;
  /** A call's `output` and the changed lines of its `diff` are not in the event, and are read with `call.excerpt`. */
  part: 'reasoning' | 'text' | 'target' | 'output' | 'diff';
}

export interface Excerpt {
  text: string;
  /** Which of the matches in `text` is the one asked for. */
  index: number;
  /** Its line in the whole output. */
  line: number;
}

export interface BudgetMeter {
  budget: number;
  parts: { label: string; bytes: number }[];
}

export interface PastPrompt {
  audience: 'model' | 'router';
  /** The request body, rebuilt from the log. */
  body: string;
  /** Whether it has the hash of what was sent. Absent where none was recorded. */
  exact?: boolean;
  /** The same, cut into titled parts for reading. */
  sections: { title: string; text: string }[];
  /** The compactions before it, each of which says what left the view. */
  compactions: EventOf<'compaction'>[];
}

const attachment = z.strictObject({
  name: z.string().max(500),
  data: z.instanceof(Uint8Array),
});
export type NewAttachment = z.infer<typeof attachment>;
const message = { text: z.string(), attachments: z.array(attachment).max(maxAttachments).default([]) };
const seq = z.number().int().positive();

const decision = z.object({
  callId,
  approved: z.boolean(),
  reason: z.string().optional(),
  /** Saves the approval's rules too, or `rules` where the user has edited them. */
  always: z.enum(['session', 'project']).optional(),
  rules: z.array(z.string()).optional(),
  /** A folder that the sandbox gets in place of a command's leaving it, for the session unless `always` says otherwise. */
  folder: z.string().min(1).optional(),
});
export type Decision = z.infer<typeof decision>;

const queueChange = z.object({ text: z.string(), steering: z.boolean(), held: z.boolean() }).partial();
export type QueueChange = z.infer<typeof queueChange>;

/** How one front end runs one session. None of it is stored. */
const sessionOptions = z.strictObject({
  routerOff: z.boolean().optional(),
  noMcp: z.boolean().optional(),
  /** Servers for this session alone, such as an editor's. Entries are as in `mcp.json`, but hold no variables. */
  mcpServers: z.record(z.string(), z.unknown()).optional(),
  sandboxOff: z.boolean().optional(),
  /** A connection that would ask is refused at once. */
  nobodyToAsk: z.boolean().optional(),
  /** A call that would ask, and a question, are refused, and the run goes on. */
  unattended: z.boolean().optional(),
  /** Each takes the place of the same limit in the settings. */
  limits: limitsSchema.optional(),
  /** Rules that hold beside the project's. */
  allow: z
    .array(
      z.string().superRefine((rule, context) => {
        const problem = ruleProblem(rule, 'allow');
        if (problem) context.addIssue(problem);
      }),
    )
    .optional(),
  checkCommand: z.string().optional(),
});
export type SessionOptions = z.infer<typeof sessionOptions>;

export const sessionMethods = {
  'sessions.list': takes({}).gives<SessionSummary[]>(),
  /** Sessions whose title, requests or answers hold every word. */
  'sessions.search': takes({ query: z.string() }).gives<{ id: string; excerpt: string }[]>(),
  /** Makes a session and starts on its first message. If the message is refused, no session is left behind. */
  'session.start': takes({
    /** For a front end that has to name the session before its first message. */
    id: id.optional(),
    workspace: z.string(),
    mode: modeSchema.optional(),
    model: modelChoiceSchema.optional(),
    planning: z.boolean().optional(),
    /** It works on a branch and in a folder of its own. */
    worktree: z.boolean().optional(),
    pins: z.array(z.string()).default([]),
    /** As for `session.claim`. */
    claim: sessionOptions.optional(),
    ...message,
  }).gives<{ id: string; dir: string }>(),
  /** The latest events, and `session.events` pushes from here on. Fails with `DamagedLog` until it is recovered. */
  'session.open': takes({ id }).gives<OpenedSession>(),
  /** `id` may be any start of an id that only one session has. */
  'session.locate': takes({ id: z.string() }).gives<{ id: string; dir: string }>(),
  /** Runs the session with these options, and holds its lock until `session.leave`, so that no other writer gets in. */
  'session.claim': takes({ id, options: sessionOptions }).gives<{ state: SessionState; status: SessionStatus }>(),
  /** Waits until the user is needed. With `resume`, a session that has work left and waits for nobody is set going first. */
  'session.untilNeeded': takes({ id, resume: z.boolean().default(false) }).gives<Outcome>(),
  'session.leave': takes({ id }).gives(),
  /** Leaves it, and ends its run, its shell, its jobs and the servers that are its own. */
  'session.close': takes({ id }).gives(),
  'session.page': takes({ id, before: z.number().int().optional(), downToSeq: seq.optional() }).gives<EventPage>(),
  /** Every text of the session that holds the query, in order. */
  'session.find': takes({ id, query: z.string().min(1) }).gives<Matches[]>(),
  /** The lines around one match in a call's whole output. `index` counts the matches from 0. */
  'call.excerpt': takes({
    id,
    callId,
    part: z.enum(['output', 'diff']).default('output'),
    query: z.string().min(1),
    index: z.number().int(),
  }).gives<Excerpt>(),
  /** A command's output as plain text, through every wait and to its end. Past 4 MB, its start and end. */
  'call.output': takes({ id, callId }).gives<string>(),
  /** During a run or an approval it is queued: for the next step when `steering`, otherwise for after the answer. */
  'session.send': takes({
    id,
    ...message,
    steering: z.boolean().default(false),
    /** It takes the place of a call that waits for approval. */
    overrule: z.boolean().default(false),
  }).gives(),
  /** Goes on with no new message. After a router pause, `choice` is one of its options, or `any` for the generator's. */
  'session.resume': takes({ id, choice: z.string().optional() }).gives(),
  /** A call that waits for approval is dropped too, unless `keepApproval`. */
  'session.stop': takes({ id, keepApproval: z.boolean().optional() }).gives(),
  /** Takes back a rule that was given for this session. */
  'session.revokeRule': takes({ id, rule: z.string() }).gives(),
  'session.decide': takes({ id, ...decision.shape }).gives(),
  /** `text` is the plan as the user edited it. To send a plan back, send a message. */
  'session.approvePlan': takes({ id, text: z.string().optional() }).gives(),
  'session.setPlanning': takes({ id, on: z.boolean() }).gives(),
  'session.review': takes({ id }).gives<CallReview[]>(),
  'session.stopSurvivors': takes({ id, callId }).gives(),
  /** Logs `tool_uncertain` for every call under review. It starts nothing. */
  'session.acknowledge': takes({ id, note: z.string() }).gives(),
  /** Gives nothing when the log is whole. */
  'session.recover': takes({ id }).gives<Data<'log_repaired'> | undefined>(),
  'session.rename': takes({ id, title: z.string().min(1).max(200) }).gives(),
  'session.setMode': takes({ id, mode: modeSchema }).gives(),
  /** It holds from the next step on. */
  'session.setModel': takes({ id, model: modelChoiceSchema }).gives(),
  'session.move': takes({ id, workspace: z.string() }).gives(),
  /** A new session with all that came before the request `beforeSeq`, or with everything. */
  'session.fork': takes({ id, beforeSeq: seq.optional() }).gives<{ id: string }>(),
  'session.export': takes({ id }).gives<{ markdown: string }>(),
  'session.size': takes({ id }).gives<{ bytes: number }>(),
  'session.delete': takes({ id }).gives(),
  'session.compact': takes({ id }).gives(),
  'session.usage': takes({ id, afterSeq: z.number().int() }).gives<UsageEvent[]>(),
  /** With `held`, the message is not delivered until an edit without it. */
  'queue.edit': takes({ id, queueId: z.string(), ...queueChange.shape }).gives(),
  'queue.remove': takes({ id, queueId: z.string() }).gives(),
  'pin.add': takes({ id, text: z.string().min(1) }).gives(),
  'pin.retire': takes({ id, seq }).gives(),
  /** Retires every request that has had its answer, and gives their number. */
  'pin.retireAnswered': takes({ id }).gives<number>(),
  /** What the user has typed in terminal conversations, newest first. */
  'history.list': takes({}).gives<string[]>(),
  /** The line is deleted with the session, which need not have begun yet. */
  'history.add': takes({ id, workspace: z.string(), text: z.string() }).gives(),
  'call.detail': takes({ id, callId }).gives<CallDetail>(),
  'attachment.read': takes({ id, artifact: z.string() }).gives<Uint8Array>(),
  'context.meter': takes({ id }).gives<{ model: BudgetMeter; router?: BudgetMeter }>(),
  /** The prompt that the `model_started` event `seq` sent. */
  'context.prompt': takes({ id, seq }).gives<PastPrompt>(),
};

export interface SessionPushes {
  /** For sessions that the window has open. */
  'session.events': { id: string; events: LiveEvent[] };
  /** For every session, when its status or title changes. `failure` is one that could not be written to its log. */
  'session.changed': { summary: SessionSummary; live: Liveness; failure?: Failure };
}

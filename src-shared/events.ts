import * as z from 'zod';
import { modeSchema } from './settings.ts';

// Fields that JevSeek does not write are optional, so that its sessions open as they are.
const text = z.string();
const number = z.number();
const flag = z.boolean().optional();
const json = z.record(text, z.unknown());
/** A file in the session folder, relative to it. */
const artifact = text;
/** A file's real path: relative to the workspace with forward slashes, or absolute when it lies outside. */
const path = text;
const call = { call_id: text, tool: text, target: text.catch('') };

const attachment = z.object({ name: text, mime: text, bytes: number, artifact });
const message = { text, attachments: z.array(attachment).optional() };

/** Hashes are SHA-256 of the file's bytes and name its saved copies; null means that there is no file. */
const fileChange = z.object({ path, before: text.nullable(), after: text.nullable(), added: number, removed: number });

/** What a tool may add to its result, for the receipt, the context and undo. */
const toolFacts = z.object({
  exit_code: number.nullish(),
  signal: text.optional(),
  cwd: text.optional(),
  cancelled: flag,
  /** The running command seems to wait for an answer. */
  awaits_input: flag,
  /** The call that started the command which this one waited for or typed into. */
  continues: text.optional(),
  job: text.optional(),
  /** `lines` is absent when the whole file was shown. */
  read: z.object({ path, hash: text, lines: z.tuple([number, number]).optional() }).optional(),
  change: fileChange.optional(),
  note: text.optional(),
  images: z.array(attachment).optional(),
  /** The whole output, where the model was given only part of it. */
  full_output: artifact.nullish(),
});

const approvalPreview = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('read'), path }),
  z.object({ kind: z.literal('write'), path, diff: text }),
  z.object({
    kind: z.literal('command'),
    command: text,
    cwd: text,
    /** Each simple command, with the reason it needs approval if it does. */
    parts: z.array(z.object({ text, concern: text.optional() })),
  }),
  z.object({ kind: z.literal('input'), text, command: text }),
  z.object({ kind: z.literal('mcp'), tool: text, arguments: json }),
]);

const pause = z.object({
  reason: z.enum(['ask', 'blocked', 'unsure', 'router_unavailable', 'loop', 'limit', 'check_failed']),
  probabilities: z.record(text, number).optional(),
  /** The tools that the user may pick from to go on. */
  options: z.array(text).optional(),
});

const outcome = z.enum(['ok', 'error', 'running', 'unknown']);
/** What the log proves about one request, to stand beside the answer. No model has a say in it. */
const receipt = z.object({
  files: z.array(z.object({ path, added: number, removed: number })),
  /** Other source files that were modified while its commands ran, as found when the answer was given. */
  command_files: z.array(path).optional(),
  /** The last check, or the last command while no check has run. */
  check: z
    .object({
      call_id: text,
      command: text,
      status: outcome,
      exit_code: number.nullable(),
      is_check: z.boolean(),
      exit_code_hidden: flag,
    })
    .optional(),
  edited_since_check: z.boolean(),
  last_call: outcome.optional(),
});

/** All that decides the bytes of a generator request, apart from the prompt. */
const wire = z.object({ provider: text, model: text, thinking: z.boolean(), max_output_tokens: number });

const eventData = {
  // The session
  session: z.object({ workspace: text, session_id: text }),
  renamed: z.object({ title: text }),
  workspace_moved: z.object({ workspace: text }),
  mode_changed: z.object({ mode: modeSchema }),
  forked: z.object({ from_session: text, before_seq: number }),
  /** An incomplete last line or damaged lines were set aside in `kept_as`. */
  log_repaired: z.object({ lines: z.array(number), torn_tail: z.boolean(), kept_as: text }),

  // What the user says
  user: z.object({ ...message, steering: flag, queue_id: text.optional() }),
  /** A second one with the same id is an edit. */
  queued: z.object({ ...message, id: text, steering: z.boolean() }),
  unqueued: z.object({ id: text }),
  pin_added: z.object({ text }),
  /** `seq` is that of a `pin_added` or a `user`. */
  pin_retired: z.object({ seq: number }),

  // A run
  run_started: z.object({
    model: text,
    thinking: z.unknown(),
    workspace_entries: z.object({ entries: z.array(z.unknown()), total: number, truncated: z.boolean() }).optional(),
    wire: wire.optional(),
    routed: flag,
  }),
  final: z.object({
    status: z.enum(['completed', 'needs_input']),
    summary: text,
    pause: pause.optional(),
    receipt: receipt.optional(),
    echo: json.optional(),
  }),
  error: z.object({ stage: text, error: text, message: text }),
  /** Stop was pressed. `jobs` are the background commands that still run. */
  stopped: z.object({ command: text.optional(), jobs: z.array(text) }),

  // Deciding
  route: z.object({
    choice: text,
    confidence: number,
    context_bytes: number.optional(),
    probabilities: z.record(text, number).optional(),
  }),
  review: z.object({ verdict: text, probabilities: z.record(text, number) }),
  router_fallback: z.object({ action: z.enum(['without_excerpts', 'generator', 'pause']), cause: text }),
  /** What the generator is told to do next: a tool, `ask`, `done`, `blocked`, or `any` for its own choice. */
  selection: z.object({ choice: text, text, by: z.enum(['router', 'user', 'fallback']), schema: json.optional() }),
  model_started: z.object({
    provider: text,
    stage: text,
    model: text,
    bytes: number.optional(),
    /** The router's question. The generator's prompt is rebuilt from the log instead. */
    question: artifact.optional(),
  }),
  usage: z.object({
    provider: text,
    stage: text,
    model: text.nullish(),
    seconds: number.nullish(),
    usage: z.unknown(),
    tokens: z.object({ input: number.nullable(), cached: number.nullable(), output: number.nullable() }).optional(),
    cost_usd: number.nullish(),
  }),
  retry: z.object({ stage: text, attempt: number, delay_ms: number, message: text }),
  /** A reply could not be used, and the next request says why. */
  repair: z.object({ problem: text }),
  argument_offload: z.object({
    backend: text,
    tool: text,
    policy: z.unknown(),
    generation_call_skipped: z.unknown(),
    generator: z.unknown(),
    flash_call_skipped: z.unknown(),
  }),
  /** Calls to make. `wire_id` is absent when code made the call; `echo` is what the provider wants sent back. */
  reply: z.object({
    text,
    calls: z.array(
      z.object({ call_id: text, tool: text, arguments: json, wire_id: text.optional(), echo: json.optional() }),
    ),
    echo: json.optional(),
  }),

  // Acting
  approval_requested: z.object({
    ...call,
    reason: text,
    preview: approvalPreview,
    /** The exact rules that "always" would save. Empty when no rule may cover the call. */
    rules: z.array(text),
    fingerprint: text,
  }),
  approval_decided: z.object({ call_id: text, approved: z.boolean(), reason: text.optional(), rules: z.array(text) }),
  call_skipped: z.object({ ...call, reason: z.enum(['refused', 'declined', 'not_run']), text }),
  tool_started: z.object({
    ...call,
    request: artifact,
    effect: z.enum(['none', 'file', 'command', 'input', 'remote']).optional(),
    change: fileChange.optional(),
    /** This is the workspace's check command. */
    check: flag,
  }),
  tool_finished: toolFacts.extend({
    ...call,
    status: z.enum(['ok', 'error', 'running']),
    text: text.catch(''),
    arguments: z.unknown(),
    artifact: artifact.nullish(),
    /** The same for calls with the same arguments and result. */
    digest: text.optional(),
  }),
  /** A foreground command that was left running has ended while no call waited for it. */
  command_ended: z.object({ call_id: text, exit_code: number.nullable() }),
  tool_uncertain: z.object({
    call_id: text,
    tool: text,
    target: text.optional(),
    note: text.catch(''),
    evidence: text.optional(),
  }),
  /** The user undid file changes, or undid an undo. `of` are the seqs of the events whose changes were reversed. */
  undo: z.object({ of: z.array(number), changes: z.array(fileChange) }),

  // Context
  /** Prompt text, tool schemas and instruction files, recorded when first used and when they change. */
  setup: z.object({ artifact, hash: text, instruction_files: z.array(path) }),
  budget: z.object({ model: number, router: number, reason: z.enum(['configured', 'grown', 'window']) }),
  /** Text that Belay adds to the generator's view. */
  notice: z.object({
    topic: z.enum([
      'instructions',
      'recalled',
      'servers',
      'loop',
      'limit',
      'check',
      'note_reminder',
      'resumed',
      'new_shell',
      'no_images',
    ]),
    text,
    path: path.optional(),
    /** For a limit: the share that was used up. */
    share: number.optional(),
  }),
  compaction: z.object({
    audience: text,
    through: number,
    checkpoint: artifact,
    method: text,
    bytes_before: number.optional(),
    bytes_after: number.optional(),
    dropped: z.object({ calls: number, files: z.array(path) }).optional(),
  }),
};

/** Events that are shown as they happen and never stored. */
export interface TransientData {
  model_progress: { stage: string; characters: number };
  /** The next piece of the generator's text. A new `model_started` begins it afresh. `whole`: all of it so far. */
  answer_delta: { text: string; whole?: true };
  /** Raw terminal output. `offset` counts the UTF-16 units before it; a gap means that output outran the display. */
  tool_output: { call_id: string; offset: number; text: string };
  cleanup_warning: { error: string };
}

export type EventKind = keyof typeof eventData;
export type Data<Kind extends EventKind> = z.infer<(typeof eventData)[Kind]>;

interface Envelope<Seq, Kind, Payload> {
  version: 1;
  session_id: string;
  seq: Seq;
  /** Seconds since 1970. */
  time: number;
  kind: Kind;
  data: Payload;
}

export type EventOf<Kind extends EventKind> = { [K in Kind]: Envelope<number, K, Data<K>> }[Kind];
/** A kind from another version of Belay is read as `unrecognised`, which every fold passes over. */
export type SessionEvent = EventOf<EventKind> | Envelope<number, 'unrecognised', unknown>;
export type TransientEvent = { [K in keyof TransientData]: Envelope<null, K, TransientData[K]> }[keyof TransientData];
export type LiveEvent = SessionEvent | TransientEvent;

export type Attachment = z.infer<typeof attachment>;
export type FileChange = z.infer<typeof fileChange>;
export type ToolFacts = z.infer<typeof toolFacts>;
export type ApprovalPreview = z.infer<typeof approvalPreview>;
export type Pause = z.infer<typeof pause>;
export type Receipt = z.infer<typeof receipt>;
export type Wire = z.infer<typeof wire>;
export type JsonObject = z.infer<typeof json>;
export type ProposedCall = Data<'reply'>['calls'][number];
export type Stage = 'router' | 'completion_review' | 'arguments' | 'summary';

const envelope = z.object({
  version: z.literal(1),
  session_id: text,
  seq: number.int().positive(),
  time: number,
  kind: text,
  data: z.unknown(),
});

/** Throws when `value` is not an event of this format version. */
export function parseEvent(value: unknown): SessionEvent {
  const event = envelope.parse(value);
  if (!Object.hasOwn(eventData, event.kind)) return { ...event, kind: 'unrecognised' };
  return { ...event, data: eventData[event.kind as EventKind].parse(event.data) } as SessionEvent;
}

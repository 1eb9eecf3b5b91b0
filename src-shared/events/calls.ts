import * as z from 'zod';
import { startFacts } from './changes.ts';
import { artifact, attachment, call, fileChange, fileRead, flag, json, number, path, text } from './fields.ts';
import { replyExtras } from './models.ts';
import { pause } from './pause.ts';

/** What a tool may add to its result, for the receipt, the context and undo. */
const toolFacts = z.object({
  exit_code: number.nullish(),
  signal: text.optional(),
  cwd: text.optional(),
  /** The shell ended, and took its variables and functions along. */
  shell_lost: flag,
  /** The shell's directory is gone, so it is back in the root. */
  directory_lost: flag,
  cancelled: flag,
  /** The running command seems to wait for an answer. */
  awaits_input: flag,
  /** The shell watched each command of the line, and every one that ran ended with 0. */
  none_failed: flag,
  /** The name of the check that its output shows to have failed, whatever the exit code. */
  failed_check: text.optional(),
  /** The command committed these, in which the user had uncommitted work. */
  users_committed: z.array(text).optional(),
  /** The call that started the command which this one waited for or typed into. */
  continues: text.optional(),
  job: text.optional(),
  read: fileRead.optional(),
  /** The files that a command printed. */
  printed: z.array(fileRead).optional(),
  change: fileChange.optional(),
  note: text.optional(),
  /** The call hands over to the user: the run ends with this text and pause. */
  handover: z.object({ text, pause }).optional(),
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
    sandboxed: flag,
    /** It is to run outside the sandbox. `folders` are those that the user might grant in its place. */
    outside: z.object({ reason: text, variables: z.record(text, text), folders: z.array(text) }).optional(),
  }),
  z.object({ kind: z.literal('input'), text, command: text }),
  /** `registry` names the package registry that the host belongs to, such as "npm". */
  z.object({ kind: z.literal('host'), host: text, port: number, command: text, registry: text.optional() }),
  z.object({ kind: z.literal('mcp'), tool: text, arguments: json }),
]);

export const callEvents = {
  /** Calls to make. `wire_id` is absent when code made the call; `echo` is what the provider wants sent back. */
  reply: z.object({
    text,
    calls: z.array(
      z.object({
        call_id: text,
        tool: text,
        arguments: json,
        wire_id: text.optional(),
        echo: json.optional(),
        /** What is wrong with it. Such a call fails in its turn. */
        fault: text.optional(),
        /** It and the call before it are pieces of one call of the model's. With `&&` it needs that one to succeed. */
        after: z.enum(['&&', ';']).optional(),
        /** It was made from a patch, whose hunks match only whole lines. */
        patched: z.literal(true).optional(),
      }),
    ),
    ...replyExtras.shape,
  }),
  approval_requested: z.object({
    ...call,
    reason: text,
    preview: approvalPreview,
    /** The exact rules that "always" would save. Empty when no rule may cover the call. */
    rules: z.array(text),
    fingerprint: text,
    /** The command may rely on what the shell held when it was planned. */
    uses_shell_state: flag,
  }),
  approval_decided: z.object({
    call_id: text,
    approved: z.boolean(),
    reason: text.optional(),
    rules: z.array(text),
    /** The rules hold for this session, and this event is their only record. Otherwise they went into the settings. */
    for_session: flag,
  }),
  rule_revoked: z.object({ rule: text }),
  /**
   * A command in the sandbox waits to connect. It is shown and answered like an approval, under a `call_id` of its own,
   * but it does not end the run. `for_call` started the command.
   */
  connection_requested: z.object({
    ...call,
    for_call: text,
    reason: text,
    preview: approvalPreview,
    rules: z.array(text),
  }),
  /** Nothing waits for that answer any more. */
  connection_withdrawn: z.object({ call_id: text }),
  call_skipped: z.object({ ...call, reason: z.enum(['refused', 'declined', 'not_run']), text }),
  tool_started: z.object({
    ...call,
    request: artifact,
    effect: z.enum(['none', 'file', 'command', 'input', 'remote']).optional(),
    change: fileChange.optional(),
    /** This is the workspace's check command. */
    check: flag,
    ...startFacts.shape,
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
  /** How far the exploration that this call began has come. */
  explore_progress: z.object({
    call_id: text,
    calls: number,
    latest: z.object({ tool: text, target: text }).optional(),
    ended: flag,
  }),
  /** A foreground command that was left running has ended while no call waited for it. */
  command_ended: z.object({ call_id: text, exit_code: number.nullable() }),
  /**
   * `by` is absent when the job ended by itself. `restart`: it went with the process that had started it. `rights`: it
   * had access that the user has taken away.
   */
  job_ended: z.object({
    call_id: text,
    job: text,
    exit_code: number.nullable(),
    by: z.enum(['user', 'restart', 'rights']).optional(),
  }),
  tool_uncertain: z.object({
    call_id: text,
    tool: text,
    target: text.optional(),
    note: text.catch(''),
    evidence: text.optional(),
  }),
};

export interface CallTransients {
  /** Raw terminal output. `offset` counts the UTF-16 units before it; a gap means that output outran the display. */
  tool_output: { call_id: string; offset: number; text: string };
  cleanup_warning: { error: string };
}

export type ToolFacts = z.infer<typeof toolFacts>;
export type ApprovalPreview = z.infer<typeof approvalPreview>;

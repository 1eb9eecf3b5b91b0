import * as z from 'zod';
import { fileChange, flag, number, path, text } from './fields.ts';

/** A point in the journal of the root's mirror. What a command changed is what the journal has after its start. */
const mirrorPosition = z.object({ id: text, offset: number });
const leftOutReason = z.enum(['repository', 'rebuilt', 'cache', 'large', 'no_room', 'unreadable']);

/** Modes are `st_mode`, so they tell a file from a link or a folder. */
const trackedChange = fileChange.extend({
  before_mode: number.optional(),
  after_mode: number.optional(),
  /** The owner, the group and any ACLs. */
  before_rights: text.optional(),
  after_rights: text.optional(),
  /** The path that this file was moved from. That path has a change of its own. */
  from: path.optional(),
  /** A `.gitignore` names it. */
  ignored: flag,
  /** The user or another session may have made it. */
  unsure: flag,
});

const restoredChange = trackedChange.extend({
  /** The seqs of the file's changes that this undid or redid. */
  toggles: z.array(number).optional(),
  /** It replaced work that could not be merged. */
  overwrote: flag,
  /** It brought back what an earlier undo had replaced. */
  brought_back: flag,
});

const plannedCheck = z.object({
  /** The same for every run of one check, such as `npm test (in web)`. */
  name: text,
  /** Its own part of the command line, as written. */
  text: text.optional(),
  /** The command's exit code need not be this check's, as in `npm test; git status`. */
  exit_code_hidden: flag,
  /** Its exit code is hidden, but it is sure to have run and passed if no command of its line fails. */
  is_watched: flag,
  /** Nothing comes after it, so whatever the command changed was there to be checked. */
  is_last: flag,
});

/** What a call can write in the root, where that is not just anything. Without `nothing`, it is a tool's output. */
const reach = z.object({
  nothing: flag,
  /** It also changes these files and folders. */
  named: z.array(text).optional(),
  /** It also changes the lists of the project's packages. */
  installs: flag,
});

/** What `tool_started` records for undo, the review and the receipt. */
export const startFacts = z.object({
  mirror: mirrorPosition.optional(),
  /** Why the call's changes cannot be tracked. */
  untracked: text.optional(),
  /** The repository's HEAD, such as `main at 3f2a9c1d04be`. */
  head: text.optional(),
  checks: z.array(plannedCheck).optional(),
  reach: reach.optional(),
  /** The folders that a `write` has to make. */
  new_folders: z.array(path).optional(),
});

const outcome = z.enum(['ok', 'error', 'running', 'unknown']);
const commandRun = z.object({
  call_id: text,
  command: text,
  status: outcome,
  exit_code: number.nullable(),
  exit_code_hidden: flag,
  /** It was stopped, so its error says nothing about the code. */
  stopped: flag,
});

/** What the log proves about one request, to stand beside the answer. No model has a say in it. */
export const receipt = z.object({
  files: z.array(
    z.object({
      path,
      added: number,
      removed: number,
      /** Absent for a file that was edited. */
      status: z.enum(['created', 'deleted', 'renamed']).optional(),
    }),
  ),
  /** The seq of its first change. */
  since: number.optional(),
  /** In receipts from before commands were tracked: files that were modified while commands ran. */
  command_files: z.array(path).optional(),
  /** Paths that changed, and of which there is no copy. */
  left_out: z.array(path).optional(),
  /** Paths that the agent committed, and in which the user had uncommitted work. */
  users_committed: z.array(path).optional(),
  /** Why some changes may not be listed. */
  untracked: text.optional(),
  /** The last run of each distinct check. It is `stale` once a file has changed after it. */
  checks: z.array(commandRun.extend({ ...plannedCheck.shape, stale: flag })).optional(),
  /** The last check, or the last command while no check has run. */
  check: commandRun.extend({ is_check: z.boolean() }).optional(),
  edited_since_check: z.boolean(),
  last_call: z.enum([...outcome.options, 'not_allowed']).optional(),
});

export const changeEvents = {
  /** What a command, a job or an MCP tool changed, found by content. Both versions are among the session's copies. */
  files_changed: z.object({
    call_id: text,
    changes: z.array(trackedChange),
    folders: z.array(trackedChange).optional(),
    /** These changed too, and have no copy. */
    left_out: z.array(z.object({ path, reason: leftOutReason, ignored: flag })).optional(),
    head: z.object({ before: text, after: text }).optional(),
    /** Why there may be more. */
    untracked: text.optional(),
    mirror: mirrorPosition.optional(),
  }),
  /** The user is about to undo or redo. `of` are the seqs of the events whose changes that reverses. */
  undo: z.object({
    of: z.array(number),
    changes: z.array(restoredChange),
    folders: z.array(restoredChange).optional(),
    action: z.enum(['undo', 'redo', 'hunk', 'take_back']).optional(),
    /** Undoing a hunk amends this turn's work. */
    turn: number.optional(),
  }),
  /** The `undo` event `of` has been carried out, but for the paths in `failed`. */
  undo_finished: z.object({ of: number, failed: z.array(path) }),
};

export interface ChangeTransients {
  /** A call has waited a second or more for the files to be copied or compared. */
  tracker_progress: { call_id: string; files: number; done: boolean };
}

export type LeftOutReason = z.infer<typeof leftOutReason>;
export type MirrorPosition = z.infer<typeof mirrorPosition>;
export type PlannedCheck = z.infer<typeof plannedCheck>;
export type Reach = z.infer<typeof reach>;
export type Receipt = z.infer<typeof receipt>;
export type RestoredChange = z.infer<typeof restoredChange>;
export type StartFacts = z.infer<typeof startFacts>;
export type TrackedChange = z.infer<typeof trackedChange>;

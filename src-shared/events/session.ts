import * as z from 'zod';
import { modelChoiceSchema } from '../model-settings.ts';
import { modeSchema, projectMoveSchema } from '../settings.ts';
import { receipt } from './changes.ts';
import { attachment, flag, number, text } from './fields.ts';
import { worktree } from './git.ts';
import { replyExtras } from './models.ts';
import { pause } from './pause.ts';

const message = { text, attachments: z.array(attachment).optional() };

export const sessionEvents = {
  /** `project` is absent where it is the workspace itself. */
  session: z.object({ workspace: text, project: text.optional(), session_id: text }),
  renamed: z.object({ title: text }),
  /** Without `worktree`, the session has left any that it was in. */
  workspace_moved: z.object({
    workspace: text,
    project: text.optional(),
    worktree: worktree.optional(),
    /** The work so far did not come along, because its worktree was discarded. */
    discarded: z.boolean().optional(),
    /** The user pointed the session at this folder. */
    move: projectMoveSchema.optional(),
  }),
  mode_changed: z.object({ mode: modeSchema }),
  /** While planning, the session is read-only, and a request ends with a plan. */
  planning_changed: z.object({ on: z.boolean() }),
  model_changed: modelChoiceSchema,
  forked: z.object({ from_session: text, before_seq: number }),
  /** An incomplete last line or damaged lines were set aside in `kept_as`. */
  log_repaired: z.object({ lines: z.array(number), torn_tail: z.boolean(), kept_as: text }),

  // What the user says
  user: z.object({ ...message, steering: flag, queue_id: text.optional() }),
  /** A second one with the same id is an edit. It is `held` while the user edits it, and so are those behind it. */
  queued: z.object({ ...message, id: text, steering: z.boolean(), held: flag }),
  unqueued: z.object({ id: text }),
  pin_added: z.object({ text }),
  /** It pins the plan as the user left it, and ends the planning. */
  plan_approved: z.object({ text, edited: z.boolean() }),
  /** `seq` is that of a `pin_added`, a `plan_approved` or a `user`. */
  pin_retired: z.object({ seq: number }),

  // How a run ends
  /** What the user had seen of a reply that Stop or an error cut off. No model is shown it. */
  reply_cut: z.object({ text, reasoning: text }),
  final: z.object({
    status: z.enum(['completed', 'needs_input']),
    summary: text,
    pause: pause.optional(),
    receipt: receipt.optional(),
    ...replyExtras.shape,
  }),
  error: z.object({ stage: text, error: text, message: text }),
  /** Stop was pressed. `jobs` are the background commands that still run. */
  stopped: z.object({ command: text.optional(), jobs: z.array(text) }),
};

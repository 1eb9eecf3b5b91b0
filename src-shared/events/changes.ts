import * as z from 'zod';
import { fileChange, flag, number, path, text } from './fields.ts';

const outcome = z.enum(['ok', 'error', 'running', 'unknown']);
/** What the log proves about one request, to stand beside the answer. No model has a say in it. */
export const receipt = z.object({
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

export const changeEvents = {
  /** The user undid file changes, or undid an undo. `of` are the seqs of the events whose changes were reversed. */
  undo: z.object({ of: z.array(number), changes: z.array(fileChange) }),
};

export type Receipt = z.infer<typeof receipt>;

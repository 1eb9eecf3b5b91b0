import * as z from 'zod';
import { number, text } from './fields.ts';

const action = z.enum(['commit', 'push', 'pull_request', 'merge', 'bring_back', 'discard']);

export const worktree = z.object({
  /** The top of the worktree. The session's workspace is below it when the project is a subfolder of its repository. */
  folder: text,
  branch: text,
  /** The branch that it was made from. Absent when the checkout was on none. */
  base: text.optional(),
  /** The commit that it began at. */
  commit: text,
});

const outcome = z.object({
  status: z.enum(['ok', 'conflicts', 'failed']),
  summary: text,
  /** What git, its hooks or `gh` printed. */
  output: text.optional(),
  conflicts: z.array(text).optional(),
  /** Of a pull request. */
  url: text.optional(),
});

// All of these are the user's own actions. What the agent does with git is a command like any other.
export const gitEvents = {
  worktree_created: worktree.extend({
    /** The ignored config files that it was given. */
    copied: z.array(text),
    /** How many files had uncommitted changes, which stayed in the checkout. */
    uncommitted: number,
    /** What went wrong with a submodule or the set-up command. The worktree is used all the same. */
    problems: z.array(text),
    output: text.optional(),
  }),
  /** Synced before the action has any effect. */
  git_started: z.object({ action }),
  git_finished: outcome.extend({ action }),
};

export type GitAction = z.infer<typeof action>;
export type GitOutcome = z.infer<typeof outcome>;
export type Worktree = z.infer<typeof worktree>;

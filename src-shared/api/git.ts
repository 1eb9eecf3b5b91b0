import * as z from 'zod';
import type { GitOutcome } from '../events/index.ts';
import type { ChangedFile, FileVersions } from './changes.ts';
import { sessionId as id, takes } from './method.ts';

/** Where a folder's repository stands. It is found without looking at the working files, so it is quick at any size. */
export interface GitStatus {
  /** Absent when HEAD is detached. */
  branch?: string;
  /** The short hash of HEAD. Absent before the first commit. */
  commit?: string;
  /** The branch that this one is compared with and would be merged into. */
  base?: string;
  /** Where a push would go. */
  remote?: string;
  /** How many commits that remote lacks, as far as the last fetch knows. */
  unpushed: number;
}

export interface GitChanges {
  files: ChangedFile[];
  /** How many more there are than a list holds. */
  omitted: number;
}

/** What a worktree holds that its base does not, and what would become of it. */
export interface WorktreeWork {
  branch: string;
  /** The branch that a merge goes into. */
  into?: string;
  /** The subjects of its commits, newest first. */
  commits: string[];
  /** Committed or not, relative to the top of the repository. */
  files: ChangedFile[];
  hasUncommitted: boolean;
  /** How many commits the base has gained since. */
  baseMoved: number;
  /** What git cannot carry, so that it is deleted with the worktree: changed ignored files, and work in submodules. */
  lost: string[];
  /** The files in which a merge would conflict. Then none is made. */
  mergeConflicts: string[];
  /** The files that would get conflict markers if the work came back as uncommitted changes. */
  bringBackConflicts: string[];
  /** Its folder was deleted, and only its branch is left. */
  isMissing: boolean;
  /** It changes with the work, so it proves that this is the work that the user was shown. */
  fingerprint: string;
}

export function isEmptyWork({ commits, files, lost }: WorktreeWork): boolean {
  return commits.length + files.length + lost.length === 0;
}

const comparison = z.enum(['commit', 'base']);
/** The working files against the last commit, or against the point where the branch left its base. */
export type Comparison = z.infer<typeof comparison>;
const ending = z.enum(['merge', 'bring_back', 'discard']);
export type WorktreeEnding = z.infer<typeof ending>;
/** Without `paths`, every changed file. */
const chosen = { id, paths: z.array(z.string()).min(1).optional() };
const text = z.string().trim().min(1);

// The actions are refused while the session works. When git or a hook fails, that is an outcome, with its output.
export const gitMethods = {
  /** Null outside a repository, and where git is not installed. */
  'git.status': takes({ workspace: z.string() }).gives<GitStatus | null>(),
  'git.changes': takes({ id, against: comparison }).gives<GitChanges>(),
  /** `from` is the earlier name of a renamed file. */
  'git.versions': takes({
    id,
    against: comparison,
    path: z.string(),
    from: z.string().optional(),
  }).gives<FileVersions>(),
  'git.draftMessage': takes(chosen).gives<string>(),
  'git.commit': takes({ ...chosen, message: text }).gives<GitOutcome>(),
  'git.push': takes({ id }).gives<GitOutcome>(),
  /** Pushes first. */
  'git.pullRequest': takes({ id, title: text, body: z.string() }).gives<GitOutcome>(),
  /** Stops the session's git action, or the making of worktrees of a project. */
  'git.stop': takes({ id: id.optional(), project: z.string().optional() }).gives(),
  'worktree.work': takes({ id }).gives<WorktreeWork>(),
  /** Removes the worktree and its branch, and the session goes on in the project. `message` commits what is uncommitted. */
  'worktree.end': takes({ id, ending, fingerprint: z.string(), message: text.optional() }).gives<GitOutcome>(),
  /** Makes a deleted worktree again from its branch. */
  'worktree.restore': takes({ id }).gives(),
};

import type { WorktreeEnding } from '#shared/api/git.ts';
import type { GitOutcome } from '#shared/events/index.ts';
import { type Git, GitFailure } from '../repository.ts';
import { type Arrival, bringBack, merge } from './come-back.ts';
import { lockWorktree, type WorktreeRecord } from './record.ts';
import { removeWorktree } from './remove.ts';
import { readWork, type Work } from './work.ts';

interface Ending {
  ending: WorktreeEnding;
  /** Of the work that the user was shown. */
  fingerprint: string;
  /** For the commit of what is uncommitted, before a merge. */
  message: string;
  /** Moves the worktree's sessions out, once its work is safe. */
  vacate(): Promise<void>;
}

/** Merges, brings back or discards a worktree's work, and then removes the worktree and its branch. */
export async function endWorktree(git: Git, record: WorktreeRecord, request: Ending): Promise<GitOutcome> {
  const unlock = lockWorktree(record);
  if (!unlock) throw new GitFailure('Another Belay window or command is working on this worktree.');
  try {
    const shown = await readWork(git, record);
    if (shown.fingerprint !== request.fingerprint) {
      throw new GitFailure('The work has changed since it was shown, so nothing was done. Look at it again.');
    }
    const { carried, needsBranch, ...outcome } = await carry(git, record, shown, request);
    if (!carried) return outcome;

    const steady = git.in(record.checkout).unstoppable();
    const now = await readWork(steady, record);
    if (now.captured.tree !== carried.tree || now.captured.head !== carried.head) {
      return { ...outcome, summary: `${outcome.summary} The worktree is kept, because its files changed meanwhile.` };
    }
    const ref = `refs/heads/${record.branch}`;
    const tip = await steady.commitOf(ref);
    // After a switch of branches in the worktree, the session's own may hold commits that were not shown.
    const holdsOther = tip !== undefined && !(await steady.contains(carried.head, tip));
    if (needsBranch) await steady.text(['update-ref', holdsOther ? `${ref}-conflicts` : ref, carried.commit]);
    await request.vacate();
    await removeWorktree(steady, record, needsBranch || holdsOther ? undefined : tip);
    if (!(await steady.commitOf(ref))) return outcome;
    const why = needsBranch ? ', because it has the session’s version of a file that can hold no markers' : '';
    return { ...outcome, summary: `${outcome.summary} The branch ${record.branch} is kept${why}.` };
  } finally {
    unlock();
  }
}

async function carry(git: Git, record: WorktreeRecord, work: Work, { ending, message }: Ending): Promise<Arrival> {
  if (ending === 'merge') return merge(git, record, work, message);
  if (ending === 'bring_back') return bringBack(git, record, work);
  const rescue = `Until git clears unused objects, this gets the work back:\ngit branch rescued ${work.captured.commit}`;
  const output = work.files.length + work.commits.length > 0 ? rescue : undefined;
  return { status: 'ok', summary: `Discarded ${record.branch}.`, output, carried: work.captured };
}

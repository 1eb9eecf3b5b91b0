import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { GitOutcome } from '#shared/events/index.ts';
import { count } from '#shared/format.ts';
import { commit, yoursRef } from '../commit.ts';
import { untrackedFiles } from '../diff.ts';
import { type Git, GitFailure, pathList, pathsFromInput } from '../repository.ts';
import { restoreWorktree } from './create.ts';
import type { WorktreeRecord } from './record.ts';
import { type Captured, capture, mergeTrees, readWork, usersSide, type Work } from './work.ts';

// The two ways in which a worktree's work reaches the user's checkout. Neither removes anything, and each can be
// done again after a crash.

export interface Arrival extends GitOutcome {
  /** The state of the worktree that has arrived. Absent when none has. */
  carried?: Captured;
  /** Some of the work exists only on the branch. */
  needsBranch?: boolean;
}

/** Commits what is uncommitted, and moves the base branch forward. With a conflict it changes nothing. */
export async function merge(git: Git, record: WorktreeRecord, shown: Work, message: string): Promise<Arrival> {
  const checkout = git.in(record.checkout);
  const { into, branch } = shown;
  if (!into) throw new GitFailure('Your checkout is on no branch, so there is none to merge into.');
  const { conflicts } = await mergeTrees(checkout, shown.onto, shown.captured.commit);
  if (conflicts.length > 0) {
    const summary = `Nothing was merged: ${branch} conflicts with ${into} in ${count(conflicts.length, 'file')}.`;
    return { status: 'conflicts', summary, conflicts };
  }
  const output = shown.hasUncommitted ? await commitWork(git.in(record.folder), message) : undefined;
  // A hook may have changed files, and the base may have moved while it ran.
  const { captured, onto, hasUncommitted } = await readWork(git, record);
  if (hasUncommitted) throw new GitFailure('Nothing was merged: files changed during the commit. Try again.', output);
  if (!(await checkout.contains(onto, captured.head))) {
    const isAhead = await checkout.contains(captured.head, onto);
    const target = isAhead ? captured.head : await mergeCommit(checkout, onto, captured.head, branch);
    await moveBranch(checkout, into, target);
  }
  return { status: 'ok', summary: `Merged ${branch} into ${into}.`, output, carried: captured };
}

async function commitWork(worktree: Git, message: string): Promise<string | undefined> {
  // The work was shown with a file that `git rm --cached` took out and nothing ignores, so it is not deleted.
  const removed = new Set(
    await worktree.names(['diff-index', '--cached', '-z', '--name-only', '--diff-filter=D', 'HEAD', '--']),
  );
  const kept = (await untrackedFiles(worktree)).filter((path) => removed.has(path));
  if (kept.length > 0) await worktree.text(['add', ...pathsFromInput], pathList(kept));
  return (await commit(worktree, message)).output;
}

async function mergeCommit(git: Git, onto: string, head: string, branch: string): Promise<string> {
  const { tree, conflicts } = await mergeTrees(git, onto, head);
  if (conflicts.length > 0) throw new GitFailure('Nothing was merged: these files conflict.', conflicts.join('\n'));
  const signs = (await git.ask(['config', '--type=bool', '--get', 'commit.gpgSign'])) === 'true';
  const message = `Merge branch '${branch}'`;
  return git.text(['commit-tree', ...(signs ? ['-S'] : []), '-p', onto, '-p', head, '-m', message, tree]);
}

/** Forward only. Where the branch is checked out its files follow, and git refuses if that would overwrite an edit. */
async function moveBranch(git: Git, branch: string, target: string): Promise<void> {
  const place = await git.text(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`]);
  const failure = `Nothing was merged into ${branch}, and your own files are as they were.`;
  if (!place) {
    await git.act(['fetch', '--no-write-fetch-head', '.', `${target}:refs/heads/${branch}`], failure);
    return;
  }
  const checkout = git.in(place);
  await stageArrived(checkout, target);
  const args = ['merge', '--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash', target];
  await checkout.act(args, `${failure} Bringing the work back as uncommitted changes combines it with your edits.`);
}

/** A merge that was killed has written some files already. Git would take them for edits, unless they are staged. */
function stageArrived(checkout: Git, target: string): Promise<void> {
  const differing = (from: string, to: string): Promise<string[]> =>
    checkout.names(['diff-tree', '-r', '-z', '--name-only', from, to]);
  return capture(checkout, async ({ head, tree }) => {
    const toCome = new Set(await differing(tree, target));
    const staged = new Set(await checkout.names(['diff-index', '--cached', '-z', '--name-only', head]));
    const arrived = (await differing(head, target)).filter((path) => !toCome.has(path) && !staged.has(path));
    if (arrived.length > 0) await checkout.text(['add', '--all', ...pathsFromInput], pathList(arrived));
  });
}

/** Merges the work into the user's working files, with markers where both changed the same lines. Nothing is staged. */
export async function bringBack(git: Git, record: WorktreeRecord, { captured, files, fork }: Work): Promise<Arrival> {
  await restoreWorktree(git, record);
  const [checkout, worktree] = [git.in(record.checkout), git.in(record.folder)];
  return capture(checkout, async (own, indexed) => {
    // The markers show these names. Such refs belong to one worktree, and go with it.
    await worktree.text(['update-ref', yoursRef, await usersSide(checkout, own, fork)]);
    await worktree.text(['update-ref', 'refs/worktree/session', captured.commit]);
    const { tree, conflicts, theirs } = await mergeTrees(worktree, yoursRef, 'refs/worktree/session');
    await assertNothingInTheWay(checkout, own.tree, tree);
    // It checks every file before it writes any, and refuses if the user has saved one since.
    await indexed.act(['read-tree', '-m', '-u', own.tree, tree], 'Nothing was brought back. Try again.');

    let needsBranch = false;
    for (const [path, hash] of theirs) {
      const [was, is] = await Promise.all([own.tree, tree].map((one) => checkout.ask(['rev-parse', `${one}:${path}`])));
      // An image or a link can hold no markers, so the user's version stays.
      needsBranch ||= was === is && is !== hash;
    }
    const marked = conflicts.length > 0 ? `, with conflicts in ${count(conflicts.length, 'file')}` : '';
    const summary = `Brought ${count(files.length, 'file')} back as uncommitted changes${marked}.`;
    return { status: conflicts.length > 0 ? 'conflicts' : 'ok', summary, conflicts, carried: captured, needsBranch };
  });
}

/** Git overwrites an ignored file without a word. */
async function assertNothingInTheWay(checkout: Git, from: string, to: string): Promise<void> {
  const having = (status: string): Promise<string[]> =>
    checkout.names(['diff-tree', '-r', '-t', '-z', '--name-only', `--diff-filter=${status}`, from, to]);
  const [added, deleted] = await Promise.all([having('A'), having('D').then((paths) => new Set(paths))]);
  const isDeleted = (path: string): boolean => path !== '.' && (deleted.has(path) || isDeleted(posix.dirname(path)));
  const folders = new Set(await checkout.names(['ls-tree', '-r', '-d', '-z', '--name-only', to]));
  const inTheWay = added.filter((path) => {
    // Below a file that becomes a folder there is nothing yet.
    if (isDeleted(path)) return false;
    const entry = lstatSync(join(checkout.cwd, path), { throwIfNoEntry: false });
    return entry && !(entry.isDirectory() && folders.has(path));
  });
  if (inTheWay.length === 0) return;
  throw new GitFailure(
    'Nothing was brought back: it would overwrite these ignored files of yours.',
    inTheWay.join('\n'),
  );
}

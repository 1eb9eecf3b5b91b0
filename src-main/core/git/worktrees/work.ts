import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { WorktreeWork } from '#shared/api/git.ts';
import { sha256 } from '../../platform/text.ts';
import { listFlags, parseListing, untrackedFiles } from '../diff.ts';
import { withIndexCopy } from '../index-file.ts';
import { type Git, GitFailure, succeeded } from '../repository.ts';
import { restoreWorktree } from './create.ts';
import { readWorkingState, stampIgnored, submodulesOf } from './furnish.ts';
import type { WorktreeRecord } from './record.ts';

/** The commits that only stand for working files need an author, and the user may have set none. */
const nobody = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Belay'],
    [`GIT_${role}_EMAIL`, ''],
  ]),
);

/** A folder's working files as a commit on top of its HEAD, which no branch points to. */
export interface Captured {
  head: string;
  tree: string;
  /** HEAD itself when nothing is uncommitted. */
  commit: string;
  /** What git could not read, such as a repository with no commit. */
  unread: string[];
}

/** Calls `use` with a git whose index is a throwaway that matches the working files. The real index is not touched. */
export function capture<Result>(git: Git, use: (captured: Captured, indexed: Git) => Promise<Result>): Promise<Result> {
  return withIndexCopy(git, async (indexed) => {
    const added = await indexed.run(['add', '--all', '--ignore-errors']);
    if (added.exitCode !== 1) succeeded(added, `The files in ${git.cwd} could not be read.`);
    const unread = added.exitCode === 1 ? await untrackedFiles(indexed) : [];
    const [head, tree] = await Promise.all([git.text(['rev-parse', 'HEAD']), indexed.text(['write-tree'])]);
    const isClean = tree === (await git.text(['rev-parse', `${head}^{tree}`]));
    const commit = isClean ? head : await looseCommit(git, tree, head);
    return use({ head, tree, commit, unread }, indexed);
  });
}

function looseCommit(git: Git, tree: string, parent: string): Promise<string> {
  return git.in(git.cwd, nobody).text(['commit-tree', '--no-gpg-sign', '-p', parent, '-m', 'Uncommitted work', tree]);
}

/**
 * The user's side when work that began at `fork` is brought back. After a switch to a branch that lacks `fork`, their
 * files are put on top of it, or the merge would also bring all that the base branch has and theirs has not.
 */
export async function usersSide(checkout: Git, own: Captured, fork: string): Promise<string> {
  return (await checkout.contains(own.head, fork)) ? own.commit : looseCommit(checkout, own.tree, fork);
}

export interface Merged {
  /** With conflict markers where there are conflicts. */
  tree: string;
  conflicts: string[];
  /** The second side's version of each file with a conflict. */
  theirs: Map<string, string>;
}

/** Merges two commits in git's store alone, so that no folder is ever left in the middle of a merge. */
export async function mergeTrees(git: Git, ours: string, theirs: string): Promise<Merged> {
  const result = await git.run(['merge-tree', '--write-tree', '-z', '--no-messages', ours, theirs]);
  if (result.exitCode === 129) throw new GitFailure('Bringing a worktree’s work back needs git 2.38 or later.');
  if (result.exitCode !== 1 || result.stdout.length === 0) succeeded(result, 'The work could not be merged.');
  const [tree = '', ...entries] = result.stdout.toString().split('\0').filter(Boolean);
  // `100644 HASH 3\ta.txt`, where 3 is the second side.
  const stages = entries.map((entry) => entry.match(/^\d+ (\w+) (\d)\t(.*)$/s) ?? []);
  return {
    tree,
    conflicts: [...new Set(stages.map(([, , , path = '']) => path))],
    theirs: new Map(stages.flatMap(([, hash = '', stage, path = '']) => (stage === '3' ? [[path, hash]] : []))),
  };
}

export interface Work extends Omit<WorktreeWork, 'mergeConflicts' | 'bringBackConflicts'> {
  captured: Captured;
  /** The commit that a merge goes onto. */
  onto: string;
  /** The commit that `files` are compared with. */
  fork: string;
}

/** What the worktree holds that the branch it goes back to does not. */
export async function readWork(git: Git, record: WorktreeRecord): Promise<Work> {
  const [checkout, worktree] = [git.in(record.checkout), git.in(record.folder)];
  const isMissing = !existsSync(record.folder);
  if (!isMissing) await restoreWorktree(git, record);
  const captured = isMissing ? await captureBranch(checkout, record) : await capture(worktree, async (one) => one);
  const hasBase = record.base && (await checkout.commitOf(`refs/heads/${record.base}`));
  const into = hasBase ? record.base : await checkout.branch();
  const onto = hasBase || (await checkout.text(['rev-parse', 'HEAD']));
  const fork = (await checkout.ask(['merge-base', onto, captured.head])) ?? record.start;
  const [subjects, listing, baseMoved] = await Promise.all([
    checkout.names(['log', '-z', '--no-show-signature', '--format=%s', `${onto}..${captured.head}`, '--']),
    checkout.text(['diff-tree', '-r', ...listFlags, fork, captured.commit]),
    checkout.text(['rev-list', '--count', `${captured.head}..${onto}`, '--']),
  ]);
  const files = parseListing(listing);
  const repositories = files.filter(({ kind, status }) => kind === 'folder' && status !== 'deleted');
  const unseen = isMissing ? [] : await findUnseen(worktree.guarded(), record);
  const lost = [...new Set([...unseen, ...captured.unread, ...repositories.map(({ path }) => `${path}/`)])];
  return {
    branch: record.branch,
    into,
    commits: subjects,
    files,
    hasUncommitted: captured.commit !== captured.head,
    baseMoved: Number(baseMoved),
    lost,
    isMissing,
    fingerprint: sha256(JSON.stringify([captured.head, captured.tree, lost])).slice(0, 8),
    captured,
    onto,
    fork,
  };
}

async function captureBranch(checkout: Git, { branch, start }: WorktreeRecord): Promise<Captured> {
  const head = (await checkout.commitOf(`refs/heads/${branch}`)) ?? start;
  return { head, commit: head, tree: await checkout.text(['rev-parse', `${head}^{tree}`]), unread: [] };
}

/** The work that no commit of the worktree would hold. */
async function findUnseen(worktree: Git, record: WorktreeRecord): Promise<string[]> {
  const stamps = await stampIgnored(worktree);
  const unseen = Object.keys(stamps).filter((path) => record.ignored[path] !== stamps[path]);
  for (const [path] of await submodulesOf(worktree)) {
    const submodule = worktree.in(join(worktree.cwd, path));
    if (!existsSync(join(submodule.cwd, '.git'))) continue;
    unseen.push(...(await readWorkingState(submodule)).changed.map((inner) => `${path}/${inner}`));
  }
  return unseen;
}

/** The work with the conflicts that each way back would meet. */
export async function describeWork(git: Git, record: WorktreeRecord): Promise<WorktreeWork> {
  const { captured, onto, fork, ...work } = await readWork(git, record);
  const checkout = git.in(record.checkout);
  const conflictsWith = async (commit: string): Promise<string[]> =>
    (await mergeTrees(checkout, commit, captured.commit)).conflicts;
  const inCheckout = (): Promise<string[]> =>
    capture(checkout, async (own) => conflictsWith(await usersSide(checkout, own, fork)));
  const [mergeConflicts = [], bringBackConflicts = []] = await Promise.all(
    // Where git cannot tell, the attempt says why, and the work can still be seen and discarded.
    (work.files.length > 0 ? [conflictsWith(onto), inCheckout()] : []).map((conflicts) =>
      conflicts.catch((error) => (error instanceof GitFailure ? [] : Promise.reject(error))),
    ),
  );
  return { ...work, mergeConflicts, bringBackConflicts };
}

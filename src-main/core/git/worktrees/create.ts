import { randomBytes } from 'node:crypto';
import { existsSync, renameSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import type { Data } from '#shared/events/index.ts';
import { makePrivateFolder, whenReleased } from '../../platform/disk.ts';
import { realFolder } from '../../platform/settings.ts';
import { type Git, GitFailure } from '../repository.ts';
import { readStatus } from '../status.ts';
import { furnish } from './furnish.ts';
import { lockWorktree, saveRecord, type WorktreeRecord, worktreesFolder } from './record.ts';
import { clearLeftovers, removeWorktree, unregister } from './remove.ts';

const maxNameLength = 32;
const failure = 'The worktree could not be made.';

interface NewWorktree {
  home: string;
  /** The branch is named after it. */
  task: string;
  setupCommand?: string;
}

/**
 * Makes a worktree at the last commit of the project in which `git` runs, and hands it to `use`. Unless that returns,
 * nothing of it is left.
 */
export async function createWorktree<Result>(
  git: Git,
  { home, task, setupCommand }: NewWorktree,
  use: (workspace: string, created: Data<'worktree_created'>) => Result,
): Promise<Result> {
  const project = git.cwd;
  const status = await readStatus(git);
  if (!status) throw new GitFailure(`A worktree needs a git repository, and git finds none at ${project}.`);
  const start = await git.commitOf('HEAD');
  if (!start) throw new GitFailure('A worktree starts from a commit, and this repository has none yet.');
  if (!(await git.ask(['rev-parse', '--quiet', '--verify', 'HEAD:./']))) {
    throw new GitFailure(`Nothing in ${project} is committed, so a worktree would not hold it.`);
  }
  await clearLeftovers(git, home);

  const checkout = realFolder((await git.top()).cwd);
  const folder = join(worktreesFolder(home), randomBytes(4).toString('hex'), basename(checkout) || 'repository');
  const workspace = join(folder, relative(checkout, project));
  const base = status.branch;
  const record: WorktreeRecord = { folder, project, checkout, branch: '', base, start, stage: 'making', ignored: {} };
  makePrivateFolder(dirname(folder));
  const unlock = lockWorktree(record);
  try {
    await claimBranch(git, record, task);
    await git.act(['worktree', 'add', folder, record.branch], failure);
    const furnished = await furnish(git.in(workspace), record, setupCommand);
    // Before the session exists, so that no worktree in use is ever taken for a leftover.
    saveRecord({ ...record, stage: 'in_use' });
    return use(workspace, { folder, branch: record.branch, base, commit: start, ...furnished });
  } catch (error) {
    await removeWorktree(git, record, start);
    throw git.signal?.aborted ? new GitFailure('Stopped. No worktree was made.') : error;
  } finally {
    unlock?.();
  }
}

/** Makes `belay/fix-the-cart`, or `belay/fix-the-cart-2` when that is taken here or on a remote. */
async function claimBranch(git: Git, record: WorktreeRecord, task: string): Promise<void> {
  const words = task.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['task'];
  // A word that the limit would cut is dropped.
  const slug = [...`${words.join('-')}-`]
    .slice(0, maxNameLength)
    .join('')
    .replace(/-[^-]*$/, '');
  for (let attempt = 1; ; attempt++) {
    const refs = (await git.text(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes'])).split('\n');
    const taken = refs.map((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, '').toLowerCase());
    const isFree = (name: string): boolean => !taken.some((other) => `${other}/`.startsWith(`${name}/`));
    // A branch named `belay` rules out every `belay/…`.
    const stem = `belay${taken.includes('belay') ? '-' : '/'}${slug}`;
    let branch = stem;
    for (let suffix = 2; !isFree(branch); suffix++) branch = `${stem}-${suffix}`;
    saveRecord({ ...record, branch });
    try {
      await git.act(['branch', '--no-track', branch, record.start], failure);
      record.branch = branch;
      return;
    } catch (error) {
      // Another session may have taken the name at the same moment.
      if (attempt === 5 || git.signal?.aborted) throw error;
    }
  }
}

/** Makes a worktree again whose folder was deleted, or which git has forgotten. One that is whole is left alone. */
export async function restoreWorktree(anywhere: Git, record: WorktreeRecord, setupCommand?: string): Promise<void> {
  const { folder, branch, checkout, project } = record;
  const hasFiles = existsSync(folder);
  if (hasFiles && (await anywhere.in(folder).commitOf('HEAD'))) return;
  const git = anywhere.in(checkout);
  if (hasFiles) return relink(git, record);
  await unregister(git, folder);
  await ensureBranch(git, record);
  await git.act(['worktree', 'add', folder, branch], failure);
  await furnish(git.in(join(folder, relative(checkout, project))), record, setupCommand);
  saveRecord(record);
}

async function ensureBranch(git: Git, { branch, start }: WorktreeRecord): Promise<void> {
  if (!(await git.commitOf(`refs/heads/${branch}`))) await git.act(['branch', '--no-track', branch, start], failure);
}

/** The files stay as they are. Git adds a worktree only in an empty folder, so its link is made beside them and moved. */
async function relink(git: Git, record: WorktreeRecord): Promise<void> {
  const { folder, branch } = record;
  await git.run(['worktree', 'repair']);
  if (await git.in(folder).commitOf('HEAD')) return;
  const spare = `${folder}.link`;
  await ensureBranch(git, record);
  await git.act(['worktree', 'add', '--force', '--no-checkout', spare, branch], failure);
  whenReleased(() => renameSync(join(spare, '.git'), join(folder, '.git')));
  await rmdir(spare);
  await git.act(['worktree', 'repair', folder], failure);
  await git.in(folder).act(['reset', '--quiet'], failure);
}

/** Links the worktree to its project's new place, in which `git` runs. */
export async function followProject(git: Git, record: WorktreeRecord): Promise<void> {
  const checkout = realFolder((await git.top()).cwd);
  const isSame = relative(checkout, git.cwd) === relative(record.checkout, record.project);
  if (!isSame || !(await git.commitOf(`refs/heads/${record.branch}`))) {
    throw new GitFailure(`${git.cwd} is not the project that this session’s worktree (${record.branch}) belongs to.`);
  }
  if (existsSync(record.folder)) {
    await git.act(['worktree', 'repair', record.folder], 'The worktree could not be linked to that folder.');
  }
  saveRecord({ ...record, project: git.cwd, checkout });
}

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Git } from '../repository.ts';
import { submodulesOf } from './furnish.ts';
import { allRecords, lockWorktree, recordAt, saveRecord, type WorktreeRecord } from './record.ts';

/** Removes a worktree with all that is in it, and its branch if that is at `deleteBranchAt`. A crash cannot leave half. */
export async function removeWorktree(git: Git, record: WorktreeRecord, deleteBranchAt?: string): Promise<void> {
  const { folder, branch } = record;
  const checkout = git.in(record.checkout).unstoppable();
  saveRecord({ ...record, stage: 'removing', deleteBranchAt });
  await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  if (existsSync(checkout.cwd)) {
    await unregister(checkout, folder);
    // Git refuses this while the user has the branch checked out, and then it stays.
    const isExpected = deleteBranchAt && (await checkout.commitOf(`refs/heads/${branch}`)) === deleteBranchAt;
    if (isExpected) await checkout.run(['branch', '--delete', '--force', branch]);
  }
  await rm(dirname(folder), { recursive: true, force: true, maxRetries: 5 });
}

/** Makes git forget a worktree whose folder is gone. `worktree prune` would also forget the user's on an unplugged disk. */
export async function unregister(checkout: Git, folder: string): Promise<void> {
  // Twice, because git locks a worktree while it makes one.
  await checkout.run(['worktree', 'remove', '--force', '--force', folder]);
  for (const [path] of await submodulesOf(checkout)) {
    const submodule = checkout.in(join(checkout.cwd, path));
    if (existsSync(join(submodule.cwd, '.git'))) await unregister(submodule, join(folder, path));
  }
}

/** Clears away the worktrees that a crash left half made or half removed. */
export async function clearLeftovers(git: Git, home: string): Promise<void> {
  for (const found of allRecords(home).filter(({ stage }) => stage !== 'in_use')) {
    const unlock = lockWorktree(found);
    try {
      // Its maker may have finished before the lock came free.
      const record = unlock && recordAt(home, found.folder);
      if (record && record.stage !== 'in_use') {
        await removeWorktree(git, record, record.stage === 'making' ? record.start : record.deleteBranchAt);
      }
    } finally {
      unlock?.();
    }
  }
}

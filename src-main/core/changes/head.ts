import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfFile } from '../platform/disk.ts';
import { gitFoldersAt, repositoryTop } from '../workspace/dot-git.ts';

/**
 * The branch and commit of the repository that `root` is in, such as `main at 3f2a9c1d04be`. It is read before and after
 * every command, and starting git twice would cost more than all the rest. Undefined where the files do not say.
 */
export function readHead(root: string): string | undefined {
  const git = gitFoldersAt(repositoryTop(root) ?? root);
  const head = git && readTextIfFile(join(git.own, 'HEAD'))?.trim();
  if (!git || !head) return undefined;
  const ref = /^ref: (refs\/.+)/.exec(head)?.[1];
  if (!ref) return head.slice(0, 12);
  // With reftable, HEAD names no real branch.
  if (existsSync(join(git.common, 'reftable'))) return undefined;
  const packed = (): string | undefined =>
    readTextIfFile(join(git.common, 'packed-refs'))
      ?.split('\n')
      .find((line) => line.endsWith(` ${ref}`));
  const commit = /^[0-9a-f]{12}/.exec(readTextIfFile(join(git.common, ref)) ?? packed() ?? '')?.[0];
  return `${ref.replace('refs/heads/', '')} ${commit ? `at ${commit}` : 'with no commit'}`;
}

import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readText } from '../platform/disk.ts';
import { isFolder } from '../workspace/paths.ts';
import { isUnreadable } from './tracker/survey.ts';

/**
 * The branch and commit of the repository that `root` is in, such as `main at 3f2a9c1d04be`. It is read before and after
 * every command, and starting git twice would cost more than all the rest. Undefined where the files do not say.
 */
export function readHead(root: string): string | undefined {
  try {
    const gitDir = findGitDir(root);
    const head = gitDir && firstLine(join(gitDir, 'HEAD'));
    if (!gitDir || !head) return undefined;
    const ref = /^ref: (refs\/.+)$/.exec(head)?.[1];
    if (!ref) return head.slice(0, 12);
    // A worktree keeps its branches with the main repository. With reftable, HEAD names no real branch.
    const common = resolve(gitDir, firstLine(join(gitDir, 'commondir')) ?? '.');
    if (existsSync(join(common, 'reftable'))) return undefined;
    const packed = (): string | undefined =>
      readText(join(common, 'packed-refs'))
        ?.split('\n')
        .find((line) => line.endsWith(` ${ref}`));
    const commit = /^[0-9a-f]{12}/.exec(firstLine(join(common, ref)) ?? packed() ?? '')?.[0];
    return `${ref.replace('refs/heads/', '')} ${commit ? `at ${commit}` : 'with no commit'}`;
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
}

function findGitDir(folder: string): string | undefined {
  const entry = join(folder, '.git');
  if (isFolder(entry)) return entry;
  const pointer = /^gitdir: (.+)$/.exec(firstLine(entry) ?? '')?.[1];
  if (pointer) return resolve(folder, pointer);
  return dirname(folder) === folder ? undefined : findGitDir(dirname(folder));
}

function firstLine(file: string): string | undefined {
  return isFolder(file) ? undefined : readText(file)?.split('\n')[0]?.trim();
}

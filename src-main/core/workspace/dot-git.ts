import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readTextIfFile } from '../platform/disk.ts';
import { foldersUpFrom, isReadableFolder } from './paths.ts';

// Where a repository is, told from its files without starting git.

export interface GitFolders {
  /** Where the history and the config are. For a worktree, that is the main repository's `.git`. */
  common: string;
  /** Where HEAD is: a worktree's own part of `common`, or else `common` itself. */
  own: string;
}

/** The nearest folder at or above `folder` that has a `.git`. */
export function repositoryTop(folder: string): string | undefined {
  return foldersUpFrom(folder).find((path) => existsSync(join(path, '.git')));
}

/** Where the `.git` in `top` leads. A command may have written it, so the answer proves nothing. */
export function gitFoldersAt(top: string): GitFolders | undefined {
  const dotGit = join(top, '.git');
  // In a worktree or a submodule it is a file, such as `gitdir: ../.git/modules/web`.
  const named = isReadableFolder(dotGit) ? dotGit : /^gitdir: (.+)/.exec(readTextIfFile(dotGit) ?? '')?.[1]?.trim();
  if (!named) return undefined;
  const own = resolve(top, named);
  return { own, common: resolve(own, readTextIfFile(join(own, 'commondir'))?.trim() ?? '.') };
}

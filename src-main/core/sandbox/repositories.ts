import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readTextIfFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { type GitFolders, gitFoldersAt } from '../workspace/dot-git.ts';
import { isInside } from '../workspace/paths.ts';
import { gitSettings } from './git-config.ts';
import { entryAt, resolved } from './mounts.ts';

export interface Repository extends GitFolders {
  /** The folder that holds its `.git`. */
  top: string;
}

/** The repository whose `.git` is in `top`. */
export function repositoryAt(top: string): Repository | undefined {
  const dotGit = join(top, '.git');
  const entry = entryAt(dotGit);
  if (entry?.isDirectory()) return { top, common: dotGit, own: dotGit };
  const named = entry?.isFile() && gitFoldersAt(top)?.own;
  const own = named && resolved(named);
  if (!own || !entryAt(own)?.isDirectory()) return undefined;
  // A command may have written this file, to reach another project's history. So that folder has to name `top` in turn.
  const leadsTo = (path: string | undefined, wanted: string): boolean =>
    path !== undefined && resolved(resolve(own, path.trim())) === wanted;
  if (leadsTo(readTextIfFile(join(own, 'gitdir')), dotGit) && !isInside(top, own)) {
    const common = dirname(dirname(own));
    const isWorktree = basename(dirname(own)) === 'worktrees' && entryAt(join(common, 'HEAD'));
    return isWorktree && leadsTo(readTextIfFile(join(own, 'commondir')), common) ? { top, common, own } : undefined;
  }
  const isSubmodule = leadsTo(/^\s*worktree = (.+)/m.exec(readTextIfFile(join(own, 'config')) ?? '')?.[1], top);
  return isSubmodule ? { top, common: own, own } : undefined;
}

/** The repository that `root` lies in, unless that is one of the whole home folder. */
export function repositoryAround(root: string, home: string): Repository | undefined {
  if (isInside(root, home)) return undefined;
  return entryAt(join(root, '.git')) ? repositoryAt(root) : repositoryAround(dirname(root), home);
}

/** What in a repository's own folders names programs that git will start, or says where to look for those. */
export function settingsOf({ common, own }: Repository): string[] {
  const otherWorktrees = foldersIn(join(common, 'worktrees')).filter((folder) => folder !== own);
  const ofWorktree = own === common ? [] : ['commondir', 'gitdir', 'config.worktree'].map((name) => join(own, name));
  const submodules = [...new Set([common, own])].flatMap((folder) => submodulesIn(join(folder, 'modules')));
  const inEach = [common, ...submodules].flatMap((folder) =>
    ['config', 'config.worktree', 'commondir', 'hooks'].map((name) => join(folder, name)),
  );
  return [...inEach, ...ofWorktree, ...otherWorktrees];
}

/** The hooks that git would start, and not the likes of `pre-commit.sample`. A link in their folder's place counts as one. */
export function hooksIn(gitFolder: string): string[] {
  const hooks = join(gitFolder, 'hooks');
  if (!entryAt(hooks)?.isDirectory()) return entryAt(hooks) ? [hooks] : [];
  return readdirSync(hooks).flatMap((name) => (name.includes('.') ? [] : join(hooks, name)));
}

/** The hooks and settings that its config takes from elsewhere, such as `.husky`. */
export async function settingsNamedBy({ top, common }: Repository, env: Environment): Promise<string[]> {
  const { settings } = await gitSettings(['--file', join(common, 'config'), '--includes'], top, env);
  return settings.flatMap(([key, path]) => {
    // Husky's folder `.husky/_` only starts the scripts beside it.
    if (key === 'core.hookspath') return resolve(top, path.replace(/\/_\/?$/, ''));
    return /^include(if\..*)?\.path$/.test(key) ? resolve(common, path) : [];
  });
}

/** A submodule's name may have slashes, so its folder can be at any depth. */
function submodulesIn(parent: string): string[] {
  return foldersIn(parent).flatMap((folder) =>
    entryAt(join(folder, 'HEAD')) ? [folder, ...submodulesIn(join(folder, 'modules'))] : submodulesIn(folder),
  );
}

function foldersIn(parent: string): string[] {
  if (!entryAt(parent)?.isDirectory()) return [];
  const entries = readdirSync(parent, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(parent, name));
}

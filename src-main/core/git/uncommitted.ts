import { join, relative, sep } from 'node:path';
import { ifInstalled } from '../platform/processes/launch.ts';
import { runGit } from './run-git.ts';

export interface WorkingTree {
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
  /** The files and untracked folders under the workspace that differ from the last commit, relative to it. */
  uncommitted: string[];
  /** Those of them that the next commit would take. */
  staged: string[];
}

const timeoutMs = 3000;

/** Undefined when git is missing, fails or is slow. */
export async function readWorkingTree(
  workspace: string,
  top: string,
  signal: AbortSignal,
): Promise<WorkingTree | undefined> {
  const args = ['status', '--porcelain', '--branch', '--no-ahead-behind', '--no-renames', '-z', '--', '.'];
  const result = await ifInstalled(runGit(args, { cwd: workspace, signal, timeoutMs }));
  if (result?.exitCode !== 0) return undefined;
  const [header = '', ...entries] = result.stdout.toString().split('\0').filter(Boolean);
  // `## main...origin/main [different]`, `## No commits yet on main` or `## HEAD (no branch)`
  const branch = /^## (?:No commits yet on )?(\S+?)(?:\.\.\.|$)/.exec(header)?.[1];
  // ` M src/a.ts` or `?? notes/`, named from the repository's top
  const pathOf = (entry: string): string => {
    const path = relative(workspace, join(top, entry.slice(3))).replaceAll(sep, '/') || '.';
    return entry.endsWith('/') ? `${path}/` : path;
  };
  return { branch, uncommitted: entries.map(pathOf), staged: entries.filter((entry) => /^\w/.test(entry)).map(pathOf) };
}

/** The files under the workspace that have changed since the commit `before`, if HEAD last moved by a new commit. */
export async function filesCommittedSince(workspace: string, before: string | undefined): Promise<string[]> {
  const ask = async (...args: string[]): Promise<string> => {
    const result = await ifInstalled(runGit(args, { cwd: workspace, timeoutMs }));
    return result?.exitCode === 0 ? result.stdout.toString() : '';
  };
  if (!(await ask('log', '--walk-reflogs', '-1', '--format=%gs')).startsWith('commit')) return [];
  const listing = before
    ? await ask('diff-tree', '-r', '--name-only', '-z', '--relative', before, 'HEAD')
    : await ask('ls-tree', '-r', '--name-only', '-z', 'HEAD');
  return listing.split('\0').filter(Boolean);
}

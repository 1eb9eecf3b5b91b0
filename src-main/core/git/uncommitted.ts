import { join, relative, sep } from 'node:path';
import { ifInstalled } from '../platform/processes/launch.ts';
import { runGit } from './run-git.ts';

export interface WorkingTree {
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
  /** The files and untracked folders under the workspace that differ from the last commit, relative to it. */
  uncommitted: string[];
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
  const uncommitted = entries.map((entry) => {
    const path = relative(workspace, join(top, entry.slice(3))).replaceAll(sep, '/') || '.';
    return entry.endsWith('/') ? `${path}/` : path;
  });
  return { branch, uncommitted };
}

import { join } from 'node:path';
import { runGit } from '../git/run-git.ts';
import { ifInstalled } from '../platform/processes/launch.ts';
import { type GitCall, gitCallsIn } from '../policy/commands/git-writes.ts';
import { isFlag } from '../policy/rules.ts';
import { isInside } from '../workspace/paths.ts';
import type { Layout, Surroundings } from './layout.ts';
import { mountAt } from './mounts.ts';
import { repositoryAround } from './repositories.ts';

// When git cannot write one file of a checkout, it still moves the branch and reports success. That file then looks
// edited, and the next commit reverts somebody's work. So such a command is found out beforehand.

/** The files that git would rewrite for this command, and that the sandbox protects. */
export async function protectedFilesOf(command: string, around: Surroundings, layout: Layout): Promise<string[]> {
  const { root, home, environment } = around;
  const top = repositoryAround(root, home)?.top;
  if (!top) return [];
  const git = async (...args: string[]): Promise<string> =>
    (await ifInstalled(runGit(args, { cwd: top, env: environment })))?.stdout.toString() ?? '';
  const commitOf = async (name: string): Promise<string | undefined> => {
    const commit = await git('rev-parse', '--verify', '--quiet', `${name === '-' ? '@{-1}' : name}^{commit}`);
    // `git switch dev` makes the branch from `origin/dev`.
    return (commit || (await git('for-each-ref', '--format=%(objectname)', `refs/remotes/*/${name}`))).split('\n')[0];
  };
  const files: string[] = [];
  for (const call of await gitCallsIn(command)) {
    const change = changeBy(call);
    const commit = change && (await commitOf(change.revision));
    if (!commit) continue;
    const names = await git(
      'diff',
      '--name-only',
      '--no-renames',
      '--no-relative',
      '-z',
      ...change.sides(commit),
      '--',
    );
    files.push(...names.split('\0').flatMap((name) => (name ? join(top, name) : [])));
  }
  const watched = [...layout.watched.keys()];
  return [...new Set(files)].filter(
    (path) => mountAt(layout.mounts, path)?.access !== 'write' || watched.some((guarded) => isInside(guarded, path)),
  );
}

/** The revision that a call names, and the arguments with which `git diff` lists what it changes in the working files. */
function changeBy({
  options,
  subcommand,
  rest,
}: GitCall): { revision: string; sides(commit: string): string[] } | undefined {
  // It works in another repository, or only on the paths that it names.
  if (options.includes('-C') || rest.includes('--')) return undefined;
  const takesValue = /^(-[bBcCmX]|--(create|message))$/;
  const operands = rest.filter(
    (arg, index) => (arg === '-' || !isFlag(arg)) && !takesValue.test(rest[index - 1] ?? ''),
  );
  const [first, second] = operands;
  const own = (commit: string): string[] => [`${commit}^`, commit];
  const uncommitted = (commit: string): string[] => [commit];
  switch (subcommand) {
    case 'checkout':
    case 'switch':
    case 'rebase':
      return first && !second ? { revision: first, sides: (commit) => ['HEAD', commit] } : undefined;
    case 'merge':
      return first ? { revision: first, sides: (commit) => [`HEAD...${commit}`] } : undefined;
    case 'cherry-pick':
    case 'revert':
      return first ? { revision: first, sides: own } : undefined;
    case 'reset':
      return rest.includes('--hard') ? { revision: first ?? 'HEAD', sides: uncommitted } : undefined;
    case 'stash':
      if (first === 'pop' || first === 'apply') return { revision: second ?? 'stash', sides: own };
      return !first || first === 'save' || (first === 'push' && !second)
        ? { revision: 'HEAD', sides: uncommitted }
        : undefined;
    default:
      return undefined;
  }
}

import type { GitStatus } from '#shared/api/git.ts';
import { type Git, GitFailure } from './repository.ts';

/** Null outside a repository. `knownBase` is the branch that a worktree was made from. */
export async function readStatus(git: Git, knownBase?: string): Promise<GitStatus | null> {
  if (!(await isInRepository(git))) return null;
  const [branch, head] = await Promise.all([git.branch(), git.commitOf('HEAD')]);
  const remote = branch && (await pushRemote(git, branch));
  const [base, unpushed] = await Promise.all([
    head && findBase(git, knownBase),
    head && remote && git.ask(['rev-list', '--count', 'HEAD', '--not', `--remotes=${remote}`, '--']),
  ]);
  return { branch, commit: head?.slice(0, 7), base, remote, unpushed: Number(unpushed ?? 0) };
}

/** A folder that the repository around it ignores, as below a home folder of dotfiles, is no part of it. */
async function isInRepository(git: Git): Promise<boolean> {
  try {
    const answer = await git.ask(['rev-parse', '--is-inside-work-tree', '--show-prefix']);
    if (!answer?.startsWith('true')) return false;
    return answer.trim() === 'true' || (await git.ask(['check-ignore', '--quiet', '.'])) === undefined;
  } catch (error) {
    if (error instanceof GitFailure) return false;
    throw error;
  }
}

/** The remote that `git push` would choose. */
export async function pushRemote(git: Git, branch: string): Promise<string | undefined> {
  const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
  const [listing, ...configured] = await Promise.all([
    git.ask(['remote']),
    ...keys.map((key) => git.ask(['config', '--get', key])),
  ]);
  const remotes = listing?.split('\n').filter(Boolean) ?? [];
  return [...configured, 'origin', remotes[0]].find((name) => name && remotes.includes(name));
}

/** `known` while it exists, and else the repository's main branch, unless that is the one checked out. */
export async function findBase(git: Git, known?: string): Promise<string | undefined> {
  if (known && (await git.commitOf(`refs/heads/${known}`))) return known;
  const published = await git.ask(['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
  for (const name of [published?.replace('origin/', '') ?? [], 'main', 'master'].flat()) {
    if (await git.commitOf(`refs/heads/${name}`)) return name === (await git.branch()) ? undefined : name;
  }
  return published;
}

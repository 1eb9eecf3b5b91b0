import { homedir } from 'node:os';
import { nearestRealPath } from '../platform/real-path.ts';
import { isInside, workspacePath } from '../workspace/paths.ts';
import { isGitInternal, isSecretFile } from './sensitive-paths.ts';
import type { Policy } from './verdict.ts';

export const holdsSecrets = 'may hold secrets';
export const belongsToGit = "is one of Git's own files";

/** Why a real path is not an ordinary file of the workspace, as the end of a sentence that begins with its name. */
export function placeConcern(path: string, policy: Policy): string | undefined {
  const { workspace, home } = policy;
  const name = workspacePath(workspace, path);
  if (isSecret(path, policy)) return holdsSecrets;
  const ownFolder = nearestRealPath(workspace, home);
  // A project may be kept below Belay's folder, and is then a project like any other.
  const isProjectFile = isInside(workspace, path) && !isInside(workspace, ownFolder);
  if (!isProjectFile && isInside(ownFolder, path)) return "is one of Belay's own files";
  if (!isInside(workspace, path)) return 'is outside the workspace';
  // With the home folder as the workspace, these hold tokens and decide what every program runs.
  if (isInside(workspace, homedir()) && /^(\.[^./]|Library(\/|$)|AppData(\/|$))/.test(workspacePath(homedir(), path))) {
    return 'holds settings of your account';
  }
  return isGitInternal(name) ? belongsToGit : undefined;
}

export function isSecret(path: string, { workspace, isLinkedSecret }: Policy): boolean {
  return isSecretFile(workspacePath(workspace, path)) || Boolean(isLinkedSecret?.(path));
}

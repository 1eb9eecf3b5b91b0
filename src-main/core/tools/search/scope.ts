import { type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ToolError } from '#shared/errors.ts';
import { ifPresent } from '../../platform/disk.ts';
import { isGitInternal, isSecretFile } from '../../policy/sensitive-paths.ts';
import { explained, type Located, notFound } from '../../workspace/locate.ts';
import { isInside } from '../../workspace/paths.ts';
import { realPath } from '../../workspace/user-file.ts';
import type { ToolContext } from '../tool.ts';

export const searchTimeoutMs = 20_000;
/** Search results are leads, not reading matter, so they get less room than a file. */
const maxResultBytes = 12_000;

export function roomForResults(context: ToolContext): number {
  return Math.min(maxResultBytes, context.resultBytes - 500);
}

export async function statRoot(workspace: string, root: Located): Promise<Stats> {
  try {
    if (realPath(root.path) !== root.path) throw new ToolError(`${root.name} has just become a link. Try again.`);
    const stats = ifPresent(() => statSync(root.path));
    if (!stats) throw await notFound(workspace, root);
    if (!stats.isDirectory() && !stats.isFile()) throw new ToolError(`${root.name} is not a file or a folder.`);
    return stats;
  } catch (error) {
    throw explained(error);
  }
}

/**
 * Which files under `folder` a search may report, by relative path. Globs are matched here and not by ripgrep,
 * whose `--glob` would bring ignored files back in. One without a slash matches at any depth.
 */
export async function fileFilter(
  context: ToolContext,
  folder: string,
  glob: string | undefined,
): Promise<(path: string) => boolean> {
  // Sessions keep exact copies of secret files. Only a search that begins among them has been approved for them.
  const sessions = realPath(dirname(context.folder.dir));
  const passesSessions = isInside(folder, sessions) && folder !== sessions;
  const allowed = (path: string): boolean => {
    const file = join(folder, path);
    return !isSecretFile(file) && !isGitInternal(path) && !(passesSessions && isInside(sessions, file));
  };
  if (!glob) return allowed;
  const { default: picomatch } = await import('picomatch');
  const matches = picomatch(glob.includes('/') ? glob.replace(/\/$/, '/**') : glob.replace(/^!?/, '$&**/'), {
    dot: true,
  });
  return (path) => matches(path) && allowed(path);
}

/** Spares ripgrep the files that the glob's extension rules out. */
export function extensionArgs(glob = ''): string[] {
  const extension = /^[^!]*\*(\.\w+)$/.exec(glob)?.[1];
  return extension ? [`--type-add=wanted:*${extension}`, '--type=wanted'] : [];
}

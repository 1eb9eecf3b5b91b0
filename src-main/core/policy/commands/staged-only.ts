import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { isReadableFolder, workspacePath } from '../../workspace/paths.ts';
import type { Policy } from '../verdict.ts';
import { listGitNames } from './probe.ts';

// A file that was staged and then changed again has a version that only git's index holds, and undo covers no index.

/** `path` is named from the repository's top. */
interface Staged {
  path: string;
  blob: string;
}

/** Of the files that `paths` match, those whose staged version exists nowhere else. Named as in the workspace. */
export async function onlyInIndex(policy: Policy, directory: string, paths: string[]): Promise<string[]> {
  if (!isReadableFolder(directory)) return [];
  const args = ['--porcelain=v2', '-z', '--no-renames', '-uno', '--', ...paths];
  const staged = ((await listGitNames('status', args, directory)) ?? []).flatMap((entry) => {
    // `1 MM N... 100644 100644 100644 <in HEAD> <in the index> src/a.ts`
    const [, committed, blob, path] = /^1 [MAT][MDT] N\S+ \d+ \d+ \d+ (\w+) (\w+) (.*)/s.exec(entry) ?? [];
    return blob && path && blob !== committed ? { path, blob } : [];
  });
  return notKept(staged, policy, directory);
}

/** The same for the index that a stash has put away. */
export async function onlyInStash(policy: Policy, directory: string, stash: string): Promise<string[]> {
  const differences = async (from: string, to: string): Promise<Staged[]> => {
    const fields = (await listGitNames('diff-tree', ['-r', '-z', from, to, '--'], directory)) ?? [];
    // `:100644 100644 <from> <to> M`, and then the path
    return [...fields.join('\0').matchAll(/:\d+ \d+ \w+ (\w+) [MADT]\0([^\0]+)/g)].map(([, blob = '', path = '']) => ({
      path,
      blob,
    }));
  };
  const staged = (await differences(`${stash}^1`, `${stash}^2`)).filter(({ blob }) => !/^0+$/.test(blob));
  const changedAgain = staged.length > 0 ? await differences(`${stash}^2`, stash) : [];
  const paths = new Set(changedAgain.map(({ path }) => path));
  return notKept(
    staged.filter(({ path }) => paths.has(path)),
    policy,
    directory,
  );
}

/** What the agent staged, or changed after the user had staged it, is among the session's copies. */
async function notKept(staged: Staged[], policy: Policy, directory: string): Promise<string[]> {
  if (staged.length === 0) return [];
  const [[up = ''] = [], earlier = []] = await Promise.all([
    listGitNames('rev-parse', ['--show-cdup'], directory),
    // After `git reset --soft`, the index holds what a commit in the reflog does.
    listGitNames(
      'ls-tree',
      ['-r', '-z', '--full-tree', 'ORIG_HEAD', '--', ...staged.map(({ path }) => path)],
      directory,
    ),
  ]);
  return staged.flatMap(({ path, blob }) => {
    const name = workspacePath(policy.workspace, join(directory, up.trim(), path));
    const isIt = (content: Buffer): boolean => isBlobOf(blob, content);
    // Some editors stage each new file while it is still empty.
    const isKept =
      isIt(Buffer.alloc(0)) || earlier.some((entry) => entry.includes(blob)) || policy.hasCopy?.(name, isIt);
    return isKept ? [] : name;
  });
}

/** Git may have changed the line endings on the way in. */
function isBlobOf(blob: string, content: Buffer): boolean {
  const idOf = (bytes: Buffer): string =>
    createHash(blob.length === 40 ? 'sha1' : 'sha256')
      .update(`blob ${bytes.length}\0`)
      .update(bytes)
      .digest('hex');
  const withLineFeeds = (): Buffer => Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  return idOf(content) === blob || (content.includes('\r\n') && idOf(withLineFeeds()) === blob);
}

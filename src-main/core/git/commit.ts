import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ChangedFile } from '#shared/api/changes.ts';
import type { GitOutcome } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';
import { listChanges, startOf, untrackedFiles } from './diff.ts';
import { type Git, GitFailure, pathList, pathsFromInput } from './repository.ts';

/** The name that conflict markers give to the user's side when a worktree's work is brought back. */
export const yoursRef = 'refs/worktree/yours';
/** More could pass the limit of a command line on Windows. */
const maxPathArguments = 100;

export async function withTemporaryFile<Result>(use: (path: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-git-'));
  try {
    return await use(join(folder, 'file'));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The uncommitted files among `paths`, or all of them. */
export async function chooseFiles(git: Git, paths?: string[]): Promise<{ files: ChangedFile[]; areAll: boolean }> {
  const all = (await listChanges(git, await startOf(git, 'commit'), Number.POSITIVE_INFINITY)).files;
  const byPath = new Map(all.map((file) => [file.path, file]));
  const stale = paths?.find((path) => !byPath.has(path));
  if (stale) throw new GitFailure(`${stale} has no uncommitted change. Choose the files again.`);
  const files = paths ? [...new Set(paths)].flatMap((path) => byPath.get(path) ?? []) : all;
  if (files.length === 0) throw new GitFailure('There is nothing to commit.');
  return { files, areAll: files.length === all.length };
}

/** Commits the files as they are on disk. Whatever else is staged stays staged, and a failure leaves the index as it was. */
export async function commit(git: Git, message: string, paths?: string[]): Promise<GitOutcome> {
  const { files, areAll } = await chooseFiles(git, paths);
  const names = new Set(files.flatMap(({ path, from }) => (from ? [from, path] : path)));
  const unmerged = await git.names(['ls-files', '-z', '--unmerged', '--', ':/']);
  if (unmerged.length > 0) {
    const conflicted = new Set(unmerged.map((entry) => entry.slice(entry.indexOf('\t') + 1)));
    throw new GitFailure(
      'These files have conflicts. Resolve them and `git add` them first.',
      [...conflicted].join('\n'),
    );
  }
  // Git does not know of the conflicts in work that was brought back.
  const marked = await git.ask([
    'grep',
    '-lzI',
    '--untracked',
    `^<<<<<<< ${yoursRef}`,
    '--',
    ...(files.length > maxPathArguments ? ['.'] : files.map(({ path }) => `:(literal)${path}`)),
  ]);
  const unresolved = marked?.split('\0').filter((path) => names.has(path)) ?? [];
  if (unresolved.length > 0)
    throw new GitFailure('Nothing was committed: these files still hold conflict markers.', unresolved.join('\n'));
  // Git commits a merge only as a whole.
  const isWhole = areAll && Boolean(await git.commitOf('MERGE_HEAD'));
  const fresh = (await untrackedFiles(git)).filter((path) => names.has(path.replace(/\/$/, '')));
  const failure = 'Nothing was committed.';
  try {
    if (fresh.length > 0) await git.act(['add', '--intent-to-add', ...pathsFromInput], failure, pathList(fresh));
    if (isWhole) await git.act(['add', '--update', '--', '.'], failure);
    const output = await withTemporaryFile(async (file) => {
      await writeFile(file, `${message}\n`);
      // By default a line such as `#12 is fixed` could be dropped as a comment.
      const args = [
        'commit',
        '--cleanup=whitespace',
        '--file',
        file,
        ...(isWhole ? [] : ['--only', ...pathsFromInput]),
      ];
      return git.act(args, failure, pathList([...names]));
    });
    const hash = (await git.unstoppable().commitOf('HEAD'))?.slice(0, 7);
    const subject = oneLine(message.split('\n', 1).join(), 72);
    return { status: 'ok', summary: `Committed ${count(files.length, 'file')} as ${hash}: ${subject}`, output };
  } catch (error) {
    if (fresh.length > 0) await git.unstoppable().run(['reset', '--quiet', ...pathsFromInput], pathList(fresh));
    throw error;
  }
}

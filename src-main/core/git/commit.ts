import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { ChangedFile } from '#shared/api/changes.ts';
import type { GitOutcome } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';
import { listChanges, startOf } from './diff.ts';
import { indexPath, unstage, withIndexCopy, withTemporaryFile } from './index-file.ts';
import { type Git, GitFailure, outputOf, succeeded } from './repository.ts';

/** The name that conflict markers give to the user's side when a worktree's work is brought back. */
export const yoursRef = 'refs/worktree/yours';
/** More could pass the limit of a command line on Windows. */
const maxPathArguments = 100;
const failure = 'Nothing was committed.';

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

/**
 * Commits the files as they are listed. Whatever else is staged stays staged, and a failure leaves the index as it was.
 * `git commit --only` would not do: it commits the contents of a file that is listed as deleted after `git rm --cached`.
 */
export async function commit(git: Git, message: string, paths?: string[]): Promise<GitOutcome> {
  const { files, areAll } = await chooseFiles(git, paths);
  await assertResolved(git, files);
  const isWhole = Boolean((await git.commitOf('MERGE_HEAD')) ?? (await git.commitOf('CHERRY_PICK_HEAD')));
  if (isWhole && !areAll) throw new GitFailure('A merge or cherry-pick is committed as a whole. Choose all the files.');
  const lock = `${await indexPath(git)}.lock`;
  if (existsSync(lock)) throw new GitFailure(`${failure} Another git is at work here, or has left ${lock} behind.`);

  const [start, prefix] = await Promise.all([startOf(git, 'commit'), git.text(['rev-parse', '--show-prefix'])]);
  const gone = files.flatMap(({ path, from, status }) => (status === 'deleted' ? path : (from ?? [])));
  const present = files.flatMap(({ path, status }) => (status === 'deleted' ? [] : path));
  const chosen = new Set([...gone, ...present].map((path) => prefix + path));
  const staged = await git.names(['diff-index', '--cached', '-z', '--name-only', start, '--']);
  const leftStaged = new Set(isWhole ? [] : staged.filter((path) => !chosen.has(path)));

  const result = await withIndexCopy(git, async (indexed) => {
    const update = (flags: string[], names: string[]): Promise<string> =>
      indexed.act(['update-index', ...flags, '-z', '--stdin'], failure, names.map((name) => `${name}\0`).join(''));
    if (!isWhole) await unstage(indexed, start, (path) => !chosen.has(path));
    await update(['--force-remove'], gone);
    await update(['--add', '--replace'], present);
    return withTemporaryFile(async (file) => {
      await writeFile(file, `${message}\n`);
      // By default a line such as `#12 is fixed` could be dropped as a comment.
      return indexed.run(['commit', '--cleanup=whitespace', '--file', file]);
    });
  });
  const steady = git.unstoppable();
  const head = await startOf(steady, 'commit');
  // A stop during the post-commit hook comes too late to keep the commit from being made.
  if (result.exitCode !== null || head === start) succeeded(result, failure);

  const subject = oneLine(message.split('\n', 1).join(), 72);
  const summary = `Committed ${count(files.length, 'file')} as ${head.slice(0, 7)}: ${subject}`;
  // A hook may have formatted the files, or added others.
  const committed = new Set(await steady.names(['diff-tree', '-r', '-z', '--name-only', start, head, '--']));
  try {
    await unstage(steady, head, (path) => chosen.has(path) || (committed.has(path) && !leftStaged.has(path)));
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const advice = 'The index could not be brought up to date, so run `git reset`.';
    return { status: 'ok', summary: `${summary}. ${advice}`, output: error.output };
  }
  return { status: 'ok', summary, output: outputOf(result) };
}

async function assertResolved(git: Git, files: ChangedFile[]): Promise<void> {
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
  const names = new Set(files.map(({ path }) => path));
  const unresolved = marked?.split('\0').filter((path) => names.has(path)) ?? [];
  if (unresolved.length > 0)
    throw new GitFailure('Nothing was committed: these files still hold conflict markers.', unresolved.join('\n'));
}

import { type GitOptions, runGit } from '../git/run-git.ts';
import { decodeText } from '../platform/encoding.ts';
import { isSecretFile } from './sensitive-paths.ts';

// Git has many ways to print a file that was once committed. Knowing its values covers them all.

export const maxSecretFileBytes = 256_000;
/** Each value is looked for in all output, so there is a limit to how many are learnt. */
const maxVersions = 200;
const maxTotalBytes = 1_000_000;
const maxCommits = 10_000;

/** The texts of the secret files in the last commit. */
export async function secretFilesAtHead(cwd: string, signal: AbortSignal): Promise<string[]> {
  const options = { cwd, signal, timeoutMs: 10_000 };
  const { stdout } = await runGit(['ls-tree', '-r', '-z', 'HEAD'], options);
  return readVersions(stdout, options);
}

/** The same for every branch, stash and reflog, newest first. Of a very long history, the part that is read in time. */
export async function secretFilesInHistory(cwd: string, signal: AbortSignal): Promise<string[]> {
  const options = { cwd, signal, timeoutMs: 4000, maxBytes: 32e6 };
  const changes = ['--raw', '-c', '--root', '--no-abbrev', '--no-renames', '--no-relative', '--format=', '-z'];
  const { stdout } = await runGit(['log', '--all', '--reflog', `--max-count=${maxCommits}`, ...changes], options);
  return readVersions(stdout, options);
}

/** `listing` has entries such as `100644 blob HASH\tPATH\0`, or `:100644 100644 OLD NEW M\0PATH\0`. */
async function readVersions(listing: Buffer, options: GitOptions): Promise<string[]> {
  const isSecret = new Map<string, boolean>();
  const hashes = new Set<string>();
  for (const [, head = '', path = ''] of listing.toString().matchAll(/(\d{6} [\w ]+)[\t\0]([^\0]+)\0/g)) {
    if (!isSecret.has(path)) isSecret.set(path, isSecretFile(path));
    // A link holds only a path.
    if (!isSecret.get(path) || !/\b100\d{3} /.test(head)) continue;
    for (const hash of head.match(/\b(?!0+\b)[\da-f]{40,}/g) ?? []) hashes.add(hash);
    if (hashes.size >= maxVersions) break;
  }
  if (hashes.size === 0) return [];

  const input = `${[...hashes].join('\n')}\n`;
  const sizes = await runGit(['cat-file', '--batch-check=%(objectname) %(objectsize)'], { ...options, input });
  const wanted = [...sizes.stdout.toString().matchAll(/^(\w+) (\d+)$/gm)]
    .map(([, hash, size]) => ({ hash, bytes: Number(size) }))
    .filter(({ bytes }) => bytes <= maxSecretFileBytes);
  const { stdout } = await runGit(['cat-file', '--batch=-'], {
    ...options,
    input: wanted.map(({ hash }) => `${hash}\n`).join(''),
    maxBytes: maxTotalBytes,
  });
  // Each comes as `-\nTEXT\n`.
  let end = -1;
  return wanted.map(({ bytes }) => {
    end += 3 + bytes;
    return decodeText(stdout.subarray(end - bytes, end));
  });
}

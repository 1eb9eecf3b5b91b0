import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from 'fuzzysort';
import { BelayError } from '#shared/errors.ts';
import { listFiles } from './ripgrep.ts';

const mostListedFiles = 200_000;
const listingLifeMs = 10_000;
const mostModifiedFiles = 200;
/** File times come from a coarser clock than the log's, and can lag it. */
const clockSlackSeconds = 0.02;

interface Listing {
  paths: string[];
  index: Snapshot;
}

/** Each keystroke asks again, so the listing is kept while someone types. */
let recent: { workspace: string; listing: Promise<Listing> } | undefined;

/** The workspace's files that best match `query`; for an empty one, those nearest the top. */
export async function findFiles(workspace: string, query: string, limit: number): Promise<string[]> {
  if (!existsSync(workspace)) throw new BelayError('WorkspaceMissing', `The folder ${workspace} does not exist.`);
  if (recent?.workspace !== workspace) {
    const current = { workspace, listing: listWorkspace(workspace) };
    recent = current;
    setTimeout(() => {
      if (recent === current) recent = undefined;
    }, listingLifeMs).unref();
  }
  const [{ paths, index }, { go }] = await Promise.all([recent.listing, import('fuzzysort')]);
  if (!query.trim()) return paths.slice(0, limit);
  return go(query, index, { limit, threshold: 0 }).map(({ target }) => target);
}

async function listWorkspace(cwd: string): Promise<Listing> {
  const byDepth: string[][] = [];
  let total = 0;
  const onRecord = (path: string): boolean => {
    const depth = path.split('/').length;
    byDepth[depth] ??= [];
    byDepth[depth].push(path);
    return ++total < mostListedFiles;
  };
  const [{ snapshot }] = await Promise.all([
    import('fuzzysort'),
    listFiles({ cwd, timeoutMs: 3000, onRecord }, ['--glob=!node_modules']),
  ]);
  const paths = byDepth.flatMap((level) => level.sort());
  return { paths, index: snapshot(paths) };
}

/** The files last modified within one of `spans`, which are in seconds since 1970. Deleted files leave no trace. */
export async function filesModified(
  workspace: string,
  spans: { from: number; to: number }[],
): Promise<{ files: string[]; incomplete: boolean }> {
  if (spans.length === 0) return { files: [], incomplete: false };
  if (!existsSync(workspace)) return { files: [], incomplete: true };
  const within = (ms: number): boolean =>
    spans.some(({ from, to }) => ms / 1000 >= from - clockSlackSeconds && Math.floor(ms) / 1000 <= to);
  const seen = new Set<string>();
  const files: string[] = [];
  let incomplete = false;
  const onRecord = (path: string): boolean => {
    if (seen.has(path)) return true;
    seen.add(path);
    try {
      // Moving or unpacking a file keeps its old mtime, but sets its ctime.
      const { mtimeMs, ctimeMs } = lstatSync(join(workspace, path));
      if (within(mtimeMs) || within(ctimeMs)) files.push(path);
    } catch {
      incomplete = true;
    }
    return files.length <= mostModifiedFiles;
  };
  // Source files go first, so that a large ignored folder cannot use up their time.
  for (const scope of [[], ['--no-ignore']]) {
    const ending = await listFiles({ cwd: workspace, timeoutMs: 1500, onRecord }, ['--glob=!node_modules', ...scope]);
    incomplete ||= !ending.complete || ending.errors !== '';
    if (!ending.complete) break;
  }
  return { files: files.slice(0, mostModifiedFiles).sort(), incomplete };
}

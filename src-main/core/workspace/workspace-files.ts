import { existsSync } from 'node:fs';
import { BelayError } from '#shared/errors.ts';
import { listFiles } from './ripgrep.ts';

const maxListedFiles = 200_000;
/** Scoring takes about 2 KB of memory for each path. */
const maxScoredFiles = 3000;
const listingLifeMs = 10_000;

/** Each keystroke asks again, so the listing is kept while someone types. */
let recent: { workspace: string; listing: Promise<string[]> } | undefined;

/** The workspace's files that are not ignored, those nearest the top first. */
export function workspaceFiles(workspace: string): Promise<string[]> {
  if (!existsSync(workspace)) throw new BelayError('WorkspaceMissing', `The folder ${workspace} does not exist.`);
  if (recent?.workspace !== workspace) {
    const current = { workspace, listing: listWorkspace(workspace) };
    recent = current;
    setTimeout(() => {
      if (recent === current) recent = undefined;
    }, listingLifeMs).unref();
  }
  return recent.listing;
}

/** The workspace's files that best match `query`; for an empty one, those nearest the top. */
export async function findFiles(workspace: string, query: string, limit: number): Promise<string[]> {
  // A picker has just opened, perhaps for a file that was made a moment ago.
  if (!query) recent = undefined;
  const [paths, { go, cleanup }] = await Promise.all([workspaceFiles(workspace), import('fuzzysort')]);
  if (!query.trim()) return paths.slice(0, limit);
  const found = go(query, shortlist(paths, query), { limit, threshold: 0 }).map(({ target }) => target);
  cleanup();
  return found;
}

/** In a large workspace, the paths worth scoring: those that hold the words whole, then those with their letters. */
function shortlist(paths: string[], query: string): string[] {
  if (paths.length <= maxScoredFiles) return paths;
  const words = query.toLowerCase().trim().split(/\s+/);
  const whole: string[] = [];
  const scattered: string[] = [];
  for (const path of paths) {
    const lower = path.toLowerCase();
    if (words.every((word) => lower.includes(word))) whole.push(path);
    else if (words.every((word) => hasLettersInOrder(lower, word))) scattered.push(path);
    if (whole.length === maxScoredFiles) break;
  }
  return whole.concat(scattered).slice(0, maxScoredFiles);
}

function hasLettersInOrder(text: string, letters: string): boolean {
  let next = 0;
  for (const letter of letters) {
    next = text.indexOf(letter, next) + 1;
    if (next === 0) return false;
  }
  return true;
}

async function listWorkspace(cwd: string): Promise<string[]> {
  const byDepth: string[][] = [];
  let total = 0;
  const onRecord = (path: string): boolean => {
    const depth = path.split('/').length;
    byDepth[depth] ??= [];
    byDepth[depth].push(path);
    return ++total < maxListedFiles;
  };
  await listFiles({ cwd, timeoutMs: 3000, onRecord }, ['--glob=!node_modules']);
  return byDepth.flatMap((level) => level.sort());
}

import { posix } from 'node:path';
import type { Data, TrackedChange } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import { Pace } from '../platform/pace.ts';
import { sha256 } from '../platform/text.ts';
import { isSecretFile } from '../policy/sensitive-paths.ts';
import { hasRoomFor, saveCopy, syncCopies } from './copies.ts';
import { byKind, changeOf, FileHistory, type Step } from './file-history.ts';
import { type FileState, isFolderState, sameContent, sameState } from './file-state.ts';
import { ignoreTest } from './ignored.ts';
import { Contents, countLines } from './merge.ts';
import type { Entry, Mirror, SeenChange } from './tracker/mirror.ts';

/** `other` is the user, another session or another program. */
export type Author = 'agent' | 'unsure' | 'other';

export type AuthorOf = (change: SeenChange, facts: ChangeFacts) => Author;

export interface ChangeFacts {
  isIgnored: boolean;
  /** The paths that came into being along with it. */
  created: Set<string>;
}

/** What all the changes to a path that the mirror saw come to. */
export interface Found {
  path: string;
  before: (FileState & Partial<Entry>) | null;
  after: Entry | null;
  author: Author;
  isIgnored: boolean;
}

/** The session's own writes and undos after `sinceSeq` are on its record already, so they are taken out. */
export function findChanges(
  { folder, root }: { folder: SessionFolder; root: string },
  seen: SeenChange[],
  sinceSeq: number,
  authorOf: AuthorOf,
): Found[] {
  const ignores = ignoreTest(root);
  const created = new Set(seen.filter(({ before }) => !before).map(({ path }) => path));
  const foundAt = new Map<string, Found>();
  for (const change of seen) {
    const { path, before, after } = change;
    const isIgnored = ignores(path, isFolderState(after ?? before));
    const author = authorOf(change, { isIgnored, created });
    const found = foundAt.get(path) ?? { path, before, after, author, isIgnored };
    foundAt.set(path, { ...found, after, author: found.author === author ? author : 'unsure' });
  }
  const { stepsByPath } = FileHistory.of(folder);
  return [...foundAt.values()].flatMap((found) => {
    const own = stepsByPath.get(found.path)?.findLast(({ seq, status }) => seq > sinceSeq && status !== 'failed');
    if (own && (sameContent(own.after, found.after) || (!found.after && mayHaveMadeWay(own)))) return [];
    return sameState(own ? own.after : found.before, found.after)
      ? []
      : { ...found, before: own ? own.after : found.before };
  });
}

/** An undo that turns a file into a folder, or the reverse, removes the one first. A crash can leave it at that. */
function mayHaveMadeWay({ status, before, after }: Step): boolean {
  return status === 'unconfirmed' && !!before && !!after && isFolderState(before) !== isFolderState(after);
}

/**
 * Saves both versions of each file among the session's copies, and gives the fields of the event. What a command
 * destroyed is saved whatever the cap, since it exists nowhere else once the mirror is cleared. Commands ask from then on.
 */
export async function saveChanges(
  folder: SessionFolder,
  mirror: Mirror,
  found: Found[],
): Promise<Pick<Data<'files_changed'>, 'changes' | 'folders' | 'left_out'>> {
  const changes: TrackedChange[] = [];
  const destroyed = new Set<string>();
  const { stepsByPath } = FileHistory.of(folder);
  const pace = new Pace();
  const contentOf = (state: Found['before']): Buffer | null | undefined =>
    state?.offset === undefined ? new Contents(folder).of(state) : mirror.content(state as Entry);
  for (const { path, before, after, author, isIgnored } of found) {
    const last = stepsByPath.get(path)?.at(-1);
    const lastLogged = last?.after ?? null;
    // With no copy of what was there, there is nothing to go back to, unless an earlier change led to it.
    if (before ? before.leftOut && !sameState(lastLogged, before) : after?.leftOut) continue;
    const [old, fresh] = [contentOf(before), contentOf(after)];
    // Build output must not use up the room that edits need.
    const mayKeep = (bytes: Buffer): boolean => hasRoomFor(folder, [bytes.length], isIgnored ? 0.5 : 1);
    const isOwnOutput = isIgnored && !isSecretFile(path) && sameContent(lastLogged, before) && isOutput(last, author);
    if (before && old && (!isOwnOutput || mayKeep(old))) destroyed.add(saveCopy(folder, before.hash, old));
    if (after && fresh && mayKeep(fresh)) saveCopy(folder, after.hash, fresh);
    changes.push({
      ...changeOf(path, before, after),
      ...countLines(old, fresh),
      ignored: isIgnored || undefined,
      unsure: author === 'unsure' || undefined,
    });
    await pace.yieldIfDue();
  }
  await syncCopies(folder, [...destroyed]);
  const left_out = found.toSorted(byPath).flatMap(({ path, before, after, isIgnored }) => {
    const reason = after?.leftOut ?? before?.leftOut;
    return reason && reason !== 'cache' ? { path, reason, ignored: isIgnored || undefined } : [];
  });
  const { changes: files, folders } = byKind(changes.sort(byPath));
  return { changes: withMoves(files), folders, left_out: left_out.length > 0 ? left_out : undefined };
}

/** Whether a step's result is no work of the user's. What goes on changing beside the calls is a job's, such as a log. */
function isOutput(last: Step | undefined, next: Author): boolean {
  return !last?.change.unsure || next === 'unsure';
}

function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}

/** A new file with the content of a deleted one was moved. Among several, one with the same name is the likeliest. */
function withMoves(changes: TrackedChange[]): TrackedChange[] {
  const moved = new Set<TrackedChange>();
  for (const keyOf of [
    (hash: string, path: string) => `${hash}/${posix.basename(path).toLowerCase()}`,
    (hash: string) => hash,
  ]) {
    const deleted = new Map<string, TrackedChange[]>();
    for (const change of changes) {
      if (!change.before || change.after || moved.has(change)) continue;
      const key = keyOf(change.before, change.path);
      deleted
        .set(key, deleted.get(key) ?? [])
        .get(key)
        ?.push(change);
    }
    for (const change of changes) {
      const isNew = change.after && !change.before && !change.from && change.after !== emptyHash;
      const source = isNew ? deleted.get(keyOf(change.after ?? '', change.path))?.pop() : undefined;
      if (!source) continue;
      moved.add(source);
      change.from = source.path;
    }
  }
  return changes;
}

/** All empty files are alike, which says nothing. */
const emptyHash = sha256('');

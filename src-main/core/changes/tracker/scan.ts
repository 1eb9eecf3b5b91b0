import { accessSync, constants, type Dirent, readdirSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { formatBytes } from '#shared/format.ts';
import type { Pace } from '../../platform/pace.ts';
import { sha256 } from '../../platform/text.ts';
import { isRepository, whyFolderIsLeftOut } from '../../workspace/generated-folders.ts';
import {
  folderHash,
  foldersAbove,
  hasVanished,
  isFolderState,
  isUnreadable,
  metadataHash,
  readContent,
  sameState,
  statIfPresent,
  unreadableHash,
} from '../file-state.ts';
import { rightsAt } from '../rights.ts';
import type { Activity } from './activity.ts';
import { holdsHistory, NotCovered, type TrackerLimits } from './left-out.ts';
import { type Entry, type Mirror, split } from './mirror.ts';
import { foldersThatDoNotFit, sizeIfReadable } from './survey.ts';
import type { Watcher } from './watcher.ts';

export interface ScanContext {
  root: string;
  /** Belay's own folders, should they lie in the root. */
  excluded: Set<string>;
  limits: TrackerLimits;
  mirror: Mirror;
  watcher: Watcher;
  /** Files with several names. A write through one name raises no event for the others. */
  hardLinked: Map<string, Pick<Stats, 'ino' | 'nlink'>>;
  activities: Activity[];
  pace: Pace;
  /** Throws unless the disk can take that much. */
  assertSpace(bytes: number): void;
  onVisit(): void;
}

interface Visit {
  /** What is found was there before it was looked at, so it is no change. */
  isFirstSight: boolean;
  /** It is known to fit in the mirror. */
  isSurveyed: boolean;
}

/** With more of its folders left out than this, a root is not a project with some data beside it. */
const maxLargeFolders = 3;
/** What `write`, `edit` and undo rename into place. */
const ownTemporary = /^\.belay-[0-9a-f]{16}\.tmp$/;

/** One pass that brings the mirror up to date with the disk. */
export class Scan {
  /** A file has gained a name, and nothing says where its other names are. */
  foundNewHardLink = false;
  readonly #context: ScanContext;
  #reported = new Set<string>();

  constructor(context: ScanContext) {
    this.#context = context;
  }

  async all(): Promise<void> {
    const { mirror, root } = this.#context;
    const visit = { isFirstSight: !mirror.isComplete, isSurveyed: false };
    if (statIfPresent(root)?.isDirectory()) await this.#children('', visit);
    else this.#removeChildren('', visit);
    if (!mirror.isComplete) mirror.add({ isComplete: true });
  }

  /** The paths that the watcher reported. Their stamps are not relied on. */
  async only(reported: Set<string>): Promise<void> {
    const { mirror, hardLinked } = this.#context;
    this.#reported = new Set(reported);
    // Sorted, a folder comes before what it holds.
    for (const path of [...reported].sort()) {
      const [folder] = split(path);
      const parent = mirror.get(folder);
      const isCovered = folder === '' || (isFolderState(parent) && !parent?.leftOut);
      if (isCovered && this.#reported.has(path)) await this.#visit(path, { isFirstSight: false, isSurveyed: false });
    }
    for (const path of [...hardLinked.keys()]) await this.#visit(path, { isFirstSight: false, isSurveyed: false });
  }

  async #visit(path: string, visit: Visit, isTooLarge = false): Promise<void> {
    const { root, excluded, mirror, pace, limits, onVisit } = this.#context;
    const isReported = this.#reported.delete(path);
    if (excluded.has(path) || ownTemporary.test(basename(path))) return;
    await pace.yieldIfDue();
    if (mirror.shouldFlush) await mirror.flush();
    if (mirror.entryCount > limits.maxEntries * 1.2) throw this.#tooLarge();
    onVisit();
    let stats: Stats | undefined;
    try {
      stats = statIfPresent(join(root, path));
      if (stats?.isDirectory()) await this.#folder(path, stats, visit, isTooLarge);
      else if (stats?.isFile() || stats?.isSymbolicLink()) this.#file(path, stats, visit, isReported);
      else if (!stats && this.#hasUndecodableName(path)) this.#record(path, unreadable(), visit);
      else this.#remove(path, visit);
    } catch (error) {
      if (!(error instanceof Error && 'path' in error && error.path === join(root, path))) throw error;
      if (hasVanished(error)) return;
      if (!isUnreadable(error)) throw error;
      // What the mirror has of a folder's files stays: they are out of sight, not deleted.
      this.#record(path, unreadable(mirror.get(path), stats), visit);
    }
  }

  #file(path: string, stats: Stats, visit: Visit, isReported: boolean): void {
    const { mirror, hardLinked } = this.#context;
    const known = mirror.get(path);
    const stamp = stampOf(stats);
    if (isFolderState(known)) this.#removeChildren(path, visit);
    if (stats.nlink > 1 && !hardLinked.has(path)) this.foundNewHardLink = true;
    if (stats.nlink > 1) hardLinked.set(path, { ino: stats.ino, nlink: stats.nlink });
    else hardLinked.delete(path);
    if (isReported || !stamp || known?.stamp !== stamp)
      this.#record(path, this.#store(path, stats, stamp), visit, stats);
  }

  /** Reads a file into the mirror, unless it is to be left out. */
  #store(path: string, stats: Stats, stamp: string | undefined): Entry {
    const { root, mirror, limits } = this.#context;
    const { mode } = stats;
    const known = mirror.get(path);
    if (isRepository(basename(path))) return { hash: metadataHash(stats), mode, leftOut: 'repository' };
    if (stats.size > limits.maxFileBytes) return { hash: metadataHash(stats), mode, leftOut: 'large' };
    const { content, rights } = readContent(join(root, path), stats);
    const entry = { hash: sha256(content), mode, rights, stamp, size: content.length };
    if (known?.hash === entry.hash) return { ...entry, offset: known.offset };
    if (mirror.liveBytes - (known?.size ?? 0) + entry.size > limits.maxBytes) {
      return { hash: metadataHash(stats), mode, leftOut: 'no_room' };
    }
    if (mirror.packBytes + entry.size > 2 * limits.maxBytes) {
      throw new NotCovered('The copy of this folder is full of old versions. It is cleared once no job is running.');
    }
    return { ...entry, offset: mirror.store(content) };
  }

  async #folder(path: string, stats: Stats, visit: Visit, isTooLarge: boolean): Promise<void> {
    const { root, mirror, watcher } = this.#context;
    const known = mirror.get(path);
    // A folder that is covered stays so, or a command could hide its files by putting a marker among them.
    const isCovered = isFolderState(known) && !known?.leftOut;
    let leftOut = isCovered ? undefined : whyFolderIsLeftOut(join(root, path));
    // Undo would take a repository that has just arrived for new files, and delete the only copy of its history.
    if (!isCovered && !visit.isFirstSight && holdsHistory(join(root, path))) leftOut = 'repository';
    if (!isCovered && !leftOut) {
      const wasTooLarge = isFolderState(known) && known?.leftOut === 'no_room';
      const needsSurvey = !visit.isSurveyed && !isTooLarge && !wasTooLarge;
      if (isTooLarge || wasTooLarge || (needsSurvey && (await this.#survey([path], 0)).size > 0)) leftOut = 'no_room';
    }
    if (leftOut) {
      // Its own time tells that something happened directly in it, which is enough to say that it changed.
      const isWatched = leftOut === 'rebuilt' || leftOut === 'no_room';
      if (isWatched) watcher.watch(path, true);
      return this.#record(
        path,
        { hash: isWatched ? metadataHash(stats) : leftOut, mode: stats.mode, leftOut },
        visit,
        stats,
      );
    }
    const isFirstSight = visit.isFirstSight || (known?.leftOut !== undefined && mirror.namesIn(path).length === 0);
    // After `chmod 644`, a folder still lists its names, but none of them can be reached.
    accessSync(join(root, path), constants.X_OK);
    const entries = this.#read(path);
    const stamp = stampOf(stats);
    const rights = stamp && stamp === known?.stamp ? known.rights : rightsAt(join(root, path), stats);
    this.#record(path, { hash: folderHash, mode: stats.mode, rights, stamp }, visit, stats);
    await this.#children(path, { isFirstSight, isSurveyed: visit.isSurveyed || !isCovered }, entries);
  }

  #read(folder: string): Dirent[] {
    this.#context.watcher.watch(folder);
    return readdirSync(join(this.#context.root, folder), { withFileTypes: true });
  }

  async #children(folder: string, visit: Visit, entries = this.#read(folder)): Promise<void> {
    const { mirror, excluded } = this.#context;
    const pathOf = (name: string): string => (folder ? `${folder}/${name}` : name);
    const names = new Set(entries.map(({ name }) => name));
    const known = new Set(mirror.namesIn(folder));
    for (const name of known) if (!names.has(name)) this.#remove(pathOf(name), visit);

    const fresh = visit.isSurveyed ? [] : entries.filter(({ name }) => !known.has(name));
    const paths = (isFolder: boolean): string[] =>
      fresh.filter((entry) => entry.isDirectory() === isFolder).map(({ name }) => pathOf(name));
    const newFolders = new Set(paths(true).filter((path) => !excluded.has(path)));
    const isWholeRoot = folder === '' && visit.isFirstSight;
    const tooLarge = await this.#survey([...newFolders], isWholeRoot ? maxLargeFolders : Infinity, paths(false));
    if (isWholeRoot && tooLarge.size > maxLargeFolders) throw this.#tooLarge();
    for (const path of [...names].map(pathOf)) {
      await this.#visit(path, newFolders.has(path) ? { ...visit, isSurveyed: true } : visit, tooLarge.has(path));
    }
  }

  /** Those of `folders` that do not fit beside `files`. */
  async #survey(folders: string[], maxLeftOut: number, files: string[] = []): Promise<Set<string>> {
    const { root, mirror, limits, pace, assertSpace } = this.#context;
    if (folders.length + files.length === 0) return new Set();
    const sizes = files.map((path) => sizeIfReadable(join(root, path))).filter((size) => size <= limits.maxFileBytes);
    const fileBytes = sizes.reduce((sum, size) => sum + size, 0);
    const room = {
      entries: limits.maxEntries - mirror.entryCount - files.length,
      bytes: limits.maxBytes - mirror.liveBytes - fileBytes,
    };
    if (!mirror.isComplete && (room.entries < 0 || room.bytes < 0)) throw this.#tooLarge();
    const absolute = folders.map((path) => join(root, path));
    const { tooLarge, bytes } = await foldersThatDoNotFit(absolute, room, { ...limits, maxLeftOut, pace });
    if (tooLarge.length <= maxLeftOut) assertSpace(bytes + fileBytes);
    return new Set(folders.filter((path) => tooLarge.includes(join(root, path))));
  }

  #remove(path: string, visit: Visit): void {
    this.#removeChildren(path, visit);
    this.#context.hardLinked.delete(path);
    this.#record(path, null, visit);
  }

  #removeChildren(folder: string, visit: Visit): void {
    const { mirror, watcher } = this.#context;
    for (const name of mirror.namesIn(folder)) this.#remove(folder ? `${folder}/${name}` : name, visit);
    watcher.unwatch(folder);
  }

  #record(path: string, after: Entry | null, { isFirstSight }: Visit, stats?: Stats): void {
    const { mirror, activities } = this.#context;
    const before = mirror.get(path) ?? null;
    if (sameState(before, after) && before?.leftOut === after?.leftOut) {
      // An older stamp can only cause a needless read, so one is replaced only when that saves later reads.
      const isNewer = after?.stamp && after.stamp !== before?.stamp;
      if (isNewer || after?.rights !== before?.rights) mirror.add({ path, after });
    } else if (isFirstSight) mirror.add({ path, after });
    else {
      const during = activities.filter((one) => one.isLive && (one.path ?? path) === path).map((one) => one.sessionId);
      mirror.add({ path, before, after, timeMs: stats?.ctimeMs ?? this.#timeOfRemoval(path), during });
    }
  }

  /** At the latest: the time of the nearest folder that is still there. */
  #timeOfRemoval(path: string): number {
    for (const folder of [...foldersAbove(path), '']) {
      const stats = statIfPresent(join(this.#context.root, folder));
      if (stats) return stats.ctimeMs;
    }
    return Date.now();
  }

  /** A name that is not UTF-8 is listed with U+FFFD in it, and cannot be opened by that name. */
  #hasUndecodableName(path: string): boolean {
    const [folder, name] = split(path);
    return name.includes('\uFFFD') && readdirSync(join(this.#context.root, folder)).includes(name);
  }

  #tooLarge(): NotCovered {
    const { maxEntries, maxBytes } = this.#context.limits;
    const limit = `${maxEntries.toLocaleString('en')} files or ${formatBytes(maxBytes)}`;
    return new NotCovered(`This folder holds more than ${limit}, which is too much to copy. Open a smaller one.`);
  }
}

/** The mode is kept, so that undo can take back a `chmod`. For a folder, a new mode is the whole of the change. */
function unreadable(known?: Entry, stats?: Stats): Entry {
  const mode = stats?.mode ?? known?.mode ?? 0;
  if (known?.leftOut === 'unreadable' && known.mode === mode) return known;
  const hash = stats?.isDirectory() && mode !== known?.mode ? folderHash : unreadableHash;
  return { hash, mode, leftOut: 'unreadable' };
}

/** None for a file that changed just now: a second write within the same tick of the clock would leave it the same. */
function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string | undefined {
  const tickMs = ctimeMs % 10 === 0 ? 2000 : 20;
  return Date.now() - ctimeMs > tickMs ? [ino, size, mtimeMs, ctimeMs].join(':') : undefined;
}

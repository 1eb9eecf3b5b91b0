import { statfsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Coverage } from '#shared/api/changes.ts';
import { BelayError, toFailure } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import { tryLockFile } from '../../log/lock.ts';
import { makePrivateFolder } from '../../platform/disk.ts';
import { Pace } from '../../platform/pace.ts';
import { Queue } from '../../platform/queue.ts';
import { realPath } from '../../platform/real-path.ts';
import { workspacePath } from '../../workspace/paths.ts';
import { Activities } from './activity.ts';
import { defaultLimits, holdsHome, NotCovered, type TrackerLimits } from './left-out.ts';
import { Mirror } from './mirror.ts';
import { Scan, type ScanContext } from './scan.ts';
import { clearUnusedMirrors, mirrorDirOf } from './storage.ts';
import { Watcher } from './watcher.ts';

export interface TrackerOptions {
  home: string;
  sessionsDir: string;
  root: string;
  limits?: TrackerLimits;
}

interface Problem {
  message: string;
  /** The root could be covered, but the disk is full or failing. */
  isOfDisk: boolean;
}

const lockRetryMs = 5;
/** Finding a root too large takes a while, so the verdict stands for this long. */
const verdictLifeMs = 5 * 60_000;
const toleratedWasteBytes = 64e6;
const homeMessage = 'This folder holds your whole home folder, which is too much to copy. Open a project in it.';

/** The mirror of one root, kept up to date. Sessions share it, and so do processes, which take turns by a lock. */
export class Tracker {
  readonly root: string;
  readonly activities: Activities;
  /** How many paths the look that is under way has been through. */
  visited = 0;
  readonly #home: string;
  readonly #dir: string;
  readonly #excluded: Set<string>;
  readonly #limits: TrackerLimits;
  readonly #mirror: Mirror;
  readonly #watcher: Watcher;
  readonly #hardLinked: ScanContext['hardLinked'] = new Map();
  readonly #closing = new AbortController();
  readonly #queue = new Queue();
  #verdict: { error: NotCovered; timeMs: number } | undefined;
  #hasLooked = false;
  #problem: Problem | undefined;

  constructor({ home, sessionsDir, root, limits = defaultLimits }: TrackerOptions) {
    this.root = realPath(root);
    this.#home = home;
    this.#dir = mirrorDirOf(home, this.root);
    this.#limits = limits;
    const own = [home, join(home, 'mirrors'), sessionsDir];
    this.#excluded = new Set(own.map((path) => workspacePath(this.root, realPath(path))));
    this.#mirror = new Mirror(this.#dir);
    this.#watcher = new Watcher(this.root, join(this.#dir, 'signals'));
    this.activities = new Activities(this.#dir);
  }

  /** Why the last look failed, if it did. */
  get problem(): Problem | undefined {
    return holdsHome(this.root) ? { message: homeMessage, isOfDisk: false } : this.#problem;
  }

  get isHealthy(): boolean {
    return this.#hasLooked && !this.#problem;
  }

  /** False where every look is a scan. */
  get isWatching(): boolean {
    return this.#watcher.isUsable;
  }

  /**
   * Brings the mirror up to date and safely onto the disk, then runs `action` before anyone else can add to it.
   * `thorough` scans whatever the watcher says. It throws `NotCovered`, or a failure of the disk.
   */
  look<Result>(action: (mirror: Mirror) => Result | Promise<Result>, { thorough = false } = {}): Promise<Result> {
    return this.#locked(async () => {
      if (thorough) this.#watcher.distrust();
      await this.#catchUp();
      return action(this.#mirror);
    });
  }

  /** Runs `action` on the mirror as it is, for when it cannot be brought up to date. */
  read<Result>(action: (mirror: Mirror) => Result | Promise<Result>): Promise<Result> {
    return this.#locked(async () => action(this.#mirror));
  }

  /** Whether what a command does here could be undone, and at which paths it could not. */
  async coverage(): Promise<Coverage> {
    try {
      const leftOut = await this.look(({ leftOut }) => [...leftOut].map(([path, reason]) => ({ path, reason })));
      const linked = this.#linkedElsewhere();
      return { isCovered: true, leftOut, ...(linked.length > 0 && { linked }) };
    } catch (error) {
      return { isCovered: false, why: whyNotCovered(error) };
    }
  }

  /** For when there is time to spare: drops old versions that nobody needs, and catches up. */
  tidy(): Promise<void> {
    return this.#locked(async () => {
      const { packBytes, liveBytes, position } = this.#mirror;
      const isWasteful = packBytes + position.offset - liveBytes > liveBytes + toleratedWasteBytes;
      const isFull = packBytes + this.#limits.maxFileBytes > 2 * this.#limits.maxBytes;
      if ((isWasteful || isFull) && this.activities.list().length === 0) this.#mirror.reset();
      utimesSync(join(this.#dir, 'lock'), new Date(), new Date());
      if (!this.#hasLooked) clearUnusedMirrors(this.#home);
      await this.#catchUp();
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#queue.run(async () => this.#watcher.close());
  }

  #linkedElsewhere(): string[] {
    const namesHere = new Map<number, number>();
    for (const { ino } of this.#hardLinked.values()) namesHere.set(ino, (namesHere.get(ino) ?? 0) + 1);
    return [...this.#hardLinked].flatMap(([path, { ino, nlink }]) => (nlink > (namesHere.get(ino) ?? 0) ? path : []));
  }

  #locked<Result>(action: () => Promise<Result>): Promise<Result> {
    return this.#queue.run(() =>
      this.#withMirrorOpen(action).catch((error) => {
        this.#problem = problemIn(error) ?? this.#problem;
        throw error;
      }),
    );
  }

  async #withMirrorOpen<Result>(action: () => Promise<Result>): Promise<Result> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    if (holdsHome(this.root)) throw new NotCovered(homeMessage);
    makePrivateFolder(this.#dir);
    let unlock = tryLockFile(join(this.#dir, 'lock'));
    for (; !unlock; unlock = tryLockFile(join(this.#dir, 'lock'))) await sleep(lockRetryMs, undefined, { signal });
    try {
      if (await this.#mirror.open(new Pace(signal))) this.#watcher.distrust();
      return await action();
    } finally {
      this.#mirror.close();
      unlock();
    }
  }

  async #catchUp(): Promise<void> {
    if (this.#verdict && Date.now() - this.#verdict.timeMs < verdictLifeMs) throw this.#verdict.error;
    const mirror = this.#mirror;
    const reported = await this.#watcher.takeChanged();
    this.visited = 0;
    const scan = new Scan({
      root: this.root,
      excluded: this.#excluded,
      limits: this.#limits,
      mirror,
      watcher: this.#watcher,
      hardLinked: this.#hardLinked,
      activities: this.activities.list(),
      pace: new Pace(this.#closing.signal),
      assertSpace: (bytes) => this.#assertSpace(bytes),
      onVisit: () => this.visited++,
    });
    try {
      const isPartial = reported && mirror.isComplete;
      if (isPartial) await scan.only(reported);
      if (!isPartial || scan.foundNewHardLink) await scan.all();
    } catch (error) {
      this.#watcher.distrust();
      if (error instanceof NotCovered && !mirror.isComplete) this.#verdict = { error, timeMs: Date.now() };
      throw error;
    } finally {
      await mirror.flush();
    }
    this.#hasLooked = true;
    this.#problem = undefined;
  }

  /** The mirror must not be what fills the disk. */
  #assertSpace(bytes: number): void {
    const { bavail, bsize } = statfsSync(this.#dir);
    if (bavail * bsize >= 2 * bytes) return;
    const sizes = `${formatBytes(bytes)} to copy, ${formatBytes(bavail * bsize)} free`;
    throw new BelayError('Storage', `The disk is too full to keep a copy of this folder (${sizes}).`);
  }
}

/** The reason that a look failed, as a sentence. A bug is thrown on. */
export function whyNotCovered(error: unknown): string {
  const problem = problemIn(error);
  if (!problem) throw error;
  return problem.message;
}

function problemIn(error: unknown): Problem | undefined {
  const { code, message } = toFailure(error);
  return error instanceof NotCovered || code === 'Storage' ? { message, isOfDisk: code === 'Storage' } : undefined;
}

const shared = new Map<string, { tracker: Tracker; users: number }>();

/** The process's one tracker for a root. It closes when the last user releases it. */
export function holdTracker(options: TrackerOptions): { tracker: Tracker; release(): Promise<void> } {
  const key = mirrorDirOf(options.home, realPath(options.root));
  const held = shared.get(key) ?? { tracker: new Tracker(options), users: 0 };
  shared.set(key, held);
  held.users++;
  return {
    tracker: held.tracker,
    async release(): Promise<void> {
      if (--held.users > 0) return;
      shared.delete(key);
      await held.tracker.close();
    },
  };
}

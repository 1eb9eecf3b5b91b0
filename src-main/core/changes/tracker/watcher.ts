import { randomUUID } from 'node:crypto';
import { type FSWatcher, statfsSync, unlinkSync, watch, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { hasCode } from '#shared/errors.ts';
import { makePrivateFolder, readText } from '../../platform/disk.ts';
import { statIfPresent } from '../file-state.ts';

/** By `statfs` type: ext, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs. Others can change without an event. */
const localFileSystems = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x01021994, 0x794c7630];
const signalTimeoutMs = 1000;
const maxChangedPaths = 20_000;

// The process has one inotify queue, and Node does not say when it overflows. But it empties the queue within one turn
// of the event loop, so an overflow always shows as a burst of events in that turn.
let eventsThisTurn = 0;
let bursts = 0;
let burstSize: number | undefined;

function countEvent(): void {
  burstSize ??= Math.ceil(Number(readText('/proc/sys/fs/inotify/max_queued_events') ?? 16_384) / 4);
  if (eventsThisTurn++ === 0) setImmediate(() => (eventsThisTurn = 0));
  if (eventsThisTurn === burstSize) bursts++;
}

/**
 * Says where to look, so that a command need not be followed by a scan. It works on Linux, where events come in order:
 * once the event for a file that it has just made arrives, so has every earlier one. Elsewhere it always asks for a scan.
 */
export class Watcher {
  readonly #root: string;
  readonly #signalsDir: string;
  readonly #watchers = new Map<string, FSWatcher>();
  #isUsable = process.platform === 'linux';
  #changed: Set<string> | undefined;
  #burstsSeen = bursts;
  #rootInode: number | undefined;

  /** `signalsDir` is Belay's own, so nothing is written into the root. */
  constructor(root: string, signalsDir: string) {
    this.#root = root;
    this.#signalsDir = signalsDir;
  }

  get isUsable(): boolean {
    return this.#isUsable;
  }

  /** Every path that may have changed since the last call, or undefined if any may have. */
  async takeChanged(): Promise<Set<string> | undefined> {
    if (!this.#isUsable) return undefined;
    const inode = statIfPresent(this.#root)?.ino;
    const isSound =
      this.#changed && (await this.#catchUp()) && this.#burstsSeen === bursts && inode === this.#rootInode;
    const changed = isSound ? this.#changed : undefined;
    this.#changed = new Set();
    this.#burstsSeen = bursts;
    this.#rootInode = inode;
    return changed;
  }

  /** Makes the next look a scan. */
  distrust(): void {
    this.#changed = undefined;
  }

  /** Call before the folder is read. With `asWhole`, anything that happens directly in it counts as its own change. */
  watch(folder: string, asWhole = false): void {
    if (!this.#isUsable) return;
    const dir = join(this.#root, folder);
    const onEvent = (_type: string, name: string | null): void => {
      countEvent();
      // An event about the folder itself carries its name. For all but the root, the parent reports it too.
      if (!name || (folder === '' && name === basename(dir))) this.distrust();
      else this.#changed?.add(asWhole ? folder : folder ? `${folder}/${name}` : name);
      if ((this.#changed?.size ?? 0) > maxChangedPaths) this.distrust();
    };
    try {
      if (!localFileSystems.includes(statfsSync(dir).type)) {
        this.close();
        return;
      }
      // A new folder can have the inode of the one that it replaced, so an old watch is never taken to be good.
      const watcher = watch(dir, { persistent: false }, onEvent).on('error', () => this.close());
      this.#watchers.get(folder)?.close();
      this.#watchers.set(folder, watcher);
    } catch (error) {
      // The parent reports a folder that is gone or becomes readable. Otherwise, the system has run out of watches.
      if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES')) this.close();
    }
  }

  unwatch(folder: string): void {
    const watcher = this.#watchers.get(folder);
    if (!watcher) return;
    watcher.close();
    this.#watchers.delete(folder);
    // Ending a watch puts an event in the queue too, which no listener gets.
    countEvent();
  }

  close(): void {
    this.#isUsable = false;
    for (const folder of [...this.#watchers.keys()]) this.unwatch(folder);
  }

  /** False if the signal could not be sent, or was lost. */
  async #catchUp(): Promise<boolean> {
    const name = randomUUID();
    let watcher: FSWatcher | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<boolean>((resolve, reject) => {
        makePrivateFolder(this.#signalsDir);
        watcher = watch(this.#signalsDir, (_type, seen) => seen === name && resolve(true)).on('error', reject);
        timer = setTimeout(resolve, signalTimeoutMs, false);
        writeFileSync(join(this.#signalsDir, name), '');
        unlinkSync(join(this.#signalsDir, name));
      });
    } catch {
      // A scan needs neither disk space nor a watch.
      return false;
    } finally {
      clearTimeout(timer);
      watcher?.close();
    }
  }
}

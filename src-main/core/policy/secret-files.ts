import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ifReadable, readTextIfFile } from '../platform/disk.ts';
import { Pace } from '../platform/pace.ts';
import { secretsInAddresses, secretsInFile } from '../platform/secret-values.ts';
import type { Secrets } from '../platform/secrets.ts';
import { gitFoldersAt, repositoryTop } from '../workspace/dot-git.ts';
import { foldersUpFrom, isInside } from '../workspace/paths.ts';
import { maxSecretFileBytes, secretFilesAtHead, secretFilesInHistory } from './committed-secrets.ts';
import { isSecretFile, isTemplate } from './sensitive-paths.ts';

/** More than undo covers, so that in a larger root no command runs unasked. */
const maxEntries = 300_000;

/** Between messages, the search is repeated as often as keeps it to this share of the time. */
const searchShare = 1 / 20;
/** They hold other people's packages, whose keys are test data. */
const packageFolder = /^(node_modules|bower_components|site-packages|\.pnpm-store|\.cache|__pycache__)$/;

/** Finds a workspace's secret files and remote addresses, and teaches `secrets` the values in them. */
export class SecretFiles {
  readonly #root: string;
  readonly #secrets: Secrets;
  /** Each file that was found, with the size and time at which it was last read. */
  readonly #stamps = new Map<string, string>();
  #search: Promise<void> | undefined;
  #head: Promise<void> | undefined;
  #history: Promise<void> | undefined;
  #nextSearchMs = 0;
  readonly #closed = new AbortController();

  constructor(root: string, secrets: Secrets) {
    this.#root = root;
    this.#secrets = secrets;
  }

  /** Learns at once what is at the top, where most secrets are. The folders below are searched in the background. */
  start(): void {
    this.#readKnown();
    this.#searchAgain();
  }

  /** Resolves when all is learnt that a call could print. Only a command can print from older commits. */
  async catchUp({ forCommand = false } = {}): Promise<void> {
    this.#readKnown();
    if (performance.now() >= this.#nextSearchMs) this.#searchAgain();
    await Promise.all([this.#search, this.#head, forCommand && this.#history]);
  }

  close(): void {
    this.#closed.abort();
  }

  #readKnown(): void {
    for (const path of this.#stamps.keys()) this.#read(path);
    this.#read(join(homedir(), '.gitconfig'));
    for (const folder of foldersUpFrom(this.#root, repositoryTop(this.#root) ?? this.#root)) this.#scan(folder);
  }

  #searchAgain(): void {
    this.#search ??= this.#searchAll().finally(() => (this.#search = undefined));
    this.#head ??= this.#readCommitted(secretFilesAtHead);
    this.#history ??= this.#head.then(() => this.#readCommitted(secretFilesInHistory));
  }

  async #searchAll(): Promise<void> {
    const folders = [...new Set([this.#root, readableTop(this.#root)])];
    let [entries, spentMs] = [0, 0];
    // None of it happens within `start`.
    await setImmediate();
    const pace = new Pace();
    for (const folder of folders) {
      if (entries >= maxEntries || this.#closed.signal.aborted) break;
      const startMs = performance.now();
      for (const entry of this.#scan(folder)) {
        entries++;
        if (!entry.isDirectory() || entry.name === '.git' || packageFolder.test(entry.name)) continue;
        const path = join(folder, entry.name);
        if (path !== this.#root) folders.push(path);
      }
      spentMs += performance.now() - startMs;
      await pace.yieldIfDue();
    }
    this.#nextSearchMs = performance.now() + spentMs / searchShare;
  }

  #scan(folder: string): Dirent[] {
    const entries = ifReadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    const parent = basename(folder);
    for (const entry of entries) {
      const git = entry.name === '.git' && gitFoldersAt(folder);
      if (git) this.#read(join(git.common, 'config'));
      else if (!entry.isDirectory() && isSecretFile(`${parent}/${entry.name}`)) this.#read(join(folder, entry.name));
    }
    return entries;
  }

  #read(path: string): void {
    const stats = ifReadable(() => statSync(path));
    if (!stats?.isFile()) return;
    const stamp = [stats.ino, stats.size, stats.ctimeMs].join();
    if (this.#stamps.get(path) === stamp) return;
    const real = ifReadable(() => realpathSync.native(path)) ?? path;
    const read = stats.size > maxSecretFileBytes ? '' : readTextIfFile(path);
    // One that cannot be read just now is tried again before the next call.
    this.#stamps.set(path, read === undefined ? '' : stamp);
    const text = read ?? '';
    if (!isSecretFile(path)) {
      // The rest of git's settings, such as a signing key's id, are no secrets.
      this.#secrets.addFound([
        ...secretsInAddresses(text),
        ...secretsInFile(text.match(/authorization:.*/gi)?.join('\n') ?? ''),
      ]);
    } else if (!isTemplate(real)) {
      this.#secrets.addFile(real, stats);
      this.#secrets.addFound(secretsInFile(text));
    }
  }

  /** A secret file that was committed and has since been renamed, changed or deleted still holds secrets. */
  async #readCommitted(find: typeof secretFilesAtHead): Promise<void> {
    if (!repositoryTop(this.#root)) return;
    // Without git, there is no history to learn from.
    const texts = await find(readableTop(this.#root), this.#closed.signal).catch(() => []);
    for (const text of texts) this.#secrets.addFound(secretsInFile(text, { isOld: true }));
  }
}

/** Commands can read all of the repository around `root`, unless that is one of the whole home folder. */
function readableTop(root: string): string {
  const top = repositoryTop(root);
  return top && !isInside(top, homedir()) ? top : root;
}

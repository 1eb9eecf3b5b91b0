import { constants, copyFileSync, linkSync, mkdirSync, readdirSync, rmSync, type Stats, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { hasCode } from '#shared/errors.ts';
import { runGit } from '../git/run-git.ts';
import type { Environment } from '../platform/processes/environment.ts';
import type { RunResult } from '../platform/processes/launch.ts';
import { entryAt, resolved } from './mounts.ts';
import type { Repository } from './repositories.ts';

// A hook runs inside git's command, so `.git` is open to it, and hooks such as lint-staged's need that. What it starts
// may be any script of the project. So a second name for each of git's files is kept where no command can reach it.
// Git replaces its files and never rewrites them, which makes a hard link as good as a copy.

/** For a repository on another disk than Belay's folder, whose files cannot be linked. */
const maxCopiedBytes = 1e9;
/** Git removes these in ordinary work, as with `refs/heads/main` once it is packed, or `MERGE_HEAD`. */
const passing = /^refs\/|_HEAD$/;
/** Large files that a server has too, a rebase that is under way, and locks */
const notKept = /^lfs$|(^|\/)(rebase-(merge|apply)|sequencer)$|\.lock$/;

/** With these, a ref that is gone afterwards was meant to go. */
const deletesRefs = /^(branch|tag|stash|update-ref|fetch|push)$/;
/** With these, so were objects. The user is asked before they discard anything. */
const deletesObjects = /^(gc|prune|repack|filter-\w+)$/;

/**
 * Keeps the repositories' history in `folder`, before a command with these subcommands of git. What it returns is for
 * after the command: it puts back what has been destroyed, and says what that was.
 */
export async function keepHistory(
  repositories: Repository[],
  gitWrites: string[],
  { folder, environment }: { folder: string; environment: Environment },
): Promise<() => Promise<string[]>> {
  if (gitWrites.some((name) => deletesObjects.test(name))) return async () => [];
  const discard = (): void => rmSync(folder, { recursive: true, force: true });
  const kept = repositories.map(
    (repository, index) => new KeptHistory(repository, join(folder, `${index}`), environment),
  );
  try {
    for (const history of kept) await history.keep();
  } catch (error) {
    discard();
    throw error;
  }
  return async () => {
    const mayDeleteRefs = gitWrites.some((name) => deletesRefs.test(name));
    const restored = await Promise.all(kept.map((history) => history.restore({ mayDeleteRefs })));
    discard();
    return restored.flat();
  };
}

class KeptHistory {
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #environment: Environment;
  /** Relative to `.git`. A folder comes before what is in it. */
  readonly #entries: { name: string; isFolder: boolean }[] = [];
  /** The commit or tag of each ref. */
  #refs = new Map<string, string>();
  #copiedBytes = 0;

  constructor(repository: Repository, folder: string, environment: Environment) {
    this.#repository = repository;
    this.#folder = folder;
    this.#environment = environment;
  }

  async keep(): Promise<void> {
    this.#refs = (await this.#readRefs()) ?? this.#refs;
    this.#keepFolder('');
  }

  async restore({ mayDeleteRefs }: { mayDeleteRefs: boolean }): Promise<string[]> {
    const { common } = this.#repository;
    if (resolved(common) !== common) return [];
    const refs = await this.#readRefs();
    if (refs && (await this.#hasItsObjects())) return mayDeleteRefs ? [] : this.#setRefs((ref) => !refs.has(ref));

    this.#putBack((name, entry) => !entry?.isFile() && !passing.test(name));
    const old = [...this.#refs.values()].map((hash) => `^${hash}`);
    // What the command itself has staged or committed stays, unless its objects are lost too.
    const isNewLost = await this.#lacksObjects(['--branches', '--indexed-objects'], old);
    if (isNewLost) this.#putBack((name) => basename(name) === 'index');
    const left = isNewLost ? undefined : await this.#readRefs();
    await this.#setRefs((ref) => !left?.has(ref));
    return (await this.#hasItsObjects()) ? ['the history'] : [];
  }

  #keepFolder(folder: string): void {
    mkdirSync(join(this.#folder, folder), { recursive: true, mode: 0o700 });
    for (const entry of readdirSync(join(this.#repository.common, folder), { withFileTypes: true })) {
      const name = join(folder, entry.name);
      if (notKept.test(name)) continue;
      try {
        if (entry.isDirectory()) {
          this.#entries.push({ name, isFolder: true });
          this.#keepFolder(name);
        } else if (entry.isFile() && this.#keepFile(name)) this.#entries.push({ name, isFolder: false });
      } catch (error) {
        // The user's own git may be at work.
        if (!hasCode(error, 'ENOENT')) throw error;
      }
    }
  }

  #keepFile(name: string): boolean {
    const [from, to] = [join(this.#repository.common, name), join(this.#folder, name)];
    try {
      linkSync(from, to);
    } catch {
      const { size } = statSync(from);
      if (this.#copiedBytes + size > maxCopiedBytes) return false;
      this.#copiedBytes += size;
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
    }
    return true;
  }

  /** Git itself removes objects once it has packed them, so a missing file only raises the question. */
  async #hasItsObjects(): Promise<boolean> {
    const isThere = ({ name }: { name: string }): boolean => !!entryAt(join(this.#repository.common, name));
    if (this.#entries.filter(({ name }) => /^objects\/(..|pack)\//.test(name)).every(isThere)) return true;
    return !(await this.#lacksObjects([], [...this.#refs.values()]));
  }

  /** A search that runs out of time has found nothing missing. */
  async #lacksObjects(flags: string[], revisions: string[]): Promise<boolean> {
    const search = ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', ...flags, '--stdin'];
    return Boolean((await this.#git(search, revisions)).exitCode);
  }

  #putBack(isWanted: (name: string, entry: Stats | undefined) => boolean): void {
    for (const { name, isFolder } of this.#entries) {
      const path = join(this.#repository.common, name);
      const entry = entryAt(path);
      // A link in a folder's place is replaced too, so that nothing is written through it.
      if (isFolder ? entry?.isDirectory() : !isWanted(name, entry)) continue;
      rmSync(path, { recursive: true, force: true });
      if (isFolder) mkdirSync(path);
      else copyFileSync(join(this.#folder, name), path, constants.COPYFILE_FICLONE);
    }
  }

  /** Undefined when git can no longer read them. */
  async #readRefs(): Promise<Map<string, string> | undefined> {
    const format = '--format=%(refname) %(objectname)';
    const { exitCode, stdout } = await this.#git(['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/stash']);
    const lines = stdout.toString().split('\n').filter(Boolean);
    return exitCode === 0 ? new Map(lines.map((line) => line.split(' ') as [string, string])) : undefined;
  }

  /** Sets those refs to what they were, and returns their names. */
  async #setRefs(isWanted: (ref: string) => boolean): Promise<string[]> {
    const refs = [...this.#refs].filter(([ref]) => isWanted(ref));
    const updates = refs.map(([ref, hash]) => `update ${ref} ${hash}`);
    const isSet = refs.length > 0 && (await this.#git(['update-ref', '--stdin'], updates)).exitCode === 0;
    return isSet ? refs.map(([ref]) => ref) : [];
  }

  #git(args: string[], lines: string[] = []): Promise<RunResult> {
    // Named outright, or git would take a repository around a damaged one.
    const env = { ...this.#environment, GIT_DIR: this.#repository.common };
    return runGit(args, { cwd: '/', env, input: lines.map((line) => `${line}\n`).join('') });
  }
}

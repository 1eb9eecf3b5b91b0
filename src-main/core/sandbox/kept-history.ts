import {
  constants,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { hasCode } from '#shared/errors.ts';
import { runGit } from '../git/run-git.ts';
import { parseIfIntact, readText } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import type { RunResult } from '../platform/processes/launch.ts';
import { entryAt, identityOf, resolved } from './mounts.ts';
import type { Repository } from './repositories.ts';
import { isObjectFile, isSpoilt, looseObjectsIn } from './spoilt.ts';

// A hook runs inside git's command, so `.git` is open to it, and hooks such as lint-staged's need that. What it starts
// may be any script of the project. So each of git's files is kept where no command can reach it.

/** Objects are copied as far as that is quick. The rest get a hard link, which outlasts deleting but not overwriting. */
const maxQuickBytes = 64e6;
/** Making a file takes about as long as copying this much. */
const minFileBytes = 32_000;
/** For a repository on another disk than Belay's folder, whose files cannot be linked. */
const maxCopiedBytes = 1e9;
/** Git removes these in ordinary work, as with `refs/heads/main` once it is packed, or `MERGE_HEAD`. */
const passing = /^refs\/|_HEAD$/;
/** Large files that a server has too, hooks, which only the user can delete, a rebase that is under way, and locks */
const notKept = /^(lfs|hooks)$|(^|\/)(rebase-(merge|apply)|sequencer)$|\.lock$/;

/** With these, a ref that is gone afterwards was meant to go. */
const deletesRefs = /^(branch|tag|stash|update-ref|fetch|push)$/;
/** With these, so were objects. The user is asked before they discard anything. */
const deletesObjects = /^(gc|prune|repack|filter-\w+)$/;

const folderPrefix = 'history-';

/** What is known of a repository as it was. It is saved, in case Belay is killed. */
interface Manifest {
  /** Its `.git`, and what tells that from a later one at the same path. */
  common: string;
  identity: string;
  /** Relative to `.git`. A folder comes before what is in it. */
  entries: { name: string; isFolder: boolean; changedMs?: number }[];
  /** The commit or tag of each ref. */
  refs: Record<string, string>;
}

/**
 * Keeps the repositories' history in the folder `session`, before a command with these subcommands of git. What it returns is for
 * after the command: it puts back what has been destroyed, and says what that was.
 */
export async function keepHistory(
  repositories: Repository[],
  gitWrites: string[],
  { session, callId, environment }: { session: string; callId: string; environment: Environment },
): Promise<() => Promise<string[]>> {
  if (gitWrites.some((name) => deletesObjects.test(name))) return async () => [];
  const kept = repositories.map(({ common }, index) => {
    const manifest = { common, identity: identityOf(common), entries: [], refs: {} };
    return new KeptHistory(manifest, join(session, `${folderPrefix}${callId}-${index}`), environment);
  });
  const discard = (): void => {
    for (const history of kept) history.discard();
  };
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

/** The same for the commands whose end Belay did not live to see. */
export async function recoverHistory(session: string, environment: () => Promise<Environment>): Promise<string[]> {
  const restored: string[] = [];
  for (const name of readdirSync(session).filter((one) => one.startsWith(folderPrefix))) {
    const folder = join(session, name);
    const manifest = parseIfIntact(readText(join(folder, 'manifest.json'))) as Manifest | undefined;
    const history = manifest && new KeptHistory(manifest, folder, await environment());
    // Whatever else has changed since may be the user's own work.
    if (history && (await history.isBroken())) restored.push(...(await history.restore({ mayDeleteRefs: true })));
    rmSync(folder, { recursive: true, force: true });
  }
  return restored;
}

class KeptHistory {
  readonly #was: Manifest;
  readonly #folder: string;
  readonly #environment: Environment;
  #copiedBytes = 0;

  constructor(manifest: Manifest, folder: string, environment: Environment) {
    this.#was = manifest;
    this.#folder = folder;
    this.#environment = environment;
  }

  async keep(): Promise<void> {
    this.#was.refs = Object.fromEntries((await this.#readRefs()) ?? []);
    this.#keepFolder('');
    writeFileSync(join(this.#folder, 'manifest.json'), JSON.stringify(this.#was));
  }

  discard(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** Whether it is still the same repository, and git can no longer read all of it. */
  async isBroken(): Promise<boolean> {
    if (identityOf(this.#was.common) !== this.#was.identity) return false;
    return this.#spoiltFiles().length > 0 || this.#lacksObjects(['--all'], []);
  }

  async restore({ mayDeleteRefs }: { mayDeleteRefs: boolean }): Promise<string[]> {
    const { common } = this.#was;
    if (resolved(common) !== common) return [];
    const spoilt = new Set(this.#spoiltFiles());
    for (const name of spoilt) rmSync(join(common, name));
    const refs = spoilt.size === 0 && (await this.#readRefs());
    if (refs && (await this.#hasItsObjects())) return mayDeleteRefs ? [] : this.#putBackRefs(refs);

    this.#putBack((name, entry) => !entry?.isFile() && (spoilt.has(name) || !passing.test(name)));
    // What the command or the user has staged or committed meanwhile stays, unless its objects are lost too.
    const old = Object.values(this.#was.refs).map((hash) => `^${hash}`);
    if (await this.#lacksObjects(['--indexed-objects'], old)) this.#putBack((name) => basename(name) === 'index');
    const left = (await this.#readRefs()) ?? new Map<string, string>();
    for (const [ref, hash] of left) {
      if (hash !== this.#was.refs[ref] && (await this.#lacksObjects([], [hash, ...old]))) left.delete(ref);
    }
    await this.#putBackRefs(left);
    return (await this.#hasItsObjects()) ? ['the history'] : [];
  }

  #keepFolder(folder: string): void {
    mkdirSync(this.#keptAt(folder), { recursive: true, mode: 0o700 });
    for (const entry of readdirSync(join(this.#was.common, folder), { withFileTypes: true })) {
      const name = join(folder, entry.name);
      if (notKept.test(name)) continue;
      try {
        if (entry.isDirectory()) {
          this.#was.entries.push({ name, isFolder: true });
          this.#keepFolder(name);
        } else if (entry.isFile()) this.#keepFile(name);
      } catch (error) {
        // The user's own git may be at work.
        if (!hasCode(error, 'ENOENT')) throw error;
      }
    }
  }

  #keepFile(name: string): void {
    const [from, to] = [join(this.#was.common, name), this.#keptAt(name)];
    const { size, ctimeMs } = statSync(from);
    const copied = this.#copiedBytes + Math.max(size, minFileBytes);
    const isLinked = isObjectFile(name) && copied > maxQuickBytes && tryLink(from, to);
    if (!isLinked) {
      if (isObjectFile(name) && copied > maxCopiedBytes) return;
      this.#copiedBytes = copied;
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
    }
    this.#was.entries.push({ name, isFolder: false, changedMs: isLinked ? undefined : ctimeMs });
  }

  #keptAt(name: string): string {
    return join(this.#folder, 'git', name);
  }

  /** The files that are there, with something in them that git did not write. */
  #spoiltFiles(): string[] {
    const { common, entries, refs } = this.#was;
    const copied = new Map(entries.flatMap(({ name, changedMs }) => (changedMs ? [[name, changedMs]] : [])));
    const known = new Set(entries.map(({ name }) => name));
    // Git would take a spoilt object for one that it need not write again. A ref that was packed had no file.
    const added = [...looseObjectsIn(common), ...Object.keys(refs)].filter((name) => !known.has(name));
    return [...copied.keys(), ...added].filter((name) => {
      const path = join(common, name);
      const entry = entryAt(path);
      const hasChanged = entry?.isFile() && entry.ctimeMs !== copied.get(name) && resolved(path) === path;
      return hasChanged && isSpoilt(name, path, copied.has(name) ? this.#keptAt(name) : undefined);
    });
  }

  /** Git itself removes objects once it has packed them, so a missing file only raises the question. */
  async #hasItsObjects(): Promise<boolean> {
    const isThere = ({ name }: { name: string }): boolean => !!entryAt(join(this.#was.common, name));
    if (this.#was.entries.filter(({ name }) => /^objects\/(..|pack)\//.test(name)).every(isThere)) return true;
    return !(await this.#lacksObjects([], Object.values(this.#was.refs)));
  }

  /** A search that runs out of time has found nothing missing. */
  async #lacksObjects(flags: string[], revisions: string[]): Promise<boolean> {
    const search = ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', ...flags, '--stdin'];
    return Boolean((await this.#git(search, revisions)).exitCode);
  }

  #putBack(isWanted: (name: string, entry: Stats | undefined) => boolean): void {
    for (const { name, isFolder } of this.#was.entries) {
      const path = join(this.#was.common, name);
      const entry = entryAt(path);
      // A link in a folder's place is replaced too, so that nothing is written through it.
      if (isFolder ? entry?.isDirectory() : !isWanted(name, entry)) continue;
      rmSync(path, { recursive: true, force: true });
      if (isFolder) mkdirSync(path);
      else copyFileSync(this.#keptAt(name), path, constants.COPYFILE_FICLONE);
    }
  }

  /** Undefined when git can no longer read them. */
  async #readRefs(): Promise<Map<string, string> | undefined> {
    const format = '--format=%(refname) %(objectname)';
    const { exitCode, stdout } = await this.#git(['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/stash']);
    const lines = stdout.toString().split('\n').filter(Boolean);
    return exitCode === 0 ? new Map(lines.map((line) => line.split(' ') as [string, string])) : undefined;
  }

  /** Sets all but those that are `left` to what they were, and returns their names. */
  async #putBackRefs(left: Map<string, string>): Promise<string[]> {
    const refs = Object.entries(this.#was.refs).filter(([ref]) => !left.has(ref));
    const updates = refs.map(([ref, hash]) => `update ${ref} ${hash}`);
    const isSet = refs.length > 0 && (await this.#git(['update-ref', '--stdin'], updates)).exitCode === 0;
    return isSet ? refs.map(([ref]) => ref) : [];
  }

  #git(args: string[], lines: string[] = []): Promise<RunResult> {
    // Named outright, or git would take a repository around a damaged one.
    const env = { ...this.#environment, GIT_DIR: this.#was.common };
    return runGit(args, { cwd: '/', env, input: lines.map((line) => `${line}\n`).join('') });
  }
}

function tryLink(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}

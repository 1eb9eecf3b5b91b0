import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { LeftOut } from '#shared/api/changes.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { gitConfigText, gitSettings } from './git-config.ts';
import type { Layout, Surroundings } from './layout.ts';
import { entryAt, identityOf, resolved } from './mounts.ts';
import { hooksIn, repositoryAt } from './repositories.ts';

// Only what exists can be made read-only, and a placeholder would show in the project. So a hook or a settings file
// that a command has created is renamed afterwards, which leaves it without effect and loses nothing.

/** What `git init` and `git clone` write, and a name for commits. None of it starts a program. */
const harmlessSetting =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|sparsecheckout)|extensions\.(objectformat|refstorage)|user\.(name|email)|remote\..+\.(url|fetch|tagopt|promisor|partialclonefilter)|branch\..+\.(remote|merge)|(commit|tag)\.gpgsign)$/;

/** `[branch "main"]` and the `remote = origin` lines below it */
const branchSection = /^\[branch "[^"\n]*"\]\r?\n([ \t]*[\w-]+ *=[^\n]*\n)*/gm;

/** File times are coarser than the clock. */
const clockSlackMs = 2000;

/** What one command has planted. It is made just before the command starts. */
export class Planted {
  readonly #around: Surroundings;
  readonly #layout: Layout;
  readonly #startedAt = Date.now();
  readonly #knownRepositories: Set<string>;
  readonly #configs: { path: string; bytes: Buffer; mode: number | undefined }[];

  constructor(around: Surroundings, layout: Layout, leftOut: LeftOut[]) {
    this.#around = around;
    this.#layout = layout;
    this.#knownRepositories = new Set(this.#repositoriesAmong(leftOut).map(identityOf));
    this.#configs = layout.openConfigs.map((path) => ({ path, bytes: readFileSync(path), mode: entryAt(path)?.mode }));
  }

  /** Puts back each open config in which more than the branches has changed, as a hook could do. Returns their paths. */
  restoreConfigs(): string[] {
    const rest = (bytes: Buffer): string => bytes.toString().replace(branchSection, '');
    return this.#configs.flatMap(({ path, bytes, mode }) => {
      if (resolved(dirname(path)) !== dirname(path)) return [];
      if (entryAt(path)?.isFile() && rest(readFileSync(path)) === rest(bytes)) return [];
      const blocked = setAside(path);
      writeFileSync(path, bytes, { flag: 'wx', mode });
      return blocked;
    });
  }

  /** Returns the paths that it set aside. */
  setAsideFiles(): string[] {
    const changed = [...this.#layout.watched].filter(([path, identity]) => identityOf(path) !== identity);
    return changed.flatMap(([path]) => setAside(path));
  }

  /** The same for the repositories that have been made since the start. */
  async disarmRepositories(leftOut: LeftOut[]): Promise<string[]> {
    const blocked = [];
    for (const dotGit of this.#repositoriesAmong(leftOut)) {
      const entry = entryAt(dotGit);
      if (!entry || this.#knownRepositories.has(identityOf(dotGit))) continue;
      if ((entry.birthtimeMs || entry.ctimeMs) < this.#startedAt - clockSlackMs) continue;
      const { common } = repositoryAt(dirname(dotGit)) ?? {};
      const isWorktree = common !== dotGit && this.#layout.mounts.some(({ path }) => path === common);
      if (!isWorktree) blocked.push(...(await disarmRepository(dotGit, this.#around.environment)));
    }
    return blocked;
  }

  #repositoriesAmong(leftOut: LeftOut[]): string[] {
    const nested = leftOut.map(({ path }) => path).filter((path) => basename(path) === '.git');
    return [...new Set(['.git', ...nested])].map((path) => join(this.#around.root, path));
  }
}

/** Renames it to `NAME.blocked`. Returns its old path, or nothing if there is nothing at it. */
function setAside(path: string): string[] {
  if (!entryAt(path)) return [];
  // Behind a link that leads out of the project, the link is what was planted.
  if (resolved(dirname(path)) !== dirname(path)) return setAside(dirname(path));
  let blocked = `${path}.blocked`;
  for (let count = 2; entryAt(blocked); count++) blocked = `${path}.blocked-${count}`;
  renameSync(path, blocked);
  return [path];
}

/** Leaves a new repository its history, and sets aside whatever would make git start a program. */
async function disarmRepository(dotGit: string, env: Environment): Promise<string[]> {
  if (resolved(dotGit) !== dotGit || !entryAt(dotGit)?.isDirectory()) return setAside(dotGit);
  const config = join(dotGit, 'config');
  const planted = [...hooksIn(dotGit), join(dotGit, 'commondir')];
  const listed = entryAt(config)?.isFile() ? await gitSettings(['--file', config], '/', env) : undefined;
  const kept = listed?.settings.filter(([key]) => harmlessSetting.test(key)) ?? [];
  if (listed?.isComplete && kept.length === listed.settings.length) return planted.flatMap(setAside);
  const blocked = [...planted, config].flatMap(setAside);
  writeFileSync(config, gitConfigText(kept), { flag: 'wx' });
  return blocked;
}

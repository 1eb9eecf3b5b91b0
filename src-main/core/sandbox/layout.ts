import { mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { LeftOut } from '#shared/api/changes.ts';
import { parseFolderRule } from '#shared/grants.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { projectSkillFolders } from '../workspace/agent-settings.ts';
import { isInside } from '../workspace/paths.ts';
import { entryAt, hide, identityOf, inOrder, type Mount, mountAt, pinsFor, read, resolved, write } from './mounts.ts';
import {
  hooksIn,
  type Repository,
  repositoryAround,
  repositoryAt,
  settingsNamedBy,
  settingsOf,
} from './repositories.ts';

/** What stays the same for all of a session's commands. */
export interface Surroundings {
  root: string;
  /** The user's home folder, without links. */
  home: string;
  /** Belay's own folders. */
  records: string[];
  /** The system, the toolchains, the caches and the temporary folder. */
  mounts: Mount[];
  /** For the programs that are run outside to lay the sandbox out. */
  environment: Environment;
}

export interface Needs {
  readOnly: boolean;
  /** The subcommands with which it has git write. */
  gitWrites: string[];
  /** Where the shell starts. A check may run in the project around the root. */
  folder: string;
  leftOut: LeftOut[];
  /** What shares its content with files outside. */
  linked: string[];
  allow: string[];
  deny: string[];
}

export interface Layout {
  mounts: Mount[];
  /** Differs as soon as a sandbox that was started earlier would allow something else. */
  key: string;
  /** Protected paths that no mount can hold, since they are absent or links, each with its identity. */
  watched: Map<string, string>;
  /** Git's config files that are left writable, for git to note its branches there. */
  openConfigs: string[];
  /** The repositories that are open to hooks of their own. */
  hooked: Repository[];
  linked: string[];
}

/** In the root, what decides what an agent is told or starts. */
const agentSettings = ['.mcp.json', ...projectSkillFolders];
/** They rewrite git's config when they rename or delete a branch, or give it an upstream. */
const notesBranches = /^(branch|switch|checkout)$/;
/** They start none of the hooks in which projects run scripts. */
const startsNoHook = /^(add|rm|mv|branch|tag|stash|reset|fetch|config|remote|init|clean|apply)$/;
const namedSettings = new Map<string, Promise<string[]>>();

/** What one command can see and change. */
export async function layOut(around: Surroundings, needs: Needs): Promise<Layout> {
  const { root, home } = around;
  const { readOnly, folder, gitWrites } = needs;
  const writesGit = gitWrites.length > 0;
  const inRoot = (reasons: LeftOut['reason'][]): string[] =>
    needs.leftOut.filter(({ reason }) => reasons.includes(reason)).map(({ path }) => join(root, path));
  const outer = repositoryAround(root, home);
  const granted = grantedFolders(around, needs);
  const histories = inRoot(['repository']);
  const tops = [
    ...histories.filter((path) => basename(path) === '.git').map(dirname),
    ...granted.filter(({ access }) => access === 'write').map(({ path }) => path),
  ];

  const repositories = repositoriesAt(tops, root, outer);

  const changeable = readOnly ? read : write;

  const mounts = [
    ...around.mounts,
    // With the rest of its repository hidden, git would take all those files for deleted.
    ...(outer ? [read(outer.top)] : []),
    ...granted,
    changeable(folder),
    changeable(root),
  ];
  const isWritable = (path: string): boolean => {
    const mount = mountAt(mounts, path);
    return mount?.access === 'write' && !mount.source;
  };
  // What undo could not restore is read-only. A repository opens only to a command in which git writes.
  const beyondUndo = [
    ...histories,
    ...tops.map((top) => join(top, '.git')),
    ...inRoot(['large', 'no_room', 'unreadable']),
    ...needs.linked,
  ];
  const grantedByName = (path: string): boolean =>
    granted.some((mount) => isInside(root, mount.path) && isInside(mount.path, path));
  const kept = [...beyondUndo, join(outer?.top ?? root, '.git')].filter(
    (path) => resolved(path) === path && isWritable(path),
  );
  mounts.push(...kept.filter((path) => basename(path) === '.git' || !grantedByName(path)).map(read));
  mounts.push(...repositories.map(({ common }) => (writesGit ? changeable : read)(common)));

  // Whatever would later take effect outside the sandbox is read-only, or watched where it cannot be.
  const openConfigs = configsToOpen(repositories, gitWrites);
  const guarded = [...new Set([root, folder])].flatMap((top) => agentSettings.map((name) => join(top, name)));
  const hooked: Repository[] = [];
  for (const repository of repositories) {
    const named = await namedBy(repository, around.environment);
    guarded.push(...named);
    if (!writesGit || readOnly) continue;
    const mayStartHook = gitWrites.some((name) => !startsNoHook.test(name));
    if (mayStartHook && (named.length > 0 || hooksIn(repository.common).length > 0)) hooked.push(repository);
    if (!entryAt(join(repository.common, 'hooks'))) mkdirSync(join(repository.common, 'hooks'));
    guarded.push(...settingsOf(repository).filter((path) => !openConfigs.includes(path)));
  }
  const watched = new Map<string, string>();
  for (const path of guarded.filter(isWritable)) {
    const real = resolved(path);
    if (real !== path) watched.set(path, identityOf(path));
    if (real && real !== root && isWritable(real)) mounts.push(...pinsFor(mounts, real), read(real));
  }
  for (const path of [...around.records, ...foldersIn(needs.deny, home).map(({ real }) => real)]) {
    if (path !== root) mounts.push(...pinsFor(mounts, path), hide(path));
  }

  const ordered = inOrder(mounts);
  // A mount is lost when its file is replaced from outside, as git does with its config and editors do with any file.
  const identities = ordered.filter((mount) => !around.mounts.includes(mount)).map(({ path }) => identityOf(path));
  const key = JSON.stringify([ordered, identities]);
  return { mounts: ordered, key, watched, openConfigs, hooked, linked: needs.linked };
}

/** The one around the root, and those at `tops`. */
function repositoriesAt(tops: string[], root: string, outer: Repository | undefined): Repository[] {
  // One that lies in the root may be a command's work, so it opens nothing that is outside.
  const inner = tops
    .filter((top) => top !== outer?.top)
    .flatMap((top) => repositoryAt(top) ?? [])
    .filter(({ top, common }) => [top, root, outer?.common ?? root].some((known) => isInside(known, common)));
  return outer ? [outer, ...inner] : inner;
}

function configsToOpen(repositories: Repository[], gitWrites: string[]): string[] {
  // `git config` and `git remote` should fail where they stand, and not seem to succeed.
  const opensConfig =
    gitWrites.some((name) => notesBranches.test(name)) && !gitWrites.some((name) => /^(config|remote)$/.test(name));
  return (opensConfig ? repositories : [])
    .map(({ common }) => join(common, 'config'))
    .filter((path) => entryAt(path)?.isFile());
}

function grantedFolders({ root, home, records }: Surroundings, { allow, readOnly }: Needs): Mount[] {
  const folders = foldersIn(allow, home);
  const writable = [root, ...folders.filter((folder) => folder.writable).map(({ real }) => real)];
  return folders.flatMap(({ path, real, writable: mayWrite }): Mount[] => {
    // A command could have put that link there.
    if (real !== path && writable.some((folder) => folder !== real && isInside(folder, path))) return [];
    if (!isInside(root, real) && records.some((folder) => isInside(folder, real))) return [];
    if (isInside(root, real) && !mayWrite) return [];
    return [(mayWrite && !readOnly ? write : read)(real)];
  });
}

function foldersIn(rules: string[], home: string): { path: string; real: string; writable: boolean }[] {
  return rules.flatMap((rule) => {
    const folder = parseFolderRule(rule);
    const path = folder && resolve(folder.path.replace(/^~/, home));
    const real = path && resolved(path);
    return folder && path && real ? { path, real, writable: folder.writable } : [];
  });
}

/** Git is asked again only when the config has changed. */
function namedBy(repository: Repository, environment: Environment): Promise<string[]> {
  const key = `${repository.top} ${entryAt(join(repository.common, 'config'))?.ctimeMs}`;
  const paths = namedSettings.get(key) ?? settingsNamedBy(repository, environment);
  namedSettings.set(key, paths);
  return paths;
}

import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { mergeProjects, type ProjectMove, type SavedProject } from '#shared/settings.ts';
import { readText } from '../platform/disk.ts';
import { isObject } from '../platform/json.ts';
import { type Change, editJsonc, parseJsonc } from '../platform/jsonc.ts';
import { readSettings, realFolder, saveProjects } from '../platform/settings.ts';
import { isInside } from './paths.ts';

type Projects = Record<string, SavedProject>;
type Changed = Record<string, SavedProject | undefined>;

/** Gives the project's new place the settings of its old one. They stay there too while that folder exists. */
export function moveProject(home: string, from: string, to: string): ProjectMove | undefined {
  return from ? carry(home, realFolder(from), realFolder(to), readSettings(home).workspaces, {}) : undefined;
}

/**
 * For when `earlier` led to the wrong folder. That one loses what it was given and passes on nothing of its own, and
 * `to` gets what it would have got then. With `keepsDenyRules`, no folder is left with fewer of those.
 */
export function correctMove(
  home: string,
  earlier: ProjectMove,
  to: string,
  { keepsDenyRules }: { keepsDenyRules: boolean },
): ProjectMove {
  const { workspaces } = readSettings(home);
  const changed: Changed = {};
  const revoked: string[] = [];
  for (const [path, given] of Object.entries(earlier.given)) {
    const present = workspaces[path];
    revoked.push(...(without(given, present)?.allow ?? []));
    if (present) changed[path] = without(present, keepsDenyRules ? { ...given, deny: [] } : given);
  }
  const source: Projects = {};
  for (const [path, project] of Object.entries(earlier.settings)) {
    source[path] = { ...project, allow: project.allow.filter((rule) => !revoked.includes(rule)) };
  }
  if (keepsDenyRules) {
    const deny = workspaces[earlier.to]?.deny ?? [];
    source[earlier.from] = mergeProjects(source[earlier.from], { allow: [], deny });
  }
  return carry(home, earlier.from, realFolder(to), source, changed);
}

/** Adds the settings that `source` has for `from` to those of `to`, and saves them along with `changed`. */
function carry(home: string, from: string, to: string, source: Projects, changed: Changed): ProjectMove {
  const [oldTop, newTop] = whatMoved(from, to);
  const newPlaceOf = (path: string): string | undefined =>
    isInside(oldTop, path) ? join(newTop, relative(oldTop, path)) : undefined;
  const before: Changed = { ...readSettings(home).workspaces, ...changed };
  const move: ProjectMove = { from, to, settings: {}, given: {} };
  for (const [path, project] of Object.entries(source)) {
    const newPlace = newPlaceOf(path);
    if (!newPlace && !isInside(path, oldTop)) continue;
    move.settings[path] = project;
    if (newPlace && !existsSync(path) && before[path]) changed[path] ??= undefined;
    if (!newPlace && isInside(path, newTop)) continue;
    // A folder that leaves the project around it takes that project's deny rules along.
    const [target, brought] = newPlace ? [newPlace, project] : [newTop, { allow: [], deny: project.deny }];
    const merged = mergeProjects(changed[target] ?? before[target], brought);
    const given = without(merged, before[target]);
    if (!given) continue;
    changed[target] = merged;
    move.given[target] = given;
  }
  // Before the trust moves, so that a crash between the two starts no server that was switched off.
  copyMcpSwitches(join(home, 'mcp.json'), newPlaceOf);
  if (Object.keys(changed).length > 0) saveProjects(home, changed);
  return move;
}

/** What `project` has and `other` has not. Undefined when that is nothing. */
function without({ allow, deny, ...rest }: SavedProject, other: SavedProject | undefined): SavedProject | undefined {
  const values = Object.entries(rest).filter(
    ([name, value]) => !isDeepStrictEqual(value, other?.[name as keyof typeof rest]),
  );
  const left = {
    allow: allow.filter((rule) => !other?.allow.includes(rule)),
    deny: deny.filter((rule) => !other?.deny.includes(rule)),
  };
  return values.length + left.allow.length + left.deny.length > 0
    ? { ...left, ...Object.fromEntries(values) }
    : undefined;
}

/** When /a/shop/web is now /b/store/web and /a/shop is gone, it is /a/shop that moved, to /b/store. */
function whatMoved(from: string, to: string): [from: string, to: string] {
  const movedWithParent = basename(from) === basename(to) && !existsSync(dirname(from));
  return movedWithParent ? whatMoved(dirname(from), dirname(to)) : [from, to];
}

/** `mcp.json` keeps, under `workspaces`, which of a project's servers and tools are switched off. */
function copyMcpSwitches(file: string, newPlaceOf: (path: string) => string | undefined): void {
  const document = parseJsonc(readText(file) ?? '', file);
  const switches = isObject(document) && isObject(document.workspaces) ? document.workspaces : {};
  const changes = Object.entries(switches).flatMap(([key, value]): Change[] => {
    const newPlace = newPlaceOf(realFolder(key));
    return newPlace && !switches[newPlace] ? [[['workspaces', newPlace], value]] : [];
  });
  if (changes.length > 0) editJsonc(file, () => changes);
}

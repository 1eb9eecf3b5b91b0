import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { mergeProjects, type ProjectSettings, type SavedProject, type Settings } from '#shared/settings.ts';
import { parseJsonc, readText } from '../platform/disk.ts';
import { isObject } from '../platform/json.ts';
import { type Change, editJsonc } from '../platform/jsonc.ts';
import { changeSetting, readSettings, realFolder, saveProjects } from '../platform/settings.ts';
import { isInside } from './paths.ts';

// A project is the folder that the user opened, and the key of its rules, its trust and its check command.

/** What holds for a session in `project`: its own settings, and those of the projects around it. */
export function projectSettings(settings: Settings, project: string): ProjectSettings {
  const folder = realFolder(project);
  const saved = (path: string): SavedProject | undefined => settings.workspaces[path];
  const rules = (paths: string[], kind: 'allow' | 'deny'): string[] => [
    ...new Set(paths.flatMap((path) => saved(path)?.[kind] ?? [])),
  ];
  const lenders = lendersTo(folder);
  // An empty command is a setting too: it turns off the check of the project around it.
  const checkFolder = lenders.find((path) => saved(path)?.checkCommand !== undefined);
  const checkCommand = checkFolder && saved(checkFolder)?.checkCommand;
  return {
    allow: rules(lenders, 'allow'),
    deny: rules(foldersUpFrom(folder), 'deny'),
    ...(checkCommand && { checkCommand, checkFolder }),
    setupCommand: saved(folder)?.setupCommand,
    trustedMcpHash: saved(folder)?.trustedMcpHash,
  };
}

/** The project whose file `name` applies in `project`: itself, or else the nearest saved one around it that has it. */
export function projectHolding(settings: Settings, project: string, name: string): string {
  const folder = realFolder(project);
  const candidates = lendersTo(folder).filter((path) => path === folder || settings.workspaces[path]);
  return candidates.find((path) => existsSync(join(path, name))) ?? folder;
}

export function allowRules(home: string, project: string, rules: string[]): void {
  const folder = realFolder(project);
  const saved = readSettings(home).workspaces[folder]?.allow ?? [];
  changeSetting(home, ['workspaces', folder, 'allow'], [...new Set([...saved, ...rules])]);
}

/** Gives the project's new place the settings of its old one. They stay there too while that folder exists. */
export function moveProject(home: string, from: string, to: string): void {
  if (!from) return;
  const [oldFolder, newFolder] = [realFolder(from), realFolder(to)];
  if (oldFolder === newFolder) return;
  const [oldTop, newTop] = whatMoved(oldFolder, newFolder);
  const newPlaceOf = (path: string): string | undefined =>
    isInside(oldTop, path) ? join(newTop, relative(oldTop, path)) : undefined;
  const settings = readSettings(home);
  const changed: Record<string, SavedProject | undefined> = {};
  const add = (path: string, project: SavedProject): void => {
    changed[path] = mergeProjects(changed[path] ?? settings.workspaces[path], project);
  };
  for (const [path, project] of Object.entries(settings.workspaces)) {
    const newPlace = newPlaceOf(path);
    if (!newPlace) continue;
    add(newPlace, project);
    if (!existsSync(path)) changed[path] ??= undefined;
  }
  // A folder that leaves the project around it takes that project's deny rules along.
  const left = foldersUpFrom(oldTop).filter((path) => path !== oldTop && !isInside(path, newTop));
  const deny = left.flatMap((path) => settings.workspaces[path]?.deny ?? []);
  if (deny.length > 0) add(newTop, { allow: [], deny });
  // Before the trust moves, so that a crash between the two starts no server that was switched off.
  copyMcpSwitches(join(home, 'mcp.json'), newPlaceOf);
  if (Object.keys(changed).length > 0) saveProjects(home, changed);
}

/** `folder` first, then each folder above it. */
function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/**
 * The folders whose grants hold in `folder`, nearest first. They end at the top of its repository and below the home
 * folder, because what the user allowed in ~/code was not meant for a stranger's project cloned into it.
 */
function lendersTo(folder: string): string[] {
  const parent = dirname(folder);
  const isTop =
    existsSync(join(folder, '.git')) || dirname(parent) === parent || isInside(parent, realFolder(homedir()));
  return isTop ? [folder] : [folder, ...lendersTo(parent)];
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

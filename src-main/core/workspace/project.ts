import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { ProjectSettings, SavedProject, Settings } from '#shared/settings.ts';
import { changeSetting, readSettings, realFolder } from '../platform/settings.ts';
import { foldersUpFrom, isInside } from './paths.ts';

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
    trustedMcpFiles: saved(folder)?.trustedMcpFiles,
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

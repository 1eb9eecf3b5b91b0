import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve, win32 } from 'node:path';
import envPaths from 'env-paths';
import * as z from 'zod';
import { BelayError } from '#shared/errors.ts';
import { mergeProjects, type SavedProject, type Settings, settingsSchema } from '#shared/settings.ts';
import { readText } from './disk.ts';
import { isObject } from './json.ts';
import { type Change, editJsonc, parseJsonc } from './jsonc.ts';
import { nearestRealPath } from './real-path.ts';
import { unknownKeys } from './unknown-keys.ts';

export function belayHome(env: NodeJS.ProcessEnv): string {
  return resolve(env.BELAY_HOME || envPaths('belay', { suffix: '' }).data);
}

/**
 * Read afresh before every call, because the window, the CLI and the user's editor all write this file.
 * `workspaces` is keyed by real paths, however the file spells them.
 */
export function readSettings(home: string): Settings {
  const file = settingsFile(home);
  const settings = checked(parseJsonc(readText(file) ?? '', file), file);
  const workspaces: Settings['workspaces'] = {};
  for (const [key, project] of Object.entries(settings.workspaces)) {
    const folder = realFolder(key);
    workspaces[folder] = mergeProjects(workspaces[folder], project);
  }
  return { ...settings, workspaces };
}

/** Sets the value at `path`, or removes it when undefined, and keeps the file's comments. */
export function changeSetting(home: string, path: string[], value: unknown): Settings {
  editSettings(home, [[path, value]]);
  return readSettings(home);
}

/** Replaces the settings of several projects in one step. Undefined removes a project. */
export function saveProjects(home: string, projects: Record<string, SavedProject | undefined>): void {
  editSettings(
    home,
    Object.entries(projects).map(([folder, project]) => [['workspaces', folder], project]),
  );
}

/** A folder as a person wrote it, with `~`, links and a trailing slash resolved. It need not exist. */
export function realFolder(written: string): string {
  return nearestRealPath(resolve(withHomeFolder(written)));
}

/** `~/shop` is `shop` in the home folder. */
export function withHomeFolder(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, homedir);
}

function settingsFile(home: string): string {
  return join(home, 'settings.json');
}

/** Makes several changes in one step. */
export function editSettings(home: string, changes: Change[]): void {
  const file = settingsFile(home);
  editJsonc(
    file,
    (document) => changes.flatMap((change) => underWrittenKeys(document, change)),
    (document) => checked(document, file),
  );
}

/** A project's change goes under the key that the user wrote. Under a second spelling, the old value is removed. */
function underWrittenKeys(document: unknown, [path, value]: Change): Change[] {
  const [section, folder, ...rest] = path;
  if (section !== 'workspaces' || folder === undefined) return [[path, value]];
  const written = isObject(document) && isObject(document.workspaces) ? Object.keys(document.workspaces) : [];
  const keys = written.filter((key) => realFolder(key) === realFolder(folder));
  return (keys.length > 0 ? keys : [folder]).map((key, index) => [[section, key, ...rest], index ? undefined : value]);
}

function checked(document: unknown, file: string): Settings {
  const parsed = settingsSchema.safeParse(document ?? {});
  const problems = [
    ...unknownKeys(settingsSchema, document),
    ...(parsed.error?.issues ?? []).map(({ path, message }) => `${z.core.toDotPath(path) || 'The file'}: ${message}`),
    ...Object.keys(parsed.data?.workspaces ?? {}).flatMap((key) => projectKeyProblem(key) ?? []),
  ];
  if (parsed.success && problems.length === 0) return parsed.data;
  throw new BelayError('BadConfig', `${file} has a setting that Belay does not understand:\n${problems.join('\n')}`);
}

function projectKeyProblem(key: string): string | undefined {
  const path = withHomeFolder(key);
  // Windows's test takes both kinds of path, so one file can serve several machines.
  if (!win32.isAbsolute(path)) return `workspaces: "${key}" is not an absolute path.`;
  return path.includes('*') && !existsSync(path)
    ? `workspaces: "${key}" has a wildcard. Name a folder, whose deny rules hold in all the folders below it.`
    : undefined;
}

import { lstatSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { ifReadable } from '../disk.ts';

const isWindows = process.platform === 'win32';
const windowsEndings = ['.com', '.exe', '.bat', '.cmd'];

/** The file that `name` starts. Only the absolute folders of `path` count, and never the current one. */
export function findProgram(name: string, path: string): string | undefined {
  const needsEnding = isWindows && !windowsEndings.some((ending) => name.toLowerCase().endsWith(ending));
  const folders = path.split(delimiter).filter((folder) => isAbsolute(folder));
  return (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name)))
    .flatMap((file) => (needsEnding ? windowsEndings.map((ending) => file + ending) : file))
    .find(isProgram);
}

/** One of Windows's own. Given a bare name, Windows would prefer a file of that name in the current folder. */
export function windowsProgram(name: string): string {
  const folder = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32');
  return name === 'powershell.exe' ? join(folder, 'WindowsPowerShell', 'v1.0', name) : join(folder, name);
}

function isProgram(file: string): boolean {
  // An app from the Microsoft Store is a kind of link that `stat` cannot follow.
  const stats = ifReadable(() => (isWindows ? lstatSync : statSync)(file, { throwIfNoEntry: false }));
  if (!stats) return false;
  return isWindows ? !stats.isDirectory() : stats.isFile() && (stats.mode & 0o111) !== 0;
}

import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, dirname, join, parse, resolve, sep } from 'node:path';
import { hasCode, messageOf, ToolError } from '#shared/errors.ts';
import { ifPresent } from '../platform/disk.ts';
import { realPath } from '../platform/real-path.ts';
import { withHomeFolder } from '../platform/settings.ts';
import { isInside, workspacePath } from './paths.ts';
import { findFiles } from './workspace-files.ts';

export interface Located {
  /** Absolute, with links resolved. */
  path: string;
  /** As events and the model name it. */
  name: string;
  /** A line that starts the result when the name on disk only looks like the one that was typed. */
  notice: string;
  /** It is in the sandbox's own `/tmp`. Its name would lead anything but a tool to the machine's, so no event has it as a file. */
  isScratch?: true;
}

export function locate(workspace: string, typed: string): Located {
  if (typed.includes('\0')) throw new ToolError('A path cannot hold a NUL character.');
  const wanted = resolve(workspace, withHomeFolder(typed));
  if (process.platform === 'win32') checkWindowsPath(workspace, wanted, typed);
  if (!existsSync(wanted)) checkNotation(typed);
  try {
    const spelled = spellingOnDisk(wanted);
    const path = realPath(spelled);
    const name = workspacePath(workspace, path);
    return { path, name, notice: spelled === wanted ? '' : `The name on disk has look-alike characters: ${name}\n` };
  } catch (error) {
    throw explained(error);
  }
}

/** Taken literally, each of these would make a file or a folder with an odd name inside the workspace. */
function checkNotation(typed: string): void {
  // `C:\work\a.txt`, `C:/work/a.txt`, `src\a.txt`
  if (process.platform !== 'win32' && /^[a-z]:\/|\\/i.test(typed)) {
    throw new ToolError(`${typed} is a Windows path, and this is not Windows. Give a path in the workspace, with /.`);
  }
  // `file:///a.txt`, `$HOME/a.txt`, `%TEMP%/a.txt`
  if (/^([a-z]+:\/\/|\$\{?[A-Z_]+\}?\/|%\w+%[\\/])/.test(typed)) {
    throw new ToolError(`${typed} begins with an address or a variable, which is not expanded. Give a plain path.`);
  }
}

/** Node can make files with such names, and then Explorer, git and most editors can neither open nor delete them. */
function checkWindowsPath(workspace: string, path: string, typed: string): void {
  const { root } = parse(path);
  // Only looking at `\\host\share` would already sign in to that host.
  if (root.startsWith('\\\\') && !isInside(parse(workspace).root, path)) {
    throw new ToolError(`${typed} is on another computer, or is a device. Reach it with a command.`);
  }
  // `nul`, `aux.ts`, `notes.`, `a.txt:stream`, `what?.md`
  const forbidden = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[. ]$|[<>:"|?*]/i;
  const name = path
    .slice(root.length)
    .split(sep)
    .find((part) => forbidden.test(part));
  if (name && !lstatSync(path, { throwIfNoEntry: false })) {
    checkNotation(typed);
    throw new ToolError(`Windows does not allow the name "${name}". Choose another.`);
  }
}

/** Plain forms of the characters that a model cannot tell apart from them. */
export function withoutLookAlikes(text: string): string {
  return text
    .normalize('NFC')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–—]/g, '-');
}

function spellingOnDisk(path: string): string {
  if (existsSync(path) || dirname(path) === path) return path;
  const folder = spellingOnDisk(dirname(path));
  const typed = basename(path);
  const plain = withoutLookAlikes(typed);
  const twins = (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => withoutLookAlikes(name) === plain);
  return join(folder, twins.length === 1 ? (twins[0] ?? typed) : typed);
}

export async function notFound(workspace: string, { path, name }: Located, advice = ''): Promise<ToolError> {
  const likely = isInside(workspace, path) ? await similarFiles(workspace, path) : [];
  return new ToolError(`${name} does not exist.${likely.length > 0 ? ` Similar: ${likely.join(', ')}` : advice}`);
}

async function similarFiles(workspace: string, path: string): Promise<string[]> {
  const { base, name } = parse(path);
  const sameName = await findFiles(workspace, base, 3);
  const found = sameName.length > 0 ? sameName : await findFiles(workspace, name, 3);
  return found.filter((file) => existsSync(join(workspace, file)));
}

/** The system's refusals are the model's to act on. Anything else, such as a full disk, is the user's. */
export function explained(error: unknown): unknown {
  const refusals = 'EACCES EPERM EROFS EBUSY ELOOP ENAMETOOLONG ENOTDIR EISDIR EEXIST ENOENT'.split(' ');
  return hasCode(error, ...refusals) ? new ToolError(`The system refused: ${messageOf(error)}`) : error;
}

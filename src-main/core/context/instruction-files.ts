import { lstatSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, posix, relative, sep } from 'node:path';
import { messageOf } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import type { Session } from '../log/session.ts';
import { ifPresent } from '../platform/disk.ts';
import { decodeText, isValidText } from '../platform/encoding.ts';
import { byteLength, sha256 } from '../platform/text.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { repositoryTop } from '../workspace/dot-git.ts';
import { foldersUpFrom, isInside, workspacePath } from '../workspace/paths.ts';
import type { Context } from './context.ts';
import { Room, textBytes } from './room.ts';

export interface InstructionFile {
  path: string;
  /** The file under a heading, ready for the model. */
  text: string;
  /** Why the model does not get all of it. The user is told. */
  problem?: string;
}

/** A file as it was found. `content` is empty when it could not be read. */
interface Found {
  path: string;
  heading: string;
  content: string;
  problem?: string;
}

const maxFileBytes = 2_000_000;
const maxShownBytes = 2 ** 18;

/** The user's own files, then those from the repository's top down to the workspace, in at most `maxBytes`. */
export function sessionInstructions(workspace: string, personal: string[], maxBytes: number): InstructionFile[] {
  const top = repositoryTop(workspace) ?? workspace;
  const folders = foldersUpFrom(workspace, top).reverse();
  const found = [
    ...personal.flatMap((file) => readFile(file, file, "The user's own instructions", undefined) ?? []),
    ...folders.flatMap((folder) => folderFile(workspace, top, folder) ?? []),
  ];
  // The shortest go first, so that each takes at most an even share of what is left, and only the longest are cut.
  const room = new Room(maxBytes);
  const bySize = found.toSorted((a, b) => a.content.length - b.content.length);
  const fitted = bySize.map((file, index) => fitFile(file, room.part(room.left / (found.length - index))));
  return found.flatMap((file) => fitted[bySize.indexOf(file)] ?? []);
}

/** Adds to the view the instruction files of the subfolders that lead to `path`, unless it has them as they are. */
export function loadNestedInstructions(session: Session, context: Context, path: string): void {
  for (const file of filesAbove(session, context, path)) {
    if (context.nestedInstructions.get(file.path) !== sha256(file.text)) {
      session.append('notice', { topic: 'instructions', ...file });
    }
  }
}

/** The subfolders' files that are in view, as they now are. Those of the latest work go first, while there is room. */
export function nestedInstructions(session: Session, context: Context, room: Room): InstructionFile[] {
  const lastUsed = (folder: string): number =>
    [...context.ledger.files.keys()].findLastIndex((path) => path.startsWith(`${folder}/`));
  return [...context.nestedInstructions.keys()]
    .map((path) => ({ folder: posix.dirname(path), used: lastUsed(posix.dirname(path)) }))
    .sort((a, b) => b.used - a.used)
    .flatMap(({ folder }) => nestedFile(session, context, folder) ?? [])
    .filter((file, index, all) => all.findIndex(({ path }) => path === file.path) === index)
    .filter(({ text }) => room.take(textBytes(text)))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function filesAbove(session: Session, context: Context, path: string): InstructionFile[] {
  const names = isAbsolute(path) ? [] : path.split('/').slice(0, -1);
  // A dependency's instructions are for its own maintainers.
  const own = names.includes('node_modules') ? names.slice(0, names.indexOf('node_modules')) : names;
  return own.flatMap((_, index) => nestedFile(session, context, own.slice(0, index + 1).join('/')) ?? []);
}

function nestedFile({ state, secrets }: Session, { budget }: Context, folder: string): InstructionFile | undefined {
  const found = folderFile(state.workspace, state.workspace, join(state.workspace, folder));
  // Half of what a compaction gives to these files, so that two can stay.
  const file = found && fitFile(found, new Room(steadyBytes(budget.largest / 10)));
  return file && { ...file, text: secrets.redact(file.text) };
}

/** The power of two below `bytes`. A limit that wavered would cut a long file anew at each run, and break the cache. */
export function steadyBytes(bytes: number): number {
  return 2 ** Math.floor(Math.log2(Math.min(bytes, maxShownBytes)));
}

/** A folder's `AGENTS.md`, or its `CLAUDE.md` where that is missing, empty or unreadable. */
function folderFile(workspace: string, top: string, folder: string): Found | undefined {
  const subject = isInside(folder, workspace) ? 'this project' : `work under ${workspacePath(workspace, folder)}/`;
  const read = (name: string): Found | undefined => {
    const file = join(folder, name);
    return readFile(file, relative(workspace, file).replaceAll(sep, '/'), `Instructions for ${subject}`, top);
  };
  const first = read('AGENTS.md');
  const second = first?.content ? undefined : read('CLAUDE.md');
  return second?.content ? { ...second, problem: first?.problem ?? second.problem } : (first ?? second);
}

/** A project's file has to lie in `top`: nobody is asked before it is sent, so a link must not lead anywhere else. */
function readFile(file: string, path: string, title: string, top: string | undefined): Found | undefined {
  const heading = `# ${title} (${path})`;
  const unread = (why: string): Found => ({ path, heading, content: '', problem: `${path} was not loaded: ${why}.` });
  try {
    if (!ifPresent(() => lstatSync(file, { throwIfNoEntry: false }))) return undefined;
    const real = realpathSync.native(file);
    if (top && !isInside(top, real)) return unread('it is a link to a file outside the project');
    if (isSecretFile(real) || (top && isGitInternal(relative(top, real))))
      return unread('it is a link to a private file');
    const stats = statSync(real);
    if (!stats.isFile()) return unread('it is not a file');
    if (stats.size > maxFileBytes) return unread(`it has ${formatBytes(stats.size)}`);
    const bytes = readFileSync(real);
    const content = decodeText(bytes).replaceAll('\r\n', '\n').trim();
    if (content.includes('\0')) return unread('it is not text. Save it as UTF-8');
    const problem = isValidText(bytes) ? undefined : `${path} is not UTF-8, so some of its characters are lost.`;
    return content ? { path, heading, content, problem } : undefined;
  } catch (error) {
    return unread(messageOf(error));
  }
}

function fitFile({ path, heading, content, problem }: Found, room: Room): InstructionFile {
  if (!content) return { path, text: `[${problem}]`, problem };
  const whole = `${heading}\n${content}`;
  const text = room.fit(whole, `read ${path} for all of it`) ?? `${heading}\n[There is no room for it here. Read it.]`;
  const cut = `${path} has ${formatBytes(byteLength(content))}, and the model has room for only its start and end.`;
  return { path, text, problem: text === whole ? problem : cut };
}

import { randomBytes } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  readdirSync,
  renameSync,
  rmSync,
  type Stats,
} from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import { originOf } from '#shared/session/exploration.ts';
import { ifPresent, privateFile, whenReleased } from '../platform/disk.ts';
import { SessionFolder } from './folder.ts';
import { lockSession } from './lock.ts';
import { readLines } from './log-reader.ts';

const idPattern = /^[0-9a-f]{32}$/;

/** The log and its old versions, the index, the cache, the locks and temporary files. */
const notForked = /^(events\.|memory\.sqlite3|state\.json)|\.(lock|tmp)$/;
const pieceLength = 256_000;

export function newSessionId(): string {
  return randomBytes(16).toString('hex');
}

/** A folder of sessions. */
export class SessionStore {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  /** Has `fill` make a new session. If it fails, as on a full disk, no part of one is left. */
  create<Result>(fill: (folder: SessionFolder) => Result, id?: string): Result {
    const folder = this.#newFolder(id);
    if (existsSync(folder.dir)) throw new BelayError('BadRequest', `There is already a session ${folder.id}.`);
    try {
      return fill(folder);
    } catch (error) {
      if (existsSync(folder.dir)) rmSync(folder.dir, { recursive: true });
      throw error;
    }
  }

  folder(id: string): SessionFolder {
    const { sessionId = id, callId } = originOf(id) ?? {};
    const session = new SessionFolder(join(this.dir, sessionId));
    const folder = callId ? session.exploration(callId) : session;
    if (idPattern.test(sessionId) && existsSync(folder.log)) return folder;
    throw new BelayError('NotFound', `There is no session ${id} in ${this.dir}.`);
  }

  /** The one session whose id begins with `start`. */
  locate(start: string): SessionFolder {
    const ids = this.folders().flatMap(({ id, log }) => (start && id.startsWith(start) && existsSync(log) ? id : []));
    if (ids.length <= 1) return this.folder(ids[0] ?? start);
    const some = ids.slice(0, 5).join(', ');
    throw new BelayError(
      'BadRequest',
      `${ids.length} sessions begin with ${start}, such as ${some}. Give more of the id.`,
    );
  }

  /** Everything that looks like a session. Its log may be missing or damaged. */
  folders(): SessionFolder[] {
    const names = ifPresent(() => readdirSync(this.dir)) ?? [];
    return names.filter((name) => idPattern.test(name)).map((id) => new SessionFolder(join(this.dir, id)));
  }

  /** A new session that holds the events before `beforeSeq` and their files. Other work runs while they are copied. */
  async fork(id: string, beforeSeq: number): Promise<SessionFolder> {
    const source = this.folder(id);
    const target = this.#newFolder();
    try {
      target.create();
      await cp(source.dir, target.dir, {
        recursive: true,
        mode: constants.COPYFILE_FICLONE,
        verbatimSymlinks: true,
        filter: (path) => isForked(source, path),
      });
      await forkExplorations(source, target);
      const temporary = `${target.log}.tmp`;
      await writeFile(temporary, forkedLog(source, target.id, beforeSeq), { ...privateFile, flush: true });
      // Last, because a folder without a log is not yet a session.
      whenReleased(() => renameSync(temporary, target.log));
      return target;
    } catch (error) {
      removeAll(target.dir);
      throw error;
    }
  }

  bytes(id: string): number {
    let bytes = 0;
    for (const { stats } of entriesIn(this.folder(id).dir)) if (stats.isFile()) bytes += stats.size;
    return bytes;
  }

  delete(id: string): void {
    const folder = this.folder(id);
    const unlock = lockSession(folder);
    try {
      whenReleased(() => rmSync(folder.log));
    } finally {
      unlock();
    }
    removeAll(folder.dir);
  }

  #newFolder(id = newSessionId()): SessionFolder {
    return new SessionFolder(join(this.dir, id));
  }
}

// A session's `tmp` is the sandbox's /tmp. It can hold anything: sockets, links that lead out, and closed folders.

function isForked({ dir, explorations }: SessionFolder, path: string): boolean {
  // An exploration never runs again, so it has no use for its own.
  if (basename(path) === 'tmp' && dirname(dirname(path)) === explorations) return false;
  if (!relative(dir, path).startsWith(`tmp${sep}`)) return path === dir || !notForked.test(basename(path));
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return !!stats && (stats.isSymbolicLink() || ((stats.isFile() || stats.isDirectory()) && canOpen(path, stats)));
}

function canOpen(path: string, stats: Stats): boolean {
  try {
    accessSync(path, constants.R_OK | (stats.isDirectory() ? constants.X_OK : 0));
    return true;
  } catch {
    return false;
  }
}

/** Each folder comes before what is in it. No link is followed. */
function* entriesIn(folder: string): Generator<{ path: string; stats: Stats }> {
  for (const name of ifPresent(() => readdirSync(folder)) ?? []) {
    const path = join(folder, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats) yield { path, stats };
    if (stats?.isDirectory() && canOpen(path, stats)) yield* entriesIn(path);
  }
}

function removeAll(folder: string): void {
  for (const { path, stats } of entriesIn(folder)) if (stats.isDirectory()) chmodSync(path, 0o700);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Their logs are not parsed, so that a damaged one cannot stand in the way. */
async function forkExplorations(source: SessionFolder, target: SessionFolder): Promise<void> {
  for (const callId of ifPresent(() => readdirSync(target.explorations)) ?? []) {
    const [from, to] = [source.exploration(callId), target.exploration(callId)];
    if (!existsSync(from.log)) continue;
    const log = await readFile(from.log, 'utf8');
    await writeFile(to.log, log.replaceAll(`"session_id":"${from.id}"`, `"session_id":"${to.id}"`), privateFile);
  }
}

/** The start of a log under another session's id, in pieces. Lines are not parsed as events, so unknown fields stay. */
function* forkedLog(source: SessionFolder, id: string, beforeSeq: number): Generator<string> {
  let piece = '';
  for (const { text } of readLines(source)) {
    const event = { ...JSON.parse(text), session_id: id };
    if (event.seq >= beforeSeq) break;
    if (event.kind === 'session') event.data.session_id = id;
    piece += `${JSON.stringify(event)}\n`;
    if (piece.length < pieceLength) continue;
    yield piece;
    piece = '';
  }
  yield piece;
}

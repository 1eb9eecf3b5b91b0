import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { LeftOutReason, MirrorPosition } from '#shared/events/index.ts';
import { parseIfIntact, privateFile, readBlock } from '../../platform/disk.ts';
import { Pace } from '../../platform/pace.ts';
import { sha256 } from '../../platform/text.ts';
import type { FileState } from '../file-state.ts';

export interface Entry extends FileState {
  mode: number;
  /** Metadata that changes whenever the content does. Absent where it cannot be trusted to. */
  stamp?: string;
  /** Where the content lies in the pack. */
  offset?: number;
  size?: number;
  leftOut?: LeftOutReason;
}

export interface SeenChange {
  path: string;
  before: Entry | null;
  after: Entry | null;
  /** When the file system says that it happened. This only ever casts doubt on who did it. */
  timeMs: number;
  /** The sessions that were at work when it was seen. */
  during: string[];
}

/** A line without `before` is no change: it is the first sight of a path, or a newer stamp. */
type Line = SeenChange | Pick<SeenChange, 'path' | 'after'> | { isComplete: true };

/** Where a line lies in the journal. */
interface Extent {
  offset: number;
  length: number;
}

const idLength = 16;
const chunkBytes = 256 * 1024;
const syncData = promisify(fs.fdatasync);

/**
 * A root's last known state, in two files that only grow. `pack` holds file contents end to end. `journal` begins with
 * a random id, and then has a line of JSON for each thing learnt. All that happened after a position can be read back,
 * by any process and after a crash. It is used between `open` and `close`, under the tracker's lock.
 */
export class Mirror {
  /** The whole root has been seen once, so a path that is not here did not exist. */
  isComplete = false;
  entryCount = 0;
  liveBytes = 0;
  packBytes = 0;
  readonly leftOut = new Map<string, LeftOutReason>();
  /** By folder and name, each path's latest line. The entries stay on disk, since a large root has very many. */
  readonly #folders = new Map<string, Map<string, Extent>>();
  readonly #dir: string;
  #id = '';
  #journalBytes = 0;
  /** Lines that wait for `flush`, by the offset that they will have. */
  readonly #unwritten = new Map<number, string>();
  #unwrittenBytes = 0;
  #journal = -1;
  #pack = -1;

  constructor(dir: string) {
    this.#dir = dir;
  }

  get position(): MirrorPosition {
    return { id: this.#id, offset: this.#journalBytes };
  }

  /** Takes in what other processes have added. True if it had to start over, so that the root needs a scan. */
  async open(pace: Pace): Promise<boolean> {
    this.#journal = fs.openSync(
      join(this.#dir, 'journal'),
      fs.constants.O_RDWR | fs.constants.O_CREAT,
      privateFile.mode,
    );
    this.#pack = fs.openSync(join(this.#dir, 'pack'), fs.constants.O_RDWR | fs.constants.O_CREAT, privateFile.mode);
    const packBytes = fs.fstatSync(this.#pack).size;
    const id = readBlock(this.#journal, 0, idLength).toString();
    const isNew = id !== this.#id || packBytes < this.packBytes;
    this.packBytes = packBytes;
    if (isNew) this.#forget(id);
    if (id.length === idLength && (await this.#readOn(pace))) return isNew;
    this.reset();
    return true;
  }

  close(): void {
    // What could not be written must not be believed.
    if (this.#unwritten.size > 0) this.#forget('');
    for (const fd of [this.#journal, this.#pack]) if (fd >= 0) fs.closeSync(fd);
    this.#journal = this.#pack = -1;
  }

  reset(): void {
    for (const fd of [this.#journal, this.#pack]) fs.ftruncateSync(fd);
    const id = randomBytes(idLength / 2).toString('hex');
    write(this.#journal, 0, Buffer.from(`${id}\n`));
    this.#forget(id);
    this.packBytes = 0;
  }

  get(path: string): Entry | undefined {
    const [folder, name] = split(path);
    const extent = this.#folders.get(folder)?.get(name);
    if (!extent) return undefined;
    const text =
      this.#unwritten.get(extent.offset) ?? readBlock(this.#journal, extent.offset, extent.length).toString();
    return JSON.parse(text).after;
  }

  namesIn(folder: string): string[] {
    return [...(this.#folders.get(folder)?.keys() ?? [])];
  }

  /** Returns the offset to put in the entry. */
  store(content: Buffer): number {
    const offset = this.packBytes;
    write(this.#pack, offset, content);
    this.packBytes += content.length;
    return offset;
  }

  /** Undefined where the entry was left out, or the pack is damaged. */
  content({ offset, size = 0, hash }: Entry): Buffer | undefined {
    const content = offset === undefined ? undefined : readBlock(this.#pack, offset, size);
    return content && sha256(content) === hash ? content : undefined;
  }

  add(line: Line): void {
    const text = `${JSON.stringify(line)}\n`;
    const extent = { offset: this.#journalBytes + this.#unwrittenBytes, length: Buffer.byteLength(text) };
    this.#apply(line, extent);
    this.#unwritten.set(extent.offset, text);
    this.#unwrittenBytes += extent.length;
  }

  get shouldFlush(): boolean {
    return this.#unwritten.size >= 5000;
  }

  /** The contents reach the disk before the lines that promise them. */
  async flush(): Promise<void> {
    if (this.#unwritten.size === 0) return;
    await syncData(this.#pack);
    const bytes = Buffer.from([...this.#unwritten.values()].join(''));
    write(this.#journal, this.#journalBytes, bytes);
    await syncData(this.#journal);
    this.#journalBytes += bytes.length;
    this.#unwritten.clear();
    this.#unwrittenBytes = 0;
  }

  /** Oldest first. Undefined if the mirror has been cleared since. */
  async changesSince({ id, offset }: MirrorPosition): Promise<SeenChange[] | undefined> {
    if (id !== this.#id || offset > this.#journalBytes) return undefined;
    const changes: SeenChange[] = [];
    const pace = new Pace();
    for (const text of readLines(this.#journal, offset)) {
      const line: Line = JSON.parse(text.toString());
      if ('before' in line) changes.push(line);
      await pace.yieldIfDue();
    }
    return changes;
  }

  /** False if the journal is damaged. A last line that a crash cut short is dropped. */
  async #readOn(pace: Pace): Promise<boolean> {
    const { size } = fs.fstatSync(this.#journal);
    if (size <= this.#journalBytes) return size === this.#journalBytes;
    for (const text of readLines(this.#journal, this.#journalBytes)) {
      const line = parseIfIntact(text.toString()) as Line | undefined;
      if (!line || ('after' in line && (line.after?.offset ?? 0) + (line.after?.size ?? 0) > this.packBytes))
        return false;
      this.#apply(line, { offset: this.#journalBytes, length: text.length });
      this.#journalBytes += text.length + 1;
      await pace.yieldIfDue();
    }
    if (size > this.#journalBytes) fs.ftruncateSync(this.#journal, this.#journalBytes);
    return true;
  }

  #apply(line: Line, extent: Extent): void {
    if ('isComplete' in line) {
      this.isComplete = true;
      return;
    }
    const { path, after } = line;
    const [folder, name] = split(path);
    const entries = this.#folders.get(folder) ?? new Map<string, Extent>();
    const before = this.get(path);
    this.entryCount += Number(!!after) - Number(!!before);
    this.liveBytes += (after?.size ?? 0) - (before?.size ?? 0);
    if (after) entries.set(name, extent);
    else entries.delete(name);
    if (entries.size > 0) this.#folders.set(folder, entries);
    else this.#folders.delete(folder);
    if (after?.leftOut) this.leftOut.set(path, after.leftOut);
    else this.leftOut.delete(path);
  }

  #forget(id: string): void {
    this.#id = id;
    this.#journalBytes = idLength + 1;
    this.#unwritten.clear();
    this.#unwrittenBytes = 0;
    this.#folders.clear();
    this.leftOut.clear();
    this.isComplete = false;
    this.entryCount = this.liveBytes = 0;
  }
}

/** `a/b/c` gives `a/b` and `c`. */
export function split(path: string): [folder: string, name: string] {
  const slash = path.lastIndexOf('/');
  return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
}

function write(fd: number, offset: number, bytes: Buffer): void {
  for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, bytes.length - done, offset + done);
}

/** Complete lines only. None is as long as a chunk. */
function* readLines(fd: number, from: number): Generator<Buffer> {
  for (let offset = from; ; ) {
    const chunk = readBlock(fd, offset, chunkBytes);
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      yield chunk.subarray(start, end);
      start = end + 1;
    }
    if (start === 0) return;
    offset += start;
  }
}

import { closeSync, openSync, rmSync } from 'node:fs';
import type Sqlite from 'better-sqlite3';
import type { SessionEvent } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import { readEntries, readLines } from '../log/log-reader.ts';
import { privateFile } from '../platform/disk.ts';
import { sha256 } from '../platform/text.ts';
import { type PastRecord, readExcerpt, recordOf } from './records.ts';
import { searchable } from './terms.ts';

export const pageBytes = 1900;
const overlapBytes = 200;
/** Raise it when the tables, the pages or the terms change, and existing indexes are rebuilt. */
const formatVersion = 1;

// The text itself is not stored: a page is a place in the log.
const schema = `
  CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2');
  CREATE TABLE pages (id INTEGER PRIMARY KEY, seq INTEGER, line INTEGER, offset INTEGER, source TEXT);
  CREATE TABLE progress (seq INTEGER, line INTEGER, offset INTEGER, hash TEXT);
  INSERT INTO progress VALUES (1, 0, 0, NULL);
  PRAGMA user_version = ${formatVersion};`;

/** `line` is the byte in the log where the event begins, and `offset` the byte in its record. */
interface Place {
  seq: number;
  line: number;
  offset: number;
}

export type Page = Place & { id: number };

/** The last event reached, with the hash of its line. Its offset is null once all its pages are in. */
type Progress = Omit<Place, 'offset'> & { offset: number | null; hash: string | null };

/** The index no longer agrees with the log, or with this version of Belay. */
class StaleIndex extends Error {}

/** Whether a new index would cure `error`. It would not cure a full disk. */
export function isCorrupt(error: unknown): boolean {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  return error instanceof StaleIndex || /^SQLITE_(CORRUPT|NOTADB|ERROR|CONSTRAINT|READONLY_DBMOVED)/.test(code);
}

/** `memory.sqlite3`: which words are on which page of the session's records. */
export class PageIndex {
  readonly #folder: SessionFolder;
  readonly #db: Sqlite.Database;

  static remove(folder: SessionFolder): void {
    for (const suffix of ['-journal', '-wal', '-shm', '']) rmSync(folder.index + suffix, { force: true });
  }

  constructor(Database: typeof Sqlite, folder: SessionFolder) {
    this.#folder = folder;
    // SQLite would create it readable by all. Its journal takes the same mode.
    closeSync(openSync(folder.index, 'a', privateFile.mode));
    this.#db = new Database(folder.index);
    try {
      this.#db.exec('PRAGMA synchronous = OFF; PRAGMA cache_size = -1024');
      if (this.#db.pragma('page_count', { simple: true }) === 0) this.#db.exec(`BEGIN; ${schema} COMMIT`);
      if (this.#db.pragma('user_version', { simple: true }) !== formatVersion) throw new StaleIndex();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Reads on in the log for about `sliceMs`, and tells whether it reached the end. */
  extend(sliceMs: number): boolean {
    const deadline = performance.now() + sliceMs;
    return this.#db.transaction(() => {
      const before = this.#db.prepare<[], Progress>('SELECT * FROM progress').get();
      if (!before || (before.hash && before.hash !== this.#hashAt(before.line))) throw new StaleIndex();
      let { seq, line, offset } = before;
      let next = line;
      let isCurrent = true;
      for (const { event, end } of readEntries(this.#folder, line, seq - 1)) {
        const from = event.seq === before.seq ? before.offset : 0;
        [seq, line, next] = [event.seq, next, end];
        offset = from === null ? null : this.#addPages(event, line, from, deadline);
        if (from !== null && performance.now() > deadline) {
          isCurrent = false;
          break;
        }
      }
      if (seq !== before.seq || offset !== before.offset) {
        const save = this.#db.prepare('UPDATE progress SET seq = ?, line = ?, offset = ?, hash = ?');
        save.run(seq, line, offset, this.#hashAt(line));
      }
      return isCurrent;
    })();
  }

  /** The pages with any of `terms`: the best first and, among equals, the latest. */
  best(terms: string[], sources: PastRecord['source'][], beforeSeq: number, limit: number): Page[] {
    return this.#db
      .prepare<unknown[], Page>(
        `SELECT id, seq, line, offset FROM words JOIN pages ON id = words.rowid
         WHERE words MATCH ? AND seq < ? AND source IN (SELECT value FROM json_each(?))
         ORDER BY bm25(words), seq DESC, offset LIMIT ?`,
      )
      .all(terms.join(' OR '), beforeSeq, JSON.stringify(sources), limit);
  }

  pagesWith(term: string): Set<number> {
    return new Set(this.#db.prepare<[string], number>('SELECT rowid FROM words WHERE words MATCH ?').pluck().all(term));
  }

  pageCount(): number {
    return this.#db.prepare<[], number>('SELECT max(id) FROM pages').pluck().get() ?? 0;
  }

  close(): void {
    this.#db.close();
  }

  /** Returns the offset at which time ran out, or null at the end of the record. */
  #addPages(event: SessionEvent, line: number, from: number, deadline: number): number | null {
    // What recall returned is in the index already.
    if (event.kind === 'tool_finished' && event.data.tool === 'recall') return null;
    const record = recordOf(this.#folder, event);
    if (!record) return null;
    const addPage = this.#db.prepare('INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)');
    const addWords = this.#db.prepare('INSERT INTO words (rowid, text) VALUES (?, ?)');
    for (let offset = from; ; ) {
      const { text } = readExcerpt(record, offset, pageBytes);
      const { lastInsertRowid } = addPage.run(event.seq, line, offset, record.source);
      addWords.run(lastInsertRowid, searchable(record.source === 'result' ? `${record.title}\n${text}` : text));
      if (offset + pageBytes >= record.bytes) return null;
      offset += pageBytes - overlapBytes;
      if (performance.now() > deadline) return offset;
    }
  }

  #hashAt(line: number): string | null {
    const [first] = readLines(this.#folder, line);
    return first ? sha256(first.text) : null;
  }
}

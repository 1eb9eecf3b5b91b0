import { existsSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '#shared/errors.ts';
import type { SessionFolder } from '../log/folder.ts';
import { parseLine, readEvents, readLines } from '../log/log-reader.ts';
import { isCorrupt, type Page, PageIndex, pageBytes } from './page-index.ts';
import { provenances, readExcerpt, recordOf } from './records.ts';
import { type Terms, termsOf } from './terms.ts';

export interface Hit {
  seq: number;
  /** Where the page begins in its record, in bytes. */
  offset: number;
  provenance: (typeof provenances)[keyof typeof provenances];
  title: string;
  text: string;
}

export class SearchUnavailable extends Error {}

/** Long enough for the prompt to be on its way, and for quick steps to be indexed together. */
const delayMs = 250;
/** Each slice is a transaction, so much shorter ones would spend their time committing. */
const backgroundSliceMs = 16;
const catchUpSliceMs = 50;
/** How long a new request waits for an index that is far behind. */
const timeoutMs = 1000;
/** Room for the pages that turn out to repeat a better one. */
const spareCandidates = 40;

/** Search over everything that a session has recorded. The log is the truth: the index can be thrown away at any time. */
export class Memory {
  readonly #folder: SessionFolder;
  #index: PageIndex | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(folder: SessionFolder) {
    this.#folder = folder;
  }

  /** Returns at once. The work follows in short slices, and never keeps the process alive. */
  indexSoon(): void {
    this.#schedule(delayMs);
  }

  /** Throws `SearchUnavailable` when there can be no index. */
  async search(query: string, { limit, beforeSeq = Infinity }: { limit: number; beforeSeq?: number }): Promise<Hit[]> {
    const terms = allOf(termsOf(query));
    if (terms.length === 0) return [];
    const pages = await this.#query(Infinity, (index) =>
      byCoverage(
        index,
        terms,
        index.best(terms, ['request', 'answer', 'note', 'result'], beforeSeq, limit + spareCandidates),
      ),
    );
    return this.#read(pages, limit);
  }

  /** At most two pages of earlier results and answers that bear on a new request. Often there are none. */
  async relevantPages(request: string, beforeSeq: number): Promise<Hit[]> {
    const terms = termsOf(request);
    if (terms.words.length < 2 || !this.#hasPast(beforeSeq)) return [];
    try {
      const pages = await this.#query(timeoutMs, (index) =>
        index.best(allOf(terms), ['answer', 'result'], beforeSeq, spareCandidates).filter(relevance(index, terms)),
      );
      return this.#read(pages, 2);
    } catch (error) {
      if (error instanceof SearchUnavailable) return [];
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#release();
  }

  #schedule(afterMs: number): void {
    if (this.#closed) return;
    this.#timer ??= setTimeout(async () => {
      // A failure here is met again by the next search, which reports it.
      const isDone = await this.#use((index) => index.extend(backgroundSliceMs)).catch(() => true);
      this.#timer = undefined;
      if (!isDone) this.#schedule(backgroundSliceMs);
    }, afterMs).unref();
  }

  /** Brings the index up to date and runs `query` on it. If the index then proves damaged, it is rebuilt once. */
  async #query(withinMs: number, query: (index: PageIndex) => Page[]): Promise<Page[]> {
    const deadline = performance.now() + withinMs;
    const attempt = async (): Promise<Page[]> => {
      while (!(await this.#use((index) => index.extend(catchUpSliceMs))) && performance.now() < deadline) {
        await setImmediate();
      }
      return this.#use(query);
    };
    try {
      return await attempt().catch((error) => (isCorrupt(error) ? attempt() : Promise.reject(error)));
    } catch (error) {
      throw new SearchUnavailable(`Search is unavailable. ${messageOf(error)}`, { cause: error });
    }
  }

  /** Runs `work` on the index. One that proves damaged or out of date is removed, so the next use starts afresh. */
  async #use<Result>(work: (index: PageIndex) => Result): Promise<Result> {
    // On older versions, merely loading the library crashes the process.
    if (Number(process.versions.napi) < 10) {
      throw new Error(`It needs Node 22.14 or later, and this is ${process.version}.`);
    }
    const { default: Database } = await import('better-sqlite3');
    if (this.#closed) throw new Error('The session is closed.');
    if (!existsSync(this.#folder.index)) this.#release();
    try {
      this.#index ??= new PageIndex(Database, this.#folder);
      return work(this.#index);
    } catch (error) {
      if (isCorrupt(error)) {
        this.#release();
        PageIndex.remove(this.#folder);
      }
      throw error;
    }
  }

  #release(): void {
    this.#index?.close();
    this.#index = undefined;
  }

  /** A first request has nothing to recall, and should not wait for SQLite to load. */
  #hasPast(beforeSeq: number): boolean {
    for (const { seq, kind } of readEvents(this.#folder)) {
      if (seq >= beforeSeq) break;
      if (kind === 'tool_finished' || kind === 'final') return true;
    }
    return false;
  }

  #read(pages: Page[], limit: number): Hit[] {
    const hits: Hit[] = [];
    for (const { seq, line, offset } of pages) {
      if (hits.length === limit) break;
      const [first] = readLines(this.#folder, line);
      const event = first && parseLine(first.text);
      const record = event && recordOf(this.#folder, event);
      if (!record) continue;
      const { text, start } = readExcerpt(record, offset, pageBytes);
      // A file that was read five times is worth one page.
      if (hits.some((hit) => hit.text === text)) continue;
      hits.push({ seq, offset: start, provenance: provenances[record.source], title: record.title, text });
    }
    return hits;
  }
}

function allOf({ words, names }: Terms): string[] {
  return [...new Set([...words, ...names])];
}

/** BM25 favours short pages that repeat one word. A page with more of the words, and the rarer ones, should lead. */
function byCoverage(index: PageIndex, terms: string[], pages: Page[]): Page[] {
  const total = index.pageCount();
  const holders = terms.map((term) => index.pagesWith(term));
  const coverage = ({ id }: Page): number =>
    holders.reduce((sum, ids) => sum + (ids.has(id) ? Math.log(1 + total / ids.size) : 0), 0);
  return pages.toSorted((a, b) => coverage(b) - coverage(a));
}

/** A page bears on a request when it has a rare path or identifier from it, or half of its words with a rare one. */
function relevance(index: PageIndex, terms: Terms): (page: Page) => boolean {
  const rare = Math.max(4, index.pageCount() / 20);
  const [words = [], names = []] = [terms.words, terms.names].map((list) => list.map((term) => index.pagesWith(term)));
  return ({ id }) => {
    const hasRare = (sets: Set<number>[]): boolean => sets.some((pages) => pages.has(id) && pages.size <= rare);
    const shared = words.filter((pages) => pages.has(id)).length;
    return hasRare(names) || (shared >= Math.max(2, words.length / 2) && hasRare(words));
  };
}

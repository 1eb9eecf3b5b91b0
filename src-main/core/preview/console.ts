import type { ConsoleEntry } from '#shared/api/preview.ts';
import { clip } from '#shared/format.ts';
import type { Secrets } from '../platform/secrets.ts';

/** A value of the page, as the DevTools protocol describes it. */
interface RemoteValue {
  type: string;
  subtype?: string;
  value?: unknown;
  description?: string;
  preview?: { overflow: boolean; properties: { name: string; type: string; value?: string }[] };
}

interface Thrown {
  text: string;
  exception?: RemoteValue;
  url?: string;
  lineNumber: number;
}

const maxEntries = 200;
const maxEntryLength = 1000;
const levels: Record<string, ConsoleEntry['level']> = { error: 'error', assert: 'error', warning: 'warning' };

/** What the present document has logged, thrown or failed to load, with secrets masked. */
export class PageConsole {
  readonly #secrets: Secrets;
  readonly #onChange: () => void;
  #entries: ConsoleEntry[] = [];
  #lastNumber = 0;
  #reportedNumber = 0;

  constructor(secrets: Secrets, onChange: () => void) {
    this.#secrets = secrets;
    this.#onChange = onChange;
  }

  get entries(): ConsoleEntry[] {
    return this.#entries;
  }

  /** By the names of the protocol's events. */
  readonly listeners = {
    'Runtime.consoleAPICalled': ({ type, args }: { type: string; args: RemoteValue[] }): void => {
      const text = format(args);
      // Electron's own advice to the developers of an app that is not packaged
      if (!text.startsWith('Electron Security Warning')) this.add(levels[type] ?? 'log', text);
    },
    'Runtime.exceptionThrown': ({ exceptionDetails }: { exceptionDetails: Thrown }): void => {
      const { text, exception, url, lineNumber } = exceptionDetails;
      const thrown = exception ? `${text} ${describe(exception)}` : text;
      this.add('error', url && !thrown.includes(url) ? `${thrown} (${url}:${lineNumber + 1})` : thrown);
    },
    'Log.entryAdded': ({ entry: { level, text, url } }: { entry: { level: string; text: string; url?: string } }) =>
      this.add(levels[level] ?? 'log', url && !text.includes(url) ? `${text} (${url})` : text),
    'Page.windowOpen': ({ url }: { url: string }) => this.add('warning', `The preview opens no new window for ${url}`),
    'Page.downloadWillBegin': ({ url }: { url: string }) => this.add('warning', `The preview does not download ${url}`),
    'Page.fileChooserOpened': () => this.add('warning', 'The preview gives a page no files.'),
  };

  add(level: ConsoleEntry['level'], given: string): void {
    const text = clip(this.#secrets.redact(given), maxEntryLength).toWellFormed();
    if (!text) return;
    const last = this.#entries.at(-1);
    const times = last?.text === text && last.level === level ? (this.#entries.pop()?.times ?? 0) + 1 : 1;
    this.#entries.push({ number: ++this.#lastNumber, level, text, times });
    if (this.#entries.length > maxEntries) {
      // A chatty page must not push its own errors out.
      const oldestLog = this.#entries.findIndex((entry) => entry.level === 'log');
      this.#entries.splice(Math.max(0, oldestLog), 1);
    }
    this.#onChange();
  }

  clear(): void {
    this.#entries = [];
  }

  /** The errors and warnings that the agent has not been told of. */
  takeProblems(): ConsoleEntry[] {
    const problems = this.#entries.filter(({ number, level }) => number > this.#reportedNumber && level !== 'log');
    this.#reportedNumber = this.#lastNumber;
    return problems;
  }
}

/** As the console does it: `log('%c%s items', 'color: red', 3, 'left')` is "3 items left". */
function format([first, ...rest]: RemoteValue[]): string {
  if (!first) return '';
  const filled = describe(first).replace(/%[sdifoOc]/g, (slot) => {
    const value = rest.shift();
    return !value ? slot : slot === '%c' ? '' : describe(value);
  });
  return [filled, ...rest.map(describe)].join(' ');
}

function describe({ type, subtype, value, description, preview }: RemoteValue): string {
  if (!preview || (subtype && subtype !== 'array')) return description ?? (type === 'undefined' ? type : String(value));
  const parts = preview.properties.map((property) => {
    // The protocol cuts the middle out of a longer string, and half a secret could not be masked.
    const shown =
      property.type !== 'string' ? property.value : property.value?.includes('…') ? '"…"' : `"${property.value}"`;
    return subtype ? shown : `${property.name}: ${shown}`;
  });
  const list = [...parts, ...(preview.overflow ? ['…'] : [])].join(', ');
  return subtype ? `[${list}]` : `{${list}}`;
}

/** One argument, before the shell expands it. */
export interface Word {
  /** Without its quotes. */
  text: string;
  /** The same with `_` for each quoted character, so that what the shell would expand can be told from plain text. */
  bare: string;
}

/** One simple command of a command line. */
export interface Part {
  text: string;
  /** How it follows the part before. `;` stands for every way but the other three. */
  after: '&&' | '||' | '|' | ';';
  words: Word[];
  /** The files of its redirects. */
  reads: Word[];
  writes: Word[];
  /** What about it is not understood, as a sentence. */
  unclear?: string;
  /** The text of an unclear part, without the lines of its here-documents. */
  code?: string;
  /** It stands inside the unclear part before it, as in a loop or a substitution. */
  isNested?: boolean;
  /** The text of its here-document. */
  input?: string;
  /** A program that it runs to make one of its words. */
  helper?: string;
  /** A `for` over plain words, which can be followed although the part is unclear as it stands. */
  loop?: Loop;
}

export interface Loop {
  items: Word[];
  variable: string;
  body: string;
}

/** Variables that only change how a program reports. */
export const harmlessSetting =
  /^(CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|LANG|LC_ALL|TZ|NODE_ENV|RUST_BACKTRACE|PYTHONUNBUFFERED)=[\w.-]*$/;

export function newPart(text: string, fields: Partial<Part> = {}): Part {
  return { text, after: ';', words: [], reads: [], writes: [], ...fields };
}

export function literal(text: string): Word {
  return { text, bare: '_'.repeat(text.length) };
}

export function wordsOf({ words }: Part): string[] {
  return words.map(({ text }) => text);
}

export function concat(...words: Word[]): Word {
  return { text: words.map(({ text }) => text).join(''), bare: words.map(({ bare }) => bare).join('') };
}

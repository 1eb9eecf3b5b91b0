// SQLite splits text at everything but letters and digits, which takes care of paths and snake_case.
// What it cannot split is camelCase, and the scripts that are written without spaces.

/** Thai, Japanese, Chinese and Korean. */
const unspaced = /[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/g;
/** `parseEvent` or `HTTPServer`. The bounds keep a long run of base64 from taking quadratic time. */
const camelWord = /\b[A-Za-z][A-Za-z\d]{0,40}?(?:[a-z\d][A-Z]|[A-Z][A-Z][a-z])[A-Za-z\d]{0,60}/g;
/** The gaps in `parse|Event` and `HTTP|Server`. */
const camelJoint = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g;
const maxTerms = 48;
const commonWords = new Set(
  `a about again all also an and any are as at be but by can could did do does for from had has have how i if in into is
  it its me my no not now of on or our please s should so t that the their them then there these they this to us was we
  were what when where which who why will with would you your`.split(/\s+/),
);

export interface Terms {
  /** Single words, and pairs of characters where there are no spaces. */
  words: string[];
  /** Paths and identifiers, whose parts must stand together. */
  names: string[];
}

/** `text` as the index is given it. */
export function searchable(text: string): string {
  const parts = [...new Set(text.match(camelWord))].join(' ').replace(camelJoint, ' ');
  return `${text.replace(unspaced, ' $& ')}\n${parts}`;
}

/** Each term is a quoted FTS5 phrase of letters and digits, so nothing in a query can act as an operator. */
export function termsOf(query: string): Terms {
  const words: string[] = [];
  const names: string[] = [];
  for (const chunk of query.slice(0, 4000).split(/\s+/)) {
    const tokens = chunk.replace(unspaced, ' ').match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
    const parts = tokens.flatMap((token) => token.split(camelJoint));
    words.push(...tokens, ...parts);
    // `src/cart.ts` and `addItem` are names, while `don't` and `built-in` are not.
    if (parts.length > 1 && !/^[a-z]+['’-][a-z]+\W*$/i.test(chunk)) names.push(tokens.join(' '), parts.join(' '));
    for (const run of chunk.match(new RegExp(`${unspaced.source}+`, 'g')) ?? []) {
      for (let at = 0; at === 0 || at < run.length - 1; at++) words.push([...run.slice(at, at + 2)].join(' '));
    }
  }
  const telling = words.filter((word) => !commonWords.has(word.toLowerCase()));
  return { words: phrases(telling.length > 0 ? telling : words), names: phrases(names) };
}

function phrases(terms: string[]): string[] {
  return [...new Set(terms.map((term) => `"${term.toLowerCase()}"`))].slice(0, maxTerms);
}

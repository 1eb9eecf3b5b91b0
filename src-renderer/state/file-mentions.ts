/** A file, and perhaps a line of it. */
export interface FilePlace {
  path: string;
  line?: number;
}

/** Where a text names what may be a file. Only the core can tell whether it is one. */
export interface Mention extends FilePlace {
  start: number;
  end: number;
}

const maxPathLength = 300;
/** Anything between spaces, quotes and separators, though `a.ts(3,4)` keeps its comma. */
const word = /(?:[^\s"'`“”‘’<>,;|*=]|,(?=\d))+/g;
/** `:12`, `:12:5`, `:12-20`, `#L12`, `#L12-L20` or `(12,5)` */
const lineSuffix = /:(\d+)(?:[:-]\d+)?(?![^:.)\]!?])|#L(\d+)(?:-L?\d+)?|\((\d+)(?:,\d+)?\)/;

/** Reads `lib/a.js:12` and the like as a whole, as from a link's address. */
export function placeOf(text: string): FilePlace & { length: number } {
  const suffix = lineSuffix.exec(text);
  const path = text.slice(0, suffix?.index).replace(/^file:\/\/(\/(?=[a-z]:))?/i, '');
  const line = Number(suffix?.slice(1).find(Boolean)) || undefined;
  return { path, line, length: suffix ? suffix.index + suffix[0].length : text.length };
}

export function mentionsIn(text: string): Mention[] {
  return [...text.matchAll(word)].flatMap(({ 0: whole, index }) => {
    if (whole.length > maxPathLength) return [];
    // A bracket or `@` before it, as in `(lib/a.js)`. The brackets of `(shop)/page.tsx` belong to the path.
    const lead = /^(?:[([{@](?![\w.-]+[)\]]\/))*/.exec(whole)?.[0].length ?? 0;
    const rest = whole.slice(lead);
    const place = placeOf(lineSuffix.test(rest) ? rest : rest.replace(/[.:!?)\]}]+$/, ''));
    const [start, end] = [index + lead, index + lead + place.length];
    // Python's `File "a.py", line 12`
    const line = place.line ?? (Number(/^", line (\d+)/.exec(text.slice(end, end + 20))?.[1]) || undefined);
    return mayBeFile({ path: place.path, line }) ? { path: place.path, line, start, end } : [];
  });
}

/** It has a letter, is no web address, and has a line number, a folder or an extension. */
function mayBeFile({ path, line }: FilePlace): boolean {
  return /\p{L}/u.test(path) && !path.includes('://') && (line !== undefined || /[\\/].|\.[a-z]\w*$/i.test(path));
}

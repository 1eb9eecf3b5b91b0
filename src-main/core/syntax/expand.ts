import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { nearestRealPath } from '../platform/real-path.ts';
import { isReadableFolder } from '../workspace/paths.ts';
import { concat, literal, type Word } from './parts.ts';

// What bash makes of a word before a program gets it: braces, a tilde and wildcards.

const maxArguments = 5000;
const wildcard = /\*+|\?|\[.*\]/g;

export function expandAll(words: Word[], directory: string): string[] | undefined {
  const lists = words.map((word) => expand(word, directory));
  return lists.every((texts) => texts !== undefined) ? lists.flat() : undefined;
}

/** Every argument that bash could make of `word` in `directory`, or undefined when that cannot be told. */
export function expand(word: Word, directory: string): string[] | undefined {
  const choices = expandBraces(word);
  const results: string[] = [];
  for (const choice of choices ?? []) {
    // Only a plain leading tilde is followed: not ~user, ~- or name=~/path.
    if (/^~[^/]|^\w+=(.*:)?~/.test(choice.bare)) return undefined;
    const matches = expandGlob(
      choice.bare[0] === '~' ? concat(literal(homedir()), slice(choice, 1)) : choice,
      directory,
    );
    if (!matches || results.push(...matches) > maxArguments) return undefined;
  }
  return choices && results;
}

/** One list, such as `src/{a,b}.ts`. Ranges and several lists in a word are not followed. */
function expandBraces(word: Word): Word[] | undefined {
  if (!/\{/.test(word.bare) || !/,|\.\./.test(word.bare.slice(word.bare.indexOf('{'), word.bare.lastIndexOf('}')))) {
    return [word];
  }
  const [, before = '', list] = /^([^{}]*)\{([^{},]+(?:,[^{},]+)+)\}[^{}]*$/.exec(word.bare) ?? [];
  if (!list) return undefined;
  const end = slice(word, before.length + list.length + 2);
  return [...list.matchAll(/[^,]+/g)].map(({ 0: item, index }) => {
    const start = before.length + 1 + index;
    return concat(slice(word, 0, before.length), slice(word, start, start + item.length), end);
  });
}

function expandGlob(word: Word, directory: string): string[] | undefined {
  if (word.bare.search(wildcard) < 0) return [word.text];
  let paths = [''];
  for (const { 0: text, index } of word.text.matchAll(/\/|[^/]+/g)) {
    const segment = slice(word, index, index + text.length);
    const wildcards = [...segment.bare.matchAll(wildcard)];
    // More of them could make the matching take very long.
    if (wildcards.length > 4) return undefined;
    paths = paths.flatMap((path) =>
      wildcards.length === 0
        ? path + text
        : namesMatching(text, wildcards, nearestRealPath(directory, path)).map((name) => path + name),
    );
    if (paths.length > maxArguments) return undefined;
  }
  // A file named like a flag would be taken for one.
  if (paths.some((path) => path.startsWith('-'))) return undefined;
  return paths.length > 0 ? paths : [word.text];
}

/** A bracket expression is taken to match anything, which errs towards judging more files. */
function namesMatching(pattern: string, wildcards: RegExpExecArray[], folder: string): string[] {
  const plain = (from: number, to?: number): string => pattern.slice(from, to).replace(/[^\w\s]/g, '\\$&');
  let source = '';
  let from = 0;
  for (const { 0: token, index } of wildcards) {
    source += plain(from, index) + (token === '?' ? '.{1,2}' : '.*');
    from = index + token.length;
  }
  const matcher = new RegExp(`^${source}${plain(from)}$`, 's');
  const names = isReadableFolder(folder) ? readdirSync(folder) : [];
  // Before bash 5.2, `.*` matches `..` too.
  const visible = pattern.startsWith('.') ? ['..', ...names] : names.filter((name) => !name.startsWith('.'));
  return visible.filter((name) => matcher.test(name)).sort();
}

function slice({ text, bare }: Word, start: number, end?: number): Word {
  return { text: text.slice(start, end), bare: bare.slice(start, end) };
}

/** For a program that Belay does not know, any argument may be a path: alone, or as in `--in=x`, `-ox`, `@x`, `rev:x`. */
export function possiblePaths(word: string): string[] {
  if (/^(?!file:)[a-z+]{2,}:\/\//i.test(word)) return [];
  return [...new Set([word, word.replace(/^-\w/, ''), word.replace(/^.*([=@]|(?<!\b[a-z]):)/is, '')])];
}

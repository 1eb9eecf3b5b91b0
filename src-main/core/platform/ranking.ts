/** The words of a tool, prepared once for every later search. */
export interface Searchable {
  nameWords: Set<string>;
  otherWords: Set<string>;
}

const segmenter = /\p{sc=Han}|\p{sc=Hiragana}|\p{sc=Katakana}|[\p{L}\p{N}]+/gu;
const nameWeight = 3;

/** `getPullRequests`, `get_pull_request` and "getting pull requests" share their words. */
export function wordsOf(text: string): Set<string> {
  const words =
    text
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(segmenter) ?? [];
  return new Set(
    words.map((word) => word.replace(/(?<=...)(ies|ing|ed|es|(?<!s)s|e|y)$/, '').replace(/(?<=..)(\D)\1$/, '$1')),
  );
}

/** Those that share a word with the query, best first. A rare word counts for more, and so does one in the name. */
export function rank<Item extends Searchable>(items: Item[], query: string): Item[] {
  const scores = new Map<Item, number>();
  for (const word of wordsOf(query)) {
    const holders = items.filter(({ nameWords, otherWords }) => nameWords.has(word) || otherWords.has(word));
    const rarity = Math.log(1 + items.length / holders.length);
    for (const item of holders) {
      // Of two names that hold every word, the shorter is the closer match.
      const weight = item.nameWords.has(word) ? nameWeight + 1 / item.nameWords.size : 1;
      scores.set(item, (scores.get(item) ?? 0) + rarity * weight);
    }
  }
  return [...scores].sort(([, a], [, b]) => b - a).map(([item]) => item);
}

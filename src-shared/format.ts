/** At most `limit` UTF-16 units, ending in an ellipsis when cut, and never cut inside a character. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

export function oneLine(text: string, limit: number): string {
  return clip(clip(text.trim(), limit * 8).replace(/\s+/g, ' '), limit);
}

/** Of several with one name, only the first stays. */
export function firstOfEachName<Item extends { name: string }>(items: Item[]): Item[] {
  const byName = new Map<string, Item>();
  for (const item of items) if (!byName.has(item.name)) byName.set(item.name, item);
  return [...byName.values()];
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  const [size, unit] = bytes < 1e6 ? [bytes / 1e3, 'KB'] : bytes < 1e9 ? [bytes / 1e6, 'MB'] : [bytes / 1e9, 'GB'];
  return `${size.toFixed(size < 10 ? 1 : 0)} ${unit}`;
}

/**
 * Each place where `text` holds `query`, in any case. The core counts matches with it, and the window marks them.
 * In Markdown a match may span the marks of code and emphasis, which the reader does not see.
 */
export function matchesOf(text: string, query: string, isMarkdown = false): RegExpExecArray[] {
  const unseen = isMarkdown && !/[*`]/.test(query) ? '[*`]*' : '';
  // `a.b` becomes `a\.b`.
  const characters = [...query].map((one) => one.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'));
  return [...text.matchAll(new RegExp(characters.join(unseen), 'gi'))];
}

/** A Markdown code block whose fence is longer than any run of backticks in the text. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export interface PromptBytes {
  uncached: number;
  cached: number;
}

export const costAt = (rate: number, { uncached, cached }: PromptBytes) => uncached + rate * cached;

type Prefixes = Map<string, Prefixes>;

/** A request (its tools, then its messages) counts as cached as far as it repeats the start of any earlier one. */
export function promptBytes(requests: Buffer[]): PromptBytes {
  const root: Prefixes = new Map();
  const total = { uncached: 0, cached: 0 };
  for (const request of requests) {
    const { tools = [], instructions = [], messages, input } = JSON.parse(request.toString());
    let known = root;
    for (const item of [tools].concat(instructions, messages ?? input)) {
      const part = JSON.stringify(item);
      const repeated = known.has(part) ? part : longestSharedStart(part, known.keys());
      total.cached += Buffer.byteLength(repeated);
      total.uncached += Buffer.byteLength(part) - Buffer.byteLength(repeated);
      const next = known.get(part) ?? new Map();
      known.set(part, next);
      known = next;
    }
  }
  return total;
}

function longestSharedStart(text: string, others: Iterable<string>) {
  let longest = 0;
  for (const other of others) {
    let length = 0;
    while (length < text.length && text[length] === other[length]) length++;
    longest = Math.max(longest, length);
  }
  return text.slice(0, longest);
}

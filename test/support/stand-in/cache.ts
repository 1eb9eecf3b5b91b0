import { createHash } from 'node:crypto';
import type { Block, Prompt } from './prompt.ts';
import { verify } from './signatures.ts';

const IMAGE_TOKENS = 800;

/** A piece of a prompt that is cached whole or not at all. */
export interface Part {
  text: string;
  tokens: number;
  marked?: boolean;
}

export interface CachePolicy {
  /**
   * `prefixes` stores every prefix. `prompts` stores whole prompts, and a prefix that two of them shared.
   * `markers` stores only what ends at a marker, and counts those writes.
   */
  stores: 'prefixes' | 'prompts' | 'markers' | 'nothing';
  /** How many parts are searched for an earlier entry, from each marker back. */
  lookBack?: number;
  /** The service puts a marker at the end itself. */
  marksEnd?: boolean;
  minTokens?: number;
  /** Hits are rounded down to a multiple of this. */
  stepTokens?: number;
}

export const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / 4);

export function partOf(value: unknown): Part {
  const text = JSON.stringify(value);
  const pieces = text.split(/"data:image\/[^"]*"/);
  return { text, tokens: tokensIn(pieces.join('')) + (pieces.length - 1) * IMAGE_TOKENS };
}

/** What the model reads of a block: no marker, and signed reasoning in place of its signature. */
function content({ marked: _, signature, ...block }: Block): unknown {
  if (block.type === 'image') return `data:${block.mime};base64,${block.base64}`;
  if (block.type === 'result') return [block.id, block.blocks.map(content)];
  const reasoning = verify(signature)?.text;
  return block.type === 'reasoning' ? { reasoning: reasoning ?? block.text } : { ...block, reasoning };
}

/** The tools, the system text, the `settings` whose change loses all that follows them, then each block. */
export function blockParts({ tools, messages }: Pick<Prompt, 'tools' | 'messages'>, settings?: unknown): Part[] {
  const leading = messages[0]?.role === 'system' ? 1 : 0;
  const each = messages.map(({ role, blocks }) =>
    blocks.map((block) => ({ ...partOf([role, content(block)]), marked: block.marked })),
  );
  return [
    ...tools.map(({ marked, ...tool }) => ({ ...partOf(tool), marked })),
    ...each.slice(0, leading).flat(),
    { text: JSON.stringify([settings]), tokens: 0 },
    ...each.slice(leading).flat(),
  ];
}

/** A service's prompt cache, which is kept apart for each model. Call it with each prompt in turn. */
export function promptCache() {
  const seen = new Set<string>();
  const stored = new Set<string>();
  return (model: string, parts: Part[], policy: CachePolicy) => {
    const { stores, lookBack = parts.length, marksEnd, minTokens = 0, stepTokens = 1 } = policy;
    const hash = createHash('sha1').update(model);
    let tokens = 0;
    const prefixes = parts
      .map(({ text, marked, ...part }, index) => {
        tokens += part.tokens;
        return {
          key: hash.update(text).copy().digest('base64'),
          tokens,
          marked: marked || (marksEnd && index === parts.length - 1),
        };
      })
      .filter((prefix) => prefix.tokens >= minTokens);
    const nearMarker = (index: number) => prefixes.slice(index, index + lookBack).some(({ marked }) => marked);
    const hit = prefixes.findLast(({ key }, index) => stored.has(key) && (stores !== 'markers' || nearMarker(index)));
    const kept = {
      prefixes,
      prompts: [prefixes.findLast(({ key }) => seen.has(key)), prefixes.at(-1)],
      markers: prefixes.filter(({ marked }) => marked),
      nothing: [],
    }[stores];
    for (const prefix of kept) if (prefix) stored.add(prefix.key);
    for (const { key } of prefixes) seen.add(key);
    const cached = hit ? hit.tokens - (hit.tokens % stepTokens) : 0;
    return { cached, written: stores === 'markers' ? (kept.at(-1)?.tokens ?? 0) - cached : 0 };
  };
}

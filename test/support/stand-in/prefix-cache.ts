import { createHash } from 'node:crypto';
import { deepseekThinks, type Provider } from './chat-rules.ts';
import type { Received } from './script.ts';

const IMAGE_TOKENS = 800;

export const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / 4);

/** The prompt in the order that the server renders it: the system message, the tools, then the conversation. */
export function promptParts(provider: Provider, body: Received['body']) {
  const named = body.tool_choice?.function?.name;
  const tools = (body.tool_choice === 'none' ? [] : (body.tools ?? [])).filter(
    (tool: Received['body']) => !named || tool.function.name === named,
  );
  const [first, ...rest] = body.messages;
  const thinking = provider === 'deepseek' && deepseekThinks(body);
  return [[thinking, first], [tools, body.response_format], ...rest].map((part) => {
    const text = JSON.stringify(part);
    const pieces = text.split(/"data:image\/[^"]*"/);
    return { text, tokens: tokensIn(pieces.join('')) + (pieces.length - 1) * IMAGE_TOKENS };
  });
}

/** Gives the cached tokens of each prompt in turn. */
export function prefixCache(provider: Provider) {
  const seen = new Set<string>();
  // DeepSeek hits only on a whole earlier prompt, or on a prefix that two earlier prompts shared.
  const stored = provider === 'deepseek' ? new Set<string>() : seen;
  return (parts: ReturnType<typeof promptParts>) => {
    const hash = createHash('sha1');
    let tokens = 0;
    const prefixes = parts.map((part) => {
      tokens += part.tokens;
      return { key: hash.update(part.text).copy().digest('base64'), tokens };
    });
    const hit = prefixes.findLast(({ key }) => stored.has(key))?.tokens ?? 0;
    const shared = prefixes.findLast(({ key }) => seen.has(key));
    for (const prefix of [shared, prefixes.at(-1)]) if (prefix) stored.add(prefix.key);
    for (const { key } of prefixes) seen.add(key);
    return provider === 'deepseek' || provider === 'openai' ? hit - (hit % 128) : hit;
  };
}

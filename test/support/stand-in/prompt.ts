// What a model was sent, in the same shape for every format.

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever was sent
export type Json = any;

export type Block = (
  | { type: 'text'; text: string }
  | { type: 'image'; mime: string; base64: string }
  | { type: 'reasoning'; text: string }
  | { type: 'call'; id: string; name: string; arguments: string }
  | { type: 'result'; id: string; blocks: Block[] }
) & {
  /** A signature, or encrypted reasoning. */
  signature?: string;
  /** A cache marker stands on it. */
  marked?: boolean;
};

export interface Message {
  /** Results are in a `tool` or a `user` message, as the format has it. */
  role: 'system' | 'user' | 'assistant' | 'tool';
  blocks: Block[];
}

export interface Prompt {
  format: 'chat' | 'messages' | 'converse' | 'responses' | 'gemini';
  model: string;
  messages: Message[];
  tools: { name: string; description?: string; parameters: Json; marked?: boolean }[];
  toolChoice: 'auto' | 'none' | 'required' | { name: string };
  /** The reply must be JSON, not a call. */
  wantsJson: boolean;
  /** The model will think, because it was told to or does by default. */
  thinking: boolean;
  effort?: string;
  maxOutputTokens?: number;
}

const withInner = (block: Block): Block[] => (block.type === 'result' ? [block, ...block.blocks] : [block]);

/** The blocks of one type, those inside results too. */
export function blocksOf<Type extends Block['type']>(messages: Message[], type: Type) {
  return messages
    .flatMap(({ blocks }) => blocks.flatMap(withInner))
    .filter((block): block is Block & { type: Type } => block.type === type);
}

/** Texts and results, with each image as a data URL. Calls and reasoning are left out. */
export function textOf(blocks: Block[]) {
  return blocks
    .flatMap(withInner)
    .flatMap((block) => {
      if (block.type === 'image') return `data:${block.mime};base64,${block.base64}`;
      return block.type === 'text' ? block.text : [];
    })
    .join('\n');
}

/** A marker inside a result counts as one on it. */
export const resultOf = (id: string, blocks: Block[], marked = false): Block => ({
  type: 'result',
  id,
  blocks,
  marked: marked || blocks.some((block) => block.marked),
});

export const forcesCall = ({ toolChoice }: Prompt) => toolChoice === 'required' || typeof toolChoice === 'object';

export function imageAt(dataUrl: string): Block {
  const [, mime = '', base64 = ''] = /^data:([^;]*);base64,(.*)$/s.exec(dataUrl) ?? [];
  return { type: 'image', mime, base64 };
}

/** 5.5 for `us.anthropic.claude-sonnet-5-5`, 4 for `claude-opus-4-20250514`, 6.1 for `gpt-6.1-sol`, else NaN. */
export function versionOf(model: string, family: 'claude' | 'gpt' | 'gemini') {
  const [, major, minor = 0] = new RegExp(`${family}-(?:[a-z]+-)?(\\d)(?:[-.](\\d)(?!\\d))?`).exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

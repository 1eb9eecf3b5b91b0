import { blockParts, type CachePolicy } from '../cache.ts';
import type { Rule, Wording } from '../format.ts';
import { imageType } from '../images.ts';
import { type Block, blocksOf, forcesCall, type Json, type Prompt, versionOf } from '../prompt.ts';
import type { GeneratorRequest } from '../script.ts';
import { signedThinking, thinkingOf } from './thinking.ts';

// What Claude refuses and caches, at Anthropic and on Bedrock alike.

const MAX_MARKERS = 4;
const MAX_IMAGE_BYTES = 5 * 1024 * 1024;

export const claudeThinks = (model: string, thinking: Json) =>
  thinking ? thinking.type !== 'disabled' : versionOf(model, 'claude') >= 5;

export function claudeCache({ model }: Prompt): CachePolicy {
  return { stores: 'markers', lookBack: 20, minTokens: /haiku-4|opus-4[-.][5-7]/.test(model) ? 4096 : 1024 };
}

/** A change of the tool choice or of thinking keeps the tools and system text cached, and loses the messages. */
export function claudeParts(request: GeneratorRequest) {
  const { prompt } = request;
  return blockParts(prompt, [prompt.toolChoice, prompt.thinking, thinkingOf(request)?.budget_tokens, prompt.effort]);
}

const thinkingSettings: Rule = (request) => {
  const { model, maxOutputTokens = Number.POSITIVE_INFINITY } = request.prompt;
  const { type, budget_tokens: budget } = thinkingOf(request) ?? {};
  const version = versionOf(model, 'claude');
  const alwaysThinks = /fable|mythos/.test(model) || (version >= 5.5 && !/haiku/.test(model));
  if ((type === 'enabled' && version >= 4.7) || (type === 'disabled' && alwaysThinks)) {
    return `"thinking.type.${type}" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`;
  }
  if (type === 'adaptive' && version < 4.6) return 'adaptive thinking is not supported on this model';
  if (type !== 'enabled') return false;
  if (!(budget >= 1024)) return 'thinking.enabled.budget_tokens: Input should be greater than or equal to 1024';
  if (budget >= maxOutputTokens) return '`max_tokens` must be greater than `thinking.budget_tokens`.';
  return forcesCall(request.prompt) && 'Thinking may not be enabled when tool_choice forces tool use.';
};

function blockRefusal(block: Block): string | false | undefined {
  if (block.type === 'text' && !block.text) return 'text content blocks must be non-empty';
  if (block.type === 'text') return !block.text.trim() && 'text content blocks must contain non-whitespace text';
  if (block.type === 'result') return block.blocks.map(blockRefusal).find(Boolean);
  if (block.type === 'reasoning') return block.marked && 'thinking.cache_control: Extra inputs are not permitted';
  if (block.type === 'call') {
    if (!/^[\w-]+$/.test(block.id)) return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'";
    return !block.arguments?.startsWith('{') && 'tool_use.input: Input should be a valid dictionary';
  }
  const { length } = block.base64;
  if (length > MAX_IMAGE_BYTES) return `image exceeds 5 MB maximum: ${length} bytes > ${MAX_IMAGE_BYTES} bytes`;
  const mismatch = (imageType(block.base64) ?? block.mime) !== block.mime;
  return mismatch && `image.source.base64.data: Image does not match the provided media type ${block.mime}`;
}

export const claudeRules: Rule[] = [
  ({ prompt }) =>
    prompt.messages.every(({ role }) => role === 'system') && 'messages: at least one message is required',
  ({ prompt }) => prompt.messages.some(({ blocks }) => !blocks.length) && 'all messages must have non-empty content',
  ({ prompt }) => prompt.messages.flatMap(({ blocks }) => blocks.map(blockRefusal)).find(Boolean),
  ({ prompt }) => {
    const ids = blocksOf(prompt.messages, 'call').map(({ id }) => id);
    return new Set(ids).size < ids.length && 'messages: `tool_use` ids must be unique';
  },
  ({ prompt }) => {
    const found = blockParts(prompt).filter(({ marked }) => marked).length;
    return found > MAX_MARKERS && `A maximum of 4 blocks with cache_control may be provided. Found ${found}.`;
  },
  ({ prompt }) =>
    forcesCall(prompt) &&
    versionOf(prompt.model, 'claude') >= 5.1 &&
    !/haiku/.test(prompt.model) &&
    'tool_choice: type "tool" and "any" are not supported for this model.',
  ({ prompt }) =>
    prompt.messages.at(-1)?.role === 'assistant' &&
    versionOf(prompt.model, 'claude') >= 4.6 &&
    'This model does not support assistant message prefill. The conversation must end with a user message.',
  thinkingSettings,
  signedThinking,
];

export const claudeWording: Omit<Wording, 'unknownModel'> = {
  orphanResult: (id) =>
    `unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
  unansweredCall: (id) =>
    `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
  toolName: () => "tools.0.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'",
  brokenImage: 'Could not process image',
  overflow: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,
};

export function stopReason({ finish, calls }: { finish?: string; calls?: unknown[] }, filtered: string) {
  if (!finish) return calls?.length ? 'tool_use' : 'end_turn';
  return { length: 'max_tokens', content_filter: filtered }[finish] ?? finish;
}

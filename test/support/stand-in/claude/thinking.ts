import { blockParts } from '../cache.ts';
import type { Rule } from '../format.ts';
import { type Block, blocksOf, type Json, type Message, type Prompt, versionOf } from '../prompt.ts';
import type { GeneratorRequest, Reply } from '../script.ts';
import { digest, sign, verify } from '../signatures.ts';

export const thinkingOf = ({ body }: GeneratorRequest): Json => (body.additionalModelRequestFields ?? body).thinking;

const isSaid = ({ type }: Block) => type !== 'reasoning';

/** Thinking may be dropped from the front of a history, so it is no part of the prefix. Each block names the last. */
function binding({ tools }: Prompt, before: Message[]) {
  const messages = before.map(({ role, blocks }) => ({
    role,
    blocks: blocks.filter(isSaid),
  }));
  const last = blocksOf(before, 'reasoning').at(-1);
  return {
    prefix: digest(blockParts({ tools, messages }).map(({ text }) => text)),
    previous: last && digest(last.signature),
  };
}

/** From 4.7 on, the text is empty unless a summary is asked for. */
export function thinkingBlock(request: GeneratorRequest, { reasoning: text }: Reply) {
  if (!text) return undefined;
  const { prompt } = request;
  const display = thinkingOf(request)?.display ?? (versionOf(prompt.model, 'claude') >= 4.7 ? 'omitted' : 'summarized');
  const signature = sign({ model: prompt.model, text, ...binding(prompt, prompt.messages) });
  return { text: display === 'summarized' ? text : '', signature };
}

/**
 * The real service quietly drops a block of another Claude model that it cannot read. This one refuses it, so that a
 * test sees the loss.
 */
export const signedThinking: Rule = (request) => {
  const { prompt, headers, body } = request;
  const behavior = thinkingOf(request)?.block_binding?.prefix_mismatch_behavior;
  const betas = `${headers['anthropic-beta']} ${(body.additionalModelRequestFields ?? body).anthropic_beta}`;
  if (behavior && !betas.includes('thinking-binding-controls')) {
    return 'thinking.adaptive.block_binding: Extra inputs are not permitted';
  }
  const thoughts = prompt.messages.flatMap((message, index) =>
    blocksOf([message], 'reasoning').map((block) => ({ block, index })),
  );
  for (const { block, index } of thoughts) {
    const place = `messages.${index - Number(prompt.messages[0]?.role === 'system')}.content.0`;
    if (block.signature === undefined) return `${place}.thinking.signature: Field required`;
    const invalid = `${place}: Invalid \`signature\` in \`thinking\` block`;
    const signed = verify(block.signature, prompt.model);
    if (!signed || (block.text && block.text !== signed.text)) return invalid;
    if (!(versionOf(prompt.model, 'claude') >= 5.1)) continue;
    const { prefix, previous } = binding(prompt, prompt.messages.slice(0, index));
    if (prefix === signed.prefix && (!previous || previous === signed.previous)) continue;
    if (behavior !== 'drop_block') {
      return `${invalid}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;
    }
    // The model gets neither this block nor any later one, so they leave the prompt that tests look at.
    for (const message of prompt.messages.slice(index)) message.blocks = message.blocks.filter(isSaid);
    break;
  }
  return false;
};

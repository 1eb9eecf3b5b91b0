import type { JsonObject, Wire } from '#shared/events/index.ts';
import type { FunctionSpec, Message, Prompt, ReplyBlock } from '../model.ts';
import { type Profile, profileFor } from '../profiles.ts';
import { blocksFor, cacheKeyOf, effortFor, limitFor, noText, wellFormed } from './history.ts';
import { turnsOf } from './turns.ts';

export function chatRequest(wire: Wire, prompt: Prompt): JsonObject {
  const profile = profileFor(wire);
  const { fields, instruction } = offer(profile, prompt);
  const forces = fields.tool_choice !== undefined && fields.tool_choice !== 'none';
  const effort = forces && profile.thinkingNeeds ? 'off' : effortFor(wire);
  const thinking = effort !== undefined && effort !== 'off';
  const messages: Message[] = instruction ? [...prompt.messages, { role: 'user', text: instruction }] : prompt.messages;
  return wellFormed({
    model: wire.model,
    stream: true,
    ...(!prompt.refusedOptions?.includes('usage') && { stream_options: { include_usage: true } }),
    ...(profile.limitField && { [profile.limitField]: limitFor(wire, prompt) }),
    ...(profile.cacheKey && { prompt_cache_key: cacheKeyOf(prompt) }),
    ...profile.fields,
    ...(effort && (thinking ? profile.thinkingOn : profile.thinkingOff)),
    ...(thinking && effort !== 'default' && profile.effort(effort)),
    // The provider's own switch for thinking stays, since its messages depend on it.
    ...(prompt.refusedOptions?.includes('effort') && { reasoning_effort: undefined }),
    ...fields,
    messages: turnsOf(wire, { ...prompt, messages }, profile.callIds).map((message) =>
      wireMessage(message, wire, profile, thinking),
    ),
  });
}

/** The fields that offer the tools, and the words that make up for what the server cannot enforce. */
function offer(profile: Profile, prompt: Prompt): { fields: JsonObject; instruction?: string } {
  const { toolChoice } = prompt;
  const [only] = prompt.tools;
  if (!only) return { fields: {} };
  const tools = prompt.tools.map(wireTool);
  if (toolChoice === 'auto') return { fields: { tools } };
  if (toolChoice !== 'forced') {
    if (profile.choices.includes(toolChoice)) return { fields: { tools, tool_choice: toolChoice } };
    return { fields: toolChoice === 'none' ? {} : { tools } };
  }
  const { name, description, parameters: schema } = only;
  switch (profile.force) {
    case 'named':
      return { fields: { tools, tool_choice: { type: 'function', function: { name } } } };
    case 'required':
      return { fields: { tools, tool_choice: 'required' } };
    case 'ask':
      return { fields: { tools }, instruction: `Reply with one call to ${name} and nothing else.` };
    case 'json_schema':
      return {
        fields: { response_format: { type: 'json_schema', json_schema: { name, schema } } },
        // The server constrains the output by the schema, but does not show it to the model.
        instruction: `Reply with only the arguments of ${name}, as one JSON object.\n${description}\nSchema: ${JSON.stringify(schema)}`,
      };
  }
}

function wireTool({ name, description, parameters }: FunctionSpec): JsonObject {
  return { type: 'function', function: { name, description, parameters } };
}

function wireMessage(message: Message, wire: Wire, profile: Profile, thinking: boolean): JsonObject {
  const content = message.text || noText;
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content };
  if (message.role === 'assistant') {
    const blocks = blocksFor(wire, message);
    const text = blocks.map((block) => (block.type === 'text' ? block.text : '')).join('');
    const calls = message.calls.map(({ id, name, arguments: json }, index) => ({
      id,
      type: 'function',
      function: { name, arguments: json },
      // Only the first call of a batch is signed.
      ...(blocks.find(({ call }) => call === index)?.meta ?? (index === 0 && profile.unsignedCall)),
    }));
    const reasoning = blocks.find(({ type }) => type === 'reasoning');
    return {
      role: 'assistant',
      ...(calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text }),
      ...(thinking && profile.thinkingNeeds),
      ...(reasoning && reasoningFields(reasoning, text)),
    };
  }
  if (message.role === 'system' || !message.images?.length) return { role: message.role, content };
  const images = message.images.map(({ mime, base64 }) => ({
    type: 'image_url',
    image_url: { url: `data:${mime};base64,${base64}` },
  }));
  return { role: 'user', content: [{ type: 'text', text: content }, ...images] };
}

/** Reasoning goes back in the field that it came in. `meta` names that `field`, or holds the fields themselves. */
function reasoningFields({ text, meta = {} }: ReplyBlock, answer: string): JsonObject {
  if (typeof meta.field !== 'string') return meta;
  if (meta.field !== 'content') return { [meta.field]: text };
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text }] };
  return { content: answer ? [thinking, { type: 'text', text: answer }] : [thinking] };
}

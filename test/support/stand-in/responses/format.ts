import { blockParts } from '../cache.ts';
import { chat, openAiCache } from '../chat/format.ts';
import { openAiEffort } from '../chat/rules.ts';
import { type Format, type Refusal, type Rule, unknownKey } from '../format.ts';
import { type Block, imageAt, type Json, type Message, resultOf, versionOf } from '../prompt.ts';
import { fail, type GeneratorRequest } from '../script.ts';
import { verify } from '../signatures.ts';
import { reasoningBefore, responsesStream } from './stream.ts';

// OpenAI's Responses API, at OpenAI and on Azure. It keeps no items, as with `store: false`.

const errorOf = (message: string, code: string | null = null) => ({
  type: 'invalid_request_error',
  code,
  message,
  param: null,
});
const error = (status: number, message: string, code?: string) => fail(status, { error: errorOf(message, code) });

const itemsOf = ({ input = [] }: Json): Json[] =>
  typeof input === 'string' ? [{ role: 'user', content: input }] : input;

const readContent = (content: Json): Block[] =>
  (typeof content === 'string' ? [{ text: content }] : (content ?? [])).map((part: Json) => ({
    ...(part.type === 'input_image' ? imageAt(part.image_url) : { type: 'text', text: part.text }),
    marked: Boolean(part.prompt_cache_breakpoint),
  }));

function readItem(item: Json): Message {
  const { type, call_id: id, role = 'assistant' } = item;
  if (type === 'function_call')
    return { role, blocks: [{ type: 'call', id, name: item.name, arguments: item.arguments }] };
  if (type === 'function_call_output') {
    return { role: 'tool', blocks: [resultOf(id, readContent(item.output))] };
  }
  if (type !== 'reasoning') return { role: role.replace('developer', 'system'), blocks: readContent(item.content) };
  const text = (item.summary ?? []).map((part: Json) => part.text).join('');
  return { role, blocks: [{ type, text, signature: item.encrypted_content }] };
}

/** The items of one reply make one message. */
function readInput(body: Json) {
  const messages: Message[] = body.instructions ? [{ role: 'system', blocks: readContent(body.instructions) }] : [];
  for (const message of itemsOf(body).map(readItem)) {
    const last = messages.at(-1);
    if (message.role === 'assistant' && last?.role === 'assistant') last.blocks.push(...message.blocks);
    else messages.push(message);
  }
  return messages;
}

function reasoningRefusal({ id, summary, encrypted_content: encrypted }: Json, next: Json, model: string): Refusal {
  if (!encrypted) {
    return error(404, `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`);
  }
  if (!summary) return "Missing required parameter: 'input.summary'.";
  if (!verify(encrypted, model)) {
    const message = `The encrypted content ${encrypted.slice(0, 4)}...${encrypted.slice(-4)} could not be verified.`;
    return error(400, message, 'invalid_encrypted_content');
  }
  const followed = next?.type === 'function_call' || next?.type === 'reasoning' || next?.role === 'assistant';
  return !followed && `Item '${id}' of type 'reasoning' was provided without its required following item.`;
}

const items: Rule = ({ body }) =>
  itemsOf(body)
    .map((item, index, all): Refusal => {
      const { id, type = 'message', call_id: callId = '' } = item;
      if (id && all.findIndex((other) => other.id === id) < index) return `Duplicate item found with id ${id}.`;
      if (type === 'reasoning' || type === 'item_reference') return reasoningRefusal(item, all[index + 1], body.model);
      const prefix = type === 'message' ? 'msg' : 'fc';
      if (id && !id.startsWith(prefix)) {
        return `Invalid 'input[${index}].id': '${id}'. Expected an ID that begins with '${prefix}'.`;
      }
      if (callId.length > 64) {
        return `Invalid 'input[${index}].call_id': string too long. Expected a string with maximum length 64.`;
      }
      const reasoning = reasoningBefore(id);
      if (reasoning && !all.some((other) => other.id === reasoning)) {
        return `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${reasoning}'.`;
      }
      const wrongPart = item.role === 'assistant' ? 'input_text' : 'output_text';
      const misplaced = Array.isArray(item.content) && item.content.some((part: Json) => part.type === wrongPart);
      return misplaced && `Invalid value: '${wrongPart}'.`;
    })
    .find(Boolean);

function fields({ body, prompt }: GeneratorRequest): Refusal {
  const known = `model input instructions tools tool_choice parallel_tool_calls stream stream_options store include text
    max_output_tokens reasoning temperature top_p truncation metadata service_tier user safety_identifier
    prompt_cache_key prompt_cache_retention prompt_cache_options`;
  const key = unknownKey(body, known);
  if (key) return error(400, `Unknown parameter: '${key}'.`, 'unknown_parameter');
  if (!body.model || itemsOf(body).length === 0) return "Missing required parameter: 'input'.";
  if (body.max_output_tokens < 16) return "Invalid 'max_output_tokens': integer below minimum value.";
  if ((body.prompt_cache_key?.length ?? 0) > 64) return "Invalid 'prompt_cache_key': string too long.";
  const unsupported =
    versionOf(body.model, 'gpt') < 5
      ? body.reasoning?.effort && 'reasoning.effort'
      : prompt.thinking && 'temperature' in body && 'temperature';
  if (unsupported) return `Unsupported parameter: '${unsupported}' is not supported with this model.`;
  const loose = body.tools?.find(
    ({ strict, parameters: { additionalProperties, properties = {}, required = [] } }: Json) =>
      strict && (additionalProperties !== false || Object.keys(properties).some((name) => !required.includes(name))),
  );
  return loose && `Invalid schema for function '${loose.name}': 'required' must include every key in properties.`;
}

export const responses: Format = {
  keyRefusal: chat.keyRefusal,
  read: ({ body }) => ({
    format: 'responses',
    model: body.model,
    messages: readInput(body),
    tools: (body.tools ?? []).map(({ name, description, parameters }: Json) => ({ name, description, parameters })),
    toolChoice: body.tool_choice?.name ? { name: body.tool_choice.name } : (body.tool_choice ?? 'auto'),
    wantsJson: /^json/.test(body.text?.format?.type),
    thinking: body.reasoning?.effort !== 'none' && !(versionOf(body.model, 'gpt') < 5),
    effort: body.reasoning?.effort,
    maxOutputTokens: body.max_output_tokens,
  }),
  rules: [fields, openAiEffort, items],
  wording: (provider) => ({
    orphanResult: (id) => `No tool call found for function call output with call_id ${id}.`,
    unansweredCall: (id) => `No tool output found for function call ${id}.`,
    toolName: () => "Invalid 'tools[0].name': string does not match pattern '^[a-zA-Z0-9_-]+$'.",
    brokenImage: error(400, 'The image data you provided does not represent a valid image.', 'invalid_value'),
    // This one comes inside the stream, under HTTP 200.
    overflow() {
      const message = 'Your input exceeds the context window of this model. Please adjust your input and try again.';
      return { fault: { error: errorOf(message, 'context_length_exceeded') } };
    },
    unknownModel: (model) =>
      provider === 'azure'
        ? error(404, 'The API deployment for this resource does not exist.', 'DeploymentNotFound')
        : error(400, `The requested model '${model}' does not exist.`, 'model_not_found'),
  }),
  error: (status, message) => error(status, message),
  parts: ({ prompt }) => blockParts(prompt, prompt.effort),
  cache: openAiCache,
  stream: responsesStream,
};

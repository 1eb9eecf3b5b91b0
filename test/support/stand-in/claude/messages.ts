import { type Format, type Rule, unknownKey } from '../format.ts';
import { type Block, type Json, type Message, resultOf } from '../prompt.ts';
import { GENERATOR_KEY } from '../providers.ts';
import { argumentText, fail, type GeneratorRequest, type Reply } from '../script.ts';
import { namedEvent, pieces, randomId, type Stream } from '../stream.ts';
import { claudeCache, claudeParts, claudeRules, claudeThinks, claudeWording, stopReason } from './rules.ts';
import { thinkingBlock } from './thinking.ts';

// Anthropic's Messages API.

function error(status: number, message: string) {
  const type = { 401: 'authentication_error', 404: 'not_found_error' }[status] ?? 'invalid_request_error';
  return fail(status, { type: 'error', error: { type, message }, request_id: `req_${randomId(24)}` });
}

const readContent = (content: Json = []): Block[] =>
  (typeof content === 'string' ? [{ type: 'text', text: content }] : content).map(readBlock);

function readBlock(block: Json): Block {
  const { type, id, name, source } = block;
  const marked = Boolean(block.cache_control);
  if (type === 'text') return { type, text: block.text, marked };
  if (type === 'image') return { type, mime: source.media_type, base64: source.data, marked };
  if (type === 'tool_use') return { type: 'call', id, name, arguments: JSON.stringify(block.input), marked };
  if (type === 'thinking') return { type: 'reasoning', text: block.thinking, signature: block.signature, marked };
  if (type === 'redacted_thinking') return { type: 'reasoning', text: '', signature: block.data, marked };
  if (type !== 'tool_result') throw new Error(`There is no block of type ${type}`);
  return resultOf(block.tool_use_id, readContent(block.content || []), marked);
}

const fields: Rule = ({ body }) => {
  const known = `model messages system max_tokens stream tools tool_choice thinking output_config cache_control metadata
    temperature top_p top_k stop_sequences service_tier context_management anthropic_version anthropic_beta`;
  const key = unknownKey(body, known);
  if (key) return `${key}: Extra inputs are not permitted`;
  return !(body.max_tokens >= 1) && 'max_tokens: Field required';
};

/** Bedrock sends the same events in another wrapping. */
export function messageEvents(
  request: GeneratorRequest,
  reply: Reply,
  event: typeof namedEvent | ((type: string, fields: object) => Buffer),
) {
  const thinking = thinkingBlock(request, reply);
  const blocks: { start: object; deltas: object[] }[] = [];
  if (thinking) {
    const deltas = pieces(thinking.text).map((piece) => ({ type: 'thinking_delta', thinking: piece }));
    const signature = { type: 'signature_delta', signature: thinking.signature };
    blocks.push({ start: { type: 'thinking', thinking: '', signature: '' }, deltas: [...deltas, signature] });
  }
  if (reply.text) {
    const deltas = pieces(reply.text).map((text) => ({ type: 'text_delta', text }));
    blocks.push({ start: { type: 'text', text: '' }, deltas });
  }
  for (const call of reply.calls ?? []) {
    // A call without arguments streams only an empty piece.
    const json = ['', ...pieces(argumentText(call).replace(/^\{\}$/, ''))];
    const deltas = json.map((piece) => ({ type: 'input_json_delta', partial_json: piece }));
    blocks.push({ start: { type: 'tool_use', id: `toolu_${randomId(24)}`, name: call.name, input: {} }, deltas });
  }
  const { input = 0, cached = 0, written = 0, output = 0 } = request.tokens ?? {};
  const usage = {
    input_tokens: input - cached - written,
    cache_creation_input_tokens: written,
    cache_read_input_tokens: cached,
    output_tokens: output,
    ...reply.usage,
  };
  const message = { id: `msg_${randomId(24)}`, type: 'message', role: 'assistant', model: request.prompt.model };
  const start = [
    event('message_start', { message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } }),
    ...blocks.flatMap((block, index) => [
      event('content_block_start', { index, content_block: block.start }),
      ...block.deltas.map((delta) => event('content_block_delta', { index, delta })),
      event('content_block_stop', { index }),
    ]),
  ];
  const delta = { stop_reason: stopReason(reply, 'refusal'), stop_sequence: null };
  return { start, end: [event('message_delta', { delta, usage }), event('message_stop', {})] };
}

export const messages: Format = {
  keyRefusal({ headers }) {
    if (!headers['x-api-key']) return error(401, 'x-api-key header is required');
    if (headers['x-api-key'] !== GENERATOR_KEY) return error(401, 'invalid x-api-key');
    return !headers['anthropic-version'] && 'anthropic-version: header is required';
  },
  read({ body }, _, model = body.model) {
    const conversation = [...(body.system ? [{ role: 'system', content: body.system }] : []), ...(body.messages ?? [])];
    const read = conversation.map(({ role, content }): Message => ({ role, blocks: readContent(content) }));
    const last = read.at(-1)?.blocks.at(-1);
    if (last && body.cache_control) last.marked = true;
    const { type = 'auto', name } = body.tool_choice ?? {};
    return {
      format: 'messages',
      model,
      messages: read,
      tools: (body.tools ?? []).map((tool: Json) => ({
        name: tool.name,
        description: tool.description,
        parameters: tool.input_schema,
        marked: Boolean(tool.cache_control),
      })),
      toolChoice: type === 'tool' ? { name } : type.replace('any', 'required'),
      wantsJson: Boolean(body.output_config?.format),
      thinking: claudeThinks(model, body.thinking),
      effort: body.output_config?.effort,
      maxOutputTokens: body.max_tokens,
    };
  },
  rules: [fields, ...claudeRules],
  wording: () => ({ ...claudeWording, unknownModel: (model) => error(404, `model: ${model}`) }),
  error,
  parts: claudeParts,
  cache: ({ prompt }) => claudeCache(prompt),
  stream: (request, reply): Stream => ({
    ...messageEvents(request, reply, namedEvent),
    keepAlive: namedEvent('ping', {}),
    error: (cause) => namedEvent('error', { error: cause }),
  }),
};

import type { Format, Rule } from '../format.ts';
import { type Block, blocksOf, type Json, type Message } from '../prompt.ts';
import { hasBearerKey } from '../providers.ts';
import { argumentText, fail, type GeneratorRequest, type Reply } from '../script.ts';
import { AMAZON_STREAM, amazonEvent, pieces, randomId } from '../stream.ts';
import { messageEvents, messages } from './messages.ts';
import { claudeRules, claudeThinks, claudeWording, stopReason } from './rules.ts';
import { thinkingBlock } from './thinking.ts';

// Bedrock's two ways to a model, with an API key: Anthropic's own body, and Converse.

function error(status: number, message: string) {
  const type = { 403: 'AccessDeniedException', 404: 'UnknownOperationException' }[status] ?? 'ValidationException';
  return fail(status, { message }, { 'x-amzn-errortype': type });
}

const framing = {
  contentType: AMAZON_STREAM,
  error: (cause: Json) => amazonEvent('modelStreamErrorException', { message: cause?.message ?? cause }, 'exception'),
};

const bedrock: Format = {
  ...messages,
  keyRefusal: (request) =>
    !hasBearerKey(request) && error(403, 'Authentication failed: Please make sure your API Key is valid.'),
  wording: () => ({
    ...claudeWording,
    overflow: () => 'Input is too long for requested model.',
    unknownModel: () => 'The provided model identifier is invalid.',
  }),
  error,
};

const invokeFields: Rule = ({ body }) => {
  const extra = ['model', 'stream'].find((key) => key in body);
  if (extra) return `${extra}: Extra inputs are not permitted`;
  return body.anthropic_version !== 'bedrock-2023-05-31' && 'anthropic_version: Field required';
};

const chunk = (type: string, fields: object) =>
  amazonEvent('chunk', { bytes: Buffer.from(JSON.stringify({ type, ...fields })).toString('base64') });

export const invoke: Format = {
  ...bedrock,
  rules: [invokeFields, ...messages.rules],
  stream: (request, reply) => ({ ...framing, ...messageEvents(request, reply, chunk) }),
};

/** A cache point is an entry of its own, after what it marks. */
function withMarks<Item>(entries: Json[] = [], read: (entry: Json) => Item) {
  return entries.flatMap((entry, index) =>
    entry.cachePoint ? [] : { ...read(entry), marked: Boolean(entries[index + 1]?.cachePoint) },
  );
}

function readBlock({ text, json, image, toolUse, toolResult, reasoningContent }: Json): Block {
  if (image) return { type: 'image', mime: `image/${image.format}`, base64: image.source.bytes };
  if (toolUse)
    return { type: 'call', id: toolUse.toolUseId, name: toolUse.name, arguments: JSON.stringify(toolUse.input) };
  if (toolResult) return { type: 'result', id: toolResult.toolUseId, blocks: toolResult.content.map(readBlock) };
  if (reasoningContent) return { type: 'reasoning', text: '', ...reasoningContent.reasoningText };
  return { type: 'text', text: text ?? JSON.stringify(json) };
}

const converseRules: Rule[] = [
  ({ body }) => body.messages?.[0]?.role !== 'user' && 'A conversation must start with a user message.',
  ({ body, prompt }) =>
    !body.toolConfig &&
    blocksOf(prompt.messages, 'call').length > 0 &&
    'The toolConfig field must be defined when using toolUse and toolResult content blocks.',
  ({ prompt }) =>
    blocksOf(prompt.messages, 'call').some(({ id }) => id.length > 64) &&
    "Value at 'toolUse.toolUseId' failed to satisfy constraint: Member must have length less than or equal to 64",
];

function converseStream(request: GeneratorRequest, reply: Reply) {
  const thinking = thinkingBlock(request, reply);
  const blocks: { start?: object; deltas: object[] }[] = [];
  if (thinking) {
    const contents = [...pieces(thinking.text).map((text) => ({ text })), { signature: thinking.signature }];
    blocks.push({ deltas: contents.map((reasoningContent) => ({ reasoningContent })) });
  }
  if (reply.text) blocks.push({ deltas: pieces(reply.text).map((text) => ({ text })) });
  for (const call of reply.calls ?? []) {
    const start = { toolUse: { toolUseId: `tooluse_${randomId(22)}`, name: call.name } };
    blocks.push({ start, deltas: pieces(argumentText(call)).map((input) => ({ toolUse: { input } })) });
  }
  const { input = 0, cached = 0, written = 0, output = 0 } = request.tokens ?? {};
  const usage = {
    inputTokens: input - cached - written,
    cacheReadInputTokens: cached,
    cacheWriteInputTokens: written,
    outputTokens: output,
    totalTokens: input + output,
    ...reply.usage,
  };
  return {
    ...framing,
    start: [
      amazonEvent('messageStart', { role: 'assistant' }),
      ...blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
        ...(start ? [amazonEvent('contentBlockStart', { contentBlockIndex, start })] : []),
        ...deltas.map((delta) => amazonEvent('contentBlockDelta', { contentBlockIndex, delta })),
        amazonEvent('contentBlockStop', { contentBlockIndex }),
      ]),
    ],
    end: [
      amazonEvent('messageStop', { stopReason: stopReason(reply, 'content_filtered') }),
      amazonEvent('metadata', { usage, metrics: { latencyMs: 1 } }),
    ],
  };
}

export const converse: Format = {
  ...bedrock,
  read({ body }, _, model = '') {
    const { toolConfig: { tools, toolChoice } = {}, additionalModelRequestFields: fields = {} } = body;
    const system = body.system?.length ? [{ role: 'system', content: body.system }] : [];
    return {
      format: 'converse',
      model,
      messages: [...system, ...(body.messages ?? [])].map(
        ({ role, content }): Message => ({ role, blocks: withMarks(content, readBlock) }),
      ),
      tools: withMarks(tools, ({ toolSpec: { name, description, inputSchema } }) => ({
        name,
        description,
        parameters: inputSchema.json,
      })),
      toolChoice: toolChoice?.tool ?? (toolChoice?.any ? 'required' : 'auto'),
      wantsJson: Boolean(fields.output_config?.format),
      thinking: claudeThinks(model, fields.thinking),
      effort: fields.output_config?.effort,
      maxOutputTokens: body.inferenceConfig?.maxTokens,
    };
  },
  rules: [...converseRules, ...claudeRules],
  stream: converseStream,
};

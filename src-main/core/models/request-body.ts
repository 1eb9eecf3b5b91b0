import type { JsonObject, Wire } from '#shared/events/index.ts';
import type { FunctionSpec, Message, ModelCall, Prompt } from './model.ts';
import { type Profile, profileFor } from './profiles.ts';

/** Each request repeats the messages of the one before, so a message is encoded once for as long as its form holds. */
const encoded = new WeakMap<Message, { form: string; bytes: Buffer }>();

/** The JSON that is sent for `prompt`, in parts. It depends on nothing else, so any past request can be built again. */
export function requestBody(wire: Wire, prompt: Prompt): Buffer[] {
  const profile = profileFor(wire);
  const { fields, instruction } = offer(profile, prompt);
  const forces = prompt.toolChoice === 'required' || prompt.toolChoice === 'forced';
  const thinking = wire.thinking && !(forces && profile.thinkingNeeds);
  const form = `${wire.provider} ${wire.model} ${thinking}`;
  const messages: Message[] = instruction ? [...prompt.messages, { role: 'user', text: instruction }] : prompt.messages;
  const parts = messages.map((message, index) => {
    const known = encoded.get(message);
    const bytes =
      known?.form === form ? known.bytes : Buffer.from(`,${toJson(wireMessage(message, profile, thinking))}`);
    encoded.set(message, { form, bytes });
    return index === 0 ? bytes.subarray(1) : bytes;
  });
  const start = toJson({
    model: wire.model,
    stream: true,
    stream_options: { include_usage: true },
    ...(profile.limitField && { [profile.limitField]: wire.max_output_tokens }),
    ...profile.fields,
    ...(thinking ? profile.thinkingOn : profile.thinkingOff),
    ...fields,
  });
  return [Buffer.from(`${start.slice(0, -1)},"messages":[`), ...parts, Buffer.from(']}')];
}

function toJson(value: JsonObject): string {
  const json = JSON.stringify(value);
  // A surrogate is written as an escape only when it is alone.
  return json.includes('\\ud') ? JSON.stringify(wellFormed(value)) : json;
}

export function hasImages(message: Message): boolean {
  return message.role === 'user' && Boolean(message.images?.length);
}

/** Half a surrogate pair anywhere makes a server refuse the whole request. */
export function wellFormed<Value>(value: Value): Value {
  if (typeof value === 'string') return value.toWellFormed() as Value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(wellFormed) as Value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item)]),
  ) as Value;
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

function wireMessage(message: Message, profile: Profile, thinking: boolean): JsonObject {
  // Some servers refuse a message with no content.
  const content = message.text || '(empty)';
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content };
  if (message.role === 'assistant') {
    const calls = message.calls.map((call, index) => wireCall(call, index, profile));
    return {
      role: 'assistant',
      ...(calls.length > 0 ? { content: message.text || null, tool_calls: calls } : { content }),
      ...(thinking && profile.thinkingNeeds),
      // The session may have begun with another provider, whose fields this one would refuse.
      ...Object.fromEntries(
        Object.entries(message.echo ?? {}).filter(([key]) => profile.echoes.some((echo) => echo === key)),
      ),
    };
  }
  if (message.role === 'system' || !message.images?.length) return { role: message.role, content };
  const images = message.images.map(({ mime, base64 }) => ({
    type: 'image_url',
    image_url: { url: `data:${mime};base64,${base64}` },
  }));
  return { role: 'user', content: [{ type: 'text', text: content }, ...images] };
}

function wireCall(call: ModelCall, index: number, { unsignedCall }: Profile): JsonObject {
  return {
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
    // Only the first call of a batch is signed.
    ...(unsignedCall && (call.echo ?? (index === 0 && unsignedCall))),
  };
}

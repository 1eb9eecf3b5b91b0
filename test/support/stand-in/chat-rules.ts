import type { Received } from './script.ts';

// What the real chat servers refuse. Written from their documented behaviour, and never from Belay's own profiles.

export type Provider =
  'deepseek' | 'openai' | 'openrouter' | 'anthropic' | 'gemini' | 'llamacpp' | 'ollama' | 'lmstudio' | 'vllm' | 'other';

type Body = Received['body'];
type Rule = (body: Body) => string | false | undefined;

const forces = (body: Body) => body.tool_choice === 'required' || typeof body.tool_choice === 'object';
const assistants = (body: Body): Body[] => body.messages.filter((message: Body) => message.role === 'assistant');
const unknownKey = (object: object, known: string) =>
  Object.keys(object).find((key) => !known.split(' ').includes(key));

export const hasImage = (message: Body) =>
  Array.isArray(message.content) && message.content.some((part: Body) => part.type === 'image_url');

export const deepseekThinks = (body: Body) =>
  body.thinking ? body.thinking.type !== 'disabled' : body.reasoning_effort !== 'none';

function pairing({ messages }: Body) {
  const unanswered =
    "An assistant message with 'tool_calls' must be followed by a tool message for each 'tool_call_id'";
  let open = new Set<string>();
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id)) return "A message with role 'tool' must answer a preceding 'tool_calls'";
      continue;
    }
    if (open.size > 0) return unanswered;
    if (message.tool_calls?.length === 0) return "Invalid 'tool_calls': empty array";
    if (!message.tool_calls && !message.content) return `Invalid ${message.role} message: content must be set`;
    open = new Set(message.tool_calls?.map((call: Body) => call.id));
    if (open.size < (message.tool_calls?.length ?? 0)) return "Duplicate value for 'tool_call_id'";
  }
  return open.size > 0 && unanswered;
}

function functions({ tools, tool_choice: choice, messages }: Body) {
  if (tools?.length === 0) return "Invalid 'tools': empty array";
  if (choice && !tools) return "'tool_choice' is only allowed when 'tools' are specified";
  const names: string[] = tools?.map((tool: Body) => tool.function.name) ?? [];
  const called = messages.flatMap((message: Body) => message.tool_calls ?? []).map((call: Body) => call.function.name);
  const bad = [...names, ...called].find((name) => !/^[\w-]{1,64}$/.test(name));
  if (bad !== undefined) return `Invalid function name '${bad}': it does not match '^[a-zA-Z0-9_-]{1,64}$'`;
  if (new Set(names).size < names.length) return 'Tool names must be unique';
  if (tools?.some((tool: Body) => tool.function.parameters.type !== 'object')) {
    return "Invalid schema for function: it must be a JSON Schema of type 'object'";
  }
  return typeof choice === 'object' && !names.includes(choice.function.name) && "'tool_choice' names no given tool";
}

const everywhere: Rule[] = [
  (body) => (typeof body.model !== 'string' || !body.messages?.length) && "'model' and 'messages' are required",
  (body) => body.stream_options && !body.stream && "'stream_options' needs 'stream: true'",
  (body) => body.messages.some((m: Body) => m.role !== 'user' && hasImage(m)) && 'Only user messages may hold images',
  pairing,
  functions,
];

const particular: Partial<Record<Provider, Rule[]>> = {
  deepseek: [
    (body) => deepseekThinks(body) && forces(body) && 'Thinking mode does not support this tool_choice',
    (body) =>
      deepseekThinks(body) &&
      body.tools &&
      assistants(body).some((message) => typeof message.reasoning_content !== 'string') &&
      'The reasoning_content in the thinking mode must be passed back to the API',
    (body) => body.response_format?.type === 'json_schema' && 'This response_format type is unavailable now',
  ],
  openai: [
    (body) => 'max_tokens' in body && "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead",
    (body) => {
      const known = 'model messages tools tool_choice stream stream_options max_completion_tokens response_format';
      const key =
        unknownKey(body, /^gpt-4/.test(body.model) ? known : `${known} reasoning_effort`) ??
        body.messages.map((m: Body) => unknownKey(m, 'role content tool_calls tool_call_id')).find(Boolean);
      return key && `Unrecognized request argument supplied: ${key}`;
    },
    (body) =>
      /^gpt-(5\.6|6-sol)/.test(body.model) &&
      body.tools &&
      body.reasoning_effort !== 'none' &&
      "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'",
  ],
  openrouter: [(body) => /claude/.test(body.model) && forces(body) && 'tool_choice is not supported for this model'],
  anthropic: [(body) => forces(body) && 'tool_choice: type "tool" and "any" are not supported for this model'],
  gemini: [
    (body) =>
      assistants(body).some((m) => m.tool_calls && !m.tool_calls[0].extra_content?.google?.thought_signature) &&
      'Function call is missing a thought_signature in functionCall parts',
  ],
  lmstudio: [(body) => typeof body.tool_choice === 'object' && "Invalid tool_choice type: 'object'"],
};

export function chatRefusal(provider: Provider, body: Body) {
  for (const rule of [...everywhere, ...(particular[provider] ?? [])]) {
    const refusal = rule(body);
    if (refusal) return refusal;
  }
  return undefined;
}

export function errorBody(provider: Provider, message: string, details = {}) {
  if (provider === 'lmstudio') return { error: message };
  const body = { error: { message, type: 'invalid_request_error', ...details } };
  return provider === 'gemini' ? [body] : body;
}

export function overflowBody(provider: Provider, tokens: number, window: number) {
  if (provider === 'llamacpp') {
    const details = { type: 'exceed_context_size_error', n_prompt_tokens: tokens, n_ctx: window };
    return errorBody(provider, 'the request exceeds the available context size, try increasing it', details);
  }
  const wording: Partial<Record<Provider, string>> = {
    anthropic: `prompt is too long: ${tokens} tokens > ${window} maximum`,
    gemini: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
    lmstudio: `Trying to keep the first ${tokens} tokens when context the overflows. However, the model is loaded with context length of only ${window} tokens, which is not enough.`,
  };
  const usual = `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`;
  return errorBody(provider, wording[provider] ?? usual);
}

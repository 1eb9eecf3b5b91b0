import { type Rule, unknownKey } from '../format.ts';
import { blocksOf, forcesCall, type Json, versionOf } from '../prompt.ts';
import type { Provider } from '../providers.ts';
import { fail } from '../script.ts';

// What the real chat servers refuse. Written from their documented behaviour, and never from Belay's own profiles.

const assistants = (body: Json): Json[] => body.messages.filter((message: Json) => message.role === 'assistant');
const unknownInMessages = (body: Json, known: string): string | undefined =>
  body.messages.map((message: Json) => unknownKey(message, known)).find(Boolean);

function wellFormed(message: Json) {
  const ids = message.tool_calls?.map((call: Json) => call.id);
  if (ids?.length === 0) return "Invalid 'tool_calls': empty array";
  if (ids && new Set(ids).size < ids.length) return "Duplicate value for 'tool_call_id'";
  return message.role !== 'tool' && !ids && !message.content && `Invalid ${message.role} message: content must be set`;
}

const everywhere: Rule[] = [
  ({ body }) => (typeof body.model !== 'string' || !body.messages?.length) && "'model' and 'messages' are required",
  ({ body }) => body.stream_options && !body.stream && "'stream_options' needs 'stream: true'",
  ({ prompt }) =>
    prompt.messages.some((message) => message.role !== 'user' && blocksOf([message], 'image').length > 0) &&
    'Only user messages may hold images',
  ({ body }) => body.messages.map(wellFormed).find(Boolean),
  ({ body }) => body.tools?.length === 0 && "Invalid 'tools': empty array",
  ({ body }) => body.tool_choice && !body.tools && "'tool_choice' is only allowed when 'tools' are specified",
];

/** The largest new models, such as `gpt-6.1-sol`, cannot be told not to think, in either of OpenAI's formats. */
export const openAiEffort: Rule = ({ prompt: { model, effort } }) =>
  effort === 'none' &&
  /^gpt-6(-astra|\.[1-9]-(sol|astra))/.test(model) &&
  `Unsupported value: 'none' is not supported with the '${model}' model.`;

const openAi: Rule[] = [
  ({ body }) =>
    'max_tokens' in body &&
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  ({ body }) => {
    const known = `model messages tools tool_choice parallel_tool_calls stream stream_options max_completion_tokens
      response_format store prompt_cache_key ${/^gpt-4/.test(body.model) ? 'temperature' : 'reasoning_effort'}`;
    const key = unknownKey(body, known) ?? unknownInMessages(body, 'role content tool_calls tool_call_id');
    return key && `Unrecognized request argument supplied: ${key}`;
  },
  ({ prompt }) =>
    blocksOf(prompt.messages, 'call').some(({ id }) => id.length > 40) &&
    "Invalid 'tool_calls[0].id': string too long. Expected a string with maximum length 40.",
  openAiEffort,
  ({ prompt: { model, tools, thinking } }) =>
    versionOf(model, 'gpt') >= 5.4 &&
    tools.length > 0 &&
    thinking &&
    `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
];

const mistral: Rule[] = [
  ({ body }) => {
    const known = `model messages tools tool_choice parallel_tool_calls stream max_tokens temperature top_p stop
      response_format reasoning_effort prompt_mode prompt_cache_key`;
    const key = unknownKey(body, known) ?? unknownInMessages(body, 'role content tool_calls tool_call_id name prefix');
    const detail = [{ type: 'extra_forbidden', loc: ['body', key], msg: 'Extra inputs are not permitted' }];
    return key && fail(422, { object: 'error', message: { detail }, type: 'invalid_request_error' });
  },
  ({ prompt }) => {
    const bad = blocksOf(prompt.messages, 'call').find(({ id }) => !/^[a-zA-Z0-9]{9}$/.test(id));
    return bad && `Tool call id was ${bad.id} but must be a-z, A-Z, 0-9, with a length of 9.`;
  },
  ({ prompt: { messages } }) => {
    const steps = messages.slice(1).map(({ role }, index) => `'${role}' after role '${messages[index]?.role}'`);
    const bad = steps.find((step) => /^'(user|system)'.*'tool'$|^'system'.*'assistant'$/.test(step));
    return bad && `Unexpected role ${bad}`;
  },
  ({ prompt }) =>
    prompt.messages.at(-1)?.role === 'assistant' &&
    'Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant',
];

const particular: Partial<Record<Provider, Rule[]>> = {
  deepseek: [
    ({ prompt }) => prompt.thinking && forcesCall(prompt) && 'Thinking mode does not support this tool_choice',
    ({ body, prompt }) =>
      prompt.thinking &&
      body.tools &&
      assistants(body).some((message) => typeof message.reasoning_content !== 'string') &&
      'The reasoning_content in the thinking mode must be passed back to the API',
    ({ body }) => body.response_format?.type === 'json_schema' && 'This response_format type is unavailable now',
  ],
  openai: openAi,
  azure: openAi,
  openrouter: [
    ({ prompt }) => /claude/.test(prompt.model) && forcesCall(prompt) && 'tool_choice is not supported for this model',
  ],
  anthropic: [
    ({ prompt }) => forcesCall(prompt) && 'tool_choice: type "tool" and "any" are not supported for this model',
  ],
  gemini: [
    ({ body }) =>
      assistants(body).some((m) => m.tool_calls && !m.tool_calls[0].extra_content?.google?.thought_signature) &&
      'Function call is missing a thought_signature in functionCall parts',
  ],
  lmstudio: [({ body }) => typeof body.tool_choice === 'object' && "Invalid tool_choice type: 'object'"],
  groq: [
    ({ body }) => {
      const known = `model messages tools tool_choice parallel_tool_calls stream stream_options max_tokens temperature
        max_completion_tokens response_format reasoning_effort reasoning_format include_reasoning`;
      const key =
        unknownKey(body, known) ?? unknownInMessages(body, 'role content tool_calls tool_call_id name reasoning');
      return key && `property '${key}' is unsupported`;
    },
    ({ prompt: { model, effort = 'low' } }) =>
      /gpt-oss/.test(model) &&
      !['low', 'medium', 'high'].includes(effort) &&
      '`reasoning_effort` must be one of `low`, `medium`, or `high`',
  ],
  mistral,
  xai: [
    ({ prompt: { model, effort } }) =>
      effort && /^grok-(4$|4-|code)/.test(model) && `Model ${model} does not support parameter reasoningEffort.`,
  ],
  moonshot: [
    ({ prompt }) =>
      prompt.thinking && forcesCall(prompt) && "tool_choice 'required' is incompatible with thinking enabled",
    ({ body, prompt }) => {
      const index = body.messages.findIndex((m: Json) => m.tool_calls && typeof m.reasoning_content !== 'string');
      return (
        prompt.thinking &&
        index >= 0 &&
        `thinking is enabled but reasoning_content is missing in assistant tool call message at index ${index}`
      );
    },
  ],
  zai: [({ prompt }) => prompt.toolChoice !== 'auto' && 'Invalid API parameter, please check the documentation.'],
  qwen: [
    ({ prompt }) =>
      prompt.thinking &&
      forcesCall(prompt) &&
      '<400> InternalError.Algo.InvalidParameter: The tool_choice parameter does not support being set to required or object in thinking mode',
  ],
};

export const chatRules: Rule = (request, provider) =>
  [...everywhere, ...(particular[provider] ?? [])]
    .values()
    .map((rule) => rule(request, provider))
    .find(Boolean);

import type { Wording } from '../format.ts';
import type { Provider } from '../providers.ts';
import { fail } from '../script.ts';

export function chatError(status: number, message: string, provider: Provider, details = {}) {
  const error = { message, type: 'invalid_request_error', ...details };
  const bodies: Partial<Record<Provider, unknown>> = {
    lmstudio: { error: message },
    gemini: [{ error }],
    mistral: status === 401 ? { detail: 'Unauthorized' } : { object: 'error', param: null, code: null, ...error },
    xai: { code: 'Client specified an invalid argument', error: message },
    zai: { error: { code: status === 401 ? '1000' : '1210', message, ...details } },
  };
  return fail(status, bodies[provider] ?? { error });
}

function overflow(provider: Provider, tokens: number, window: number) {
  const usual = `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`;
  const wordings: Partial<Record<Provider, [message: string, details?: object]>> = {
    llamacpp: [
      'the request exceeds the available context size, try increasing it',
      { type: 'exceed_context_size_error', n_prompt_tokens: tokens, n_ctx: window },
    ],
    anthropic: [`prompt is too long: ${tokens} tokens > ${window} maximum`],
    gemini: [`The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`],
    lmstudio: [
      `Trying to keep the first ${tokens} tokens when context the overflows. However, the model is loaded with context length of only ${window} tokens, which is not enough.`,
    ],
    groq: ['Please reduce the length of the messages or completion.', { code: 'context_length_exceeded' }],
    mistral: [
      `Prompt contains ${tokens} tokens and 0 draft tokens, too large for model with ${window} maximum context length`,
    ],
    xai: [`This model's maximum prompt length is ${window} but the request contains ${tokens} tokens.`],
    moonshot: [`Invalid request: Your request exceeded model token limit: ${window} (requested: ${tokens})`],
    zai: ['Prompt exceeds max length', { code: '1261' }],
    qwen: [
      `<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, ${window}]`,
      { code: 'invalid_parameter_error' },
    ],
  };
  const [message, details] = wordings[provider] ?? [usual];
  return chatError(400, message, provider, details);
}

export const chatWording = (provider: Provider): Wording => ({
  orphanResult: () => "A message with role 'tool' must answer a preceding 'tool_calls'",
  unansweredCall: () =>
    provider === 'mistral'
      ? 'Not the same number of function calls and responses'
      : "An assistant message with 'tool_calls' must be followed by a tool message for each 'tool_call_id'",
  toolName: (name) => `Invalid function name '${name}': it does not match '^[a-zA-Z0-9_-]{1,64}$'`,
  brokenImage: chatError(400, 'You uploaded an unsupported image. Please make sure your image is valid.', provider, {
    code: 'image_parse_error',
  }),
  overflow: (tokens, window) => overflow(provider, tokens, window),
  unknownModel: (model) =>
    chatError(404, `The model \`${model}\` does not exist or you do not have access to it.`, provider, {
      code: 'model_not_found',
    }),
});

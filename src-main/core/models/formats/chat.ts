import { APIError, OpenAI } from 'openai';
import { isObject, parseJson } from '../../platform/json.ts';
import { rootOf } from '../transport/endpoint.ts';
import { noTimeoutMs, placeholderKey } from '../transport/exchange.ts';
import { malformed } from '../transport/failures.ts';
import { refusalInBody } from '../transport/refusals.ts';
import { readChatReply } from './chat-reply.ts';
import { chatRequest } from './chat-request.ts';
import type { Format, Reply } from './reply.ts';

/** Chat completions. The SDK sends and decodes. The pieces are put together here, because servers bend the format. */
export const chat: Format = {
  body: async (wire, prompt) => JSON.stringify(chatRequest(wire, prompt)),

  async send(config, prompt, { fetch }, listener): Promise<Reply> {
    const client = new OpenAI({
      baseURL: rootOf(config),
      apiKey: placeholderKey,
      fetch,
      maxRetries: 0,
      timeout: noTimeoutMs,
      logLevel: 'off',
    });
    const body = chatRequest(config.wire, prompt) as unknown as OpenAI.ChatCompletionCreateParamsStreaming;
    const request = client.chat.completions.create(body);
    const response = await request.asResponse();
    if (!response.headers.get('content-type')?.includes('event-stream')) {
      // Errors, and the replies of servers that do not stream, come whole.
      const [whole] = [parseJson(await response.text())].flat();
      if (isObject(whole) && ('choices' in whole || 'error' in whole)) return readChatReply(config, [whole], listener);
      throw malformed(config, 'it is not a chat completion');
    }
    try {
      return await readChatReply(config, await request, listener);
    } catch (error) {
      if (error instanceof APIError) throw refusalInBody(config, error.error);
      throw error instanceof SyntaxError ? malformed(config, 'an event in it is not JSON') : error;
    }
  },
};

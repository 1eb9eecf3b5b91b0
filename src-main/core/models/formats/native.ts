import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { Wire } from '#shared/events/index.ts';
import { profileFor } from '../profiles.ts';
import { rootOf } from '../transport/endpoint.ts';
import { type Line, placeholderKey } from '../transport/exchange.ts';
import { malformed } from '../transport/failures.ts';
import { failureOf, readNativeReply } from './native-reply.ts';
import { nativeRequest } from './native-request.ts';
import type { Format, Reply } from './reply.ts';

/** Messages, Responses and Gemini, which the AI SDK's providers speak behind one interface. */
export const native: Format = {
  async body(wire, prompt): Promise<string> {
    // The library shows a body only by sending it, so it is given a `fetch` that keeps it and sends nothing.
    let body: string | undefined;
    const model = await modelFor(wire, 'https://unsent.invalid', (_url, init) => {
      body = String(init?.body);
      return Promise.reject(new Error('Not sent'));
    });
    const [attempt] = await Promise.allSettled([model.doStream(nativeRequest(wire, prompt))]);
    if (body === undefined) throw attempt.status === 'rejected' ? attempt.reason : new Error('Nothing was built.');
    return body;
  },

  async send(config, prompt, line, listener): Promise<Reply> {
    const model = await modelFor(config.wire, rootOf(config), async (url, init) => {
      const response = await line.fetch(url, init);
      // Bedrock's type is "application/vnd.amazon.eventstream".
      if (/event-?stream/.test(response.headers.get('content-type') ?? '')) return response;
      throw malformed(config, 'it is not a stream of events');
    });
    try {
      const { stream } = await model.doStream(nativeRequest(config.wire, prompt));
      return await readNativeReply(stream, line, listener);
    } catch (error) {
      throw failureOf(config, error);
    }
  },
};

/** With an address and a key given, the libraries read nothing from the environment. */
async function modelFor(wire: Wire, baseURL: string, fetch: Line['fetch']): Promise<LanguageModelV4> {
  const settings = { baseURL, apiKey: placeholderKey, fetch };
  const { cloud } = profileFor(wire);
  if (wire.api === 'responses') return (await import('@ai-sdk/openai')).createOpenAI(settings).responses(wire.model);
  if (wire.api === 'gemini') {
    // Under this name the library leaves out the fields that Vertex refuses.
    const name = cloud === 'vertex' ? 'google.vertex.chat' : undefined;
    return (await import('@ai-sdk/google')).createGoogle({ ...settings, name })(wire.model);
  }
  if (cloud !== 'bedrock') return (await import('@ai-sdk/anthropic')).createAnthropic(settings)(wire.model);
  return (await import('@ai-sdk/amazon-bedrock/anthropic')).createAmazonBedrockAnthropic(settings)(wire.model);
}

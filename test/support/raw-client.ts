import { onTestFinished } from 'vitest';
import { GENERATOR_KEY, type StandInOptions, say, startStandIn } from './stand-in/index.ts';

// Talks to a stand-in with bodies written by hand, so that its own behaviour can be tested without Belay.

export const bearer = { authorization: `Bearer ${GENERATOR_KEY}` };
export const anthropicKey = { 'x-api-key': GENERATOR_KEY, 'anthropic-version': '2023-06-01' };
export const googleKey = { 'x-goog-api-key': GENERATOR_KEY };

export async function rawClient(options: StandInOptions = {}) {
  const server = await startStandIn({ replies: () => say('Done.'), ...options });
  onTestFinished(server.close);
  /** A GET when there is no body. `events` are those of a server-sent stream. */
  async function send(path: string, headers: Record<string, string>, body?: object) {
    const response = await fetch(server.url + path, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const events = [...text.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data));
    return { status: response.status, text, events, request: server.requests.at(-1) };
  }
  return send;
}

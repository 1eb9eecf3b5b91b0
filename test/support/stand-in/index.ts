import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { chatRefusal, errorBody, hasImage, overflowBody, type Provider } from './chat-rules.ts';
import { argumentText, asOffered, streamReply } from './chat-stream.ts';
import { jevError, jevRefusal, jevReply } from './jev.ts';
import { prefixCache, promptParts, tokensIn } from './prefix-cache.ts';
import { fail, type Received, type Reply, type Route, type RouterRequest, type Script } from './script.ts';

export type { Provider } from './chat-rules.ts';
export * from './script.ts';

export interface StandInOptions {
  provider?: Provider;
  replies?: Script<Received, Reply>;
  routes?: Script<RouterRequest, Route>;
  /** A longer prompt gets the provider's overflow error, or from Ollama a silent cut. A token is four bytes. */
  windowTokens?: number;
  /** False refuses images. */
  vision?: boolean;
  /** Says this often that it is still at work, so that Belay waits for a script however slow. */
  processingEveryMs?: number;
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

export const GENERATOR_KEY = 'sk-stand-in-0123456789abcdef';
export const ROUTER_KEY = 'apikey_stand_in_0123456789abcdef';

/** The services that need a key. */
const hostedModels: Partial<Record<Provider, string>> = {
  deepseek: 'deepseek-flash',
  openai: 'gpt-6-sol',
  openrouter: 'anthropic/claude-sonnet-5.5',
  anthropic: 'claude-sonnet-5-5',
  gemini: 'gemini-3.8-flash',
};

function player<Request, Answer>(script: Script<Request, Answer>) {
  let index = 0;
  return async (request: Request) => (Array.isArray(script) ? script[index++] : script(request, index++));
}

/** `JSON.stringify` writes a surrogate as an escape only when it is alone. */
const hasLoneSurrogate = (raw: string) => /(?<!\\)(\\\\)*\\ud[89a-f]/.test(raw);

/** The generator and the router on one loopback port. It plays a script and refuses what the real services refuse. */
export async function startStandIn(options: StandInOptions = {}) {
  const { provider = 'deepseek', windowTokens = Number.POSITIVE_INFINITY, vision = true } = options;
  const model = hostedModels[provider] ?? 'local-model';
  const requests: Received[] = [];
  const routerRequests: RouterRequest[] = [];
  const nextReply = player(options.replies ?? []);
  const nextRoute = player(options.routes ?? []);
  const cachedTokens = prefixCache(provider);
  const refuse = (status: number, message: string) => fail(status, errorBody(provider, message));

  function rejected(request: Received, reply: Reply) {
    request.rejected = JSON.stringify(reply.http?.body);
    return reply;
  }

  async function chat(request: Received) {
    requests.push(request);
    const { body } = request;
    const refusal =
      chatRefusal(provider, body) ??
      (hasLoneSurrogate(request.raw) && 'Failed to parse the request body as JSON: lone surrogate in hex escape');
    if (refusal) return rejected(request, refuse(400, refusal));
    if (!vision && body.messages.some(hasImage)) return rejected(request, refuse(400, 'Image input is not supported'));

    const parts = promptParts(provider, body);
    const size = () => parts.reduce((sum, part) => sum + part.tokens, 0);
    while (provider === 'ollama' && size() > windowTokens && parts.length > 3) parts.splice(2, 1);
    if (provider !== 'ollama' && size() > windowTokens) {
      return rejected(request, fail(400, overflowBody(provider, size(), windowTokens)));
    }

    const scripted = await nextReply(request);
    if (!scripted) return refuse(400, "The stand-in's script has no more replies");
    const reply = asOffered(scripted, body);
    if (reply.http) return reply;
    const output = tokensIn([reply.reasoning, reply.text, ...(reply.calls ?? []).map(argumentText)].join(''));
    request.tokens = { input: Math.min(size(), windowTokens), cached: cachedTokens(parts), output };
    return reply;
  }

  async function route(received: Received) {
    const [question] = Object.values<{ criteria?: object }>(received.body.questions ?? {});
    const request = { ...received, labels: Object.keys(question?.criteria ?? {}) };
    routerRequests.push(request);
    const refusal = hasLoneSurrogate(request.raw) ? jevError('The body is not valid UTF-8') : jevRefusal(request);
    if (refusal) return rejected(request, refusal);
    const scripted = await nextRoute(request);
    if (scripted) return jevReply(request, scripted);
    return jevError(`The stand-in's script has no more routes. The labels are: ${request.labels.join(', ')}`);
  }

  async function answer({ method, url = '' }: IncomingMessage, request: Received) {
    const { authorization, 'content-encoding': encoding } = request.headers;
    if (encoding) return refuse(415, `Unsupported content encoding ${encoding}`);
    const forRouter = url === '/v1/systemone' || (url === '/v1/models' && authorization === `Bearer ${ROUTER_KEY}`);
    if (forRouter ? authorization !== `Bearer ${ROUTER_KEY}` : provider in hostedModels && !hasKey(request)) {
      return forRouter ? fail(401, { detail: 'Invalid API key' }) : refuse(401, 'Authentication failed: invalid key');
    }
    if (method === 'GET' && /^(\/v1)?\/models$/.test(url)) {
      return fail(200, forRouter ? { models: [{ name: 'jev-latest' }] } : { object: 'list', data: [{ id: model }] });
    }
    if (!forRouter && !/^(\/v1)?\/chat\/completions$/.test(url)) return refuse(404, `No such path: ${url}`);
    request.body = JSON.parse(request.raw);
    return forRouter ? route(request) : chat(request);
  }

  const hasKey = (request: Received) => request.headers.authorization === `Bearer ${GENERATOR_KEY}`;

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const request: Received = { body: undefined, raw: await text(incoming), headers: incoming.headers };
    const every = options.processingEveryMs;
    const working = every && setInterval(() => response.writeProcessing(), every).unref();
    const reply = await answer(incoming, request).catch((error) => refuse(400, `The stand-in failed: ${error.stack}`));
    clearInterval(working);
    if (response.destroyed) return;
    if (reply.http) {
      const { status, body, headers } = reply.http;
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(typeof body === 'string' ? body : JSON.stringify(body));
    } else if (incoming.url !== '/v1/systemone') streamReply(response, provider, request, reply);
    else if (reply.fault !== 'hang') response.destroy();
  }

  // `serve` fails only when the client goes away in the middle of its request.
  const server = createServer((incoming, response) => serve(incoming, response).catch(() => response.destroy()));
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = { LLM_BASE_URL: `${url}/v1`, LLM_API_KEY: GENERATOR_KEY, LLM_PROVIDER: provider, LLM_MODEL: model };
  return {
    url,
    /** The environment for direct mode. */
    env,
    routedEnv: { ...env, TYPESAFE_BASE_URL: url, TYPESAFE_API_KEY: ROUTER_KEY },
    requests,
    routerRequests,
    connections: () => connections,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { isLeftOutFor, selectByScript } from '../systems.ts';
import type { Format } from './format.ts';
import { hasLoneSurrogate, type Limits, scriptedModel } from './generator.ts';
import { jevError, jevRefusal, jevReply } from './jev.ts';
import { aboutModels } from './model-lists.ts';
import { ownFormat, targetOf } from './paths.ts';
import { apiName, basePath, GENERATOR_KEY, needsKey, type Provider, ROUTER_KEY, usualModel } from './providers.ts';
import {
  fail,
  type GeneratorRequest,
  type Received,
  type Reply,
  type Route,
  type RouterRequest,
  type Script,
} from './script.ts';
import { play, type Stream } from './stream.ts';

export { blocksOf, textOf } from './prompt.ts';
export { GENERATOR_KEY, type Provider, ROUTER_KEY } from './providers.ts';
export * from './script.ts';

export interface StandInOptions extends Limits {
  /** Whose quirks chat completions has, and what `env` names. The format follows the path of each request. */
  provider?: Provider;
  replies?: Script<GeneratorRequest, Reply>;
  routes?: Script<RouterRequest, Route>;
  /** Says this often that it is still at work, so that Belay waits for a script however slow. */
  processingEveryMs?: number;
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

function player<Request, Answer>(script: Script<Request, Answer>) {
  let index = 0;
  return async (request: Request) => {
    const answer = await (Array.isArray(script) ? script[index++] : script(request, index++));
    return isLeftOutFor(answer) ? undefined : answer;
  };
}

/** The generator and the router on one loopback port. It plays a script and refuses what the real services refuse. */
export async function startStandIn(options: StandInOptions = {}) {
  selectByScript(options.replies);
  const { provider = 'deepseek', windowTokens = Number.POSITIVE_INFINITY, models = [usualModel(provider)] } = options;
  const requests: GeneratorRequest[] = [];
  const routerRequests: RouterRequest[] = [];
  const generate = scriptedModel(options, player(options.replies ?? []));
  const nextRoute = player(options.routes ?? []);
  const refuse = (status: number, message: string) => ownFormat(provider).error(status, message, provider);
  let loaded = false;

  function keyRefusal(request: Received, format: Format, service: Provider) {
    const refusal = needsKey(service) && format.keyRefusal(request, service);
    return typeof refusal === 'string' ? format.error(400, refusal, service) : refusal;
  }

  async function route(received: Received) {
    const body = JSON.parse(received.raw);
    const [question] = Object.values<{ criteria?: object }>(body.questions ?? {});
    const request: RouterRequest = { ...received, body, labels: Object.keys(question?.criteria ?? {}) };
    routerRequests.push(request);
    const refusal = hasLoneSurrogate(request.raw) ? jevError('The body is not valid UTF-8') : jevRefusal(request);
    if (refusal) {
      request.rejected = JSON.stringify(refusal.http?.body);
      return refusal;
    }
    const scripted = await nextRoute(request);
    if (scripted) return jevReply(request, scripted);
    return jevError(`The stand-in's script has no more routes. The labels are: ${request.labels.join(', ')}`);
  }

  async function answer(method: string, received: Received): Promise<Reply & { stream?: Stream }> {
    const { path, headers } = received;
    if (headers['content-encoding']) return refuse(415, `Unsupported content encoding ${headers['content-encoding']}`);
    const hasRouterKey = headers.authorization === `Bearer ${ROUTER_KEY}`;
    if (path === '/v1/systemone') return hasRouterKey ? route(received) : fail(401, { detail: 'Invalid API key' });
    if (path === '/v1/models' && hasRouterKey) return fail(200, { models: [{ name: 'jev-latest' }] });

    const target = targetOf(path, provider);
    loaded ||= Boolean(target) || path === '/api/generate';
    if (!target) {
      const about = aboutModels(method, received, { provider, models, windowTokens, loaded });
      if (!about) return refuse(404, `No such path: ${path}`);
      return keyRefusal(received, about[0], provider) || fail(200, about[1]);
    }
    const badKey = keyRefusal(received, target.format, target.provider);
    if (badKey) return badKey;
    received.body = JSON.parse(received.raw);
    const request = { ...received, prompt: target.format.read(received, target.provider, target.model) };
    requests.push(request);
    const reply = await generate(request, target);
    return reply.http ? reply : { ...reply, stream: target.format.stream(request, reply, target.provider) };
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const { method = '', url: path = '', headers } = incoming;
    const request: Received = { path, body: undefined, raw: await text(incoming), headers };
    const every = options.processingEveryMs;
    const working = every && setInterval(() => response.writeProcessing(), every).unref();
    const reply: Awaited<ReturnType<typeof answer>> = await answer(method, request).catch((error) =>
      refuse(400, `The stand-in failed: ${error.stack}`),
    );
    clearInterval(working);
    if (response.destroyed) return;
    if (reply.http) {
      const { status, body, headers } = reply.http;
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(typeof body === 'string' ? body : JSON.stringify(body));
    } else if (reply.stream) play(response, reply.stream, reply.fault);
    else if (reply.fault !== 'hang') response.destroy();
  }

  // `serve` fails only when the client goes away in the middle of its request.
  const server = createServer((incoming, response) => serve(incoming, response).catch(() => response.destroy()));
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    LLM_BASE_URL: url + basePath(provider),
    LLM_API_KEY: GENERATOR_KEY,
    LLM_PROVIDER: provider,
    LLM_API: apiName(provider),
    LLM_MODEL: models[0],
  };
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

import type { Wire } from '#shared/events/index.ts';
import type { Api } from '#shared/model-settings.ts';
import type { Service } from '../config/config.ts';
import { profileFor } from '../profiles.ts';

const keyHeaderOf: Record<Api, string> = {
  chat: 'authorization',
  responses: 'authorization',
  messages: 'x-api-key',
  gemini: 'x-goog-api-key',
};
/** What people paste after the root: /chat/completions, /responses, /models/gemini-4:generateContent, a slash. */
const endpointPath = /(\/(chat\/completions|responses|messages|systemone|models\/[^/]+:\w+))?\/*$/;

export function apiOf({ wire }: Service & { wire?: Wire }): Api {
  return wire?.api ?? 'chat';
}

/** The address under which the service's paths lie. People give one with or without its version, or a whole path. */
export function rootOf(service: Service): string {
  const { origin, pathname } = new URL(service.baseUrl);
  const path = pathname.replace(endpointPath, '');
  const versioned = /\/v\d\w*$/.test(path) ? path : `${path}/v1`;
  if (service.role === 'router') return origin + versioned;
  const api = apiOf(service);
  const own = profileFor(service).root?.(path, api);
  if (own !== undefined) return origin + own;
  if (api === 'messages') return origin + versioned;
  return origin + (path || (api === 'gemini' ? '/v1beta' : '/v1'));
}

/** The addresses that turned out to need `/v1`. */
const underV1 = new Set<string>();

/** A compatible server's paths may lie right under its address or under `/v1`, and only asking tells which. */
export async function atEitherRoot(
  service: Service,
  url: URL,
  send: (url: URL) => Promise<Response>,
): Promise<Response> {
  const root = rootOf(service);
  if (apiOf(service) !== 'chat' || /\/v\d|\/deployments\//.test(new URL(root).pathname)) return send(url);
  const versioned = new URL(url.href.replace(root, () => `${root}/v1`));
  if (underV1.has(root)) return send(versioned);
  const first = await send(url);
  if (!(await isWrongPath(first))) return first;
  const second = await send(versioned);
  if (await isWrongPath(second)) return first;
  if (second.ok) underV1.add(root);
  return second;
}

/** A gateway may answer an unknown path with its own web page. A 404 that speaks of a model came from the API. */
async function isWrongPath(response: Response): Promise<boolean> {
  if (response.ok) return /html/.test(response.headers.get('content-type') ?? '');
  return [404, 405].includes(response.status) && !/\bmodel\b/i.test(await response.clone().text());
}

/** `url` with the query of the service's address, which some gateways need on every request. */
export function withQuery({ baseUrl }: Service, url: string): URL {
  const whole = new URL(url);
  for (const [name, value] of new URL(baseUrl).searchParams) {
    // Azure's dated versions belong to its older paths.
    const outdated = name === 'api-version' && whole.pathname.startsWith('/openai/v1/');
    if (!outdated && !whole.searchParams.has(name)) whole.searchParams.set(name, value);
  }
  return whole;
}

export function keyHeaders(service: Service): Record<string, string> {
  const api = apiOf(service);
  const { apiKey, role } = service;
  const profile = role === 'generator' ? profileFor(service) : undefined;
  const name = profile?.keyHeader ?? keyHeaderOf[api];
  return {
    ...(api === 'messages' && { 'anthropic-version': '2023-06-01' }),
    ...(apiKey && { [name]: name === 'authorization' ? `Bearer ${apiKey}` : apiKey }),
  };
}

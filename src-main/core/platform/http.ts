import type { LookupFunction } from 'node:net';
import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { untilAborted } from './abort.ts';
import { loadAuthoritiesFor } from './certificates.ts';
import { tuneEngine } from './engine.ts';
import { proxyFor } from './http-proxy.ts';

/** An idle connection older than this may have been forgotten by the network, or slept through. */
const idleMs = 50_000;
const tickMs = 1000;
/** A timer that comes this late means that the machine slept. */
const sleptMs = 30_000;
const statusesWithoutBody = [204, 205, 304];

/** By proxy address. The empty one holds the direct connections. */
const pools = new Map<string, { dispatcher: Dispatcher; usedAt: number }>();

interface HttpInit extends RequestInit {
  /** Called for "102 Processing", by which a server says that it is at work on a slow answer. */
  onProcessing?(): void;
  /** Says where a direct connection goes. That connection is the request's own, and is never used again. */
  lookup?: LookupFunction;
}

/**
 * `fetch` for everything that Belay sends. It goes through the user's proxy, and has no time limit of its own. A
 * redirect is returned and not followed, so that a key reaches no other host.
 */
export async function httpFetch(
  address: string | URL,
  { signal, onProcessing, lookup, ...init }: HttpInit = {},
): Promise<Response> {
  const url = new URL(address);
  // A prompt is large, so text is sent as it is. `Request` encodes every other kind of body.
  const text = typeof init.body === 'string' ? init.body : undefined;
  const request = new Request(url, { ...init, body: text === undefined ? init.body : '' });
  const body = text ?? (request.body && Buffer.from(await request.arrayBuffer()));
  const dispatcher = await dispatcherFor(url, lookup);
  try {
    const sent = dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: request.method,
      headers: { 'user-agent': 'belay', ...Object.fromEntries(request.headers) },
      body,
      signal,
      reset: lookup && true,
      onInfo: () => onProcessing?.(),
    });
    // undici does not notice an abort while it connects, or waits for a proxy.
    const answer = await (signal ? untilAborted(sent, signal) : sent);
    if (!answer) throw signal?.reason;
    return toResponse(answer);
  } catch (cause) {
    signal?.throwIfAborted();
    throw new TypeError('fetch failed', { cause });
  }
}

function toResponse({ statusCode: status, headers, body }: Dispatcher.ResponseData): Response {
  const pairs = Object.entries(headers).flatMap(([name, values = []]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  if (!statusesWithoutBody.includes(status)) return new Response(Readable.toWeb(body), { status, headers: pairs });
  void body.dump();
  return new Response(null, { status, headers: pairs });
}

async function dispatcherFor(url: URL, lookup: LookupFunction | undefined): Promise<Dispatcher> {
  const [proxy, { Agent, ProxyAgent }] = await Promise.all([proxyFor(url), import('undici')]);
  await loadAuthoritiesFor(url.href, proxy);
  // undici parses HTTP with WebAssembly.
  if (pools.size === 0) tuneEngine();
  if (lookup && !proxy) return new Agent({ connect: { lookup } });
  const pool = pools.get(proxy);
  const fresh = pool && Date.now() - pool.usedAt <= idleMs;
  // Closing lets the requests that are under way finish.
  if (!fresh) void pool?.dispatcher.close();
  const options = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: idleMs, keepAliveMaxTimeout: idleMs };
  const dispatcher = fresh ? pool.dispatcher : proxy ? new ProxyAgent({ uri: proxy, ...options }) : new Agent(options);
  pools.set(proxy, { dispatcher, usedAt: Date.now() });
  return dispatcher;
}

export interface StallWatch {
  /** Says that something real has arrived. Bytes alone do not count, since they may be keep-alives. */
  progressed(): void;
  stop(): void;
}

/** Goes by the wall clock, because timers stand still while the machine sleeps. */
export function watchForStall(timeoutMs: number, onStall: (why: 'silent' | 'slept') => void): StallWatch {
  let progressAt = Date.now();
  let tickAt = progressAt;
  const timer = setInterval(
    () => {
      const now = Date.now();
      if (now - Math.max(tickAt, progressAt) > sleptMs) onStall('slept');
      else if (now - progressAt > timeoutMs) onStall('silent');
      tickAt = now;
    },
    Math.min(tickMs, timeoutMs),
  );
  return {
    progressed: () => {
      progressAt = Date.now();
    },
    stop: () => clearInterval(timer),
  };
}

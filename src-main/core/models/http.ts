import type { Agent, IncomingMessage } from 'node:http';
import { BelayError } from '#shared/errors.ts';
import type { Service } from './config.ts';
import { connectionFailure, interrupted, malformed, refusal, stalled } from './failures.ts';

// Global `fetch` costs 12 to 20 MB and up to 150 ms of processor time at first use, so requests go through node:http.
// It is taken with `getBuiltinModule` because importing it by name loads all of `fetch` too.

/** An idle connection older than this may have been forgotten by the network, or slept through. */
const idleMs = 50_000;
const tickMs = 1000;
/** A timer that comes this late means that the machine slept. */
const sleptMs = 30_000;
const maxReplyBytes = 128e6;

const pools = new Map<string, { agent: Agent; usedAt: number }>();

interface Exchange {
  /** The parts of a JSON text. Without them the request is a GET. */
  body?: Buffer[] | undefined;
  signal: AbortSignal;
}

export interface Answer {
  contentType: string;
  bytes: AsyncIterable<Buffer>;
  /** Says that something real has arrived. Bytes alone do not count, since they may be keep-alives. */
  progressed(): void;
}

/**
 * One request, whose successful answer is given to `read`. Every failure is a `BelayError`, and an abort throws the
 * signal's reason. Redirects are not followed, so the key reaches no other host.
 */
export async function exchange<Result>(
  service: Service,
  path: string,
  { body, signal }: Exchange,
  read: (answer: Answer) => Promise<Result>,
): Promise<Result> {
  const url = urlOf(service, path);
  const pool = await poolFor(service, url);
  signal.throwIfAborted();
  const request = transport(url).request(url, {
    method: body === undefined ? 'GET' : 'POST',
    agent: pool.agent,
    headers: {
      'user-agent': 'belay',
      ...(body && {
        'content-type': 'application/json',
        'content-length': body.reduce((sum, { length }) => sum + length, 0),
      }),
      ...(service.apiKey && { authorization: `Bearer ${service.apiKey}` }),
    },
  });
  const responded = new Promise<IncomingMessage>((resolve, reject) => {
    request.on('response', resolve).on('error', (error) => reject(connectionFailure(service, error)));
  });
  for (const part of body ?? []) request.write(part);
  request.end();

  let cancelled: unknown;
  // A proxy that does not answer leaves the request with no socket, and so with nothing to report its own end.
  const cancel = (reason: unknown): void => {
    cancelled ??= reason;
    request.destroy().emit('error', reason);
  };
  const abort = (): void => cancel(signal.reason);
  signal.addEventListener('abort', abort);
  const watchdog = watch(service, cancel);
  // "102 Processing" is how a server says that it is at work on a slow answer.
  request.on('information', watchdog.reset);

  try {
    const response = await responded;
    const { statusCode = 0, headers } = response;
    const answer = {
      contentType: headers['content-type'] ?? '',
      bytes: bytesOf(service, response),
      progressed: watchdog.reset,
    };
    if (statusCode >= 300) {
      const text = await textOf(answer);
      throw refusal(
        service,
        statusCode,
        headers.location ? `moved to ${headers.location}` : text,
        retryAfterMs(response),
      );
    }
    const result = await read(answer);
    if (cancelled) throw cancelled;
    await release(response);
    return result;
  } catch (error) {
    request.destroy();
    throw cancelled ?? error;
  } finally {
    watchdog.stop();
    signal.removeEventListener('abort', abort);
    pool.usedAt = Date.now();
  }
}

async function* bytesOf(service: Service, response: IncomingMessage): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of response.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > maxReplyBytes) break;
      yield chunk;
    }
  } catch (error) {
    throw connectionFailure(service, error);
  }
  if (size > maxReplyBytes) throw malformed(service, 'it does not end');
}

/** The address of one of the service's paths. People give a base with or without `/v1`, and some give a whole path. */
function urlOf({ role, baseUrl, provider }: Service, path: string): URL {
  const url = new URL(baseUrl);
  const base = url.pathname.replace(/(\/chat\/completions|\/systemone)?\/*$/, '');
  const needsVersion = role === 'router' ? !base.endsWith('/v1') : !base && !['deepseek', 'other'].includes(provider);
  url.pathname = `${base}${needsVersion ? '/v1' : ''}${path}`;
  return url;
}

export async function textOf({ bytes }: Answer): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of bytes) chunks.push(chunk);
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** Drains the rest of a response, so that its connection can serve the next request. */
async function release(response: IncomingMessage): Promise<void> {
  if (response.closed) return;
  const closed = new Promise((resolve) => response.resume().once('close', resolve));
  if (response.complete) await closed;
  // The last bytes are not waited for, since a server may hold the stream open.
  else setTimeout(() => response.complete || response.destroy(), tickMs).unref();
}

/** Goes by the wall clock, because timers stand still while the machine sleeps. */
function watch(service: Service, fail: (error: BelayError) => void): { reset(): void; stop(): void } {
  let progressAt = Date.now();
  let tickAt = progressAt;
  const timer = setInterval(
    () => {
      const now = Date.now();
      if (now - Math.max(tickAt, progressAt) > sleptMs) fail(interrupted(service, 'was lost while this machine slept'));
      else if (now - progressAt > service.timeoutMs) fail(stalled(service));
      tickAt = now;
    },
    Math.min(tickMs, service.timeoutMs),
  );
  return {
    reset: () => {
      progressAt = Date.now();
    },
    stop: () => clearInterval(timer),
  };
}

function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const after = headers['retry-after'] ?? '';
  const waits = [Number(headers['retry-after-ms']), Number(after || Number.NaN) * 1000, Date.parse(after) - Date.now()];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.round(wait));
}

function transport(url: URL): Pick<typeof import('node:http'), 'request' | 'Agent'> {
  return url.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
}

async function poolFor(service: Service, url: URL): Promise<{ agent: Agent; usedAt: number }> {
  const pool = pools.get(url.origin) ?? { agent: await newAgent(service, url), usedAt: Date.now() };
  pools.set(url.origin, pool);
  if (Date.now() - pool.usedAt > idleMs) {
    for (const socket of Object.values(pool.agent.freeSockets).flat()) socket?.destroy();
  }
  return pool;
}

async function newAgent(service: Service, url: URL): Promise<Agent> {
  const proxy = service.local ? '' : (await import('proxy-from-env')).getProxyForUrl(url.href);
  if (!proxy) return new (transport(url).Agent)({ keepAlive: true });
  if (!/^https?:$/.test(URL.parse(proxy)?.protocol ?? '')) {
    throw new BelayError(
      'BadConfig',
      'Only an http:// or https:// proxy can be used. Correct HTTPS_PROXY or ALL_PROXY.',
    );
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy, { keepAlive: true });
}

import { httpFetch, watchForStall } from '../../platform/http.ts';
import type { Service } from '../config/config.ts';
import { atEitherRoot, keyHeaders, withQuery } from './endpoint.ts';
import { connectionFailure, interrupted, malformed, stalled } from './failures.ts';
import { refusal } from './refusals.ts';

const maxReplyBytes = 128e6;
/** How long a server may hold a stream open after its reply, before the connection is given up. */
const lingerMs = 1000;
/** Libraries also send their versions, and headers from variables that were meant for another program. */
const passedHeaders = /^(content-type|anthropic-version|anthropic-beta)$/;

/** What a client library is given as its key. The real one is added here, so no library holds it. */
export const placeholderKey = 'none';

/** What a client library is given as its time limit: the longest that a timer takes. */
export const noTimeoutMs = 2 ** 31 - 1;

export interface Line {
  /** For a client library. It yields only successful responses. */
  fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** Holds off the time limit. */
  progressed(): void;
}

/**
 * Runs `talk` with a line to the service. Every failure is a `BelayError`, whatever a library wraps it in, and an abort
 * throws the signal's reason.
 */
export async function exchange<Result>(
  service: Service,
  signal: AbortSignal,
  talk: (line: Line) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const ending = new AbortController();
  const fail = (reason: unknown): unknown => {
    ending.abort(reason);
    return ending.signal.reason;
  };
  const abort = (): void => void fail(signal.reason);
  signal.addEventListener('abort', abort);
  const { progressed, stop } = watchForStall(service.timeoutMs, (why) =>
    fail(why === 'slept' ? interrupted(service, 'was lost while this machine slept') : stalled(service)),
  );
  const bodies: ReadableStreamDefaultReader<Uint8Array>[] = [];

  async function request(url: URL, { method, headers, body }: RequestInit = {}): Promise<Response> {
    const passed = [...new Headers(headers)].filter(([name]) => passedHeaders.test(name));
    const response = await httpFetch(url, {
      method,
      headers: { ...keyHeaders(service), ...Object.fromEntries(passed) },
      body,
      signal: ending.signal,
      onProcessing: progressed,
    });
    if (!response.body) throw malformed(service, 'it is empty');
    const reader = response.body.getReader();
    bodies.push(reader);
    return new Response(guard(service, reader, fail), response);
  }

  async function send(address: string | URL | Request, init?: RequestInit): Promise<Response> {
    const response = await atEitherRoot(service, withQuery(service, String(address)), (url) => request(url, init));
    if (response.ok) return response;
    const location = response.headers.get('location');
    throw refusal(
      service,
      response.status,
      location ? `moved to ${location}` : await response.text(),
      response.headers,
    );
  }

  try {
    const fetch: Line['fetch'] = (url, init) =>
      send(url, init).catch((error) => Promise.reject(fail(connectionFailure(service, error))));
    const result = await talk({ fetch, progressed });
    ending.signal.throwIfAborted();
    await release(bodies, ending);
    return result;
  } catch (error) {
    throw fail(error);
  } finally {
    stop();
    signal.removeEventListener('abort', abort);
  }
}

/** The body, with its failures named. Cancelling it does nothing, since that would close a connection worth keeping. */
function guard(
  service: Service,
  reader: ReadableStreamDefaultReader<Uint8Array>,
  fail: (reason: unknown) => unknown,
): ReadableStream<Uint8Array> {
  let size = 0;
  return new ReadableStream({
    async pull(stream): Promise<void> {
      const { value } = await reader.read().catch((error) => Promise.reject(fail(connectionFailure(service, error))));
      if (!value) return stream.close();
      size += value.length;
      if (size > maxReplyBytes) throw fail(malformed(service, 'it does not end'));
      stream.enqueue(value);
    },
  });
}

/** Reads what follows the reply, so that the connection can serve the next request. The end is not waited for. */
async function release(bodies: ReadableStreamDefaultReader<Uint8Array>[], ending: AbortController): Promise<void> {
  const overdue = setTimeout(() => ending.abort(), lingerMs).unref();
  const drained = bodies.map(async (reader) => {
    while (!(await reader.read()).done);
  });
  void Promise.allSettled(drained).then(() => clearTimeout(overdue));
  // undici frees a connection one turn of the event loop after its response.
  await new Promise(setImmediate);
}

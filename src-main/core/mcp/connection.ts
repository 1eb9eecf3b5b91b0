import { setTimeout as delay } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, McpError, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/cfworker';
import * as z from 'zod';
import { hasCode, messageOf } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { httpFetch } from '../platform/http.ts';
import type { Launch } from './entry.ts';
import { type RemoteTool, toRemoteTools } from './remote-tool.ts';
import { StdioTransport } from './stdio.ts';

// All that needs the SDK is behind this file, which is loaded only once a server is to start.

export type CallOutcome =
  | { kind: 'answered'; answer: JsonObject }
  /** The server answered with an error, or the request certainly never reached it. */
  | { kind: 'failed'; reason: string }
  | { kind: 'unknown'; reason: string };

export interface ConnectionEvents {
  onStderr(piece: string): void;
  /** The whole list: before `open` returns, and again whenever the server announces a change. */
  onTools(tools: RemoteTool[]): void;
  /** The other side ended the connection. */
  onLost(reason: string): void;
}

/** `npx` may have to download the server first. */
const startTimeoutMs = 180_000;
const maxListedTools = 5000;
const goodbyeMs = 500;
/** The SDK's own schemas would refuse a whole list for one odd tool, and a result after its tool has run. */
const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const anyResult = z.record(z.string(), z.unknown());

export class Connection {
  readonly #events: ConnectionEvents;
  #client = newClient();
  #transport?: Transport;
  #endedBecause?: string;
  #pinging = false;
  #listing?: Promise<void>;
  #nextListing?: Promise<void>;

  constructor(events: ConnectionEvents) {
    this.#events = events;
  }

  async open(launch: Launch): Promise<void> {
    await this.#reach(launch);
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.#refreshTools());
    await this.#refreshTools();
  }

  async call(name: string, input: JsonObject, timeoutMs: number, stop: AbortSignal): Promise<CallOutcome> {
    // The SDK never lets go of a signal, and would cancel finished calls when the run is stopped later.
    const call = new AbortController();
    const cancel = (): void => call.abort();
    stop.addEventListener('abort', cancel);
    try {
      // Progress is reported only to a caller that listens for it.
      const options = { signal: call.signal, timeout: timeoutMs, resetTimeoutOnProgress: true, onprogress: () => {} };
      const answer = await this.#client.request(
        { method: 'tools/call', params: { name, arguments: input } },
        anyResult,
        options,
      );
      return { kind: 'answered', answer };
    } catch (error) {
      if (stop.aborted) return { kind: 'unknown', reason: 'It was stopped before the server answered.' };
      return this.#outcomeOf(error, timeoutMs);
    } finally {
      stop.removeEventListener('abort', cancel);
    }
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    const open = !this.#endedBecause;
    this.#endedBecause ??= 'Belay closed the connection.';
    if (open && transport instanceof StreamableHTTPClientTransport) {
      // The server is told that it can forget the session, but its answer is not worth waiting for.
      await Promise.race([
        Promise.allSettled([transport.terminateSession()]),
        delay(goodbyeMs, undefined, { ref: false }),
      ]);
    }
    await transport?.close();
  }

  /** A failure to start, in words that name the remedy. */
  explain(error: unknown): string {
    const status = statusOf(error);
    if (status === 401 || status === 403) {
      return `The server refused access (HTTP ${status}). Put a valid token in its "headers"; Belay does not sign in through a browser.`;
    }
    if (status === 404 && !this.#listing) return 'There is no MCP server at this address (HTTP 404). Check its path.';
    if (isTimeout(error)) return 'The server did not answer in time.';
    if (this.#transport instanceof StdioTransport && this.#transport.ending) return this.#transport.ending;
    return error instanceof TypeError && error.cause
      ? `The server could not be reached (${causeOf(error)}).`
      : messageOf(error);
  }

  async #connect(transport: Transport): Promise<void> {
    const client = this.#client;
    this.#transport = transport;
    // An SSE stream that never names its endpoint is not covered by the timeout of a request.
    const overdue = delay(startTimeoutMs, undefined, { ref: false }).then(() => {
      throw new McpError(ErrorCode.RequestTimeout, 'Request timed out');
    });
    await Promise.race([client.connect(transport, { timeout: startTimeoutMs }), overdue]);
    client.onclose = () => this.#lose(transport instanceof StdioTransport ? transport.ending : undefined);
    if (!(transport instanceof StdioTransport)) client.onerror = (error) => void this.#checkAlive(error);
  }

  async #reach(launch: Launch): Promise<void> {
    if (launch.transport === 'stdio') return this.#connect(new StdioTransport(launch, this.#events.onStderr));
    const [url, options] = [new URL(launch.url), { requestInit: { headers: launch.headers }, fetch: httpFetch }];
    if (launch.transport === 'sse') return this.#connect(new SSEClientTransport(url, options));
    try {
      await this.#connect(new StreamableHTTPClientTransport(url, options));
    } catch (error) {
      if (this.#endedBecause || ![400, 404, 405].includes(statusOf(error))) throw error;
      this.#client = newClient();
      // When both fail, the first answer says more about what is wrong.
      await this.#connect(new SSEClientTransport(url, options)).catch(() => Promise.reject(error));
    }
  }

  /** One listing runs at a time, and all the changes announced meanwhile share the next. */
  #refreshTools(): Promise<void> {
    this.#nextListing ??= Promise.allSettled([this.#listing]).then(() => {
      this.#nextListing = undefined;
      this.#listing = this.#listTools().then(this.#events.onTools);
      return this.#listing;
    });
    return this.#nextListing;
  }

  async #listTools(): Promise<RemoteTool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const listed: unknown[] = [];
    const cursors = new Set<string>();
    let cursor: string | undefined;
    do {
      cursors.add(cursor ?? '');
      const page = await this.#client.request({ method: 'tools/list', params: { cursor } }, toolPage);
      if (listed.length + page.tools.length + cursors.size > maxListedTools) {
        throw new Error(`It lists more than ${maxListedTools} tools.`);
      }
      listed.push(...page.tools);
      cursor = page.nextCursor ?? undefined;
    } while (cursor && !cursors.has(cursor));
    return toRemoteTools(listed);
  }

  /** Over HTTP the SDK reports a broken stream and then leaves its calls waiting for their timeout. */
  async #checkAlive(error: Error): Promise<void> {
    if (error instanceof SseError) return this.#lose();
    if (this.#pinging) return;
    this.#pinging = true;
    await this.#client.ping().catch((failure) => failure instanceof McpError || this.#lose());
    this.#pinging = false;
  }

  #lose(reason = 'The connection to the server was lost.'): void {
    if (this.#endedBecause) return;
    this.#endedBecause = reason;
    this.#events.onLost(reason);
  }

  #outcomeOf(error: unknown, timeoutMs: number): CallOutcome {
    const status = statusOf(error);
    const refused = error instanceof Error && hasCode(error.cause, 'ECONNREFUSED', 'ENOTFOUND');
    if (refused || (status >= 400 && status < 500 && status !== 408)) {
      // 400 and 404 are how a restarted server says that it has forgotten the session.
      if (refused || status === 400 || status === 404) this.#lose();
      return { kind: 'failed', reason: `The call was not run, so it can be made again. ${this.explain(error)}` };
    }
    if (isTimeout(error)) return { kind: 'unknown', reason: `The server was silent for ${timeoutMs / 1000} s.` };
    // Servers use the code of "connection closed" for errors of their own, so the code alone does not tell.
    if (this.#endedBecause) return { kind: 'unknown', reason: this.#endedBecause };
    return { kind: error instanceof McpError ? 'failed' : 'unknown', reason: this.explain(error) };
  }
}

function newClient(): Client {
  return new Client(
    { name: 'belay', version: manifest.version },
    { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() },
  );
}

function isTimeout(error: unknown): boolean {
  return error instanceof McpError && error.code === ErrorCode.RequestTimeout && /timed? ?out/i.test(error.message);
}

function statusOf(error: unknown): number {
  return ((error instanceof StreamableHTTPError || error instanceof SseError) && error.code) || 0;
}

function causeOf({ cause }: Error): string {
  return messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
}

import { AsyncLocalStorage } from 'node:async_hooks';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import {
  Client,
  type FetchLike,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SseError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/client';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/client/validators/cf-worker';
import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { untilAborted } from '../platform/abort.ts';
import { httpFetch } from '../platform/http.ts';
import type { Launch } from './entry.ts';
import { explain, isUnreachable, statusOf } from './failures.ts';
import { type Connect, reachAddress, reachProgram } from './handshake.ts';
import { Listing } from './listing.ts';
import type { Account } from './oauth/account.ts';
import { type Challenge, fetchAs, SignInNeeded, TokenUnavailable } from './oauth/tokens.ts';
import type { Offer } from './offer.ts';
import { type Caller, OpenCall } from './open-call.ts';
import { StdioTransport } from './stdio.ts';

// The SDK is loaded through this file, and only once a server is to start.

export type RemoteCall =
  | { method: 'tools/call'; params: { name: string; arguments: JsonObject }; schema: JsonObject }
  | { method: 'prompts/get'; params: { name: string; arguments: Record<string, string> } }
  | { method: 'resources/read'; params: { uri: string } };

export type CallOutcome = (
  | { kind: 'answered'; answer: JsonObject }
  /** The server answered with an error, or the call certainly never reached it. */
  | { kind: 'failed'; reason: string }
  | { kind: 'unknown'; reason: string }
) & { remarks?: string[] };

export interface ConnectionOptions {
  /** For a server at which the user may sign in. */
  account?: Account;
  /** The folder to work in, given the root of the session whose call is waiting. Absent if the server gets no roots. */
  root?(ofCaller: string | undefined): string | undefined;
  onStderr(piece: string): void;
  /** Each part that is learnt: before `open` returns, and again whenever the server announces a change. */
  onOffer(part: Partial<Offer>): void;
  /** Returns what to tell the user. */
  onSignInNeeded(challenge: Challenge): string;
  /** The other side ended the connection. */
  onLost(reason: string): void;
}

/** `npx` may have to download the server first. */
const startTimeoutMs = 180_000;
const probeTimeoutMs = 15_000;
const goodbyeMs = 500;
/** A server does not say when it has taken in its roots, and until then it refuses their files. */
const rootsDelayMs = 250;
/** The longest that a timer can run. `OpenCall` keeps the real limit. */
const neverMs = 2 ** 31 - 1;
/** The SDK's own schemas would refuse an odd result after its tool has run. */
const anyResult = z.record(z.string(), z.unknown());

const unplacedQuestion =
  'The server asked a question while several sessions were calling it, and did not say for which, so it was declined. If this call needed the answer, make it again.';

/** The call whose reply the SDK is reading. */
const readingFor = new AsyncLocalStorage<OpenCall>();

export class Connection {
  readonly #options: ConnectionOptions;
  readonly #calls = new Set<OpenCall>();
  #client?: Client;
  #transport?: Transport;
  #endedBecause?: string;
  #pinging = false;
  #rootsTakenIn?: Promise<void>;
  /** The SSE transport keeps only the message of what `fetch` throws. */
  #refusal?: unknown;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** Throws an error whose message names the remedy. */
  async open(launch: Launch): Promise<void> {
    const connect: Connect = (transport, mode) => this.#connect(transport, mode);
    try {
      if (launch.transport === 'stdio') await reachProgram(launch, this.#options.onStderr, connect);
      else await reachAddress(launch, this.#fetchFor(launch), connect);
    } catch (error) {
      const isMissing = statusOf(error) === 404 && !this.#refusal;
      if (isMissing) throw new Error('There is no MCP server at this address (HTTP 404). Check its path.');
      throw new Error(this.#explain(this.#refusal ?? error));
    }
    await new Listing(this.#client as Client, this.#options.onOffer).start().catch((error) => {
      throw new Error(this.#explain(error));
    });
  }

  async call(remote: RemoteCall, timeoutMs: number, caller: Caller): Promise<CallOutcome> {
    await this.#rootsTakenIn;
    if (caller.signal.aborted) return { kind: 'failed', reason: 'It was stopped before anything was sent.' };
    const call = new OpenCall(caller, timeoutMs);
    this.#calls.add(call);
    try {
      const options = { signal: call.signal, timeout: neverMs, onprogress: () => call.heard() };
      const answer = await readingFor.run(call, () => this.#send(remote, options));
      return { kind: 'answered', answer, remarks: [...call.remarks] };
    } catch (error) {
      if (caller.signal.aborted) return { kind: 'unknown', reason: 'It was stopped before the server answered.' };
      if (call.timedOut) return { kind: 'unknown', reason: `The server was silent for ${timeoutMs / 1000} s.` };
      const outcome =
        error instanceof UrlElicitationRequiredError ? await visitPages(error, call) : this.#outcomeOf(error);
      return { ...outcome, remarks: [...call.remarks] };
    } finally {
      this.#calls.delete(call);
      await call.end();
    }
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    const open = !this.#endedBecause;
    this.#endedBecause ??= 'Belay closed the connection.';
    if (open && transport instanceof StreamableHTTPClientTransport) {
      // The server is told that it can forget the session, but its answer is not worth waiting for.
      await untilAborted(Promise.allSettled([transport.terminateSession()]), AbortSignal.timeout(goodbyeMs));
    }
    await transport?.close();
  }

  #fetchFor({ url, oauth }: Exclude<Launch, { transport: 'stdio' }>): FetchLike {
    const { account } = this.#options;
    if (!account) return httpFetch;
    const fetch = fetchAs(account, url, oauth || {});
    return (target, init) =>
      fetch(target, init).catch((error) => {
        if (isRefusal(error)) this.#refusal = error;
        throw error;
      });
  }

  async #connect(transport: Transport, mode: 'legacy' | 'auto'): Promise<void> {
    // Another way in would be refused just the same.
    if (this.#refusal) throw this.#refusal;
    await this.#transport?.close();
    if (this.#endedBecause) throw new Error(this.#endedBecause);
    const isProgram = transport instanceof StdioTransport;
    const client = this.#newClient(mode, isProgram ? startTimeoutMs : probeTimeoutMs);
    this.#client = client;
    this.#transport = transport;
    // An SSE stream that never names its endpoint is not covered by the timeout of a request.
    const overdue = delay(startTimeoutMs, undefined, { ref: false }).then(() => {
      throw new SdkError(SdkErrorCode.RequestTimeout, 'Request timed out');
    });
    await Promise.race([client.connect(transport, { timeout: startTimeoutMs }), overdue]);
    client.onclose = () => this.#lose(isProgram ? transport.ending : undefined);
    if (!isProgram) client.onerror = (error) => void this.#checkAlive(client, error);
  }

  #newClient(mode: 'legacy' | 'auto', timeoutMs: number): Client {
    const { root } = this.#options;
    const client = new Client(
      { name: 'belay', version: manifest.version },
      {
        capabilities: { elicitation: { form: {}, url: {} }, ...(root && { roots: {} }) },
        versionNegotiation: { mode, probe: { timeoutMs } },
        jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
      },
    );
    client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => {
      const [call, ...others] = this.#possibleAskers();
      if (call && others.length === 0) return call.elicit(params, mcpReq.signal);
      // A guess could have the user agree to one session's action in the belief that it is another's.
      for (const one of call ? [call, ...others] : []) one.remarks.add(unplacedQuestion);
      return { action: 'decline' };
    });
    if (!root) return client;
    client.setRequestHandler('roots/list', () => {
      const folder = root(this.#possibleAskers()[0]?.caller.workspace);
      this.#rootsTakenIn = delay(rootsDelayMs);
      return { roots: folder ? [{ uri: pathToFileURL(folder).href, name: basename(folder) }] : [] };
    });
    return client;
  }

  /**
   * The calls that a server's question may belong to. Over HTTP, and since revision 2026-07-28, it comes in one call's
   * reply. An older program does not say, but a call that already waits for the user is unlikely to ask again.
   */
  #possibleAskers(): OpenCall[] {
    const reading = readingFor.getStore();
    if (reading && this.#calls.has(reading)) return [reading];
    const working = [...this.#calls].filter(({ isAsking }) => !isAsking);
    return working.length > 0 ? working : [...this.#calls];
  }

  #send(remote: RemoteCall, options: RequestOptions): Promise<JsonObject> {
    const client = this.#client as Client;
    if (remote.method !== 'tools/call' || client.getProtocolEra() !== 'modern') {
      return client.request({ method: remote.method, params: remote.params }, anyResult, options);
    }
    // This revision repeats some arguments as HTTP headers, and the tool's schema says which.
    const toolDefinition = { name: remote.params.name, inputSchema: remote.schema } as Tool;
    return client.callTool(remote.params, { ...options, toolDefinition });
  }

  /** Over HTTP the SDK reports a broken stream and then leaves its calls waiting for their timeout. */
  async #checkAlive(client: Client, error: Error): Promise<void> {
    if (error instanceof SseError) return this.#lose();
    if (this.#pinging || isRefusal(error)) return;
    this.#pinging = true;
    const ping = client.getProtocolEra() === 'modern' ? client.discover() : client.ping();
    await ping.catch((failure) => failure instanceof ProtocolError || isRefusal(failure) || this.#lose());
    this.#pinging = false;
  }

  #lose(reason = 'The connection to the server was lost.'): void {
    if (this.#endedBecause) return;
    this.#endedBecause = reason;
    this.#options.onLost(reason);
  }

  #explain(error: unknown): string {
    if (error instanceof SignInNeeded) return this.#options.onSignInNeeded(error.challenge);
    const ending =
      this.#transport instanceof StdioTransport && !(error instanceof ProtocolError) && this.#transport.ending;
    return ending || explain(error);
  }

  #outcomeOf(error: unknown): CallOutcome {
    const status = statusOf(error);
    if (isRefusal(error) || isUnreachable(error) || (status >= 400 && status < 500 && status !== 408)) {
      // 400 and 404 are how a restarted server says that it has forgotten the session.
      if (isUnreachable(error) || status === 400 || status === 404) this.#lose();
      return { kind: 'failed', reason: `The call was not run, so it can be made again. ${this.#explain(error)}` };
    }
    if (error instanceof ProtocolError) return { kind: 'failed', reason: explain(error) };
    return { kind: 'unknown', reason: this.#endedBecause ?? this.#explain(error) };
  }
}

function isRefusal(error: unknown): boolean {
  return error instanceof SignInNeeded || error instanceof TokenUnavailable;
}

/** The server will run the call only once the user has been to these pages. */
async function visitPages({ elicitations }: UrlElicitationRequiredError, call: OpenCall): Promise<CallOutcome> {
  for (const page of elicitations) {
    const { action } = await call.elicit({ ...page, mode: 'url' });
    if (action !== 'accept') return { kind: 'failed', reason: 'The call was not run: it needs a step in the browser.' };
  }
  const reason =
    'The call was not run. The user has been sent to a page: make it again once they say that they are done.';
  return { kind: 'failed', reason };
}

import { isAbsolute } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { McpServerStatus } from '#shared/api/extensions.ts';
import { messageOf } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { withTrustedPath } from '../platform/processes/environment.ts';
import { isSecretName } from '../platform/secret-values.ts';
import { mask, type Secrets } from '../platform/secrets.ts';
import { lastBytes } from '../platform/text.ts';
import type { CallOutcome, Connection } from './connection.ts';
import type { Entry, Launch } from './entry.ts';
import { describeLaunch, learnSecrets, type Place, resolveLaunch } from './launch.ts';
import type { RemoteTool } from './remote-tool.ts';

export interface ServerServices {
  secrets: Secrets;
  /** The user's environment, as commands get it. */
  environment(): Promise<Record<string, string>>;
  onChange(): void;
}

export interface Placed {
  entry: Entry;
  scope: McpServerStatus['scope'];
  place: Place;
}

const stderrBytes = 4000;
/** Loading the SDK blocks for tens of milliseconds, so the first model request is given time to leave. */
const headStartMs = 100;
let sdkIsLoaded = false;

/** One configured server, through all its starts and stops. At most one copy of it runs. */
export class McpServer {
  config: Placed;
  /** They outlast a lost connection, which the next call opens again. */
  tools: RemoteTool[] = [];
  state: 'idle' | 'starting' | 'ready' | 'failed' = 'idle';
  /** Why it last failed to start. It stays while another start is tried. */
  startError?: string;
  callsInFlight = 0;

  readonly #services: ServerServices;
  #lostBecause?: string;
  #stderr = '';
  #connection?: Connection;
  /** Each stop begins a new one, so that what an earlier start finds out later is dropped. */
  #life = new AbortController();
  #started: Promise<unknown> = Promise.resolve();
  #stopped: Promise<unknown> = Promise.resolve();

  constructor(config: Placed, services: ServerServices) {
    this.config = config;
    this.#services = services;
  }

  get enabledTools(): RemoteTool[] {
    const { enabled, disabledTools } = this.config.entry;
    return this.tools.filter(({ name, problem }) => enabled && !problem && !disabledTools.includes(name));
  }

  get error(): string | undefined {
    return this.config.entry.error ?? this.startError;
  }

  reconfigure(config: Placed): void {
    const what = ({ entry, place }: Placed): string => JSON.stringify([entry.enabled, entry.launch, place]);
    const changed = what(config) !== what(this.config);
    this.config = config;
    if (changed) void this.reset();
  }

  /** Settles once the server is ready, has failed or was stopped. */
  async start(): Promise<void> {
    const { enabled, launch } = this.config.entry;
    if (enabled && launch && (this.state === 'idle' || this.state === 'failed')) {
      this.#set('starting');
      const life = this.#life.signal;
      const stopped = new Promise((resolve) => life.addEventListener('abort', resolve));
      this.#started = Promise.race([this.#connect(launch, life), stopped]);
    }
    await this.#started;
    // It was restarted in the meantime.
    if (this.state === 'starting') await this.start();
  }

  /** Settles once its processes are gone. */
  async stop(state: 'idle' | 'failed' = 'idle'): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    this.#life.abort();
    this.#life = new AbortController();
    this.#stopped = Promise.allSettled([this.#stopped, connection?.close()]).then(() => undefined);
    this.#set(state);
    await this.#stopped;
  }

  /** Stops it, and forgets what was known of it. */
  reset(): Promise<void> {
    this.tools = [];
    this.startError = undefined;
    return this.stop();
  }

  async call(tool: string, input: JsonObject, signal: AbortSignal): Promise<CallOutcome> {
    if (!this.#connection || this.state !== 'ready')
      return { kind: 'failed', reason: 'The call was not run: the server is not connected.' };
    this.callsInFlight++;
    try {
      return await this.#connection.call(tool, input, this.config.entry.timeoutMs, signal);
    } finally {
      this.callsInFlight--;
    }
  }

  status(): McpServerStatus {
    const { entry, scope } = this.config;
    const redact = (text: string): string => this.#services.secrets.redact(text);
    const state = entry.enabled ? (entry.error ? 'failed' : this.state) : 'off';
    const { target, details } = entry.launch ? describeLaunch(entry.launch) : { target: '', details: [] };
    return {
      name: entry.name,
      scope,
      state,
      target: redact(target),
      details: details.map(redact),
      error: state === 'failed' ? (this.error ?? this.#lostBecause) : undefined,
      stderr: stripVTControlCharacters(this.#stderr).trim(),
      notes: entry.notes,
      tools: this.tools.map(({ name, description, problem }) => ({
        name,
        description: oneLine(redact(description), 300),
        enabled: !entry.disabledTools.includes(name),
        problem: problem && redact(problem),
      })),
    };
  }

  async #connect(written: Launch, life: AbortSignal): Promise<void> {
    const { secrets, environment } = this.#services;
    let connection: Connection | undefined;
    this.#stderr = '';
    try {
      if (!sdkIsLoaded) await delay(headStartMs, undefined, { signal: life });
      sdkIsLoaded = true;
      const [{ Connection }, inherited] = await Promise.all([import('./connection.ts'), environment(), this.#stopped]);
      if (life.aborted) return;
      const launch = this.#prepare(written, inherited);
      const masking = secrets.stream();
      connection = new Connection({
        onStderr: (piece) => {
          this.#stderr = lastBytes(this.#stderr + masking.push(piece), stderrBytes);
        },
        onTools: (tools) => {
          if (life.aborted) return;
          this.tools = tools;
          this.#services.onChange();
        },
        onLost: (reason) => {
          if (life.aborted) return;
          if (this.state === 'starting') this.startError = reason;
          this.#lostBecause = reason;
          void this.stop('failed');
        },
      });
      this.#connection = connection;
      await connection.open(launch);
      if (life.aborted) return;
      this.startError = undefined;
      this.#set('ready');
    } catch (error) {
      if (life.aborted) return;
      this.tools = [];
      this.startError = oneLine(secrets.redact(connection?.explain(error) ?? messageOf(error)), 500);
      void this.stop('failed');
    }
  }

  #prepare(written: Launch, inherited: Record<string, string>): Launch {
    const { secrets } = this.#services;
    const launch = resolveLaunch(written, this.config.place, inherited);
    secrets.addNamed(inherited);
    learnSecrets(secrets, launch, this.config.place, inherited);
    if (launch.transport !== 'stdio') return launch;
    // A server gets the user's PATH, proxies and the like, but only those credentials that its entry hands it.
    // The project's own servers run its code anyway, and may need its `.venv/bin`.
    const harmless = Object.entries(this.config.scope === 'workspace' ? inherited : withTrustedPath(inherited)).filter(
      ([name, value]) => secrets.redact(value.trim()) !== mask && (!isSecretName(name) || isAbsolute(value)),
    );
    return { ...launch, env: { ...Object.fromEntries(harmless), ...launch.env } };
  }

  #set(state: McpServer['state']): void {
    this.state = state;
    this.#services.onChange();
  }
}

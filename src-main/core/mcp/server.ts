import { isAbsolute } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { McpServerStatus } from '#shared/api/extensions.ts';
import { BelayError, messageOf } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { untilAborted } from '../platform/abort.ts';
import { withTrustedPath } from '../platform/processes/environment.ts';
import { isSecretName } from '../platform/secret-values.ts';
import { mask } from '../platform/secrets.ts';
import { lastBytes } from '../platform/text.ts';
import type { CallOutcome, Connection, ConnectionOptions, RemoteCall } from './connection.ts';
import type { Entry, Launch } from './entry.ts';
import { describeLaunch, learnSecrets, type Place, resolveLaunch, takesRoots, takesSignIn } from './launch.ts';
import { Account, type AccountServices } from './oauth/account.ts';
import type { Challenge } from './oauth/tokens.ts';
import type { Offer } from './offer.ts';
import type { Caller } from './open-call.ts';
import { type RemoteTool, resourceReader } from './remote-tool.ts';

export interface ServerServices extends AccountServices {
  /** The user's environment, as commands get it. */
  environment(): Promise<Record<string, string>>;
  onChange(): void;
  /** The last moment at which stopping the server keeps its program from running. */
  beforeStart?(server: McpServer): void;
  /** The server has been told this root, and may keep to it from now on. */
  onRoot?(server: McpServer, root: string | undefined): void;
}

export interface Placed {
  entry: Entry;
  scope: McpServerStatus['scope'];
  place: Place;
}

const nothing: Offer = { tools: [], prompts: [] };
const stderrBytes = 4000;
/** Loading the SDK blocks for tens of milliseconds, so the first model request is given time to leave. */
const headStartMs = 100;
let sdkIsLoaded = false;

/** One configured server, through all its starts and stops. At most one copy of it runs. */
export class McpServer {
  config: Placed;
  /** It outlasts a lost connection, which the next call opens again. */
  offer = nothing;
  state: 'idle' | 'starting' | 'ready' | 'failed' = 'idle';
  /** Why it last failed to start. It stays while another start is tried. */
  startError?: string;
  callsInFlight = 0;
  /** The workspace that needed it last. */
  wantedIn?: string;
  /** Known once its address is. */
  account?: Account;
  /** Set while it wants the user to sign in. */
  challenge?: Challenge;

  readonly #services: ServerServices;
  #lostBecause?: string;
  #refusedCall?: string;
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
    const { tools, resources } = this.offer;
    return [...tools, ...(resources ? [resourceReader] : [])].filter(
      ({ name, problem }) => enabled && !problem && !disabledTools.includes(name),
    );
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
      this.#started = untilAborted(this.#connect(life), life);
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
    this.offer = nothing;
    this.startError = this.challenge = this.account = undefined;
    return this.stop();
  }

  async call(remote: RemoteCall, caller: Caller): Promise<CallOutcome> {
    if (!this.#connection || this.state !== 'ready')
      return { kind: 'failed', reason: 'The call was not run: the server is not connected.' };
    this.callsInFlight++;
    try {
      const { challenge } = this;
      const outcome = await this.#connection.call(remote, this.config.entry.timeoutMs, caller);
      const name = 'name' in remote.params ? remote.params.name : remote.params.uri;
      if (this.challenge !== challenge) this.#refusedCall = name;
      // What was refused works now, so the user has signed in from another process.
      else if (challenge && outcome.kind === 'answered' && name === this.#refusedCall) this.setChallenge(undefined);
      return outcome;
    } finally {
      this.callsInFlight--;
    }
  }

  setChallenge(challenge: Challenge | undefined): void {
    this.challenge = challenge;
    this.#services.onChange();
  }

  /** Its launch as it can run, with the secrets in it masked from here on. Throws when the entry is at fault. */
  async resolve(): Promise<{ launch: Launch; account?: Account }> {
    const { secrets, environment } = this.#services;
    const inherited = await environment();
    const { entry, scope, place } = this.config;
    if (!entry.launch) throw new BelayError('BadConfig', `${entry.name}: ${entry.error}`);
    const launch = resolveLaunch(entry.launch, place, inherited);
    secrets.addNamed(inherited);
    learnSecrets(secrets, launch, place, inherited);
    if (launch.transport !== 'stdio') {
      this.account = takesSignIn(launch) ? new Account(launch.url, this.#services) : undefined;
      return { launch, account: this.account };
    }
    // A server gets the user's PATH, proxies and the like, but only those credentials that its entry hands it.
    // The project's own servers run its code anyway, and may need its `.venv/bin`.
    const harmless = Object.entries(scope === 'workspace' ? inherited : withTrustedPath(inherited)).filter(
      ([name, value]) => secrets.redact(value.trim()) !== mask && (!isSecretName(name) || isAbsolute(value)),
    );
    return { launch: { ...launch, env: { ...Object.fromEntries(harmless), ...launch.env } } };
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
      error: state === 'failed' ? (this.error ?? this.#lostBecause) : this.challenge && this.#signInAdvice(),
      signIn: this.challenge ? 'needed' : this.account && (this.account.isSignedIn ? 'done' : 'possible'),
      prompts: this.offer.prompts.length,
      resources: this.offer.resources?.length ?? 0,
      stderr: stripVTControlCharacters(this.#stderr).trim(),
      notes: entry.notes,
      tools: this.offer.tools.map(({ name, description, problem }) => ({
        name,
        description: oneLine(redact(description), 300),
        enabled: !entry.disabledTools.includes(name),
        problem: problem && redact(problem),
      })),
    };
  }

  async #connect(life: AbortSignal): Promise<void> {
    this.#stderr = '';
    try {
      if (!sdkIsLoaded) await delay(headStartMs, undefined, { signal: life });
      sdkIsLoaded = true;
      const [{ Connection }, { launch, account }] = await Promise.all([
        import('./connection.ts'),
        this.resolve(),
        this.#stopped,
      ]);
      if (!life.aborted) this.#services.beforeStart?.(this);
      if (life.aborted) return;
      const offer = { ...nothing };
      const root = takesRoots(launch) ? (ofCaller?: string) => this.#root(ofCaller) : undefined;
      this.#connection = new Connection({ account, root, ...this.#listeners(offer, life) });
      await this.#connection.open(launch);
      if (life.aborted) return;
      this.offer = offer;
      this.startError = this.challenge = undefined;
      this.#set('ready');
    } catch (error) {
      if (life.aborted) return;
      this.offer = nothing;
      this.startError = oneLine(this.#services.secrets.redact(messageOf(error)), 500);
      if (this.startError !== this.#signInAdvice()) this.challenge = undefined;
      void this.stop('failed');
    }
  }

  #listeners(offer: Offer, life: AbortSignal): ConnectionOptions {
    const masking = this.#services.secrets.stream();
    return {
      onStderr: (piece) => {
        this.#stderr = lastBytes(this.#stderr + masking.push(piece), stderrBytes);
      },
      onOffer: (part) => {
        Object.assign(offer, part);
        if (this.offer === offer) this.#services.onChange();
      },
      onSignInNeeded: (challenge) => {
        if (!life.aborted) this.setChallenge(challenge);
        return this.#signInAdvice();
      },
      onLost: (reason) => {
        if (life.aborted) return;
        if (this.state === 'starting') this.startError = reason;
        this.#lostBecause = reason;
        void this.stop('failed');
      },
    };
  }

  #root(ofCaller: string | undefined): string | undefined {
    const root = ofCaller ?? this.wantedIn ?? this.config.place.workspace;
    this.#services.onRoot?.(this, root);
    return root;
  }

  #signInAdvice(): string {
    const { name } = this.config.entry;
    const needed = this.challenge?.error === 'insufficient_scope' ? 'a new sign-in with more access' : 'a sign-in';
    return `It needs ${needed}. Use Settings, or run: belay mcp login ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}`;
  }

  #set(state: McpServer['state']): void {
    this.state = state;
    this.#services.onChange();
  }
}

import { join } from 'node:path';
import type { SessionOptions } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { Liveness } from '#shared/session/calls.ts';
import { isExploration } from '#shared/session/exploration.ts';
import type { SessionState } from '#shared/session/state.ts';
import type { Run } from '../agent/run.ts';
import type { ToolResult } from '../log/call.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { readState } from '../log/state-cache.ts';
import { SessionStore } from '../log/store.ts';
import { McpHub } from '../mcp/hub.ts';
import { KeyStore } from '../platform/key-store.ts';
import { childEnvironment } from '../platform/processes/environment.ts';
import { Secrets } from '../platform/secrets.ts';
import { SecretFiles } from '../policy/secret-files.ts';
import type { Browser } from '../preview/browser.ts';
import { RollUp, runExploration } from './exploration.ts';
import type { BelayListener, RuntimeHost } from './host.ts';
import { type Place, SessionRuntime } from './session-runtime.ts';

export interface BelayOptions {
  home: string;
  env: NodeJS.ProcessEnv;
  sessionsDir?: string;
  /** A double-clicked app has to ask the login shell for the user's environment. */
  loginShell?: boolean;
  /** Without one there is no preview, and no `browser` tool. */
  browser?: Browser;
  /** In the window, a key that was saved for an address outranks an `LLM_API_KEY` that names none. */
  storedKeysFirst?: boolean;
  /** Hears of the keys that only this process has, whenever they change. */
  onUnsavedKeys?(byName: Record<string, string>): void;
  /** For a session that is given none of its own. */
  sessionOptions?: SessionOptions;
}

/** Each message and each approval opens its session again, and replaying a long log would delay them all. */
const maxIdleRuntimes = 8;

/** What the sessions of one process share, and the runtimes of those in use. */
export class Belay implements RuntimeHost {
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly sessionOptions: SessionOptions;
  readonly secrets = new Secrets();
  readonly keys: KeyStore;
  readonly variablesFirst: boolean;
  readonly browser: Browser | undefined;
  readonly store: SessionStore;
  readonly mcp: McpHub;
  readonly #options: BelayOptions;
  readonly #listeners = new Set<BelayListener>();
  /** The one used last comes last. */
  readonly #runtimes = new Map<string, SessionRuntime>();
  readonly #secretFiles = new Map<string, SecretFiles>();
  #environment: Promise<Record<string, string>> | undefined;

  constructor(options: BelayOptions) {
    this.#options = options;
    this.home = options.home;
    this.env = options.env;
    this.browser = options.browser;
    this.sessionOptions = options.sessionOptions ?? {};
    this.secrets.addNamed(options.env);
    this.keys = new KeyStore(this.home, this.secrets, options.onUnsavedKeys);
    this.variablesFirst = !options.storedKeysFirst;
    this.store = new SessionStore(options.sessionsDir ?? join(options.home, 'sessions'));
    this.mcp = new McpHub({
      home: this.home,
      keys: this.keys,
      secrets: this.secrets,
      environment: () => this.environment(),
      onChange: () => this.tell((listener) => listener.mcpChanged?.()),
    });
  }

  listen(listener: BelayListener, until?: AbortSignal): void {
    if (until?.aborted) return;
    this.#listeners.add(listener);
    until?.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  tell(message: (listener: BelayListener) => void): void {
    for (const listener of this.#listeners) message(listener);
  }

  /** What commands and servers are started with. */
  environment(): Promise<Record<string, string>> {
    const onWarning = (message: string): void => this.tell((listener) => listener.warning?.(message));
    this.#environment ??= childEnvironment(this.env, { login: this.#options.loginShell ?? false, onWarning }).then(
      (environment) => {
        this.secrets.addNamed(environment);
        return environment;
      },
    );
    return this.#environment;
  }

  /**
   * Call before anything of this workspace is written or shown, so that what must be masked is known. A message is
   * `urgent`: it does not wait for the search of the subfolders, which the first call does.
   */
  async learnSecrets(workspace: string, { urgent = false } = {}): Promise<void> {
    await this.environment();
    this.mcp.reload(workspace);
    const files = this.secretFiles(workspace);
    if (urgent) files.start();
    else await files.catchUp();
  }

  secretFiles(workspace: string): SecretFiles {
    const files = this.#secretFiles.get(workspace) ?? new SecretFiles(workspace, this.secrets);
    this.#secretFiles.set(workspace, files);
    return files;
  }

  /** The owner of a session, for whatever writes to it or runs in it. */
  session(id: string): SessionRuntime {
    if (isExploration(id))
      throw new BelayError('BadRequest', 'An exploration can only be read. Use the session that began it.');
    return this.#use(this.#runtimes.get(id) ?? new SessionRuntime(this, this.store.folder(id)));
  }

  /** The same, only if there is one. Looking at a session must not start anything. */
  runtimeOf(id: string): SessionRuntime | undefined {
    return this.#runtimes.get(id);
  }

  /** Makes a session, and holds it open while `begin` gives it its first events. */
  create(
    { id, ...place }: Place & { id?: string },
    begin: (session: Session, runtime: SessionRuntime) => void,
  ): SessionRuntime {
    return this.store.create((folder) => {
      const runtime = new SessionRuntime(this, folder);
      const { session, release } = runtime.acquire(place);
      try {
        begin(session, this.#use(runtime));
      } finally {
        release();
      }
      return runtime;
    }, id);
  }

  async explore(parent: Run, task: string, callId: string): Promise<ToolResult> {
    const { folder } = parent.session;
    const child = new SessionRuntime(this, folder.exploration(callId));
    child.options = {
      ...this.session(folder.id).options,
      routerOff: true,
      noMcp: true,
      nobodyToAsk: true,
      unattended: true,
    };
    const rollUp = new RollUp(parent.session, callId);
    const ended = new AbortController();
    this.listen({ event: (event) => event.session_id === child.id && rollUp.apply(event) }, ended.signal);
    this.#runtimes.set(child.id, child);
    try {
      return await runExploration(child, parent, task);
    } finally {
      ended.abort();
      this.#runtimes.delete(child.id);
    }
  }

  state(id: string): SessionState {
    return this.stateOf(this.store.folder(id));
  }

  stateOf(folder: SessionFolder): SessionState {
    return this.#runtimes.get(folder.id)?.heldState ?? readState(folder);
  }

  liveness(id: string): Liveness {
    return this.#runtimes.get(id)?.live ?? { running: false, commandRunning: false };
  }

  async closeSession(id: string): Promise<void> {
    const runtime = this.#runtimes.get(id);
    await runtime?.dispose();
    // It may have been taken up again meanwhile.
    if (runtime?.isIdle && this.#runtimes.get(id) === runtime) this.#runtimes.delete(id);
  }

  /** Call when the settings have changed. */
  enforceRights(): void {
    for (const { processes } of this.#runtimes.values()) void processes.enforceRights();
  }

  assertIdle(id: string): void {
    if (this.liveness(id).running) throw new BelayError('BadRequest', 'The session is working. Stop it first.');
  }

  /** Stops every run, and ends every shell, job and server. */
  async close(): Promise<void> {
    for (const files of this.#secretFiles.values()) files.close();
    await Promise.all([...this.#runtimes.values()].map((runtime) => runtime.dispose()));
    this.keys.close();
    await this.mcp.close();
  }

  #use(runtime: SessionRuntime): SessionRuntime {
    this.#runtimes.delete(runtime.id);
    const idle = [...this.#runtimes.values()].filter(({ isIdle }) => isIdle);
    for (const old of idle.slice(0, -maxIdleRuntimes)) {
      this.#runtimes.delete(old.id);
      void old.dispose();
    }
    this.#runtimes.set(runtime.id, runtime);
    return runtime;
  }
}

import { join } from 'node:path';
import { type Failure, toFailure } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import type { Liveness, SessionState } from '#shared/session/state.ts';
import { settingsSchema } from '#shared/settings.ts';
import type { Services } from '../agent/begin-run.ts';
import { Progress } from '../agent/progress.ts';
import type { OpenSession } from '../agent/run.ts';
import { runSession } from '../agent/runner.ts';
import { Context } from '../context/context.ts';
import type { SessionFolder } from '../log/folder.ts';
import { type Observers, Session } from '../log/session.ts';
import { readState } from '../log/state-cache.ts';
import { SessionStore } from '../log/store.ts';
import { McpHub } from '../mcp/hub.ts';
import { resolveModels } from '../models/choice.ts';
import type { ModelSources } from '../models/providers.ts';
import { childEnvironment } from '../platform/processes/environment.ts';
import { Secrets } from '../platform/secrets.ts';
import { readSettings } from '../platform/settings.ts';
import { Memory } from '../recall/memory.ts';
import { Shell } from '../shell/shell.ts';

export interface BelayOptions {
  home: string;
  env: NodeJS.ProcessEnv;
  sessionsDir?: string;
  /** A double-clicked app has to ask the login shell for the user's environment. */
  loginShell?: boolean;
  storedKey?(baseUrl: string): string | undefined;
  /** Variables that alone name the models for this workspace. It then has no router and no MCP servers. */
  modelsFor?(workspace: string): Promise<NodeJS.ProcessEnv | undefined>;
  /** From the command line. */
  overrides?: { routerOff?: boolean; noMcp?: boolean; allow?: string[]; checkCommand?: string };
}

export interface BelayListener {
  event?(event: LiveEvent): void;
  /** A session's run began or ended, or it was written to. `failure` is one that its log could not take. */
  changed?(id: string, failure?: Failure): void;
  mcpChanged?(): void;
  warning?(message: string): void;
}

type Action<Result> = (session: Session, open: OpenSession) => Result | Promise<Result>;

/** The core: it hosts any number of sessions, for the window and the CLI alike, and owns what outlives a run. */
export class Belay {
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly secrets = new Secrets();
  readonly store: SessionStore;
  readonly mcp: McpHub;
  readonly #options: BelayOptions;
  readonly #listeners = new Set<BelayListener>();
  readonly #writers = new Map<string, { open: OpenSession; users: number }>();
  readonly #runs = new Map<string, { stop: AbortController; ended: Promise<Failure | undefined> }>();
  readonly #shells = new Map<string, Shell>();
  /** Each message and each approval opens its session again, and replaying a long log would delay them all. */
  #lastClosed: OpenSession | undefined;
  #environment: Promise<Record<string, string>> | undefined;

  constructor(options: BelayOptions) {
    this.#options = options;
    this.home = options.home;
    this.env = options.env;
    this.secrets.addNamed(options.env);
    this.store = new SessionStore(options.sessionsDir ?? join(options.home, 'sessions'));
    this.mcp = new McpHub({
      home: this.home,
      secrets: this.secrets,
      environment: () => this.environment(),
      onChange: () => this.#tell((listener) => listener.mcpChanged?.()),
    });
  }

  listen(listener: BelayListener): void {
    this.#listeners.add(listener);
  }

  storedKey(baseUrl: string): string | undefined {
    return this.#options.storedKey?.(baseUrl);
  }

  /** What commands and servers are started with. */
  environment(): Promise<Record<string, string>> {
    const onWarning = (message: string): void => this.#tell((listener) => listener.warning?.(message));
    this.#environment ??= childEnvironment(this.env, { login: this.#options.loginShell ?? false, onWarning }).then(
      (environment) => {
        this.secrets.addNamed(environment);
        return environment;
      },
    );
    return this.#environment;
  }

  /** Call before anything of this workspace is written, so that what must be masked is known. */
  async learnSecrets(workspace: string): Promise<void> {
    await this.environment();
    this.mcp.reload(workspace);
  }

  state(id: string): SessionState {
    return this.stateOf(this.store.folder(id));
  }

  stateOf(folder: SessionFolder): SessionState {
    return this.#writers.get(folder.id)?.open.session.state ?? readState(folder);
  }

  liveness(id: string): Liveness {
    return { running: this.#runs.has(id), commandRunning: this.#shells.get(id)?.commandRunning ?? false };
  }

  isWriting(id: string): boolean {
    return this.#writers.has(id);
  }

  /** Makes a session and holds it open for `action`. */
  create<Result>(workspace: string, action: Action<Result>): Promise<Result> {
    const { session } = this.store.create((folder) =>
      this.#open(folder, (observers) => Session.create(folder, workspace, this.secrets, observers)),
    );
    return this.write(session.folder.id, action);
  }

  /** Holds the session's lock while `action` runs. An idle session is closed, so the window and the CLI can take turns. */
  async write<Result>(id: string, action: Action<Result>): Promise<Result> {
    if (!this.#writers.has(id)) {
      const folder = this.store.folder(id);
      const last = this.#lastClosed;
      if (last?.session.folder.id === id && last.session.reopen()) this.#hold(last);
      else this.#open(folder, (observers) => Session.open(folder, this.secrets, observers));
    }
    const writer = this.#writers.get(id) as { open: OpenSession; users: number };
    const { session, memory } = writer.open;
    writer.users++;
    try {
      return await action(session, writer.open);
    } finally {
      if (--writer.users === 0) {
        this.#writers.delete(id);
        memory.close();
        session.close();
        this.#lastClosed = writer.open;
      }
      this.changed(id);
    }
  }

  /** Starts the loop on a session that is open for writing. */
  startRun(id: string, choice?: string): void {
    const stop = new AbortController();
    const run = { stop, ended: Promise.resolve<Failure | undefined>(undefined) };
    this.#runs.set(id, run);
    run.ended = this.write(id, async (session, open) => {
      try {
        const shellIsNew = !this.#shells.has(id);
        return await runSession(open, await this.#services(session), { signal: stop.signal, choice, shellIsNew });
      } finally {
        this.#runs.delete(id);
        this.#holdForCommand(id);
      }
    }).catch(toFailure);
    void run.ended.then((failure) => failure && this.changed(id, failure));
  }

  /** Resolves when the session's run has ended, with any failure that its log could not take. */
  async runEnded(id: string): Promise<Failure | undefined> {
    return this.#runs.get(id)?.ended;
  }

  async stop(id: string): Promise<void> {
    this.#runs.get(id)?.stop.abort();
    await this.runEnded(id);
    await this.#shells.get(id)?.stopForeground();
  }

  /** The session's lasting shell. */
  shell(id: string): Shell {
    const shell = this.#shells.get(id) ?? this.#newShell(id);
    this.#shells.set(id, shell);
    return shell;
  }

  async closeShell(id: string): Promise<void> {
    const shell = this.#shells.get(id);
    this.#shells.delete(id);
    await shell?.close();
  }

  changed(id: string, failure?: Failure): void {
    this.#tell((listener) => listener.changed?.(id, failure));
  }

  /** Stops every run, and ends every shell, job and server. */
  async close(): Promise<void> {
    await Promise.all([...this.#runs.keys()].map((id) => this.stop(id)));
    await Promise.all([...[...this.#shells.keys()].map((id) => this.closeShell(id)), this.mcp.close()]);
  }

  /** A command that outlives its run keeps the lock, or another process would take it for an interrupted one. */
  #holdForCommand(id: string): void {
    const command = this.#shells.get(id)?.runningCommand;
    if (command) this.write(id, () => command.ended).catch((error) => this.changed(id, toFailure(error)));
  }

  #newShell(id: string): Shell {
    const shell: Shell = new Shell({
      workspace: this.state(id).workspace,
      folder: this.store.folder(id),
      secrets: this.secrets,
      environment: () => this.environment(),
      onLateEnd: (call_id, exit_code) => {
        // A command that ends because Belay is closing was cut short, so it stays open for review.
        if (this.#shells.get(id) !== shell) return;
        const written = this.write(id, (session) => session.append('command_ended', { call_id, exit_code }));
        written.catch((error) => this.changed(id, toFailure(error)));
      },
    });
    return shell;
  }

  #open(folder: SessionFolder, openLog: (observers: Observers) => Session): OpenSession {
    const context = new Context(folder);
    const progress = new Progress();
    const session = openLog({
      fold: (event, state) => {
        context.apply(event, state);
        progress.apply(event, state);
      },
      subscriber: (event) => this.#tell((listener) => listener.event?.(event)),
    });
    return this.#hold({ session, context, progress });
  }

  #hold(folds: Omit<OpenSession, 'memory'>): OpenSession {
    const { folder } = folds.session;
    const open = { ...folds, memory: new Memory(folder) };
    this.#writers.set(folder.id, { open, users: 0 });
    return open;
  }

  async #services({ state: { id, workspace } }: Session): Promise<Services> {
    const { home, env } = this;
    const { modelsFor, overrides = {} } = this.#options;
    const ownModels = await modelsFor?.(workspace);
    await this.learnSecrets(workspace);
    return {
      home,
      env,
      shell: this.shell(id),
      newShell: () => this.#newShell(id),
      allow: overrides.allow ?? [],
      checkCommand: overrides.checkCommand,
      mcp: () => (overrides.noMcp || ownModels ? undefined : this.mcp.forWorkspace(workspace)),
      models: async () => {
        const sources: ModelSources = ownModels
          ? { settings: settingsSchema.parse({}), env: ownModels, storedKey: () => undefined }
          : { settings: readSettings(home), env, storedKey: (url) => this.storedKey(url) };
        const models = await resolveModels({
          ...sources,
          home,
          routerOff: overrides.routerOff,
          choice: this.state(id).model,
        });
        for (const config of [models.generator, models.router]) this.secrets.add(config?.apiKey ?? '');
        return models;
      },
    };
  }

  #tell(message: (listener: BelayListener) => void): void {
    for (const listener of this.#listeners) message(listener);
  }
}

import { existsSync } from 'node:fs';
import type { SessionOptions } from '#shared/api/sessions.ts';
import { BelayError, type Failure, toFailure } from '#shared/errors.ts';
import type { Data, EventKind } from '#shared/events/index.ts';
import type { Liveness } from '#shared/session/calls.ts';
import type { SessionState } from '#shared/session/state.ts';
import type { Services } from '../agent/begin-run.ts';
import { Progress } from '../agent/progress.ts';
import type { OpenSession, Run } from '../agent/run.ts';
import { runSession } from '../agent/run-session.ts';
import { Context } from '../context/context.ts';
import type { SessionFolder } from '../log/folder.ts';
import { type Observers, Session } from '../log/session.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import { Inputs } from '../mcp/inputs.ts';
import { type Models, modelsFor } from '../models/setup/choice.ts';
import { openInBrowser } from '../platform/processes/browser.ts';
import { Queue } from '../platform/queue.ts';
import { Memory } from '../recall/memory.ts';
import type { RuntimeHost } from './host.ts';
import { SessionProcesses } from './session-processes.ts';

/** Where a new session works. `project` is given when the workspace is a worktree. */
export interface Place {
  workspace: string;
  project?: string;
}

/** The user has taken a right away, or a command that had it has outlived its call. */
const mayOutdateRights = /^(mode_changed|rule_revoked|tool_finished)$/;

type Action<Result> = (session: Session, open: OpenSession) => Result | Promise<Result>;

/**
 * The one owner of a session in this process: its lock, its folds, its run and its processes. The lock is held only while
 * something writes or runs, so the window and the command line can take turns.
 */
export class SessionRuntime {
  readonly folder: SessionFolder;
  readonly processes: SessionProcesses;
  readonly inputs: Inputs;
  options: SessionOptions;
  readonly #host: RuntimeHost;
  /** It outlasts the lock, and is taken up again if the log has not changed meanwhile. */
  #open: OpenSession | undefined;
  #holders = 0;
  #run: { stop: AbortController; ended: Promise<Failure | undefined> } | undefined;
  #unlogged: Failure | undefined;
  readonly #turns = new Queue();
  #openTurns = 0;

  constructor(host: RuntimeHost, folder: SessionFolder) {
    this.#host = host;
    this.folder = folder;
    this.options = host.sessionOptions;
    this.processes = new SessionProcesses(host, this);
    this.inputs = new Inputs({
      canAsk: () => !this.options.nobodyToAsk && !this.options.unattended,
      log: (kind, data) => this.append(kind, data),
      openPage: async (url) => openInBrowser(url, await host.environment()),
    });
  }

  get id(): string {
    return this.folder.id;
  }

  /** The state, while this process holds the lock. */
  get heldState(): SessionState | undefined {
    return this.#holders > 0 ? this.#open?.session.state : undefined;
  }

  get live(): Liveness {
    return { running: this.#run !== undefined, commandRunning: this.processes.shell?.commandRunning ?? false };
  }

  get isIdle(): boolean {
    return this.#holders === 0 && this.#openTurns === 0;
  }

  /** Takes the lock, or shares it within this process. With `create`, the session is a new one. */
  acquire(create?: Place): OpenSession & { release(): void } {
    if (this.#holders === 0) {
      // Another window or command may have deleted it, and opening it would bring back an empty one.
      if (!create && !existsSync(this.folder.log)) throw new BelayError('NotFound', 'This session has been deleted.');
      this.#open = this.#reopen() ?? this.#load(create);
    }
    const open = this.#open as OpenSession;
    this.#holders++;
    const release = (): void => {
      if (--this.#holders === 0) {
        open.memory.close();
        open.session.close();
      }
      this.#changed();
    };
    return { ...open, release };
  }

  /** Holds the lock while `action` runs. */
  async write<Result>(action: Action<Result>): Promise<Result> {
    const { release, ...open } = this.acquire();
    try {
      return await action(open.session, open);
    } finally {
      release();
    }
  }

  async append<Kind extends EventKind>(kind: Kind, data: Data<Kind>): Promise<void> {
    await this.write((session) => session.append(kind, data));
  }

  /** Starts the loop. `choice` answers a router pause, and `parent` is the run for which this session explores. */
  start({ choice, parent }: { choice?: string; parent?: Run } = {}): void {
    const run = { stop: new AbortController(), ended: Promise.resolve<Failure | undefined>(undefined) };
    this.#run = run;
    run.ended = this.write(async (session, open) => {
      try {
        const { isNew: shellIsNew, ...processes } = await this.processes.beginRun(open);
        const services = await this.#services(session.state, { ...processes, parent });
        return await runSession(open, services, { signal: run.stop.signal, choice, shellIsNew });
      } finally {
        this.#run = undefined;
        this.processes.endRun(open);
      }
    })
      .catch(toFailure)
      .then((failure) => {
        this.#unlogged = failure;
        if (failure) this.#changed(failure);
        return failure;
      });
  }

  /** Resolves when the run has ended, with any failure that the log could not take. */
  async ended(): Promise<Failure | undefined> {
    return this.#run ? this.#run.ended : this.#unlogged;
  }

  /** A run that was told to stop takes no more messages, so one that is sent meanwhile waits for its end. */
  async stopped(): Promise<void> {
    if (this.#run?.stop.signal.aborted) await this.ended();
  }

  /** Lets slow preparations end in the order in which they began, so that no message overtakes another. */
  inTurn<Result>(prepare: () => Promise<Result>): Promise<Result> {
    this.#openTurns++;
    return this.#turns.run(prepare).finally(() => this.#openTurns--);
  }

  async stop(): Promise<void> {
    this.#run?.stop.abort();
    await this.ended();
    // A message that waited for that end has a new run, whose command is not to be stopped.
    if (!this.#run) await this.processes.shell?.stopForeground();
  }

  /** A command that had outlived its run is cut short with no ending, so it is reviewed at the next opening. */
  async dispose(): Promise<void> {
    if (this.#run) await this.stop();
    await Promise.all([this.processes.close(), this.#host.mcp.forgetSession(this.id)]);
  }

  /** The session's MCP servers. Those that are not running start in the background. */
  mcp(workspace: string): McpCatalog | undefined {
    const { noMcp, mcpServers = {} } = this.options;
    return noMcp ? undefined : this.#host.mcp.forSession(this.id, workspace, mcpServers, this.inputs.ask);
  }

  /** The models that the session uses. Their keys are masked from here on. */
  async models(state: SessionState, signal?: AbortSignal): Promise<Models> {
    const host = this.#host;
    const models = await modelsFor(host, { choice: state.model, routerOff: this.options.routerOff, signal });
    for (const config of [models.generator, models.router]) host.secrets.add(config?.apiKey ?? '');
    return models;
  }

  #reopen(): OpenSession | undefined {
    return this.#open?.session.reopen() ? { ...this.#open, memory: new Memory(this.folder) } : undefined;
  }

  #load(create: Place | undefined): OpenSession {
    const { folder } = this;
    const { secrets } = this.#host;
    const context = new Context(folder);
    const progress = new Progress();
    const observers: Observers = {
      fold: (event, state) => {
        context.apply(event, state);
        progress.apply(event, state);
      },
      subscriber: (event) => {
        if (event.kind === 'approval_decided') this.processes.sandbox?.connections.decided(event.data);
        if (mayOutdateRights.test(event.kind)) void this.processes.enforceRights();
        this.#host.tell((listener) => listener.event?.(event));
      },
    };
    const session = create
      ? Session.create(folder, create.workspace, secrets, observers, create.project)
      : Session.open(folder, secrets, observers);
    return { session, context, progress, memory: new Memory(folder) };
  }

  async #services(
    state: SessionState,
    { shell, sandbox, parent }: Pick<Services, 'shell' | 'sandbox' | 'parent'>,
  ): Promise<Services> {
    const host = this.#host;
    const { home, env } = host;

    await host.learnSecrets(state.workspace, { urgent: true });
    return {
      home,
      env,
      shell,
      sandbox,
      parent,
      explore: (run, task, callId) => host.explore(run, task, callId),
      preview: this.processes.preview,
      changes: this.processes.changes(state.workspace),
      secretFiles: host.secretFiles(state.workspace),
      newShell: (cwd) => this.processes.newShell(cwd),
      enforceRights: () => this.processes.enforceRights(),
      options: this.options,
      mcp: () => this.mcp(state.workspace),
      models: (signal) => this.models(state, signal),
    };
  }

  #changed(failure?: Failure): void {
    this.#host.tell((listener) => listener.changed?.(this.id, failure));
  }
}

import type { McpServerStatus, McpStatus } from '#shared/api/extensions.ts';
import { BelayError } from '#shared/errors.ts';
import { ifReadable } from '../platform/disk.ts';
import { distrustProgramsIn } from '../platform/processes/environment.ts';
import { McpCatalog } from './catalog.ts';
import { type Config, readConfig } from './config.ts';
import { trustWorkspaceFile } from './config-edits.ts';
import { type Entry, parseEntry } from './entry.ts';
import type { Ask } from './inputs.ts';
import { describeLaunch, learnPlainTokens, learnSecrets, needsWorkspace } from './launch.ts';
import { McpServer, type Placed, type ServerServices } from './server.ts';
import { SignIns } from './sign-ins.ts';

export type { McpCatalog } from './catalog.ts';

type Servers = Map<string, McpServer>;

/** The servers of workspaces used less recently are stopped until they are needed again. */
const maxRunningWorkspaces = 4;

/**
 * All the MCP servers of one core. The user's are shared by every session. One whose entry refers to the workspace, or
 * that asks for its roots, runs once for each workspace.
 */
export class McpHub {
  readonly signIns: SignIns;
  readonly #home: string;
  readonly #services: ServerServices;
  readonly #shared: Servers = new Map();
  /** The workspace used last comes last. */
  readonly #ofWorkspace = new Map<string | undefined, Servers>();
  readonly #ofSession = new Map<string, Servers>();
  /** Servers that are on trial, or on their way out. */
  readonly #passing = new Set<McpServer>();
  /** The names of the user's servers that have asked for their roots. */
  readonly #rooted = new Set<string>();
  #closed = false;

  constructor(services: ServerServices) {
    this.#home = services.home;
    this.#services = {
      ...services,
      onRoot: (server, root) => this.#keepTo(server, root),
      // A server also starts again in the middle of a run, in which the agent may have changed its script.
      beforeStart: ({ config, wantedIn }) => config.scope === 'workspace' && this.reload(wantedIn),
    };
    this.signIns = new SignIns(services);
  }

  /** Reads the config again and starts, in the background, whatever is not running. */
  forWorkspace(workspace: string | undefined, ofSession?: Servers, ask?: Ask): McpCatalog {
    const own = this.#ofWorkspace.get(workspace) ?? new Map();
    this.#ofWorkspace.delete(workspace);
    this.#ofWorkspace.set(workspace, own);
    this.reload(workspace);
    for (const server of this.#serversOf(workspace, ofSession)) {
      server.wantedIn = workspace;
      if (workspace !== undefined || !refersToWorkspace(server.config.entry)) void server.start();
    }
    const withServers = [...this.#ofWorkspace.values()].filter((servers) => servers.size > 0);
    for (const server of withServers.slice(0, -maxRunningWorkspaces).flatMap((servers) => [...servers.values()])) {
      if (server.state === 'ready' && server.callsInFlight === 0) void server.stop();
    }
    return new McpCatalog(() => this.#serversOf(workspace, ofSession), ask);
  }

  /** The servers as they are. It starts nothing. */
  known(workspace: string | undefined, sessionId = ''): McpCatalog {
    return new McpCatalog(() => this.#serversOf(workspace, this.#ofSession.get(sessionId)));
  }

  /** The same, with the session's own servers in place of any others of their names. */
  forSession(id: string, workspace: string, entries: Record<string, unknown>, ask: Ask): McpCatalog {
    const own: Servers = this.#ofSession.get(id) ?? new Map();
    this.#ofSession.set(id, own);
    const place = { folder: workspace, workspace, isLiteral: true };
    const wanted = Object.entries(this.#closed ? {} : entries).map(([name, raw]): Placed => {
      const entry = parseEntry(name, raw);
      if (entry.launch) learnSecrets(this.#services.secrets, entry.launch, place, {});
      return { entry, scope: 'session', place };
    });
    this.#match(own, wanted);
    return this.forWorkspace(workspace, own, ask);
  }

  async forgetSession(id: string): Promise<void> {
    const servers = [...(this.#ofSession.get(id)?.values() ?? [])];
    this.#ofSession.delete(id);
    await Promise.all(servers.map((server) => this.#retire(server)));
  }

  /** Brings the servers in line with the files, and learns the secrets in them. It starts nothing. */
  reload(workspace: string | undefined): void {
    if (this.#closed) return;
    if (!this.#ofWorkspace.has(workspace)) this.#ofWorkspace.set(workspace, new Map());
    for (const [folder, servers] of this.#ofWorkspace) {
      if (folder !== workspace && servers.size === 0) continue;
      const { user, workspace: file } = readConfig(this.#home, folder);
      const users = user.entries.map((entry) => this.#placed(entry, 'user', folder));
      const agreed = file?.trust === 'agreed' ? file.entries : [];
      // An agreement of version 0.1 takes in the scripts as they are now, before an agent gets to them.
      if (folder && file?.trust === 'agreed' && file.agreement.isIncomplete)
        ifReadable(() => trustWorkspaceFile(this.#home, folder, file.hash));
      for (const { launch } of file?.entries ?? []) if (launch) learnPlainTokens(this.#services.secrets, launch);
      const bound = users.filter(({ entry }) => this.#isBound(entry));
      this.#match(
        this.#shared,
        users.filter((placed) => !bound.includes(placed)),
      );
      this.#match(servers, [...bound, ...agreed.map((entry) => this.#placed(entry, 'workspace', file?.root))]);
    }
  }

  status(workspace: string | undefined, sessionId?: string): McpStatus {
    const { user, workspace: file } = readConfig(this.#home, workspace);
    const catalog = this.known(workspace, sessionId);
    return {
      file: user.path,
      servers: catalog.all().map((server) => ({ ...server.status(), signInPage: this.signIns.pageOf(server) })),
      problems: [user.error, file?.error, catalog.problem()].flatMap((problem) => problem ?? []),
      workspaceFile: file && !file.error ? describeWorkspaceFile(file) : undefined,
    };
  }

  /** Reads the config again, and gives the server of that name. */
  find(workspace: string | undefined, name: string): McpServer {
    this.reload(workspace);
    const server = this.#serversOf(workspace).find(({ config }) => config.entry.name === name);
    if (!server) throw new BelayError('NotFound', `There is no server named "${name}".`);
    if (workspace === undefined && refersToWorkspace(server.config.entry)) {
      throw new BelayError('BadRequest', `"${name}" refers to the workspace, so open a folder first.`);
    }
    server.wantedIn = workspace;
    return server;
  }

  /** Settles once the server is ready or has failed. */
  async restart(workspace: string | undefined, name: string): Promise<void> {
    const server = this.find(workspace, name);
    void server.reset();
    await server.start();
  }

  /** Starts entries that are not saved, lists their tools, and stops them again. */
  test(workspace: string | undefined, entries: Entry[]): Promise<McpServerStatus[]> {
    const trials = entries.map(async (entry) => {
      const server = new McpServer(this.#placed(entry, 'user', workspace), this.#services);
      this.#passing.add(server);
      server.wantedIn = workspace;
      await server.start();
      const status = server.status();
      await this.#retire(server);
      return status;
    });
    return Promise.all(trials);
  }

  /** Stops the servers of a workspace that is about to be removed. */
  async forget(workspace: string): Promise<void> {
    const servers = [...(this.#ofWorkspace.get(workspace)?.values() ?? [])];
    this.#ofWorkspace.delete(workspace);
    await Promise.all(servers.map((server) => this.#retire(server)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const servers of [this.#shared, ...this.#ofWorkspace.values(), ...this.#ofSession.values()])
      this.#match(servers, []);
    await Promise.all([...this.#passing].map((server) => this.#retire(server)));
  }

  /** A workspace's server takes the place of the user's of the same name. */
  #serversOf(workspace: string | undefined, ofSession?: Servers): McpServer[] {
    const servers = new Map([...this.#shared, ...(this.#ofWorkspace.get(workspace) ?? []), ...(ofSession ?? [])]);
    return [...servers].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, server]) => server);
  }

  #isBound(entry: Entry): boolean {
    return refersToWorkspace(entry) || this.#rooted.has(entry.name);
  }

  /** A server remembers its roots, so a shared one that has asked goes on as that workspace's own. */
  #keepTo(server: McpServer, root: string | undefined): void {
    const { name } = server.config.entry;
    if (this.#shared.get(name) !== server) return;
    this.#rooted.add(name);
    const own = this.#ofWorkspace.get(root);
    if (own && !own.has(name)) {
      this.#shared.delete(name);
      own.set(name, server);
      server.config = this.#placed(server.config.entry, 'user', root);
    }
    for (const workspace of this.#ofWorkspace.keys()) this.reload(workspace);
  }

  #placed(entry: Entry, scope: Placed['scope'], workspace: string | undefined): Placed {
    if (workspace) distrustProgramsIn(workspace);
    const bound = scope === 'workspace' || this.#isBound(entry);
    const place = {
      folder: (scope === 'workspace' && workspace) || this.#home,
      workspace: bound ? workspace : undefined,
    };
    // Also for a server that will not start: the agent can still read its file.
    if (entry.launch) learnSecrets(this.#services.secrets, entry.launch, place, process.env);
    return { entry, scope, place };
  }

  #match(servers: Servers, wanted: Placed[]): void {
    const byName = new Map(wanted.map((placed) => [placed.entry.name, placed]));
    for (const [name, server] of servers) {
      if (byName.has(name)) continue;
      servers.delete(name);
      void this.#retire(server);
    }
    for (const [name, placed] of byName) {
      const server = servers.get(name);
      if (server) server.reconfigure(placed);
      else servers.set(name, new McpServer(placed, this.#services));
    }
  }

  async #retire(server: McpServer): Promise<void> {
    this.#passing.add(server);
    // A call that was planned earlier may still hold it, and must not start it again.
    server.reconfigure({ ...server.config, entry: { ...server.config.entry, enabled: false } });
    await Promise.all([server.stop(), this.signIns.cancel(server)]);
    this.#passing.delete(server);
  }
}

function refersToWorkspace({ launch }: Entry): boolean {
  return launch !== undefined && needsWorkspace(launch);
}

function describeWorkspaceFile({
  path,
  hash,
  trust,
  changed,
  entries,
}: NonNullable<Config['workspace']>): McpStatus['workspaceFile'] {
  const servers = entries.map(({ name, launch, error }) => ({
    name,
    ...(launch ? describeLaunch(launch) : { target: '', details: [`It will not start. ${error}`] }),
  }));
  return { path, hash, trust, changed, servers };
}

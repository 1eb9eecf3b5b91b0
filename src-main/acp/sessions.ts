import { isAbsolute } from 'node:path';
import type {
  ListSessionsResponse,
  LoadSessionRequest,
  LoadSessionResponse,
  McpServer,
  NewSessionRequest,
  NewSessionResponse,
} from '@agentclientprotocol/sdk';
import { type Connection, type Core, newSessionId } from '#core/api/index.ts';
import type { SessionOptions } from '#shared/api/sessions.ts';
import type { Push } from '#shared/api/table.ts';
import { BelayError, hasCode } from '#shared/errors.ts';
import { Editor, type Peer } from './editor.ts';
import type { Place } from './place.ts';
import { EditorSession } from './session.ts';

/** The sessions that one editor has open. */
export class Sessions {
  readonly #api: Connection;
  readonly #open = new Map<string, EditorSession>();
  #peer: Peer | undefined;

  constructor(core: Core) {
    this.#api = core.connect((push) => this.#receive(push), { followsAll: true });
  }

  meet(peer: Peer): void {
    this.#peer = peer;
  }

  /** Nothing is stored until the first prompt, since editors make a session for every empty tab. */
  async create({ cwd, mcpServers }: NewSessionRequest): Promise<NewSessionResponse> {
    const id = newSessionId();
    const session = this.#add({ id, workspace: await this.#folder(cwd), folder: cwd }, mcpServers, false);
    return { sessionId: id, ...(await session.introduce()) };
  }

  async load({ sessionId, cwd, mcpServers }: LoadSessionRequest): Promise<LoadSessionResponse> {
    const folder = await this.#folder(cwd);
    const known = this.#open.get(sessionId);
    if (known && !known.isStored) return known.introduce();
    const { id } = await this.#api.call('session.locate', { id: sessionId });
    if (id !== sessionId) throw new BelayError('NotFound', `There is no session ${sessionId}. Give its whole id.`);
    const { state } = await this.#api.call('session.open', { id });
    if (![state.project, state.workspace].includes(folder)) {
      throw new BelayError(
        'BadRequest',
        `This session belongs to ${state.project}. Open that folder to go on with it.`,
      );
    }
    await known?.cancel();
    const { workspace } = state;
    const isInEditor = workspace === folder;
    const session = this.#add({ id, workspace, folder: isInEditor ? cwd : workspace }, mcpServers, true);
    await session.replay();
    if (!isInEditor) session.warn(`This session reads and changes its worktree, ${workspace}.`);
    return session.introduce();
  }

  async list(cwd: string | null | undefined): Promise<ListSessionsResponse> {
    const folder = cwd && (await this.#folder(cwd));
    const all = await this.#api.call('sessions.list', {});
    const sessions = all
      .filter(
        ({ project, workspace, status }) => status !== 'damaged' && [project, workspace].includes(folder || project),
      )
      .map(({ id, project, title, updatedAt }) => ({
        sessionId: id,
        cwd: cwd ?? project,
        title,
        updatedAt: new Date(updatedAt * 1000).toISOString(),
      }));
    return { sessions };
  }

  get(id: string): EditorSession {
    const session = this.#open.get(id);
    if (!session) throw new BelayError('NotFound', `The session ${id} is not open. Load it first.`);
    return session;
  }

  async cancel(id: string): Promise<void> {
    await this.#open.get(id)?.cancel();
  }

  async close(id: string): Promise<void> {
    const session = this.#open.get(id);
    await session?.cancel();
    this.#open.delete(id);
    if (session?.isStored) await this.#api.call('session.close', { id });
  }

  async delete(id: string): Promise<void> {
    await this.close(id);
    await this.#api.call('session.delete', { id }).catch((error) => {
      // An editor also keeps threads that never had a message, and those that were deleted in the window.
      if (!hasCode(error, 'NotFound')) throw error;
    });
  }

  /** Resolves when no prompt is being answered. */
  async settled(): Promise<void> {
    await Promise.all([...this.#open.values()].map((session) => session.settled()));
  }

  #add(where: Omit<Place, 'api' | 'editor'>, servers: McpServer[], isStored: boolean): EditorSession {
    if (!this.#peer) throw new BelayError('BadRequest', 'Send "initialize" first.');
    const place = { ...where, api: this.#api, editor: new Editor(this.#peer, where.id) };
    const session = new EditorSession(place, sessionOptions(servers), isStored);
    this.#open.set(where.id, session);
    return session;
  }

  #folder(cwd: string): Promise<string> {
    if (!isAbsolute(cwd)) throw new BelayError('BadRequest', `The folder must be a full path, and is "${cwd}".`);
    return this.#api.call('folder.resolve', { path: cwd });
  }

  #receive({ push, payload }: Push): void {
    if (push === 'session.events') for (const event of payload.events) this.#open.get(payload.id)?.receive(event);
    if (push === 'mcp.changed') for (const session of this.#open.values()) session.offerCommands();
    if (push === 'core.warning') {
      console.error(payload.message);
      for (const session of this.#open.values()) if (session.isWorking) session.warn(payload.message);
    }
  }
}

function sessionOptions(servers: McpServer[]): SessionOptions {
  const byName = (pairs: { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const entries = servers.map((server) => [
    server.name,
    'url' in server
      ? { type: server.type, url: server.url, headers: byName(server.headers) }
      : { command: server.command, args: server.args, env: byName(server.env) },
  ]);
  return entries.length > 0 ? { mcpServers: Object.fromEntries(entries) } : {};
}

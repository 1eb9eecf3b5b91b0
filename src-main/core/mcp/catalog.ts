import type { JsonObject } from '#shared/events/index.ts';
import { clip, oneLine } from '#shared/format.ts';
import { rank, wordsOf } from '../platform/ranking.ts';
import { keepEnds, sha256 } from '../platform/text.ts';
import type { RemoteTool } from './remote-tool.ts';
import type { McpServer } from './server.ts';

export interface CatalogTool extends RemoteTool {
  /** `mcp.<server>.<tool>` */
  fullName: string;
  server: McpServer;
}

export interface ShortlistedTool {
  /** `mcp.<server>.<tool>` */
  name: string;
  description: string;
  /** Adapted for providers. */
  parameters: JsonObject;
  /** The server's own. */
  schema: JsonObject;
}

/** A router takes at most 255 labels. */
const maxTools = 250;

/** The servers of one workspace, as they are at each moment. */
export class McpCatalog {
  readonly #servers: () => McpServer[];

  constructor(servers: () => McpServer[]) {
    this.#servers = servers;
  }

  /** The servers that are switched on, by their part in a tool's name. It has no dot, so a name reads only one way. */
  servers(): Map<string, McpServer> {
    const all = this.#servers();
    const plain = (server: McpServer): string => server.config.entry.name.replace(/[^\p{L}\p{N}_-]/gu, '_');
    const idOf = (server: McpServer): string => {
      const [id, { name }] = [plain(server), server.config.entry];
      const clashes = id !== name && all.some((other) => other !== server && plain(other) === id);
      return clashes ? `${id}-${sha256(name).slice(0, 4)}` : id;
    };
    return new Map(all.filter(({ config }) => config.entry.enabled).map((server) => [idOf(server), server]));
  }

  tools(): CatalogTool[] {
    return [...this.servers()].flatMap(([id, server]) =>
      server.enabledTools.map((tool) => ({ ...tool, fullName: `mcp.${id}.${tool.name}`, server })),
    );
  }

  /** For the model. It holds no counts, so it does not change when a server becomes ready. */
  summary(): string {
    const names = [...this.servers()].flatMap(([id, server]) => (server.error ? [] : id)).sort();
    if (names.length === 0) return '';
    return `MCP servers: ${keepEnds(names.join(', '), 500)}. Find their tools with mcp_search.`;
  }

  /** The tools that share a word with the query, best first. */
  search(query: string): CatalogTool[] {
    const tools = this.tools().map((tool) => ({
      ...tool,
      nameWords: new Set([...tool.nameWords, ...wordsOf(tool.server.config.entry.name)]),
    }));
    return rank(tools, query);
  }

  /** For the router. Where few tools match the query, others fill the list. */
  shortlist(query: string, limit: number): ShortlistedTool[] {
    if (this.problem()) return [];
    const tools = new Map([...this.search(clip(query, 2000)), ...this.tools()].map((tool) => [tool.fullName, tool]));
    return [...tools.values()].slice(0, limit).map(({ fullName, description, parameters, schema }) => ({
      name: fullName,
      description: oneLine(description, 160) || fullName,
      parameters,
      schema,
    }));
  }

  problem(): string | undefined {
    const counts = [...this.servers()].map(([id, server]) => ({ id, tools: server.enabledTools.length }));
    const total = counts.reduce((sum, { tools }) => sum + tools, 0);
    if (total <= maxTools) return undefined;
    const each = counts.map(({ id, tools }) => `${id}: ${tools}`).join(', ');
    return `The MCP servers offer ${total} tools (${each}), and the limit is ${maxTools}. Switch off a server or some of its tools in Settings, or with "belay mcp disable".`;
  }

  /** Settles when the servers that are starting have done so. One that failed before is not waited for again. */
  async settled(): Promise<void> {
    const starting = [...this.servers().values()].filter(({ state, error }) => state === 'starting' && !error);
    await Promise.all(starting.map((server) => server.start()));
  }
}

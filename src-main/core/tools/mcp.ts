import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import type { ToolResult } from '../log/call.ts';
import { type CatalogTool, McpCatalog } from '../mcp/catalog.ts';
import type { CallOutcome } from '../mcp/connection.ts';
import { resourceReader } from '../mcp/remote-tool.ts';
import { shapeResult } from '../mcp/result.ts';
import { untilAborted } from '../platform/abort.ts';
import { isPublicAddress } from '../platform/addresses.ts';
import { isObject } from '../platform/json.ts';
import { byteLength, keepEnds } from '../platform/text.ts';
import { withTypesOf } from './slips.ts';
import { defineTool, type Plan, type Tool, type ToolContext } from './tool.ts';

// The model sees these two functions and never a server's own, so no server can change the cached prefix.

const noServers = new McpCatalog(() => []);
const stopped: ToolResult = { status: 'error', cancelled: true, text: 'Stopped before anything was sent to a server.' };
/** After this long, a search that has found something no longer waits for a slow server. */
const timeoutMs = 5000;
const searchBytes = 4000;
const maxSchemas = 4;
const maxNames = 30;
const maxResources = 10;

export function mcpSearchTool(catalog = noServers): Tool {
  return defineTool({
    name: 'mcp_search',
    description: 'Find MCP tools and their schemas by keywords.',
    routerHint: 'Search the connected MCP servers for a tool that is missing from these options.',
    pure: true,
    input: z.strictObject({ query: z.string() }),
    usable: () => catalog.servers().size > 0,
    applies: () => catalog.summary() !== '',
    plan: ({ query }, context) => ({
      target: query,
      access: { kind: 'none' },
      run: () => search(catalog, query, context),
    }),
  });
}

export function mcpCallTool(catalog = noServers): Tool {
  const tool = defineTool({
    name: 'mcp_call',
    description: 'Call a tool found by mcp_search.',
    routerHint: 'Call an MCP tool that an earlier search has found.',
    input: z.strictObject({
      tool: z.string(),
      arguments: z.looseObject({}).meta({ additionalProperties: true }).optional(),
    }),
    usable: () => catalog.servers().size > 0,
    applies: () => catalog.summary() !== '',
    plan: (input, context) => planCall(catalog, input.tool, input.arguments ?? {}, context),
  });
  return {
    ...tool,
    correct(input): JsonObject {
      const schema = lookUp(catalog, String(input.tool))?.schema;
      return schema && isObject(input.arguments)
        ? { ...input, arguments: withTypesOf(schema, input.arguments) }
        : input;
    },
    check: (input) =>
      tool.check(input) ?? lookUp(catalog, String(input.tool))?.check((input.arguments ?? {}) as JsonObject),
  };
}

async function search(
  catalog: McpCatalog,
  query: string,
  { signal, secrets, resultBytes }: ToolContext,
): Promise<ToolResult> {
  await untilAborted(Promise.race([catalog.settled(), delay(timeoutMs, undefined, { ref: false })]), signal);
  if (catalog.search(query).length + catalog.resources(query).length === 0)
    await untilAborted(catalog.settled(), signal);
  if (signal.aborted) return stopped;
  assertUsable(catalog);

  const exact = lookUp(catalog, query.trim());
  const found = exact ? [exact] : catalog.search(query);
  const lines: string[] = [];
  for (const { fullName, description, parameters } of found.slice(0, maxSchemas)) {
    const entry = `${fullName}: ${oneLine(secrets.redact(description), exact ? 8000 : 500)}\narguments: ${JSON.stringify(parameters)}`;
    if (lines.length > 0 && byteLength(lines.join() + entry) > searchBytes) break;
    // What each field means is given up before any field is.
    lines.push(
      byteLength(entry) < resultBytes / 2
        ? entry
        : entry.replace(/"description":"(?:[^"\\]|\\.)*",?/g, '').replaceAll(',}', '}'),
    );
  }
  const others = (found.length > 0 ? found.slice(lines.length) : catalog.tools()).map(({ fullName }) => fullName);
  if (found.length === 0) lines.push('No tool matches.');
  if (others.length > 0) {
    const more = others.length > maxNames ? ` and ${others.length - maxNames} more` : '';
    lines.push(`Search a name for its schema: ${others.slice(0, maxNames).join(', ')}${more}`);
  }
  lines.push(...describeResources(catalog, query, found));
  for (const [id, { state, error }] of catalog.servers()) {
    if (error || state === 'starting')
      lines.push(error ? `${id} is unavailable: ${error}` : `${id} is still starting.`);
  }
  return { status: 'ok', text: keepEnds(secrets.redact(lines.join('\n\n')), resultBytes) };
}

/** Those that match the query. A search for the reader itself lists its server's. */
function describeResources(catalog: McpCatalog, query: string, [best]: CatalogTool[]): string[] {
  const isAsked = best?.name === resourceReader.name;
  const ofServer = isAsked
    ? catalog.resources().filter(({ serverId }) => catalog.servers().get(serverId) === best.server)
    : [];
  const named = [...catalog.resources(query), ...ofServer].map(
    ({ serverId, uri, description }) =>
      `mcp.${serverId}.${resourceReader.name} ${oneLine(uri, 500)} ${oneLine(description, 160)}`,
  );
  const lines = [...new Set(named)];
  const shown = lines.slice(0, isAsked ? maxNames : maxResources);
  const more = lines.length > shown.length ? [`and ${lines.length - shown.length} more`] : [];
  return shown.length > 0 ? [['Resources. Call the tool with {"uri": …}:', ...shown, ...more].join('\n')] : [];
}

async function planCall(catalog: McpCatalog, name: string, input: JsonObject, context: ToolContext): Promise<Plan> {
  const tool = await readyTool(catalog, name, input, context.signal);
  if (!tool) return { target: name, access: { kind: 'none' }, run: async () => stopped };
  const { fullName } = tool;
  const { launch } = tool.server.config.entry;
  const onlyReads = tool.name === resourceReader.name;
  return {
    tool: fullName,
    target: oneLine(context.secrets.stringify(input).replace(/^\{\}$/, ''), 200),
    access: { kind: 'mcp', tool: fullName, arguments: input, onlyReads },
    isRemote: launch !== undefined && 'url' in launch && isPublicAddress(launch.url),
    async run(): Promise<ToolResult> {
      // While an approval waited, the server may have ended or the tool been switched off.
      const current = await readyTool(catalog, fullName, input, context.signal);
      if (!current) return stopped;
      const outcome = await catalog.call(
        current.server,
        onlyReads
          ? { method: 'resources/read', params: { uri: String(input.uri) } }
          : { method: 'tools/call', params: { name: current.name, arguments: input }, schema: current.schema },
        context,
      );
      const result = resultOf(outcome, fullName, onlyReads, context);
      return { ...result, text: [result.text, ...(outcome.remarks ?? []).map((remark) => `[${remark}]`)].join('\n') };
    },
  };
}

function resultOf(outcome: CallOutcome, name: string, onlyReads: boolean, context: ToolContext): ToolResult {
  if (outcome.kind === 'answered') {
    const resources = [outcome.answer.contents ?? []].flat().map((resource) => ({ resource }));
    return shapeResult(onlyReads ? { content: resources } : outcome.answer, context);
  }
  const reason = oneLine(context.secrets.redact(outcome.reason), 2000);
  const cancelled = context.signal.aborted && { cancelled: true };
  if (outcome.kind === 'failed' || onlyReads) return { status: 'error', text: reason, ...cancelled };
  const text = `The outcome of ${name} is unknown. ${reason} It was not sent again, and only the server can tell whether it took effect.`;
  return { status: 'unknown', text, ...cancelled };
}

/** The tool, once its server is connected and `input` is known to fit. Undefined after Stop. */
async function readyTool(
  catalog: McpCatalog,
  name: string,
  input: JsonObject,
  signal: AbortSignal,
): Promise<CatalogTool | undefined> {
  const [id = '', ...rest] = name.replace(/^mcp\./, '').split('.');
  const server = lookUp(catalog, name)?.server ?? catalog.servers().get(id);
  await untilAborted(server ? server.start() : catalog.settled(), signal);
  if (signal.aborted) return undefined;
  if (server && !catalog.all().includes(server)) {
    // It has asked for its roots and now belongs to another workspace, so this one has a new copy.
    if (server.config.scope !== 'workspace') return readyTool(catalog, name, input, signal);
    throw new ToolError(`The server ${server.config.entry.name} has changed, and is off until the user agrees again.`);
  }
  assertUsable(catalog);
  if (server?.error) throw new ToolError(`The server ${server.config.entry.name} is unavailable: ${server.error}`);

  const tool = lookUp(catalog, name);
  if (tool) {
    const problem = tool.check(input);
    if (problem) throw new ToolError(problem);
    return tool;
  }
  const unusable = server?.offer.tools.find((other) => other.name === rest.join('.'));
  if (unusable) throw new ToolError(`${name} cannot be called. ${unusable.problem ?? 'The user has switched it off.'}`);
  const near = catalog
    .search(name.replace(/^mcp\./, ''))
    .slice(0, 5)
    .map(({ fullName }) => fullName);
  throw new ToolError(
    `"${name}" names no single MCP tool. ${near.length > 0 ? `The closest are ${near.join(', ')}.` : 'Use mcp_search.'}`,
  );
}

/** Models often leave out `mcp.`, or the server too. That is accepted where only one tool can be meant. */
function lookUp(catalog: McpCatalog, name: string): CatalogTool | undefined {
  const tools = catalog.tools();
  const named = tools.find(({ fullName }) => fullName === name);
  if (named) return named;
  const meant = tools.filter((tool) => tool.fullName === `mcp.${name}` || tool.name === name);
  const complete = ![...catalog.servers().values()].some(({ state, error }) => state === 'starting' && !error);
  return meant.length === 1 && (complete || meant[0]?.name !== name) ? meant[0] : undefined;
}

function assertUsable(catalog: McpCatalog): void {
  if (catalog.servers().size === 0) throw new ToolError('No MCP server is connected. Use the other tools.');
  const problem = catalog.problem();
  if (problem) throw new ToolError(problem);
}

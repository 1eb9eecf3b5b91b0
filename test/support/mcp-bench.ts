import { EventEmitter, once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { McpHub } from '#core/mcp/hub.ts';
import { KeyStore } from '#core/platform/key-store.ts';
import { childEnvironment } from '#core/platform/processes/environment.ts';
import { mcpCallTool, mcpSearchTool } from '#core/tools/mcp.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { scratch } from './scratch.ts';
import { toolBench } from './tool-context.ts';

/** A hub on `mcpServers`, at the start of a run. It is closed when the test ends. */
export function mcpBench(mcpServers: object, { env = {}, workspace = scratch(), home = scratch() } = {}) {
  const configure = (servers: object) => writeFileSync(join(home, 'mcp.json'), JSON.stringify({ mcpServers: servers }));
  configure(mcpServers);
  const bench = toolBench(workspace);
  const changes = new EventEmitter();
  const hub = new McpHub({
    home,
    keys: new KeyStore(home, bench.context.secrets),
    secrets: bench.context.secrets,
    environment: () => childEnvironment({ PATH: process.env.PATH, ...env }, { login: false, onWarning: console.error }),
    onChange: () => changes.emit('change'),
  });
  onTestFinished(() => hub.close());
  const catalog = hub.forWorkspace(workspace);
  return {
    home,
    workspace,
    hub,
    catalog,
    configure,
    context: bench.context,
    search: (query: string) => bench.call(mcpSearchTool(catalog), { query }),
    call: (tool: string, input: JsonObject = {}) => bench.call(mcpCallTool(catalog), { tool, arguments: input }),
    status: (name: string) => hub.status(workspace).servers.find((server) => server.name === name),
    async until(holds: () => boolean) {
      while (!holds()) await once(changes, 'change');
    },
  };
}

import type { extensionMethods } from '#shared/api/extensions.ts';
import type { Handlers } from '#shared/api/method.ts';
import {
  addServers,
  inputsOf,
  pastedEntries,
  removeServer,
  switchServer,
  trustWorkspaceFile,
} from '../mcp/config-edits.ts';
import { parseEntry } from '../mcp/entry.ts';
import { readSettings } from '../platform/settings.ts';
import type { Belay } from '../runtime/belay.ts';
import { findCommands } from '../skills/commands.ts';
import { personalPlaces, personalSources } from '../skills/personal.ts';
import { findSkills } from '../skills/skills.ts';
import type { Client } from './client.ts';

export function extensionHandlers(belay: Belay, client: Client): Handlers<typeof extensionMethods> {
  const { home, mcp } = belay;
  /** A command that only edits the config starts no server. */
  let keepsServersRunning = false;
  belay.listen({ mcpChanged: () => client.push('mcp.changed', {}) }, client.signal);

  function load(workspace: string | undefined): void {
    if (keepsServersRunning) mcp.forWorkspace(workspace);
    client.push('mcp.changed', {});
  }

  /** A handler that changes a file, after which the servers follow it. */
  function editing<Input extends { workspace?: string }, Result>(
    edit: (input: Input) => Result,
  ): (input: Input) => Result {
    return (input) => {
      const result = edit(input);
      load(input.workspace);
      return result;
    };
  }

  return {
    'skills.list': ({ workspace }) =>
      findSkills(workspace, home).map(({ name, description }) => ({ name, description })),
    'commands.list': ({ workspace }) => {
      const folders = personalPlaces(belay, readSettings(home)).map(({ commands }) => commands);
      return findCommands(workspace, folders).map(({ path: _path, body: _body, ...summary }) => summary);
    },
    'personal.list': () => personalSources(belay.env, readSettings(home)),
    'mcp.load': ({ workspace }) => {
      keepsServersRunning = true;
      load(workspace);
    },
    'mcp.list': ({ workspace }) => {
      mcp.reload(workspace);
      return mcp.status(workspace);
    },
    'mcp.check': async ({ workspace, name }) => {
      await (name ? mcp.restart(workspace, name) : mcp.forWorkspace(workspace).settled());
      return mcp.status(workspace);
    },
    'mcp.status': ({ workspace }) => mcp.status(workspace),
    'mcp.inputs': ({ text }) => inputsOf(text),
    'mcp.test': ({ workspace, ...pasted }) =>
      mcp.test(
        workspace,
        pastedEntries(pasted).map(({ name, raw }) => parseEntry(name, raw)),
      ),
    'mcp.restart': ({ workspace, name }) => mcp.restart(workspace, name),
    'mcp.add': editing((pasted) => addServers(home, pasted)),
    'mcp.remove': editing(({ name }) => removeServer(home, name)),
    'mcp.switch': editing((change) => switchServer(home, change)),
    'mcp.trust': editing(({ workspace, hash }) => trustWorkspaceFile(home, workspace, hash)),
  };
}

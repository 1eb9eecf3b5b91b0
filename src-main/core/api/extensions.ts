import { setTimeout as delay } from 'node:timers/promises';
import type { extensionMethods } from '#shared/api/extensions.ts';
import type { Handlers } from '#shared/api/method.ts';
import { BelayError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import {
  addServers,
  inputsOf,
  pastedEntries,
  removeServer,
  switchServer,
  trustWorkspaceFile,
} from '../mcp/config-edits.ts';
import { parseEntry } from '../mcp/entry.ts';
import { promptCommands } from '../mcp/prompts.ts';
import { readSettings } from '../platform/settings.ts';
import type { Belay } from '../runtime/belay.ts';
import { findCommands } from '../skills/commands.ts';
import { personalPlaces, personalSources } from '../skills/personal.ts';
import { findSkills } from '../skills/skills.ts';
import type { Client } from './client.ts';

const startWaitMs = 5000;
const maxSuggestions = 20;

export function extensionHandlers(belay: Belay, client: Client): Handlers<typeof extensionMethods> {
  const { home, mcp } = belay;
  /** A command that only edits the config starts no server. */
  let keepsServersRunning = false;
  belay.listen({ mcpChanged: () => client.push('mcp.changed', {}) }, client.signal);

  function load(workspace: string | undefined): void {
    if (keepsServersRunning && !belay.sessionOptions.noMcp) mcp.forWorkspace(workspace);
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

  async function serversFor(workspace: string, id: string | undefined, start = false): Promise<McpCatalog | undefined> {
    const runtime = id === undefined ? undefined : belay.runtimeOf(id);
    if ((runtime?.options ?? belay.sessionOptions).noMcp) return undefined;
    if (!start) return mcp.known(workspace, id);
    const catalog = runtime?.mcp(workspace) ?? mcp.forWorkspace(workspace);
    await Promise.race([catalog.settled(), delay(startWaitMs, undefined, { ref: false })]);
    return catalog;
  }

  return {
    'skills.list': ({ workspace }) =>
      findSkills(workspace, home).map(({ name, description }) => ({ name, description })),
    'commands.list': async ({ workspace, id, startServers }) => {
      const personal = personalPlaces(belay, readSettings(home));
      const files = findCommands(workspace, personal).map(({ path: _path, body: _body, ...summary }) => summary);
      const catalog = await serversFor(workspace, id, startServers);
      const prompts = catalog ? promptCommands(catalog) : [];
      return [...files, ...prompts.filter(({ name }) => !files.some((file) => file.name === name))];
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
    'mcp.status': ({ workspace, id }) => mcp.status(workspace, id),
    'mcp.inputs': ({ text }) => inputsOf(text),
    'mcp.test': ({ workspace, ...pasted }) =>
      mcp.test(
        workspace,
        pastedEntries(pasted).map(({ name, raw }) => parseEntry(name, raw)),
      ),
    'mcp.restart': ({ workspace, name }) => mcp.restart(workspace, name),
    'mcp.signIn': ({ workspace, name }) => mcp.signIns.begin(mcp.find(workspace, name)),
    'mcp.awaitSignIn': async ({ workspace, name }) => {
      const server = mcp.find(workspace, name);
      if (!(await mcp.signIns.ended(server))) return false;
      // A restart would cut another session's call short, and the next call takes up the new token anyway.
      if (server.callsInFlight > 0) server.setChallenge(undefined);
      else await mcp.restart(workspace, name);
      return true;
    },
    'mcp.cancelSignIn': ({ workspace, name }) => mcp.signIns.cancel(mcp.find(workspace, name)),
    'mcp.signOut': async ({ workspace, name }) => {
      const server = mcp.find(workspace, name);
      const revoked = await mcp.signIns.signOut(server);
      await server.reset();
      load(workspace);
      return { revoked };
    },
    'mcp.resources': ({ workspace, query }) =>
      mcp
        .known(workspace)
        .resources()
        .map(({ serverId, uri, description }) => ({ mention: `${serverId}:${uri}`, description }))
        .filter(({ mention, description }) => `${mention} ${description}`.toLowerCase().includes(query.toLowerCase()))
        .slice(0, maxSuggestions)
        .map(({ mention, description }) => ({ mention, description: oneLine(description, 120) })),
    'mcp.answer': async ({ id, inputId, ...answer }) => {
      const runtime = belay.runtimeOf(id);
      if (!runtime) throw new BelayError('BadRequest', 'That question is no longer waiting.');
      return { opened: await runtime.inputs.answer(inputId, answer) };
    },
    'mcp.add': editing((pasted) => addServers(home, pasted)),
    'mcp.remove': async ({ workspace, name }) => {
      mcp.reload(undefined);
      const server = mcp
        .known(undefined)
        .all()
        .find(({ config }) => config.entry.name === name);
      removeServer(home, name);
      // With the entry gone, there would be no way to sign out. Most servers have no sign-in, and refuse.
      if (server) await Promise.allSettled([mcp.signIns.signOut(server)]);
      load(workspace);
    },
    'mcp.switch': editing((change) => switchServer(home, change)),
    'mcp.trust': editing(({ workspace, hash }) => trustWorkspaceFile(home, workspace, hash)),
  };
}

import {
  addServers,
  inputsOf,
  pastedEntries,
  removeServer,
  switchServer,
  trustWorkspaceFile,
} from '#core/mcp/config-edits.ts';
import { parseEntry } from '#core/mcp/entry.ts';
import type { Belay } from '#core/runtime/belay.ts';
import { findSkills } from '#core/skills/skills.ts';
import type { ExtensionPushes, extensionMethods } from '#shared/api/extensions.ts';
import type { Handlers } from '#shared/api/method.ts';

export function extensionHandlers(
  belay: Belay,
  push: (name: 'mcp.changed', payload: ExtensionPushes['mcp.changed']) => void,
): Handlers<typeof extensionMethods> {
  const { home, mcp } = belay;
  belay.listen({ mcpChanged: () => push('mcp.changed', {}) });

  function load(workspace: string | undefined): void {
    mcp.forWorkspace(workspace);
    push('mcp.changed', {});
  }

  /** A handler that changes a file, after which the servers follow it. */
  function editing<Input extends { workspace?: string }>(edit: (input: Input) => unknown): (input: Input) => void {
    return (input) => {
      edit(input);
      load(input.workspace);
    };
  }

  return {
    'skills.list': ({ workspace }) =>
      findSkills(workspace, home).map(({ name, description }) => ({ name, description })),
    'mcp.load': ({ workspace }) => load(workspace),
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

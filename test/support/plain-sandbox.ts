import assert from 'node:assert';
import { dirname } from 'node:path';
import { Sandbox } from '#core/sandbox/sandbox.ts';

/** The real sandbox around a shell that has no session: in edit mode, with no rules and nobody to ask. */
export function plainSandbox(root: string, session: string, environment: () => Promise<Record<string, string>>) {
  const home = dirname(session);
  const sandbox = new Sandbox({
    root,
    project: root,
    belayHome: home,
    session,
    sessionsDir: home,
    environment,
    isSwitchedOff: () => false,
    warn: (message) => assert.fail(message),
    canAsk: () => false,
    coverage: async () => ({ isCovered: true, leftOut: [] }),
    log: async () => {},
  });
  sandbox.policy = () => ({ mode: 'edit', workspace: root, home, allow: [], deny: [] });
  return sandbox;
}

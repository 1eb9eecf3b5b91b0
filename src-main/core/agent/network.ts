import type { Servers } from '../preview/servers.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Network } from '../tools/fetch.ts';

/** Where a session may fetch from. An exploration fetches from where its `parent` already may. */
export function networkOf({ connections }: Sandbox, servers: Servers, parent: Network | undefined): Network {
  if (parent) return { ...parent, connections };
  return {
    connections,
    hasRuleFor: (destination) => connections.hasRuleFor(destination),
    isOpenTo: async (destination) =>
      connections.isGranted(destination) || ['confined', 'own'].includes(await servers.standing(destination)),
  };
}

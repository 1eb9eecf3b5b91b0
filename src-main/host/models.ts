import type { ModelSources } from '#core/models/config.ts';
import { findServers, modelStatus, providerChoices, testEndpoint, usualLocalServers } from '#core/models/probe.ts';
import { readSettings } from '#core/platform/settings.ts';
import type { Belay } from '#core/runtime/belay.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { modelMethods } from '#shared/api/models.ts';

export function modelHandlers(belay: Belay): Handlers<typeof modelMethods> {
  const sources = (): ModelSources => ({
    settings: readSettings(belay.home),
    env: belay.env,
    storedKey: (baseUrl) => belay.storedKey(baseUrl),
  });
  return {
    'models.providers': providerChoices,
    'models.status': () => modelStatus(sources()),
    'models.test': ({ role, endpoint }) => testEndpoint(sources(), role, endpoint),
    'models.findLocal': () => findServers(usualLocalServers()),
  };
}

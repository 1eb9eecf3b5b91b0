import type { Handlers } from '#shared/api/method.ts';
import type { modelMethods } from '#shared/api/models.ts';
import { catalogStatus } from '../models/catalog/catalog.ts';
import { refreshCatalog } from '../models/catalog/refresh.ts';
import type { ModelSources } from '../models/config/providers.ts';
import { findServers, presets, testEndpoint, usualLocalServers } from '../models/setup/probe.ts';
import { removeProvider, saveProvider, setDefault } from '../models/setup/saving.ts';
import { modelOptions, modelStatus } from '../models/setup/status.ts';
import { readSettings } from '../platform/settings.ts';
import type { Belay } from '../runtime/belay.ts';

export function modelHandlers(belay: Belay): Handlers<typeof modelMethods> {
  const { home, env } = belay;
  const storedKey = (name: string): string | undefined => belay.storedKey(name);
  const sources = (): ModelSources => ({ settings: readSettings(home), env, storedKey, home });
  return {
    'models.presets': presets,
    'models.status': ({ choice }) => modelStatus(sources(), choice),
    'models.options': ({ listed }) => modelOptions(sources(), listed),
    'models.test': ({ role, endpoint, key }) => testEndpoint(sources(), role, endpoint, key),
    'models.save': ({ endpoint }) => saveProvider(home, endpoint),
    'models.setDefault': ({ choice }) => setDefault(home, choice),
    'models.remove': ({ name }) => removeProvider(home, name),
    'models.findLocal': () => findServers(usualLocalServers()),
    'models.catalog': () => catalogStatus(home),
    'models.refreshCatalog': async () => {
      await refreshCatalog(home, env);
      return catalogStatus(home);
    },
  };
}

import type { Handlers } from '#shared/api/method.ts';
import type { modelMethods } from '#shared/api/models.ts';
import { catalogStatus } from '../models/catalog/catalog.ts';
import { refreshCatalog } from '../models/catalog/refresh.ts';
import { findServers, presets, testEndpoint, usualLocalServers } from '../models/setup/probe.ts';
import { removeProvider, saveProvider, setDefault } from '../models/setup/saving.ts';
import { sourcesWithKeyNames } from '../models/setup/sources.ts';
import { modelOptions, modelStatus } from '../models/setup/status.ts';
import type { Belay } from '../runtime/belay.ts';

export function modelHandlers(belay: Belay): Handlers<typeof modelMethods> {
  const { home, env, keys } = belay;
  return {
    'models.presets': presets,
    'models.status': ({ choice }) => modelStatus(sourcesWithKeyNames(belay), choice),
    'models.options': ({ listed }) => modelOptions(belay, listed),
    'models.test': ({ role, endpoint, key }) => testEndpoint(belay, role, endpoint, key),
    'models.save': ({ endpoint }) => saveProvider(home, endpoint),
    'models.setDefault': ({ choice }) => setDefault(home, choice),
    'models.remove': ({ name }) => {
      for (const unused of removeProvider(home, name)) keys.delete(unused);
    },
    'models.saveKey': ({ name, key }) => keys.set(name, key, { withoutKeyring: 'memory' }),
    'models.hasKeyring': () => keys.isPersistent(),
    'models.findLocal': () => findServers(usualLocalServers()),
    'models.catalog': () => catalogStatus(home),
    'models.refreshCatalog': async () => {
      await refreshCatalog(home, env);
      return catalogStatus(home);
    },
  };
}

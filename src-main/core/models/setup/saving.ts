import { BelayError } from '#shared/errors.ts';
import type { Endpoint, ModelChoice } from '#shared/model-settings.ts';
import { changeSetting, readSettings } from '../../platform/settings.ts';
import { keyNames } from '../config/address.ts';
import { parseEffort } from '../config/config.ts';
import { type NamedProvider, nameFor, savedProviders } from '../config/providers.ts';

// Changes to the saved providers. Each sets single values, so that the user's comments and other options stay.

export function saveProvider(home: string, endpoint: Endpoint): ModelChoice {
  const name = nameFor(endpoint, migrated(home));
  const { provider, baseUrl, model, api } = endpoint;
  if (Object.hasOwn(readSettings(home).providers, name)) {
    for (const [field, value] of Object.entries({ provider, model, api })) {
      changeSetting(home, ['providers', name, field], value);
    }
  } else {
    changeSetting(home, ['providers', name], { provider, baseUrl, model, api });
    changeSetting(home, ['defaultProvider'], name);
  }
  return { provider: name, model };
}

export function setDefault(home: string, choice: ModelChoice): void {
  const effort = parseEffort(choice.effort);
  const { name } = find(migrated(home), choice.provider);
  if (choice.model) changeSetting(home, ['providers', name, 'model'], choice.model);
  if (effort) changeSetting(home, ['providers', name, 'effort'], effort);
  changeSetting(home, ['defaultProvider'], name);
}

/** Removes a provider, or with no name the router. Gives the names of the stored keys that nothing needs any more. */
export function removeProvider(home: string, name: string | undefined): string[] {
  const before = keysInUse(home);
  if (name === undefined) changeSetting(home, ['router'], undefined);
  else {
    find(migrated(home), name);
    if (readSettings(home).defaultProvider === name) changeSetting(home, ['defaultProvider'], undefined);
    changeSetting(home, ['providers', name], undefined);
  }
  const after = keysInUse(home);
  return before.filter((key) => !after.includes(key));
}

/** Moves version 0.1's `generator` into `providers`. It goes last, so an interruption loses nothing. */
function migrated(home: string): NamedProvider[] {
  const settings = readSettings(home);
  const saved = savedProviders(settings);
  if (settings.generator && saved[0]) {
    const { name, ...provider } = saved[0];
    changeSetting(home, ['providers', name], provider);
    changeSetting(home, ['defaultProvider'], name);
    changeSetting(home, ['generator'], undefined);
  }
  return saved;
}

function keysInUse(home: string): string[] {
  const settings = readSettings(home);
  const generators = savedProviders(settings).flatMap(({ baseUrl }) => keyNames('generator', baseUrl));
  return [...generators, ...(settings.router ? keyNames('router', settings.router.baseUrl) : [])];
}

function find(saved: NamedProvider[], name: string | undefined): NamedProvider {
  const provider = saved.find((each) => each.name === name);
  if (provider) return provider;
  throw new BelayError('NotFound', `The provider "${name}" is not saved. Add it in the model settings first.`);
}

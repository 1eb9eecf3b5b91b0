import { BelayError } from '#shared/errors.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import { untilAborted } from '../../platform/abort.ts';
import { isLocal } from '../../platform/addresses.ts';
import { catalogEntry, catalogModels, type Place } from '../catalog/catalog.ts';
import { findRow, rowOf } from '../config/address.ts';
import {
  assertUsable,
  type GeneratorConfig,
  generatorConfig,
  type RouterConfig,
  routerConfig,
} from '../config/config.ts';
import { allProviders, type ModelSources, type Provider, withKey } from '../config/providers.ts';
import { profiles } from '../profiles.ts';
import { type ModelHost, sourcesWithKeyNames, sourcesWithKeys } from './sources.ts';

interface Wanted {
  /** The session's own, which outranks the variables and the settings. */
  choice?: ModelChoice;
  /** Direct mode, whatever is configured. */
  routerOff?: boolean;
  signal?: AbortSignal;
}

export interface Models {
  generator: GeneratorConfig;
  router?: RouterConfig;
}

/** The models in effect. No stored key is opened but theirs. */
export async function modelsFor(host: ModelHost, wanted: Wanted): Promise<Models> {
  const { choice, routerOff, signal } = wanted;
  const named = sourcesWithKeyNames(host);
  const users = [routerOff ? undefined : routerConfig(named), await chosenProvider(named, choice)];
  const opened = sourcesWithKeys(host, users);
  // Stop must not wait for a keyring that waits for its password.
  if (signal) await untilAborted(opened, signal);
  signal?.throwIfAborted();
  return resolveModels({ ...(await opened), ...wanted });
}

/** The models in effect, ready for use, with the generator's window where that can be known. */
export async function resolveModels(sources: ModelSources & Wanted): Promise<Models> {
  const { choice, routerOff, signal } = sources;
  const router = routerOff ? undefined : routerConfig(sources);
  const provider = await chosenProvider(sources, choice);
  const config = await generatorConfig(sources, provider, { routed: Boolean(router), effort: choice?.effort });
  assertUsable(config);
  if (router) assertUsable(router);
  const generator = config.local ? await (await import('./local-window.ts')).withLocalWindow(config, signal) : config;
  return { generator, ...(router && { router }) };
}

/** The provider that a choice means, with the chosen model in place of its usual one. */
export async function chosenProvider(sources: ModelSources, choice: ModelChoice = {}): Promise<Provider> {
  const providers = allProviders(sources);
  const model = choice.model?.trim();
  if (model === '') throw new BelayError('BadConfig', "The model's name is empty.");
  if (!choice.provider) return model ? providerOf(sources, providers, model) : providers[0];
  const provider = providers.find(({ name }) => name === choice.provider) ?? unsaved(sources, choice.provider);
  if (provider) return { ...provider, model: model ?? provider.model };
  const names = providers.map(({ name }) => name).join(', ');
  const remedy = `Choose another model, or add the provider again. The providers are: ${names}.`;
  throw new BelayError('BadConfig', `This session's provider, "${choice.provider}", is not saved. ${remedy}`);
}

/** Reads a bare name, or `provider/model`. Some models have a slash in their own name, as Groq's `openai/gpt-oss-20b`. */
async function providerOf(
  sources: ModelSources,
  providers: [Provider, ...Provider[]],
  text: string,
): Promise<Provider> {
  const [first] = providers;
  const has = async (provider: Provider, model: string): Promise<boolean> =>
    provider.model === model || (await catalogEntry(placeOf(sources, provider), model)) !== undefined;
  const haveIt = await Promise.all(providers.map((provider) => has(provider, text)));
  const owner = providers.find((_, index) => haveIt[index]);

  const [, prefix, rest] = /^([^/]+)\/(.+)$/.exec(text) ?? [];
  if (prefix && rest) {
    const firstsModels = await catalogModels(placeOf(sources, first));
    const firstHasNoSlashes = firstsModels.length > 0 && firstsModels.every(({ model }) => !model.includes('/'));
    const named =
      providers.find(({ name }) => name === prefix) ??
      providers.find((each) => rowOf(profiles, each)?.id === prefix) ??
      (firstHasNoSlashes ? unsaved(sources, prefix) : undefined);
    if (named && (!owner || (await has(named, rest)))) return { ...named, model: rest };
  }
  return { ...(owner ?? (await localOwner(sources, providers, text)) ?? first), model: text };
}

/** The catalog cannot know what a local server holds, so each is asked. */
async function localOwner(sources: ModelSources, providers: Provider[], model: string): Promise<Provider | undefined> {
  if (providers.length === 1) return undefined;
  const { listedModels } = await import('./listing.ts');
  const local = providers.filter((provider) => placeOf(sources, provider).local);
  const lists = await Promise.allSettled(local.map(async (each) => listedModels(await generatorConfig(sources, each))));
  return local.find((_, index) => {
    const list = lists[index];
    return list?.status === 'fulfilled' && list.value.some(({ id }) => id === model || id === `${model}:latest`);
  });
}

/** A known provider at its own address, for someone who has set only variables. */
function unsaved(sources: ModelSources, name: string): Provider | undefined {
  const row = findRow(profiles, name);
  if (!row?.baseUrl) return undefined;
  return withKey(sources, { name: row.id, provider: row.id, baseUrl: row.baseUrl, model: '' });
}

function placeOf({ home }: ModelSources, provider: Provider): Place {
  const url = URL.parse(provider.baseUrl);
  const local = url !== null && isLocal(url);
  return { baseUrl: provider.baseUrl, local, catalog: rowOf(profiles, provider)?.catalog, home };
}

import { BelayError } from '#shared/errors.ts';
import { apis, type Endpoint, type ModelRole, type SavedProvider } from '#shared/model-settings.ts';
import type { Settings } from '#shared/settings.ts';
import { isLocal } from '../../platform/addresses.ts';
import { deepseek, type Profile, profiles } from '../profiles.ts';
import { addressOf, assertRow, findRow, keyNames, originOf, readVariables, rowOf } from './address.ts';

// Which providers the user has, from the settings and the variables, and which key belongs to each.

export interface ModelSources {
  settings: Settings;
  env: NodeJS.ProcessEnv;
  /** A key that the window has stored, by one of its `keyNames`. */
  storedKey(name: string): string | undefined;
  /** A variable that may serve a provider outranks its stored key, so that a script never waits on the keyring. */
  variablesFirst?: boolean;
  /** Where a refreshed catalog is kept. */
  home?: string;
}

export interface NamedProvider extends SavedProvider {
  name: string;
}

export interface Provider extends NamedProvider {
  apiKey: string | undefined;
  /** A variable decides its address, model, format or key. */
  fromEnvironment: boolean;
  /** The id of the provider whose key `LLM_API_KEY` seems to be, when that is why it is not used here. */
  keyOwner?: string | undefined;
}

/** The name of a server that only `LLM_BASE_URL` names. A session that chose it follows that variable. */
const environment = 'environment';

/** The saved providers, with the default first. */
export function savedProviders({ providers, defaultProvider, generator }: Settings): NamedProvider[] {
  const saved = Object.entries(providers).map(([name, provider]) => ({ name, ...provider }));
  let first: NamedProvider | undefined = saved.find(({ name }) => name === defaultProvider);
  if (generator) {
    const { thinking, ...rest } = generator;
    first = { name: nameFor(rest, saved), ...(thinking === false && { effort: 'off' }), ...rest };
  }
  return first ? [first, ...saved.filter(({ name }) => name !== first.name)] : saved;
}

/** The name of the provider at this address, or a free one such as `anthropic`, `example.org` or `ollama-2`. */
export function nameFor(endpoint: Endpoint, saved: NamedProvider[]): string {
  const same = saved.find(({ baseUrl }) => addressOf(baseUrl) === addressOf(endpoint.baseUrl));
  if (same) return same.name;
  const row = rowOf(profiles, endpoint);
  const stem = (row?.id === 'other' ? undefined : row?.id) ?? (URL.parse(endpoint.baseUrl)?.host || 'server');
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (saved.every((provider) => provider.name !== name)) return name;
  }
}

export function labelOf(provider: NamedProvider): string {
  if (provider.name === environment) return URL.parse(provider.baseUrl)?.host ?? environment;
  return profiles.find(({ id }) => id === provider.name)?.label ?? provider.name;
}

export function needsKey(baseUrl: string): boolean {
  const url = URL.parse(baseUrl);
  return url !== null && !isLocal(url);
}

/** Every provider that can be chosen, with its key. The first is the one that a session uses unless it chooses. */
export function allProviders(sources: ModelSources): [Provider, ...Provider[]] {
  const saved = savedProviders(sources.settings);
  const first = defaultProvider(sources, saved);
  return [first, ...saved.filter(({ name }) => name !== first.name).map((provider) => withKey(sources, provider))];
}

/** `LLM_API_KEY` goes to a provider other than the default only if its form says that it is that provider's. */
export function withKey(sources: ModelSources, provider: NamedProvider): Provider {
  const [envKey] = readVariables(sources.env, 'LLM_API_KEY');
  const [owner, another] = sources.env.LLM_BASE_URL?.trim() ? [] : ownersOf(envKey);
  const isOwn = owner && !another && originOf(owner.baseUrl) === originOf(provider.baseUrl);
  const stored = storedKey(sources, 'generator', provider.baseUrl);
  const apiKey = ownVariable(sources, provider) ?? preferred(sources, stored, isOwn ? envKey : undefined);
  return { ...provider, apiKey, fromEnvironment: apiKey !== stored };
}

export function storedKey(sources: ModelSources, role: ModelRole, baseUrl: string): string | undefined {
  return keyNames(role, baseUrl)
    .map((name) => sources.storedKey(name)?.trim())
    .find(Boolean);
}

/** The saved default, as the `LLM_` variables change it. */
function defaultProvider(sources: ModelSources, saved: NamedProvider[]): Provider {
  const names = ['LLM_BASE_URL', 'LLM_PROVIDER', 'LLM_MODEL', 'LLM_API', 'LLM_API_KEY'];
  const [envUrl, envProvider, envModel, envApi, envKey] = readVariables(sources.env, ...names);
  assertRow(profiles, envProvider);
  const named = findRow(profiles, envProvider);
  const [owner] = ownersOf(envKey);
  const usual = saved.find((provider) => !named || rowOf(profiles, provider) === named);
  const baseUrl = envUrl ?? usual?.baseUrl ?? (named ?? owner ?? deepseek).baseUrl;
  // The saved model and options belong to the saved server, and to no other.
  const own =
    saved.find((provider) => addressOf(provider.baseUrl) === addressOf(baseUrl)) ??
    saved.find((provider) => originOf(provider.baseUrl) === originOf(baseUrl));
  const endpoint = { ...own, baseUrl, provider: named?.id ?? own?.provider, model: envModel ?? own?.model ?? '' };

  const stored = storedKey(sources, 'generator', own?.baseUrl ?? baseUrl);
  const ownKey = ownVariable(sources, endpoint);
  const isAnothers = !envUrl && !named && belongsElsewhere(envKey, endpoint, sources.settings);
  const apiKey =
    envUrl || !own
      ? (envKey ?? ownKey ?? stored)
      : (ownKey ?? preferred(sources, stored, isAnothers ? undefined : envKey));
  return {
    ...endpoint,
    name: envUrl && addressOf(own?.baseUrl ?? '') !== addressOf(envUrl) ? environment : nameFor(endpoint, saved),
    api: envApi ? parseApi(envApi) : own?.api,
    apiKey,
    keyOwner: isAnothers ? owner?.id : undefined,
    fromEnvironment: Boolean(envUrl ?? envProvider ?? envModel ?? envApi) || apiKey !== stored,
  };
}

/** Chooses between a key that was saved for this very address and a variable that was set without one. */
function preferred({ variablesFirst }: ModelSources, stored?: string, variable?: string): string | undefined {
  return variablesFirst ? (variable ?? stored) : (stored ?? variable);
}

/** The key in a variable that is meant for this provider alone. */
function ownVariable({ env }: ModelSources, { baseUrl, keyVariable = '' }: SavedProvider): string | undefined {
  const deepseeks = originOf(baseUrl) === deepseek.baseUrl ? ['DEEPSEEK_API_KEY', 'DS_KEY'] : [];
  return readVariables(env, keyVariable, ...deepseeks).find(Boolean);
}

/** The providers whose keys have this form. */
function ownersOf(key = ''): Profile[] {
  return profiles.filter(({ keyPattern }) => keyPattern?.test(key));
}

function belongsElsewhere(key: string | undefined, endpoint: Endpoint, { generator }: Settings): boolean {
  const owners = ownersOf(key);
  const row = rowOf(profiles, endpoint);
  if (row?.keyPattern) return owners.length > 0 && !owners.includes(row);
  // Any other host's keys may share a shape with a known provider's, but not a prefix such as `sk-ant-`.
  const hasPrefix = owners.some(({ keyPattern }) => !keyPattern?.source.endsWith('$'));
  // Version 0.1 had one provider, which may be a gateway, and the variable was meant for it.
  return hasPrefix && needsKey(endpoint.baseUrl) && !generator;
}

function parseApi(text: string): Endpoint['api'] {
  const api = apis.find((name) => name === text.toLowerCase());
  if (api) return api;
  throw new BelayError('BadConfig', `LLM_API is "${text}", and must be one of: ${apis.join(', ')}.`);
}

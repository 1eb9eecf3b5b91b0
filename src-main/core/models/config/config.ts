import { BelayError } from '#shared/errors.ts';
import type { Wire } from '#shared/events/index.ts';
import { type Effort, efforts, type ModelChoice, type ModelRole } from '#shared/model-settings.ts';
import type { Settings } from '#shared/settings.ts';
import { isLocal } from '../../platform/addresses.ts';
import { type CatalogEntry, catalogEntry } from '../catalog/catalog.ts';
import { deepseek, guessProfile, profileFor, profiles } from '../profiles.ts';
import { routerHosts, typesafe } from '../router-hosts.ts';
import { assertRow, originOf, parseAddress, readVariables, rowOf, variables } from './address.ts';
import { type ModelSources, type Provider, storedKey } from './providers.ts';

// From a provider to all that a request needs. Nothing here touches the network.

/** A server and how to reach it. */
export interface Service {
  role: ModelRole;
  /** The id of its profile. */
  provider: string;
  baseUrl: string;
  model: string;
  apiKey: string | undefined;
  keyOwner?: Provider['keyOwner'];
  /** On this machine or a private network. */
  local: boolean;
  fromEnvironment: boolean;
  /** How long it may go without sending anything but keep-alives. */
  timeoutMs: number;
  prices: Settings['prices'];
  /** Its profile's name in the catalog, and the folder of the refreshed catalog. */
  catalog: string | undefined;
  home: string | undefined;
}

export interface GeneratorConfig extends Service {
  /** The name that a session's choice knows the provider by. */
  name: string;
  wire: Wire;
  windowTokens: number | undefined;
  /** Whether it takes images, where that is known. */
  vision: boolean | undefined;
  /** The server drops part of a prompt that does not fit, and does not say so. */
  truncates: boolean;
}

export interface RouterConfig extends Service {
  maxOptions: number;
}

/** Customers reach these at private addresses too, so naming one is enough to get its format. */
const clouds = ['azure', 'bedrock', 'vertex'];

export async function generatorConfig(
  { settings, home }: ModelSources,
  provider: Provider,
  { routed = false, effort: chosenEffort }: { routed?: boolean; effort?: ModelChoice['effort'] } = {},
): Promise<GeneratorConfig> {
  const { name, baseUrl, apiKey, keyOwner, fromEnvironment } = provider;
  const url = parseAddress(baseUrl, 'generator');
  assertRow(profiles, provider.provider);
  const row = rowOf(profiles, provider);
  const model = provider.model.trim() || (row ?? deepseek).model;
  const profile = profileFor({ provider: (row ?? guessProfile(model)).id, model });
  const local = isLocal(url);
  const place = { baseUrl, local, catalog: profile.catalog, home };
  const entry = await catalogEntry(place, model);

  // In routed mode the router decides, so the generator thinks only if the session asks for that.
  const effort = parseEffort(chosenEffort) ?? (routed ? 'off' : (provider.effort ?? usualEffort(entry)));
  const thinking = effort !== 'off' && entry?.efforts?.length !== 0;
  const isNative = row?.address?.test(url.host) || clouds.includes(profile.id);
  const nativeApi = row?.api === 'responses' && entry?.api === 'chat' ? 'chat' : row?.api;
  const wire: Wire = {
    provider: profile.id,
    model,
    api: provider.api ?? (isNative ? nativeApi : undefined) ?? 'chat',
    thinking,
    ...(effort && { effort }),
    ...(entry?.efforts && { efforts: entry.efforts }),
    // Thinking counts against the limit.
    max_output_tokens: Math.min(profile.maxOutputTokens * (thinking ? 2 : 1), entry?.maxOutputTokens ?? Infinity),
  };
  const config: GeneratorConfig = {
    ...place,
    role: 'generator',
    name,
    provider: profile.id,
    model,
    apiKey,
    keyOwner,
    fromEnvironment,
    timeoutMs: local || thinking ? 600_000 : 120_000,
    prices: settings.prices,
    windowTokens: undefined,
    vision: entry?.vision,
    truncates: profile.truncates ?? false,
    wire,
  };
  return withWindow(config, provider.contextTokens ?? entry?.windowTokens);
}

/** Narrows the window. A reply may take at most half of it. */
export function withWindow(config: GeneratorConfig, tokens: number | undefined): GeneratorConfig {
  if (!tokens) return config;
  const windowTokens = Math.min(tokens, config.windowTokens ?? tokens);
  const max_output_tokens = Math.min(config.wire.max_output_tokens, Math.ceil(windowTokens / 2));
  return { ...config, windowTokens, wire: { ...config.wire, max_output_tokens } };
}

export function routerConfig(sources: ModelSources): RouterConfig | undefined {
  const { settings, env, home } = sources;
  const [envUrl, envModel, envKey] = readVariables(env, 'TYPESAFE_BASE_URL', 'JEV_MODEL', 'TYPESAFE_API_KEY');
  // Without its address, the key is TypeSafe's own and must not go to a host from the settings.
  const baseUrl = envUrl ?? (envKey ? typesafe.baseUrl : settings.router?.baseUrl);
  if (baseUrl === undefined) return undefined;
  const url = parseAddress(baseUrl, 'router');
  const saved = originOf(settings.router?.baseUrl ?? '') === url.origin ? settings.router : undefined;
  assertRow(routerHosts, saved?.provider);
  const host = rowOf(routerHosts, { provider: saved?.provider, baseUrl }) ?? typesafe;
  return {
    role: 'router',
    provider: host.id,
    baseUrl,
    model: envModel ?? (saved?.model.trim() || host.model),
    apiKey: envKey ?? storedKey(sources, 'router', saved?.baseUrl ?? baseUrl),
    local: isLocal(url),
    fromEnvironment: Boolean(envUrl ?? envModel ?? envKey),
    // Jev answers within a second. A local model may have to be loaded first.
    timeoutMs: host.catalog ? 10_000 : 60_000,
    prices: settings.prices,
    catalog: host.catalog,
    home,
    maxOptions: host.maxOptions,
  };
}

export function assertKey({ role, baseUrl, apiKey, keyOwner, local }: Service): void {
  const { host } = new URL(baseUrl);
  const variable = `${variables[role].key}${role === 'generator' ? ' or the provider\'s "keyVariable"' : ''}`;
  const remedy = keyOwner
    ? `LLM_API_KEY looks like another provider's key, so it was not sent. Set LLM_PROVIDER=${keyOwner} to use that provider, or LLM_BASE_URL to say where the key may go.`
    : `Add one in the ${role === 'router' ? 'router' : 'model'} settings, or set ${variable}.`;
  if (!apiKey && !local) throw new BelayError('MissingKey', `There is no API key for ${host}. ${remedy}`);
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw new BelayError('BadKey', `The API key for ${host} holds a line break or an odd character. Copy it again.`);
  }
}

export function assertUsable(service: Service): void {
  assertKey(service);
  if (service.model) return;
  const remedy = `Choose one in the model settings, or set ${variables[service.role].model}.`;
  throw new BelayError('BadConfig', `No model is named for ${new URL(service.baseUrl).host}. ${remedy}`);
}

export function parseEffort(text: string | undefined): Effort | undefined {
  const effort = efforts.find((level) => level === text?.trim().toLowerCase());
  if (effort || text === undefined) return effort;
  throw new BelayError('BadConfig', `There is no effort "${text}". Use one of: ${efforts.join(', ')}.`);
}

/** Some models think only when they are given a level. One that the catalog lacks is left to its server. */
function usualEffort(entry: CatalogEntry | undefined): Effort | undefined {
  return (['medium', 'high', 'low'] as const).find((level) => entry?.efforts?.includes(level));
}

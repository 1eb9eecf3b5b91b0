import type { ModelRole } from '#shared/api/models.ts';
import { BelayError } from '#shared/errors.ts';
import type { Wire } from '#shared/events/index.ts';
import type { Endpoint, ModelChoice } from '#shared/model-settings.ts';
import type { Settings } from '#shared/settings.ts';
import { deepseek, guessProfile, type Host, profileFor, profiles, routerHosts, typesafe } from './profiles.ts';

export interface ModelSources {
  settings: Settings;
  env: NodeJS.ProcessEnv;
  storedKey(baseUrl: string): string | undefined;
}

/** A server and how to reach it. */
export interface Service extends Required<Endpoint> {
  role: ModelRole;
  apiKey: string | undefined;
  /** On this machine or a private network. */
  local: boolean;
  fromEnvironment: boolean;
  /** How long it may go without sending anything but keep-alives. */
  timeoutMs: number;
  prices: Settings['prices'];
  catalog: string | undefined;
}

export interface GeneratorConfig extends Service {
  wire: Wire;
  windowTokens: number | undefined;
}

export interface RouterConfig extends Service {
  maxOptions: number;
}

export const variables = {
  generator: { key: 'LLM_API_KEY', address: 'LLM_BASE_URL', model: 'LLM_MODEL' },
  router: { key: 'TYPESAFE_API_KEY', address: 'TYPESAFE_BASE_URL', model: 'JEV_MODEL' },
} as const;

/** The models in effect, ready for use. `routerOff` chooses direct mode whatever is configured. */
export function resolveModels(sources: ModelSources & { routerOff?: boolean; choice?: ModelChoice }): {
  generator: GeneratorConfig;
  router?: RouterConfig;
} {
  const router = sources.routerOff ? undefined : routerConfig(sources);
  const generator = generatorConfig(sources, { routed: router !== undefined });
  assertUsable(generator);
  if (!router) return { generator };
  assertUsable(router);
  return { generator, router };
}

export function generatorConfig({ settings, env, storedKey }: ModelSources, { routed = false } = {}): GeneratorConfig {
  const [envUrl, envProvider, envModel, envKey] = read(env, 'LLM_BASE_URL', 'LLM_PROVIDER', 'LLM_MODEL', 'LLM_API_KEY');
  const named = hostNamed(profiles, envProvider);
  const savedUrl = !named || named.id === savedProvider(settings.generator) ? settings.generator?.baseUrl : undefined;
  const baseUrl = envUrl ?? savedUrl ?? (named ?? deepseek).baseUrl;
  const url = parseAddress(baseUrl, 'generator');
  const saved = savedAt(settings.generator, url);
  const known = named ?? hostNamed(profiles, saved?.provider) ?? hostAt(profiles, url);
  const model = envModel ?? (saved?.model.trim() || (known ?? deepseek).model);
  const profile = profileFor({ provider: (known ?? guessProfile(model)).id, model });

  const deepseekKey =
    url.origin === deepseek.baseUrl ? read(env, 'DEEPSEEK_API_KEY', 'DS_KEY').find(Boolean) : undefined;
  const stored = storedKey(baseUrl)?.trim() || undefined;
  // A key that was saved for this very address outranks a variable that was set without it.
  const apiKey = envUrl || !saved ? (envKey ?? deepseekKey ?? stored) : (deepseekKey ?? stored ?? envKey);
  // The router decides in routed mode, and thinking would rule out the forced calls that it needs.
  const thinking = !routed && saved?.thinking === true;
  const windowTokens = saved?.contextTokens;
  const outputTokens = profile.maxOutputTokens * (thinking && profile.thinkingNeeds ? 2 : 1);
  const local = isLocal(url);
  return {
    role: 'generator',
    provider: profile.id,
    baseUrl,
    model,
    apiKey,
    local,
    fromEnvironment: Boolean(envUrl ?? envProvider ?? envModel) || apiKey !== stored,
    timeoutMs: local || thinking ? 600_000 : 120_000,
    prices: settings.prices,
    catalog: profile.catalog,
    windowTokens,
    wire: {
      provider: profile.id,
      model,
      thinking,
      max_output_tokens: Math.min(outputTokens, Math.ceil((windowTokens ?? Number.POSITIVE_INFINITY) / 2)),
    },
  };
}

export function routerConfig({ settings, env, storedKey }: ModelSources): RouterConfig | undefined {
  const [envUrl, envModel, envKey] = read(env, 'TYPESAFE_BASE_URL', 'JEV_MODEL', 'TYPESAFE_API_KEY');
  // Without its address, the key is TypeSafe's own and must not go to a host from the settings.
  const baseUrl = envUrl ?? (envKey ? typesafe.baseUrl : settings.router?.baseUrl);
  if (baseUrl === undefined) return undefined;
  const url = parseAddress(baseUrl, 'router');
  const saved = savedAt(settings.router, url);
  const host = hostNamed(routerHosts, saved?.provider) ?? hostAt(routerHosts, url) ?? typesafe;
  const local = isLocal(url);
  return {
    role: 'router',
    provider: host.id,
    baseUrl,
    model: envModel ?? (saved?.model.trim() || host.model),
    apiKey: envKey ?? (storedKey(baseUrl)?.trim() || undefined),
    local,
    fromEnvironment: Boolean(envUrl ?? envModel ?? envKey),
    // Jev answers within a second. A local model may have to be loaded first.
    timeoutMs: host.catalog ? 10_000 : 60_000,
    prices: settings.prices,
    catalog: host.catalog,
    maxOptions: host.maxOptions,
  };
}

export function assertKey({ role, baseUrl, apiKey, local }: Service): void {
  const { host } = new URL(baseUrl);
  const remedy = `Add one in the model settings, or set ${variables[role].key}.`;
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

export function isLocal({ hostname }: URL): boolean {
  const privateV4 =
    /^(127\.\d+|10\.\d+|0\.0|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d+\.\d+$/;
  const privateV6 = /^\[(::1\]|f[cd][\da-f]{2}:|fe80:)/;
  const privateName = /^[\w-]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/;
  return [privateV4, privateV6, privateName].some((pattern) => pattern.test(hostname));
}

/** An empty variable counts as unset. */
function read(env: NodeJS.ProcessEnv, ...names: string[]): (string | undefined)[] {
  return names.map((name) => env[name]?.trim() || undefined);
}

function parseAddress(baseUrl: string, role: ModelRole): URL {
  const url = URL.parse(baseUrl);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  // The address is not repeated, since it may hold a password.
  throw new BelayError(
    'BadConfig',
    `The ${role}'s address must start with http:// or https:// and hold no password. Correct it in the model settings or in ${variables[role].address}.`,
  );
}

/** The saved model and options belong to the saved server, and to no other. */
function savedAt<Saved extends Endpoint>(saved: Saved | undefined, url: URL): Saved | undefined {
  return saved && URL.parse(saved.baseUrl)?.origin === url.origin ? saved : undefined;
}

function savedProvider(saved: Endpoint | undefined): string | undefined {
  const url = URL.parse(saved?.baseUrl ?? '');
  return saved?.provider ?? (url ? hostAt(profiles, url)?.id : undefined);
}

function hostAt<Row extends Host>(rows: Row[], url: URL): Row | undefined {
  return rows.find(({ address }) => address?.test(url.host));
}

function hostNamed<Row extends Host>(rows: Row[], name: string | undefined): Row | undefined {
  if (!name) return undefined;
  const row = rows.find(({ id }) => id === name.toLowerCase().replace(/[ ._-]/g, ''));
  if (row) return row;
  throw new BelayError(
    'BadConfig',
    `There is no provider "${name}". Use one of: ${rows.map(({ id }) => id).join(', ')}.`,
  );
}

import type { EndpointTest, LocalServer, ProviderPreset } from '#shared/api/models.ts';
import { toFailure } from '#shared/errors.ts';
import type { Endpoint, ModelRole } from '#shared/model-settings.ts';
import { settingsSchema } from '#shared/settings.ts';
import { addressOf, keyNames, originOf, parseAddress } from '../config/address.ts';
import {
  assertUsable,
  type GeneratorConfig,
  generatorConfig,
  type RouterConfig,
  routerConfig,
} from '../config/config.ts';
import { allProviders, type ModelSources, needsKey, withKey } from '../config/providers.ts';
import { createGenerator, generateAlone } from '../generator.ts';
import type { Prompt, Question } from '../model.ts';
import { type Host, type Profile, profiles } from '../profiles.ts';
import { createRouter } from '../router.ts';
import { routerHosts } from '../router-hosts.ts';
import { listedModels, pickModel } from './listing.ts';
import { withLocalWindow } from './local-window.ts';
import { type ModelHost, sourcesWithKeyNames, sourcesWithKeys } from './sources.ts';

// Setting models up and finding out what is wrong with them, for the window and for `belay doctor`.

/** Long enough for a local server to load its model. */
const testTimeoutMs = 60_000;
const unstoppable = new AbortController().signal;

/** It offers a tool, since a server that takes none is of no use to an agent. */
const testPrompt: Prompt = {
  messages: [{ role: 'user', text: 'Reply with the word OK.' }],
  tools: [{ name: 'wait', description: 'Does nothing.', parameters: { type: 'object', properties: {} } }],
  toolChoice: 'auto',
};
const testQuestion: Question = {
  state: { message: 'Hello' },
  instructions: 'Is the message a greeting?',
  options: { yes: 'It is a greeting', no: 'It is something else' },
};

export function presets(): Record<ModelRole, ProviderPreset[]> {
  const preset = ({ id, label, baseUrl, keyPattern, keyUrl }: Host & Partial<Profile>): ProviderPreset => {
    return {
      id,
      label,
      baseUrl,
      needsKey: needsKey(baseUrl) || Boolean(keyUrl),
      keyPattern: keyPattern?.source,
      keyUrl,
    };
  };
  return { generator: profiles.map(preset), router: routerHosts.map(preset) };
}

/** Tries an endpoint that may not be saved yet, with `key` or else with the one that its address already has. */
export async function testEndpoint(
  host: ModelHost,
  role: ModelRole,
  endpoint: Endpoint,
  key?: string,
): Promise<EndpointTest> {
  const startedAt = performance.now();
  const test: EndpointTest = { models: [], model: '', keyName: keyNames(role, endpoint.baseUrl)[0], elapsedMs: 0 };
  try {
    parseAddress(endpoint.baseUrl, role);
    const users = key ? [] : [{ apiKey: keyInUse(sourcesWithKeyNames(host), role, endpoint) }];
    const sources = await sourcesWithKeys(host, users);
    const apiKey = key || keyInUse(sources, role, endpoint);
    const first = await trialConfig(sources, role, endpoint, apiKey);
    // Some servers list nothing, and some list their models for any key, so only an answer is proof.
    const [listing] = await Promise.allSettled([listedModels(first)]);
    if (listing.status === 'fulfilled') test.models = listing.value.map(({ id }) => id);
    test.model = endpoint.model.trim() || pickModel(role === 'router' ? [] : test.models, first.model);
    if (!test.model && listing.status === 'rejected') throw listing.reason;
    const config = await trialConfig(sources, role, { ...endpoint, model: test.model }, apiKey);
    await answerOnce(config);
    test.windowTokens = await windowOf(config);
  } catch (error) {
    test.problem = toFailure(error);
  }
  return { ...test, elapsedMs: Math.round(performance.now() - startedAt) };
}

/** Has the model in effect for `role` answer a tiny prompt, and throws what is wrong. With no router, it gives nothing. */
export async function checkModel(
  host: ModelHost,
  role: ModelRole,
): Promise<{ model: string; host: string; elapsedMs: number; windowTokens?: number } | undefined> {
  const named = sourcesWithKeyNames(host);
  const sources = await sourcesWithKeys(host, [role === 'router' ? routerConfig(named) : allProviders(named)[0]]);
  const config = role === 'router' ? routerConfig(sources) : await generatorConfig(sources, allProviders(sources)[0]);
  if (!config) return undefined;
  const startedAt = performance.now();
  await answerOnce(config);
  const elapsedMs = Math.round(performance.now() - startedAt);
  return { model: config.model, host: new URL(config.baseUrl).host, elapsedMs, windowTokens: await windowOf(config) };
}

async function windowOf(config: GeneratorConfig | RouterConfig): Promise<number | undefined> {
  if (!('wire' in config)) return undefined;
  return (config.local ? await withLocalWindow(config) : config).windowTokens;
}

/** Has the model answer a tiny prompt, and throws what is wrong if it does not. */
async function answerOnce(config: GeneratorConfig | RouterConfig): Promise<unknown> {
  assertUsable(config);
  if (!('wire' in config)) return createRouter(config).decide(testQuestion, unstoppable);
  const wire = { ...config.wire, thinking: false, effort: 'off' as const, max_output_tokens: 32 };
  return generateAlone(createGenerator({ ...config, timeoutMs: testTimeoutMs, wire }), testPrompt, unstoppable);
}

/** Which of `candidates` are running. No key is sent. */
export async function findServers(candidates: Pick<Host, 'id' | 'label' | 'baseUrl'>[]): Promise<LocalServer[]> {
  const nothing: ModelSources = { settings: settingsSchema.parse({}), env: {}, storedKey: () => undefined };
  const results = await Promise.allSettled(
    candidates.map(async ({ id: provider, label, baseUrl }) => {
      const config = await trialConfig(nothing, 'generator', { provider, baseUrl, model: '' }, undefined);
      return { provider, label, baseUrl, models: (await listedModels(config)).map(({ id }) => id) };
    }),
  );
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

export function usualLocalServers(): ProviderPreset[] {
  return presets().generator.filter((preset) => preset.baseUrl && !preset.needsKey);
}

/** The endpoint as it would be once saved, whatever the variables say. */
async function trialConfig(
  sources: ModelSources,
  role: ModelRole,
  endpoint: Endpoint,
  apiKey: string | undefined,
): Promise<GeneratorConfig | RouterConfig> {
  if (role === 'generator') return generatorConfig(sources, { ...endpoint, name: '', apiKey, fromEnvironment: false });
  const settings = { ...sources.settings, router: endpoint };
  return routerConfig({ ...sources, settings, env: {}, storedKey: () => apiKey }) as RouterConfig;
}

function keyInUse(sources: ModelSources, role: ModelRole, endpoint: Endpoint): string | undefined {
  const { baseUrl } = endpoint;
  if (role === 'generator') {
    const inUse = allProviders(sources).find((provider) => addressOf(provider.baseUrl) === addressOf(baseUrl));
    return (inUse ?? withKey(sources, { ...endpoint, name: '' })).apiKey;
  }
  const inUse = routerConfig(sources);
  if (inUse?.fromEnvironment && originOf(inUse.baseUrl) === originOf(baseUrl)) return inUse.apiKey;
  return routerConfig({ ...sources, settings: { ...sources.settings, router: endpoint }, env: {} })?.apiKey;
}

import type { EndpointStatus, GeneratorStatus, ModelOption, ModelOptions, ModelStatus } from '#shared/api/models.ts';
import { type Failure, messageOf, toFailure } from '#shared/errors.ts';
import { efforts, type ModelChoice } from '#shared/model-settings.ts';
import { catalogEntry, catalogModels } from '../catalog/catalog.ts';
import { assertUsable, type GeneratorConfig, generatorConfig, routerConfig, type Service } from '../config/config.ts';
import {
  allProviders,
  labelOf,
  type ModelSources,
  needsKey,
  type Provider,
  savedProviders,
  withKey,
} from '../config/providers.ts';
import { ownPrice } from '../cost/spend.ts';
import { chosenProvider } from './choice.ts';
import { type ListedModel, listedModels, newestFirst } from './listing.ts';
import { type ModelHost, sourcesWithKeyNames } from './sources.ts';

// What a front end is told about the models. None of it holds a key.

export async function modelStatus(sources: ModelSources, choice?: ModelChoice): Promise<ModelStatus> {
  const router = routerStatus(sources);
  const generator = await generatorStatus(sources, choice, router !== undefined);
  const saved = savedProviders(sources.settings).map((each, index) => {
    const { name, provider, baseUrl, model, api } = each;
    const apiKey = name === generator.choice?.provider ? generator.hasKey : withKey(sources, each).apiKey;
    return {
      name,
      label: labelOf(each),
      endpoint: { provider, baseUrl, model, api },
      isDefault: index === 0,
      needsKey: needsKey(baseUrl),
      hasKey: Boolean(apiKey),
    };
  });
  return { ready: !generator.problem && !router?.problem, generator, ...(router && { router }), saved };
}

/** The models of every provider that can be used. Each provider's usual model leads, and the newest follow. */
export async function modelOptions(host: ModelHost, listed: boolean): Promise<ModelOptions> {
  const sources = sourcesWithKeyNames(host);
  const problems: string[] = [];
  const note = (error: unknown): never[] => {
    problems.push(messageOf(error));
    return [];
  };
  const usable = allProviders(sources).filter(({ apiKey, baseUrl }) => apiKey || !needsKey(baseUrl));
  const lists = usable.map(async (provider) => {
    const config = await generatorConfig(sources, provider);
    const list = async (): Promise<ListedModel[]> =>
      listedModels({ ...config, apiKey: (await host.keys.get(config.apiKey ?? '')) ?? config.apiKey });
    return optionsAt(provider, config, listed ? await list().catch(note) : []);
  });
  return { options: (await Promise.all(lists.map((list) => list.catch(note)))).flat(), problems };
}

/** A server's own list outranks the catalog's, which has models that this account may not use. */
async function optionsAt(provider: Provider, config: GeneratorConfig, listed: ListedModel[]): Promise<ModelOption[]> {
  const offered =
    listed.length > 0 ? listed.map(({ id }) => id) : (await catalogModels(config)).map(({ model }) => model);
  const names = new Set([config.model, ...offered.sort(newestFirst)].filter(Boolean));
  const windows = new Map(listed.map(({ id, windowTokens }) => [id, windowTokens]));
  return Promise.all(
    [...names].map(async (model) => {
      const entry = await catalogEntry(config, model);
      return {
        provider: provider.name,
        providerLabel: labelOf(provider),
        model,
        windowTokens: provider.contextTokens ?? entry?.windowTokens ?? windows.get(model),
        price: ownPrice(config, model) ?? entry?.price(0, new Date()),
        vision: entry?.vision,
        efforts: entry?.efforts,
      };
    }),
  );
}

async function generatorStatus(
  sources: ModelSources,
  choice: ModelChoice | undefined,
  routed: boolean,
): Promise<GeneratorStatus> {
  try {
    const provider = await chosenProvider(sources, choice);
    const config = await generatorConfig(sources, provider, { routed, effort: choice?.effort });
    return {
      ...statusOf(config),
      choice: { provider: config.name, model: config.model, effort: choice?.effort?.trim().toLowerCase() },
      effort: config.wire.efforts?.length === 0 ? undefined : config.wire.effort,
      efforts: efforts.filter((level) => config.wire.efforts?.includes(level) ?? true),
    };
  } catch (error) {
    return unusable(error);
  }
}

function routerStatus(sources: ModelSources): EndpointStatus | undefined {
  try {
    const config = routerConfig(sources);
    return config && statusOf(config);
  } catch (error) {
    return unusable(error);
  }
}

function statusOf(service: Service): EndpointStatus {
  const { provider, baseUrl, model, fromEnvironment, apiKey } = service;
  let problem: Failure | undefined;
  try {
    assertUsable(service);
  } catch (error) {
    problem = toFailure(error);
  }
  return { endpoint: { provider, baseUrl, model }, fromEnvironment, hasKey: Boolean(apiKey), problem };
}

function unusable(error: unknown): EndpointStatus {
  return { fromEnvironment: false, hasKey: false, problem: toFailure(error) };
}

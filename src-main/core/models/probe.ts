import * as z from 'zod';
import type {
  EndpointStatus,
  EndpointTest,
  LocalServer,
  ModelRole,
  ModelStatus,
  ProviderChoice,
} from '#shared/api/models.ts';
import { type Failure, toFailure } from '#shared/errors.ts';
import type { Endpoint } from '#shared/model-settings.ts';
import { settingsSchema } from '#shared/settings.ts';
import {
  assertKey,
  assertUsable,
  type GeneratorConfig,
  generatorConfig,
  isLocal,
  type ModelSources,
  type RouterConfig,
  routerConfig,
  type Service,
} from './config.ts';
import { malformed, parseJson } from './failures.ts';
import { createGenerator } from './generator.ts';
import { exchange, textOf } from './http.ts';
import type { Prompt, Question } from './model.ts';
import { type Host, profiles, routerHosts } from './profiles.ts';
import { createRouter } from './router.ts';

// Setting models up and finding out what is wrong with them, for the window and for `belay doctor`.

const listTimeoutMs = 5000;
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

const listSchema = z.union([
  z
    .object({ data: z.array(z.object({ id: z.string() })).nullable() })
    .transform(({ data }) => (data ?? []).map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name)),
]);

export function providerChoices(): Record<ModelRole, ProviderChoice[]> {
  const choice = ({ id, label, baseUrl, model }: Host): ProviderChoice => {
    return { id, label, baseUrl, model, needsKey: baseUrl !== '' && !isLocal(new URL(baseUrl)) };
  };
  return { generator: profiles.map(choice), router: routerHosts.map(choice) };
}

export function modelStatus(sources: ModelSources): ModelStatus {
  const generator = statusOf(sources, 'generator') as EndpointStatus;
  const router = statusOf(sources, 'router');
  return { ready: !generator.problem && !router?.problem, generator, ...(router && { router }) };
}

/** Tries an endpoint that may not be saved yet. Of the keys in the environment, it gets only one meant for its host. */
export async function testEndpoint(sources: ModelSources, role: ModelRole, endpoint: Endpoint): Promise<EndpointTest> {
  const { DEEPSEEK_API_KEY, DS_KEY } = sources.env;
  const inUse = statusOf(sources, role)?.endpoint;
  const sameHost = inUse && URL.parse(inUse.baseUrl)?.origin === URL.parse(endpoint.baseUrl)?.origin;
  const { config, problem } = tryConfig(role, {
    settings: { ...sources.settings, [role]: endpoint },
    env: { DEEPSEEK_API_KEY, DS_KEY },
    storedKey: (baseUrl) =>
      sources.storedKey(baseUrl) ?? (sameHost ? tryConfig(role, sources).config?.apiKey : undefined),
  });
  return config ? testService({ ...config, model: endpoint.model.trim() }) : { models: [], problem, elapsedMs: 0 };
}

/** Lists the server's models and, when one is named, has it answer a tiny request. */
export async function testService(config: GeneratorConfig | RouterConfig): Promise<EndpointTest> {
  const startedAt = performance.now();
  const listing = listModels(config);
  // Some servers list nothing, and some list their models for any key, so only an answer is proof.
  const [listed, proof] = await Promise.allSettled([listing, config.model ? answerOnce(config) : listing]);
  return {
    models: listed.status === 'fulfilled' ? listed.value : [],
    ...(proof.status === 'rejected' && { problem: toFailure(proof.reason) }),
    elapsedMs: Math.round(performance.now() - startedAt),
  };
}

/** Which of `candidates` are running. No key is sent. */
export async function findServers(candidates: Pick<Host, 'id' | 'label' | 'baseUrl'>[]): Promise<LocalServer[]> {
  const results = await Promise.allSettled(
    candidates.map(async ({ id: provider, label, baseUrl }) => {
      const settings = settingsSchema.parse({ generator: { provider, baseUrl, model: '' } });
      const models = await listModels(generatorConfig({ settings, env: {}, storedKey: () => undefined }));
      return { provider, label, baseUrl, models };
    }),
  );
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

export function usualLocalServers(): ProviderChoice[] {
  return providerChoices().generator.filter(({ baseUrl, needsKey }) => baseUrl && !needsKey);
}

function tryConfig(
  role: ModelRole,
  sources: ModelSources,
): { config?: GeneratorConfig | RouterConfig; problem?: Failure } {
  let config: GeneratorConfig | RouterConfig | undefined;
  try {
    config = role === 'router' ? routerConfig(sources) : generatorConfig(sources);
    if (config) assertUsable(config);
    return { config };
  } catch (error) {
    return { config, problem: toFailure(error) };
  }
}

function statusOf(sources: ModelSources, role: ModelRole): EndpointStatus | undefined {
  const { config, problem } = tryConfig(role, sources);
  if (!config) return problem && { fromEnvironment: false, hasKey: false, problem };
  const { provider, baseUrl, model, fromEnvironment, apiKey } = config;
  return {
    endpoint: { provider, baseUrl, model },
    fromEnvironment,
    hasKey: Boolean(apiKey),
    ...(problem && { problem }),
  };
}

async function listModels(service: Service): Promise<string[]> {
  assertKey(service);
  const text = await exchange({ ...service, timeoutMs: listTimeoutMs }, '/models', { signal: unstoppable }, textOf);
  const { data: models } = listSchema.safeParse(parseJson(text));
  if (!models) throw malformed(service, 'it is not a list of models');
  return models.sort();
}

async function answerOnce(config: GeneratorConfig | RouterConfig): Promise<unknown> {
  assertKey(config);
  if (!('wire' in config)) return createRouter(config).decide(testQuestion, unstoppable);
  const brief = { ...config, timeoutMs: testTimeoutMs, wire: { ...config.wire, max_output_tokens: 32 } };
  const ignore = (): void => undefined;
  return createGenerator(brief).generate(testPrompt, { signal: unstoppable, onText: ignore, onProgress: ignore });
}

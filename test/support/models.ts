import { onTestFinished } from 'vitest';
import { createGenerator } from '#core/models/generator.ts';
import type { Prompt } from '#core/models/model.ts';
import { resolveModels } from '#core/models/setup/choice.ts';
import type { Wire } from '#shared/events/index.ts';
import { settingsSchema } from '#shared/settings.ts';
import { type StandInOptions, startStandIn } from './stand-in/index.ts';

export function sources(env: NodeJS.ProcessEnv, settings = {}, keys: Record<string, string> = {}) {
  return { env, settings: settingsSchema.parse(settings), storedKey: (baseUrl: string) => keys[baseUrl] };
}

/** A stand-in that closes with the test. */
export async function standIn(options: StandInOptions = {}) {
  const server = await startStandIn(options);
  onTestFinished(server.close);
  return server;
}

const pathSchema = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] };
export const prompt: Prompt = {
  messages: [
    { role: 'system', text: 'You are a coding agent.' },
    { role: 'user', text: 'Fix the parser.' },
  ],
  tools: ['read', 'glob'].map((name) => ({ name, description: `The ${name} tool.`, parameters: pathSchema })),
  toolChoice: 'auto',
};
export const forced: Partial<Prompt> = {
  tools: [{ name: 'selected_action', description: 'Read a file.', parameters: pathSchema }],
  toolChoice: 'forced',
};

interface BenchOptions {
  env?: NodeJS.ProcessEnv;
  thinking?: boolean;
  timeoutMs?: number;
  wire?: Partial<Wire>;
}

/** A generator in front of a stand-in, on chat completions unless `wire` says otherwise. `ask` sends `prompt` with the given changes. */
export async function generatorBench(
  options: StandInOptions,
  { env = {}, thinking = false, timeoutMs = 60_000, wire = {} }: BenchOptions = {},
) {
  const server = await standIn(options);
  const config = (await resolveModels(sources({ ...server.env, ...env }))).generator;
  const plain = { api: 'chat', thinking, effort: undefined, efforts: undefined } as const;
  const service = { ...config, timeoutMs, wire: { ...config.wire, ...plain, ...wire } };
  const generator = createGenerator(service);
  const reasoned: string[] = [];
  const streamed: string[] = [];
  const stop = new AbortController();
  const ask = (changes: Partial<Prompt> = {}, onProgress = (_characters: number) => {}) =>
    generator.generate(
      { ...prompt, ...changes },
      {
        signal: stop.signal,
        onText: (piece) => streamed.push(piece),
        onReasoning: (piece) => reasoned.push(piece),
        onProgress,
      },
    );
  return { server, service, generator, ask, streamed, reasoned, stop };
}

import { onTestFinished } from 'vitest';
import { resolveModels } from '#core/models/choice.ts';
import { createGenerator } from '#core/models/generator.ts';
import type { Prompt } from '#core/models/model.ts';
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

/** A generator in front of a stand-in. `ask` sends `prompt` with the given changes. */
export async function generatorBench(options: StandInOptions, { env = {}, thinking = false, timeoutMs = 60_000 } = {}) {
  const server = await standIn(options);
  const settings = { generator: { baseUrl: server.url, model: '', thinking } };
  const config = (await resolveModels(sources({ ...server.env, ...env }, settings))).generator;
  const generator = createGenerator({ ...config, timeoutMs });
  const streamed: string[] = [];
  const stop = new AbortController();
  const ask = (changes: Partial<Prompt> = {}, onProgress = (_characters: number) => {}) =>
    generator.generate(
      { ...prompt, ...changes },
      { signal: stop.signal, onText: (piece) => streamed.push(piece), onProgress },
    );
  return { server, generator, ask, streamed, stop };
}

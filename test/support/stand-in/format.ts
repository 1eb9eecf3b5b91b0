import type { CachePolicy, Part } from './cache.ts';
import type { Prompt } from './prompt.ts';
import type { Provider } from './providers.ts';
import type { GeneratorRequest, Received, Reply } from './script.ts';
import type { Stream } from './stream.ts';

/** A message for the format's usual 400, or a whole reply. Anything false accepts the request. */
export type Refusal = string | Reply | false | undefined;
export type Rule = (request: GeneratorRequest, provider: Provider) => Refusal;

/** The service's own answer to each mistake that all services refuse. */
export interface Wording {
  orphanResult(id: string): Refusal;
  unansweredCall(id: string): Refusal;
  toolName(name: string): Refusal;
  brokenImage: Refusal;
  overflow(tokens: number, window: number): Refusal;
  unknownModel(model: string): Refusal;
}

/** All that differs between one wire format and the next. */
export interface Format {
  /** Where the key must be, and the answer when it is not there. */
  keyRefusal(request: Received, provider: Provider): Refusal;
  /** `model` is given where the path names it. */
  read(request: Received, provider: Provider, model?: string): Prompt;
  rules: Rule[];
  wording(provider: Provider): Wording;
  error(status: number, message: string, provider: Provider): Reply;
  /** The prompt in the order that the model reads it. */
  parts(request: GeneratorRequest, provider: Provider): Part[];
  cache(request: GeneratorRequest, provider: Provider): CachePolicy;
  stream(request: GeneratorRequest, reply: Reply, provider: Provider): Stream;
}

export const unknownKey = (object: object, known: string) =>
  Object.keys(object).find((key) => !known.split(/\s+/).includes(key));

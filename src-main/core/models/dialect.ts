import type { JsonObject, Turns } from '#shared/events/index.ts';
import type { Api } from '#shared/model-settings.ts';

/** How a provider's server departs from its format. The rows are in `profiles.ts`. */
export interface Dialect extends ChatDialect {
  maxOutputTokens: number;
  /** The path of the API, from the one in the user's address. Undefined leaves it to the format. */
  root?(path: string, api: Api): string | undefined;
  /** The header that carries the key, where it is not the format's usual one. */
  keyHeader?: string;
  /** A cloud that wraps the format in its own way. */
  cloud?: 'bedrock' | 'vertex';
  /** Other servers get this once they have refused a prompt. */
  turns?: Turns;
  /** Its key cannot list the models that may be used. */
  unlisted?: boolean;
}

/** These matter for chat completions alone. The libraries of the other formats know their servers. */
interface ChatDialect {
  /** How one function is forced: by its name, as the only one `required`, by a JSON schema, or by asking for it. */
  force: 'named' | 'required' | 'json_schema' | 'ask';
  /** The values of `tool_choice`, besides `auto`, that the server honours. */
  choices: ('required' | 'none')[];
  limitField: 'max_tokens' | 'max_completion_tokens' | null;
  /** Fields added to every request, to one with thinking on, to one with it off, and to one with a level. */
  fields?: JsonObject;
  thinkingOn: JsonObject;
  thinkingOff: JsonObject;
  effort(level: string): JsonObject;
  /** With thinking on, the server refuses to force a call and wants these fields on every earlier reply. */
  thinkingNeeds?: JsonObject;
  /** Calls are signed. This stands in for the signature of one that the model did not make. */
  unsignedCall?: JsonObject;
  /** It caches only requests that have a `prompt_cache_key`. */
  cacheKey?: boolean;
  /** The call ids that it accepts. */
  callIds?: RegExp;
  /** A prompt that does not fit is cut without a word. */
  truncates?: boolean;
}

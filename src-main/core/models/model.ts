import type { Block, Data, JsonObject, Turns, Wire } from '#shared/events/index.ts';
import type { RequestOption } from '#shared/events/models.ts';

// What the rest of the core knows about models. Providers' differences stay behind these types.

export interface ModelCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, which may be invalid. */
  arguments: string;
}

export interface Image {
  mime: string;
  base64: string;
}

/** A part of a reply, with its image in memory. */
export type ReplyBlock = Omit<Block, 'image'> & { image?: Image };

export type Message =
  | { role: 'system'; text: string }
  | { role: 'user'; text: string; images?: Image[] }
  | { role: 'assistant'; text: string; calls: ModelCall[]; blocks?: ReplyBlock[]; madeBy?: string }
  | { role: 'tool'; callId: string; text: string };

export interface FunctionSpec {
  name: string;
  description: string;
  parameters: JsonObject;
}

export interface Prompt {
  messages: Message[];
  tools: FunctionSpec[];
  /** `forced` comes with exactly one function, and yields a call to it however the server has to be asked. */
  toolChoice: 'auto' | 'required' | 'forced' | 'none';
  /** The user's recent words, which tell an answer in JSON from a call that was written as text. */
  asked?: string;
  turns?: Turns | undefined;
  refusedOptions?: RequestOption[] | undefined;
}

export type Spend = Required<Pick<Data<'usage'>, 'model' | 'usage' | 'tokens' | 'cost_usd'>> &
  Pick<Data<'usage'>, 'prompt_hash'>;

export interface Generation {
  text: string;
  calls: ModelCall[];
  /** The reply as it came. Empty when `text` and `calls` say all. */
  blocks: ReplyBlock[];
  /** Why nothing in this reply may be used (it was cut off, empty, or a call written as text), worded for the model. */
  problem?: string;
  spend: Spend;
}

export interface GenerateOptions {
  signal: AbortSignal;
  onText?(piece: string): void;
  onReasoning?(piece: string): void;
  /** The characters of text, reasoning and arguments so far. */
  onProgress?(characters: number): void;
}

/** One attempt per call; a failure is a `BelayError`, and an abort throws the signal's reason. */
export interface Generator {
  wire: Wire;
  /** The model's context window, where it is known. */
  windowTokens: number | undefined;
  /** Whether it takes images, where that is known. */
  vision: boolean | undefined;
  generate(prompt: Prompt, options: GenerateOptions): Promise<Generation>;
}

export interface Question {
  state: JsonObject;
  instructions: string;
  /** Label and description, in the order offered. */
  options: Record<string, string>;
}

export interface Decision {
  choice: string;
  /** Holds every offered label. */
  probabilities: Record<string, number>;
  spend: Spend;
}

export interface Router {
  provider: string;
  model: string;
  maxOptions: number;
  decide(question: Question, signal: AbortSignal): Promise<Decision>;
}

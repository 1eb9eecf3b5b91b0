import type { Wire } from '#shared/events/index.ts';
import { sha256 } from '../platform/text.ts';
import type { GeneratorConfig } from './config/config.ts';
import { spendOf } from './cost/spend.ts';
import { wellFormed } from './formats/history.ts';
import { endingOf, type Format, type Listener, newCallId, type Reply } from './formats/reply.ts';
import { problemWith } from './formats/reply-problems.ts';
import { ThoughtSplitter } from './formats/thoughts.ts';
import type { GenerateOptions, Generation, Generator, Prompt, ReplyBlock } from './model.ts';
import { profileFor } from './profiles.ts';
import { exchange, type Line } from './transport/exchange.ts';
import { interrupted, ModelFailure, nameOf, Objection, PromptTooLong, RefusedOption } from './transport/failures.ts';
import { truncationCheck } from './truncation.ts';

type Read = Reply & { text: string; thoughts: string; impliedTag?: string | undefined; promptHash?: string };

export function createGenerator(config: GeneratorConfig): Generator {
  const checkNotTruncated = truncationCheck(config);
  let impliedTag: string | undefined;

  async function generate(prompt: Prompt, options: GenerateOptions): Promise<Generation> {
    const { api = 'chat' } = config.wire;
    const asJson = prompt.toolChoice === 'forced' && api === 'chat' && profileFor(config).force === 'json_schema';
    // Arguments are never shown as an answer, even when they arrive as text.
    const read = await receive(config, prompt, asJson ? { ...options, onText: undefined } : options, impliedTag);
    impliedTag = read.impliedTag;
    const spend = { ...(await spendOf(config, read.model, read.usage)), prompt_hash: read.promptHash };
    try {
      assertDelivered(config, read);
      checkNotTruncated(prompt, spend.tokens.input);
    } catch (error) {
      if (error instanceof ModelFailure && read.usage) error.spend = spend;
      throw error;
    }
    const reply = asJson ? textAsCall(read, prompt) : read;
    const problem = problemWith(reply, reply.text, prompt);
    if (problem) return { text: '', calls: [], blocks: [], problem, spend };
    return { ...wellFormed({ text: reply.text, calls: reply.calls }), blocks: blocksOf(reply), spend };
  }

  return { wire: config.wire, windowTokens: config.windowTokens, vision: config.vision, generate };
}

/** Answers a prompt that belongs to no conversation. An option that the server refuses is left out. */
export async function generateAlone(generator: Generator, prompt: Prompt, signal: AbortSignal): Promise<Generation> {
  const { refusedOptions = [] } = prompt;
  return generator.generate(prompt, { signal }).catch((error) => {
    if (!(error instanceof RefusedOption) || refusedOptions.includes(error.option)) throw error;
    return generateAlone(generator, { ...prompt, refusedOptions: [...refusedOptions, error.option] }, signal);
  });
}

/** The JSON that is sent for `prompt`. */
export async function requestBody(wire: Wire, prompt: Prompt): Promise<string> {
  return (await formatOf(wire)).body(wire, prompt);
}

/** Each format brings a large library, and most runs need only one. */
async function formatOf({ api = 'chat' }: Wire): Promise<Format> {
  return api === 'chat' ? (await import('./formats/chat.ts')).chat : (await import('./formats/native.ts')).native;
}

async function receive(
  config: GeneratorConfig,
  prompt: Prompt,
  options: GenerateOptions,
  impliedTag?: string,
): Promise<Read> {
  const format = await formatOf(config.wire);
  const show: Listener = (kind, piece) => {
    if (kind === 'text') options.onText?.(piece);
    if (kind === 'reasoning') options.onReasoning?.(piece);
  };
  const splitter = new ThoughtSplitter(show, impliedTag);
  let characters = 0;
  let promptHash: string | undefined;
  const hashing = (line: Line): Line => ({
    ...line,
    fetch(url, init): Promise<Response> {
      promptHash = sha256(String(init?.body));
      return line.fetch(url, init);
    },
  });
  try {
    const reply = await exchange(config, options.signal, (line) =>
      format.send(config, prompt, hashing(line), (kind, piece) => {
        if (!piece) return;
        line.progressed();
        if (kind === 'text') splitter.push(piece);
        else show(kind, piece);
        characters += piece.length;
        options.onProgress?.(characters);
      }),
    );
    return { ...reply, ...splitter.end(), promptHash };
  } catch (error) {
    if (!(error instanceof Objection && error.to === 'own_call')) throw error;
    return { blocks: [], calls: [], finish: 'malformed', text: '', thoughts: '' };
  }
}

/** Throws for the endings that a word to the model cannot mend. */
function assertDelivered(config: GeneratorConfig, reply: Reply): void {
  if (!reply.finish) throw interrupted(config, 'broke off before its reply was complete');
  switch (endingOf(reply)) {
    case 'abandoned':
      throw interrupted(config, `gave up on its reply (${reply.finish})`);
    case 'overflow':
      throw new PromptTooLong(
        `${nameOf(config)} ran out of room for its reply. Use a model with a larger context window.`,
      );
    case 'filtered':
      throw new ModelFailure(
        'Rejected',
        `${nameOf(config)} withheld its reply (content filter: ${reply.finish.replace(/^content_filter /, '')}). Reword the request, or use another model.`,
      );
  }
}

function textAsCall(reply: Read, { tools: [tool] }: Prompt): Read {
  if (!tool || !reply.text.trim() || reply.calls.length > 0) return reply;
  return {
    ...reply,
    text: '',
    calls: [{ id: newCallId(), name: tool.name, arguments: reply.text.trim() }],
    blocks: [...reply.blocks.filter(({ type }) => type === 'reasoning'), { type: 'call', call: 0 }],
  };
}

function blocksOf({ blocks, thoughts }: Read): ReplyBlock[] {
  // The text blocks keep their tags, and go back with them. This one is for the user to read.
  if (thoughts.trim()) return [{ type: 'reasoning', text: thoughts.trim() }, ...blocks];
  return blocks.some(({ type, meta }) => meta || type === 'reasoning' || type === 'image') ? blocks : [];
}

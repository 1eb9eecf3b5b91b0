import type { GeneratorConfig } from './config/config.ts';
import type { Prompt } from './model.ts';
import { nameOf, PromptTooLong } from './transport/failures.ts';

const minWindowTokens = 2048;
/** A prompt cut to fit ends this close to the window's size. */
const fullWithinTokens = 32;
/** Few bytes make a token in what tools add, which is mostly code and logs. A whole prompt also has prose. */
const bytesPerToken = { added: 3, whole: 4.5 };

/**
 * Gives a check that throws when a server has dropped part of the prompt, going by the tokens that it reported.
 * A reply to such a prompt was written without some of the user's words, and must not be used.
 */
export function truncationCheck(config: GeneratorConfig): (prompt: Prompt, tokens: number | null) => void {
  const { provider, truncates } = config;
  let previous = { text: '', tokens: 0 };
  return (prompt, tokens) => {
    if (!tokens) return;
    // An unknown server's counts may be made up, so only one that fills a usual window exactly is suspect.
    if (!truncates && !(provider === 'other' && usualWindow(tokens) - tokens <= fullWithinTokens)) return;
    const text = textOf(prompt);
    const added = previous.text && text.startsWith(previous.text) ? text.slice(previous.text.length) : undefined;
    // Chat templates drop old reasoning, so with any of that a longer prompt may rightly count less.
    const reasoned = prompt.messages.some((message) => message.role === 'assistant' && message.blocks);
    const grewTooLittle = truncates && added && !reasoned && tokens < previous.tokens + minTokens(added);
    // Dropping one short message barely shows in the count, so a prompt that cannot have fitted is refused too.
    const expected = added === undefined ? wholeTokens(text, prompt) : previous.tokens + addedTokens(added);
    const cannotFit = truncates && expected > (config.windowTokens ?? Number.POSITIVE_INFINITY);
    if (tokens >= minTokens(text) && !grewTooLittle && !cannotFit) {
      previous = { text, tokens };
      return;
    }
    const windowTokens = (cannotFit && config.windowTokens) || usualWindow(Math.max(tokens, previous.tokens));
    const remedy = `Raise the server's context length${truncates ? ' (OLLAMA_CONTEXT_LENGTH)' : ''} to ${Math.max(32_768, windowTokens * 2)} or more.`;
    const message = `${nameOf(config)} silently cuts a prompt that does not fit its ${windowTokens} tokens. ${remedy}`;
    throw new PromptTooLong(message, windowTokens);
  };
}

function usualWindow(tokens: number): number {
  return Math.max(minWindowTokens, 2 ** Math.ceil(Math.log2(tokens)));
}

function textOf({ messages, tools, toolChoice }: Prompt): string {
  const texts = messages.map((message) =>
    message.role === 'assistant' ? message.text + message.calls.map((call) => call.arguments).join(' ') : message.text,
  );
  // The choice can decide whether the tools are shown at all, so they count only as a mark of sameness.
  return [toolChoice, tools.map(({ name }) => name).join(''), ...texts].join(' ');
}

function wholeTokens(text: string, { tools }: Prompt): number {
  return Buffer.byteLength(text + JSON.stringify(tools)) / bytesPerToken.whole;
}

function addedTokens(text: string): number {
  return Buffer.byteLength(text) / bytesPerToken.added;
}

/** Fewer than any tokenizer would give: a word is at least one token. */
function minTokens(text: string): number {
  return Math.min(text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0, text.length / 5);
}

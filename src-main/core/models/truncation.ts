import type { GeneratorConfig } from './config.ts';
import { nameOf, PromptTooLong } from './failures.ts';
import type { Prompt } from './model.ts';
import { profileFor } from './profiles.ts';

const minWindowTokens = 2048;
/** A prompt cut to fit ends this close to the window's size. */
const fullWithinTokens = 32;

/**
 * Gives a check that throws when the reported prompt tokens show that the server dropped part of the prompt.
 * A reply to such a prompt was written without some of the user's words, and must not be used.
 */
export function truncationCheck(config: GeneratorConfig): (prompt: Prompt, tokens: number | null) => void {
  const { id, truncates } = profileFor(config);
  let previous = { text: '', tokens: 0 };
  return (prompt, tokens) => {
    if (!tokens) return;
    const windowFor = (count: number): number => Math.max(minWindowTokens, 2 ** Math.ceil(Math.log2(count)));
    // An unknown server's counts may be made up, so only one that fills a usual window exactly is suspect.
    if (!truncates && !(id === 'other' && windowFor(tokens) - tokens <= fullWithinTokens)) return;
    const text = textOf(prompt);
    const grew = text.length > previous.text.length && text.startsWith(previous.text);
    // Chat templates drop old reasoning, so with any of that a longer prompt may rightly count less.
    const reasoned = prompt.messages.some((message) => message.role === 'assistant' && message.echo);
    const shrank = truncates && grew && !reasoned && tokens <= previous.tokens;
    if (tokens >= minTokens(text) && !shrank) {
      previous = { text, tokens };
      return;
    }
    const windowTokens = windowFor(Math.max(tokens, previous.tokens));
    const remedy = `Raise the server's context length${truncates ? ' (OLLAMA_CONTEXT_LENGTH)' : ''} to 32768 or more.`;
    throw new PromptTooLong(`${nameOf(config)} silently cut the prompt to ${tokens} tokens. ${remedy}`, windowTokens);
  };
}

function textOf({ messages, tools, toolChoice }: Prompt): string {
  const texts = messages.map((message) =>
    message.role === 'assistant' ? message.text + message.calls.map((call) => call.arguments).join(' ') : message.text,
  );
  // The choice can decide whether the tools are shown at all, so they count only as a mark of sameness.
  return [toolChoice, tools.map(({ name }) => name).join(''), ...texts].join(' ');
}

/** Fewer than any tokenizer would give: a word is at least one token. */
function minTokens(text: string): number {
  return Math.min(text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0, text.length / 5);
}

import { BelayError } from '#shared/errors.ts';
import type { GeneratorConfig } from './config.ts';
import { interrupted, nameOf } from './failures.ts';
import { exchange } from './http.ts';
import type { GenerateOptions, Generation, Generator, Prompt } from './model.ts';
import { profileFor } from './profiles.ts';
import { newCallId, type Reply, readReply } from './reply.ts';
import { requestBody, wellFormed } from './request-body.ts';
import { spendOf } from './spend.ts';
import { truncationCheck } from './truncation.ts';

/** The server gave up, through no fault of the model's. */
const abandonedFinishes = ['insufficient_system_resource', 'aborted', 'abort', 'error'];
const callMarkup =
  /<\/?[｜|]+\s*(DSML|tool[▁_]calls?)|<(tool_call|function_calls)>\s*[<{[\w]|<function=\w|<invoke name=|\[TOOL_CALLS\]/;

export function createGenerator(config: GeneratorConfig): Generator {
  const profile = profileFor(config);
  const checkNotTruncated = truncationCheck(config);

  async function generate(prompt: Prompt, options: GenerateOptions): Promise<Generation> {
    const asJson = prompt.toolChoice === 'forced' && profile.force === 'json_schema';
    // Arguments are never shown as an answer, even when they arrive as text.
    const listeners = asJson ? { ...options, onText: (): void => undefined } : options;
    const body = requestBody(config.wire, prompt);
    const reply = await exchange(config, '/chat/completions', { body, signal: options.signal }, (answer) =>
      readReply(config, answer, listeners),
    );
    if (abandonedFinishes.includes(reply.finish)) throw interrupted(config, `gave up on its reply (${reply.finish})`);
    if (reply.finish === 'content_filter') {
      const remedy = 'Reword the request, or use another model.';
      throw new BelayError('Rejected', `${nameOf(config)} withheld its reply (content filter). ${remedy}`);
    }
    const spend = await spendOf(config, reply.model, reply.usage);
    checkNotTruncated(prompt, spend.tokens.input);

    const usable = asJson ? textAsCall(reply, prompt) : reply;
    const problem = problemWith(usable, prompt);
    if (problem) return { text: '', calls: [], problem, spend };
    const echoes = profile.echoes.filter((field) => reply.reasoning[field].length > 0);
    const echo = echoes.length > 0 && {
      echo: Object.fromEntries(echoes.map((field) => [field, reply.reasoning[field]])),
    };
    return wellFormed({ text: usable.text, calls: usable.calls, extras: echo || undefined, spend });
  }

  const generator: Generator = { wire: config.wire, windowTokens: config.windowTokens, generate };
  return generator;
}

function textAsCall(reply: Reply, { tools: [tool] }: Prompt): Reply {
  if (!tool || !reply.text.trim() || reply.calls.length > 0) return reply;
  return { ...reply, text: '', calls: [{ id: newCallId(), name: tool.name, arguments: reply.text.trim() }] };
}

function problemWith({ text, calls, finish }: Reply, { tools }: Prompt): string | undefined {
  if (finish === 'length') {
    return 'Your reply was cut off at the output limit, so none of it was used. Do less in one call: make small edits, and write a long file in parts.';
  }
  if (calls.some(({ name }) => !name)) return 'A call in your reply named no tool, so nothing was run. Make it again.';
  if (calls.length > 0) return undefined;
  if (!text.trim()) return 'Your reply was empty. Make a tool call, or write your answer.';
  // An answer may well quote such markup as code.
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, '');
  const named = /^\s*(?:```(?:json)?\s*)?\{\s*"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)":/.exec(text)?.[1];
  if (callMarkup.test(prose) || tools.some(({ name }) => name === named)) {
    return 'You wrote a tool call as text, so nothing was run. Make it as a real function call, or answer without it.';
  }
  return undefined;
}

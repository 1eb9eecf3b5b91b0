import { promptCache, tokensIn } from './cache.ts';
import { commonRefusal } from './common-rules.ts';
import type { Refusal } from './format.ts';
import type { Target } from './paths.ts';
import { blocksOf, type Prompt } from './prompt.ts';
import { argumentText, fail, type GeneratorRequest, type Reply } from './script.ts';

export interface Limits {
  /** A longer prompt gets the provider's overflow error, or from Ollama a silent cut. A token is four bytes. */
  windowTokens?: number;
  /** False refuses images. */
  vision?: boolean;
  /** The models that it lists. When they are given, it refuses any other. */
  models?: string[];
  /** Groq's limit for a minute, which one request's prompt and output limit may not pass together. */
  tokensPerMinute?: number;
}

/** `JSON.stringify` writes a surrogate as an escape only when it is alone. */
export const hasLoneSurrogate = (raw: string) => /(?<!\\)(\\\\)*\\ud[89a-f]/.test(raw);

/** A scripted reply takes the only form that the request leaves open. */
function asOffered(scripted: Reply, { format, thinking, tools, wantsJson }: Prompt): Reply {
  const reply = thinking || format === 'chat' ? scripted : { ...scripted, reasoning: undefined };
  const [first] = reply.calls ?? [];
  if (!first) return reply;
  if (wantsJson && tools.length === 0) return { ...reply, calls: [], text: argumentText(first) };
  if (tools.length !== 1 || tools[0]?.name !== 'selected_action') return reply;
  return { ...reply, calls: reply.calls?.map((call) => ({ ...call, name: 'selected_action' })) };
}

function overMinute(requested: number, limit: number, model: string) {
  const message = `Request too large for model \`${model}\` on tokens per minute (TPM): Limit ${limit}, Requested ${requested}, please reduce your message size and try again.`;
  return requested > limit && fail(413, { error: { message, type: 'tokens', code: 'rate_limit_exceeded' } });
}

/** A model behind any format: it refuses a prompt, or counts it and plays the next reply. */
export function scriptedModel(limits: Limits, nextReply: (request: GeneratorRequest) => Promise<Reply | undefined>) {
  const { windowTokens = Number.POSITIVE_INFINITY, tokensPerMinute = Number.POSITIVE_INFINITY, vision = true } = limits;
  const cache = promptCache();

  function refusalOf(request: GeneratorRequest, { format, provider }: Target): Refusal {
    const { prompt } = request;
    const wording = format.wording(provider);
    return (
      (limits.models?.includes(prompt.model) === false && wording.unknownModel(prompt.model)) ||
      format.rules
        .values()
        .map((rule) => rule(request, provider))
        .find(Boolean) ||
      (hasLoneSurrogate(request.raw) && 'Failed to parse the request body as JSON: lone surrogate in hex escape') ||
      (!vision && blocksOf(prompt.messages, 'image').length > 0 && 'Image input is not supported') ||
      commonRefusal(prompt, wording)
    );
  }

  return async (request: GeneratorRequest, target: Target): Promise<Reply> => {
    const { format, provider } = target;
    const { prompt } = request;
    function refuse(refusal: string | Reply) {
      const reply = typeof refusal === 'string' ? format.error(400, refusal, provider) : refusal;
      request.rejected = JSON.stringify(reply.http?.body ?? reply.fault);
      return reply;
    }
    const refusal = refusalOf(request, target);
    if (refusal) return refuse(refusal);

    const parts = format.parts(request, provider);
    const size = () => parts.reduce((sum, part) => sum + part.tokens, 0);
    while (provider === 'ollama' && size() > windowTokens && parts.length > 3) parts.splice(2, 1);
    const tooLarge =
      (provider !== 'ollama' && size() > windowTokens && format.wording(provider).overflow(size(), windowTokens)) ||
      overMinute(size() + (prompt.maxOutputTokens ?? 0), tokensPerMinute, prompt.model);
    if (tooLarge) return refuse(tooLarge);

    const scripted = await nextReply(request);
    if (!scripted) return format.error(400, "The stand-in's script has no more replies", provider);
    const reply = asOffered(scripted, prompt);
    if (reply.http) return reply;
    request.tokens = {
      input: Math.min(size(), windowTokens),
      ...cache(prompt.model, parts, format.cache(request, provider)),
      output: tokensIn([reply.reasoning, reply.text, ...(reply.calls ?? []).map(argumentText)].join('')),
      reasoning: tokensIn(reply.reasoning ?? ''),
    };
    return reply;
  };
}

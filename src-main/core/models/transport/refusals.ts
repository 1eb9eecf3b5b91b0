import { BelayError } from '#shared/errors.ts';
import type { RequestOption } from '#shared/events/models.ts';
import { oneLine } from '#shared/format.ts';
import { isObject, parseJson } from '../../platform/json.ts';
import type { Service } from '../config/config.ts';
import { nameOf, Objection, PromptTooLong, placeOf, RefusedOption, retries, Transient } from './failures.ts';

// What a server's error means. Statuses say little, so most of this goes by wordings that servers are known to use.

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const saysOverflow = anyOf(
  /context[ _](length|size|window)|maximum (context|prompt|model) length/, // OpenAI, vLLM, llama.cpp, Mistral, xAI
  /(prompt|input) (is )?too long|prompt exceeds max length/, // Anthropic, Bedrock, z.ai
  /(input|prompt) (token count|length).*exceeds/, // Gemini, Copilot, NVIDIA
  /too many (input tokens|tokens:)|exceed max message tokens/, // Bedrock, Cohere, Volcengine
  /\d tokens,? but the model only supports|exceeded max_prompt_tokens/,
  /`inputs` (tokens \+|must have less than)/, // TGI, Together
  /range of input length/, // Qwen
  /exceeded model token limit/, // Moonshot
  /reduce the length of the messages/, // Groq
  /max_tokens_exceeded/, // Jev
);
/** What comes just before the size of the window, as in "maximum context length is 8192". */
const beforeWindow = anyOf(
  /"n_ctx":\s*|context (?:length|window|size) (?:is|of)(?: only)? |maximum (?:prompt|model) length (?:is|of) /,
  /tokens > |tokens allowed \(|input length should be \[1, ?|model token limit: |too large for model with |\(TPM\): Limit /,
  /tokens,? but the model only supports |token count of \d+ exceeds the limit of |max_prompt_tokens \(/,
);
const statedWindow = new RegExp(`(?:${beforeWindow.source})(\\d+(?:,\\d{3})*)`, 'i');
const saysNoCredit =
  /insufficient[ _](quota|balance|credits)|credit balance|billing_error|exceeded_current_quota|arrearage|specified API usage limits/i;
/** Qwen gives its limit per minute the code of an empty account. */
const saysBusyAccount = /allocated quota/i;
const saysBadKey = anyOf(
  /(invalid|incorrect|missing|pass a valid) (x-)?(API[ _-])?key\b/,
  /API[ _]key[ _]((is|was|has) )?(not valid|invalid|expired|revoked|reported as leaked)/,
  /security token.*(invalid|expired)|authentication[ _](failed|error)/,
);
/** In a stream or behind a gateway, a rate limit loses its status. It may speak of too many tokens, as Bedrock's does. */
const saysRateLimit = /throttl|rate[ _-]?limit|too many requests|tokens(, please wait| per (min|hour|day))/i;
const saysDailyLimit = /PerDay|per day \(|tokens per day/;

const refusedOptions: [RequestOption, RegExp][] = [
  // OpenAI: "Your organization must be verified to generate reasoning summaries"
  ['summary', /reasoning[. ]summar/i],
  [
    'effort',
    anyOf(
      /reasoning[._ ]?effort|thinking[_ ]?(config|level|budget)\b/,
      /not support (thinking|reasoning)|(thinking|encrypted content)\S* is not supported/,
    ),
  ],
  // Groq: "property 'reasoning_content' is unsupported"
  ['past_reasoning', /reasoning(_content|_details)?' is unsupported|(unrecognized|unknown).{0,40}reasoning_content/i],
  ['usage', /stream_options/],
  ['system', /system (role|messages?) (is |are )?not supported|developer instruction is not enabled/i],
  ['limit', /max_?(completion_|output_?)?tokens/i],
];

/** The first that matches applies. */
const objections: [Objection['to'], RegExp][] = [
  // Groq, llama.cpp and Ollama could not read the call that their own model wrote.
  ['own_call', /tool_use_failed|output_parse_failed|failed to parse (input at|tool call)|error parsing tool call/i],
  ['turn_order', /roles must alternate|tool call ids? (should|was)|unexpected role '\w+' after role/i],
  ['reasoning', /invalid.{0,12}signature|thought[ _]signature|encrypted[ _]content|thinking.{0,40}blocks?\b/i],
  // "You uploaded an unsupported image", "Could not process image", "image exceeds 5 MB maximum"
  ['an_image', /(unsupported|invalid|corrupt\w*) image\b(?! input)|image (format|type|size|dimensions|exceeds)/i],
  [
    'all_images',
    anyOf(
      /\b(not? support|unsupported|no endpoints|unknown variant).{0,60}\b(image|vision|multi-?modal)/,
      /\b(image|vision|multi-?modal).{0,40}\b(not|only) supported|not a multi-?modal/,
      /content.{0,30}(must be a string|allowed values)/,
    ),
  ],
  ['an_image', /\b(image(s|_url)?|vision|multi-?modal)\b/i],
];

/** What an error response means. `body` is its text. */
export function refusal(service: Service, status: number, body: string, headers?: Headers): BelayError {
  const server = nameOf(service);
  const page = /^\s*</.test(body);
  const words = page ? (/<title>([^<]*)/i.exec(body)?.[1] ?? '') : explanation(parseJson(body));
  const said = oneLine(service.apiKey ? words.replaceAll(service.apiKey, '…') : words, 300);
  const cause = `(HTTP ${status}${said && `: ${said}`})`;
  const rejected = `${server} rejected the request ${cause}.`;
  const waitMs = waitIn(headers) ?? waitStated(body);

  if (status === 403 && page) {
    return new BelayError(
      'FirewallRefusal',
      `${server} has a firewall that refused this request ${cause}. The key is not the cause: it objects to some text in the request, or to this network.`,
    );
  }
  const objection = !page && [400, 404, 415, 422, 500].includes(status) && objectionIn(body);
  // That error quotes the model's own text, which could look like any of the wordings below.
  if (objection === 'own_call') return new Objection(objection, rejected);
  if (status === 402 || (saysNoCredit.test(body) && !saysBusyAccount.test(body))) {
    return new BelayError(
      'NoCredit',
      `${server} says that the account has no credit ${cause}. Top it up, then continue.`,
    );
  }
  if (status === 401 || saysBadKey.test(body) || (status === 403 && !service.apiKey)) {
    const remedy = `in ${placeOf(service, 'key')}.`;
    return service.apiKey
      ? new BelayError('BadKey', `${server} refused the API key ${cause}. Enter a valid one ${remedy}`)
      : new BelayError('MissingKey', `${server} wants an API key ${cause}. Add one ${remedy}`);
  }
  if (status === 403) {
    const remedy = `Check that this key and its account may use ${service.model || 'this service'}, and from this region.`;
    return new BelayError('Rejected', `${server} denied access ${cause}. ${remedy}`);
  }
  // Groq's 413 is for a prompt that is larger than a whole minute's limit, where waiting does not help.
  const isRateLimit = status === 429 || (status !== 413 && saysRateLimit.test(words));
  if (isRateLimit && saysDailyLimit.test(body)) {
    const remedy = 'Continue once it is reset, raise the plan, or use another model.';
    return new BelayError('RateLimited', `${server} has reached its limit for the day ${cause}. ${remedy}`);
  }
  if (isRateLimit) {
    const remedy = `Wait ${waitMs ? `${Math.ceil(waitMs / 1000)} s` : 'a little'}, then continue.`;
    return new Transient(
      'RateLimited',
      `${server} has reached its rate limit ${cause}.`,
      remedy,
      retries.rateLimit,
      waitMs,
    );
  }
  if (status === 413 || (!page && saysOverflow.test(body))) {
    const message = /per minute/.test(body)
      ? `${server} allows this account fewer tokens in a minute than one prompt needs ${cause}. Raise the plan, or use another provider.`
      : `${server} found the prompt too long ${cause}. Use a model with a larger context window.`;
    return new PromptTooLong(message, Number(statedWindow.exec(body)?.[1]?.replaceAll(',', '')) || undefined);
  }
  // llama.cpp gives a 500 when the model's chat template refuses a prompt.
  const isUnderstood = [400, 422].includes(status) || body.includes('Jinja Exception');
  const option = isUnderstood && refusedOptions.find(([, wording]) => wording.test(words))?.[0];
  if (option) return new RefusedOption(option, rejected);
  if (objection) return new Objection(objection, `${rejected} Try another model.`);
  if (/not support (tool|function)|(tool|function) (use|calling) is not (supported|enabled)/i.test(words)) {
    return new BelayError('Rejected', `${rejected} Belay needs a model that can call tools. Choose another one.`);
  }
  if (status < 500 && said.includes('tool_choice')) {
    const remedy = 'Name its provider in the model settings or LLM_PROVIDER, or turn the router off.';
    return new BelayError('Rejected', `${rejected} ${remedy}`);
  }
  // With 498, Groq says that it is short of capacity.
  if (status === 408 || status === 498 || (status >= 500 && !isUnderstood)) {
    return new Transient(
      'Unavailable',
      `${server} is unavailable ${cause}.`,
      'Try again shortly.',
      retries.outage,
      waitMs,
    );
  }
  // Such a server understood the request, so its address is right.
  if (isUnderstood && isObject(parseJson(body)) && !/model/i.test(words)) {
    return new BelayError('Rejected', `${rejected} If you cannot change that, use another model or provider.`);
  }
  const remedy = `Check the address in ${placeOf(service, 'address')}, and the model (${service.model || 'none'}) in ${placeOf(service, 'model')}.`;
  return new BelayError('Rejected', `${rejected} ${remedy}`);
}

/** An error that came under HTTP 200. It often carries the status that it would have had. */
export function refusalInBody(service: Service, error: unknown): BelayError {
  const { code, statusCode, status_code } = (error ?? {}) as Record<string, unknown>;
  const status = [statusCode, status_code, code].map(Number).find((given) => given >= 400 && given < 600);
  return refusal(service, status ?? 500, JSON.stringify(error));
}

function objectionIn(body: string): Objection['to'] | undefined {
  return objections.find(([, wording]) => wording.test(body))?.[0];
}

/** The sentence inside any of the shapes that servers give their errors. */
function explanation(body: unknown): string {
  if (typeof body !== 'object' || body === null) return String(body ?? '');
  if (Array.isArray(body)) return body.map(explanation).join('; ');
  const { error, detail, message, Message, msg } = body as Record<string, unknown>;
  const inner = error ?? detail ?? message ?? Message ?? msg;
  return inner === undefined ? JSON.stringify(body) : explanation(inner);
}

function waitIn(headers: Headers | undefined): number | undefined {
  const [after, afterMs] = [headers?.get('retry-after') || 'none', headers?.get('retry-after-ms') || 'none'];
  const wait = [Number(afterMs), Number(after) * 1000, Date.parse(after) - Date.now()].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.round(wait));
}

/** `"retryDelay": "37s"`, "try again in 1m2.5s", "retry in 250ms", "retry after 20 seconds" */
function waitStated(body: string): number | undefined {
  const found = /(?:"retryDelay":\s*"|(?:try again|retry) (?:in|after) )(?:(\d+)m(?!s))?([\d.]+) ?(ms|s)/i.exec(body);
  if (!found) return undefined;
  const [, minutes = 0, amount, unit] = found;
  return Math.ceil(Number(minutes) * 60_000 + Number(amount) * (unit === 'ms' ? 1 : 1000));
}

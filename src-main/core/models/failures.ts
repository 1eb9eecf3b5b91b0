import { BelayError, type ErrorCode, hasCode, messageOf } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { type Service, variables } from './config.ts';

/** A failure that may pass if the same request is sent again. */
export class Transient extends BelayError {
  /** The message without its remedy, which is not for the user while Belay is still trying. */
  readonly problem: string;
  readonly retries: number;
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, problem: string, remedy: string, retries: number, retryAfterMs?: number) {
    super(code, `${problem} ${remedy}`);
    this.problem = problem;
    this.retries = retries;
    this.retryAfterMs = retryAfterMs;
  }
}

export class PromptTooLong extends BelayError {
  readonly windowTokens: number | undefined;

  constructor(message: string, windowTokens?: number) {
    super('PromptTooLong', message);
    this.windowTokens = windowTokens;
  }
}

export class ImageRefused extends BelayError {}

/** An outage may well end within the wait. A server that is not there, silent or garbled seldom mends. */
const retries = { outage: 5, absent: 3, broken: 2 };

const saysOverflow =
  /context[ _](length|size|window)|maximum (context|prompt|model) length|(prompt|input) is too long|max_tokens_exceeded|input token count.*exceeds/i;
const statedWindow =
  /(?:"n_ctx":\s*|context (?:length|window|size) (?:is|of)(?: only)? |maximum (?:prompt|model) length (?:is|of) |tokens > |tokens allowed \()(\d+)/i;
const saysNoCredit = /insufficient[ _](quota|balance|credits)|credit balance|billing_error/i;
const saysBadKey = /API[ _]key[ _](not valid|invalid)|pass a valid API key/i;
const saysNoVision = /\b(image(s|_url)?|vision|multi-?modal)\b/i;

export function nameOf({ role, baseUrl }: Service): string {
  return `The ${role === 'router' ? 'router' : 'model server'} at ${new URL(baseUrl).host}`;
}

/** The sentence inside any of the shapes that servers give their errors. */
function explanation(body: unknown): string {
  if (typeof body !== 'object' || body === null) return String(body ?? '');
  if (Array.isArray(body)) return body.map(explanation).join('; ');
  const { error, detail, message, msg } = body as Record<string, unknown>;
  const inner = error ?? detail ?? message ?? msg;
  return inner === undefined ? JSON.stringify(body) : explanation(inner);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Whoever asked goes on with it as text, or finds that it has the wrong shape.
    return text;
  }
}

/** What an error response means. `body` is its text. */
export function refusal(service: Service, status: number, body: string, retryAfterMs?: number): BelayError {
  const server = nameOf(service);
  const names = variables[service.role];
  const page = /^\s*</.test(body);
  const words = page ? (/<title>([^<]*)/i.exec(body)?.[1] ?? '') : explanation(parseJson(body));
  const said = oneLine(service.apiKey ? words.replaceAll(service.apiKey, '…') : words, 300);
  const cause = `(HTTP ${status}${said && `: ${said}`})`;

  if (status === 403 && page) {
    return new BelayError(
      'FirewallRefusal',
      `${server} has a firewall that refused this request ${cause}. The key is not the cause: it objects to some text in the request, or to this network.`,
    );
  }
  if (status === 402 || saysNoCredit.test(body)) {
    return new BelayError(
      'NoCredit',
      `${server} says that the account has no credit ${cause}. Top it up, then continue.`,
    );
  }
  if (status === 401 || status === 403 || saysBadKey.test(body)) {
    const remedy = `in the model settings, or set ${names.key}.`;
    return service.apiKey
      ? new BelayError('BadKey', `${server} refused the API key ${cause}. Enter a valid one ${remedy}`)
      : new BelayError('MissingKey', `${server} wants an API key ${cause}. Add one ${remedy}`);
  }
  if (status === 429) {
    const wait = retryAfterMs ? `${Math.ceil(retryAfterMs / 1000)} s` : 'a little';
    const problem = `${server} has reached its rate limit ${cause}.`;
    return new Transient('RateLimited', problem, `Wait ${wait}, then continue.`, retries.outage, retryAfterMs);
  }
  if (status === 413 || (!page && saysOverflow.test(body))) {
    const message = `${server} found the prompt too long ${cause}. Use a model with a larger context window.`;
    return new PromptTooLong(message, Number(statedWindow.exec(body)?.[1]) || undefined);
  }
  const rejected = `${server} rejected the request ${cause}.`;
  if (!page && status <= 500 && saysNoVision.test(said))
    return new ImageRefused('Rejected', `${rejected} Try another model.`);
  if (status < 500 && said.includes('tool_choice')) {
    const remedy = 'Name its provider in the model settings or LLM_PROVIDER, or turn the router off.';
    return new BelayError('Rejected', `${rejected} ${remedy}`);
  }
  if (status === 408 || status >= 500) {
    return new Transient(
      'Unavailable',
      `${server} is unavailable ${cause}.`,
      'Try again shortly.',
      retries.outage,
      retryAfterMs,
    );
  }
  const remedy = `Check the address and the model (${service.model || 'none'}) in the model settings, or ${names.address} and ${names.model}.`;
  return new BelayError('Rejected', `${rejected} ${remedy}`);
}

/** An error that came under HTTP 200. It often carries the status that it would have had. */
export function refusalInBody(service: Service, error: unknown): BelayError {
  const status = Number((error as { code?: unknown } | null)?.code);
  return refusal(service, status >= 400 && status < 600 ? status : 500, JSON.stringify(error));
}

export function connectionFailure(service: Service, error: unknown): BelayError {
  // Trying both IPv4 and IPv6 fails with an error that has a code and no message.
  const cause = oneLine(messageOf(error) || String((error as NodeJS.ErrnoException).code), 200);
  if (hasCode(error, 'ECONNRESET', 'EPIPE')) return interrupted(service, `dropped the connection (${cause})`);
  if (/certificate|SSL routines/i.test(cause)) {
    const trust = process.versions.electron
      ? "add it to the system's certificates and restart Belay"
      : 'name its file in NODE_EXTRA_CA_CERTS';
    const remedy = `Check that it serves HTTPS. To trust a private authority, ${trust}.`;
    return new BelayError('Unavailable', `${nameOf(service)} offers no secure connection (${cause}). ${remedy}`);
  }
  const remedy = `Check ${service.local ? 'that it is running' : 'the network'}, and its address in the model settings or ${variables[service.role].address}.`;
  return new Transient(
    'Unavailable',
    `${nameOf(service)} cannot be reached (${cause}).`,
    remedy,
    hasCode(error, 'ECONNREFUSED', 'ENOTFOUND') ? retries.absent : retries.outage,
  );
}

export function interrupted(service: Service, how: string): BelayError {
  return new Transient('Unavailable', `${nameOf(service)} ${how}.`, 'Continue to try again.', retries.outage);
}

export function stalled(service: Service): BelayError {
  const problem = `${nameOf(service)} sent nothing for ${service.timeoutMs / 1000} s.`;
  return new Transient('Unavailable', problem, 'Continue to try again.', retries.broken);
}

export function malformed(service: Service, what: string): BelayError {
  const remedy = `Check that its address, in the model settings or ${variables[service.role].address}, is that of the API.`;
  return new Transient('MalformedReply', `${nameOf(service)} sent a malformed reply: ${what}.`, remedy, retries.broken);
}

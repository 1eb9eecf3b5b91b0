import { BelayError, type ErrorCode, hasCode, messageOf } from '#shared/errors.ts';
import type { RequestOption } from '#shared/events/models.ts';
import { oneLine } from '#shared/format.ts';
import { variables } from '../config/address.ts';
import type { Service } from '../config/config.ts';
import type { Spend } from '../model.ts';

export class ModelFailure extends BelayError {
  /** Set when the reply was paid for, although it could not be used. */
  spend: Spend | undefined;
}

/** A failure that may pass if the same request is sent again. */
export class Transient extends ModelFailure {
  /** The message without its remedy, which is not for the user while Belay is still trying. */
  readonly problem: string;
  readonly delaysMs: number[];
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, problem: string, remedy: string, delaysMs: number[], retryAfterMs?: number) {
    super(code, `${problem} ${remedy}`);
    this.problem = problem;
    this.delaysMs = delaysMs;
    this.retryAfterMs = retryAfterMs;
  }
}

export class PromptTooLong extends ModelFailure {
  readonly windowTokens: number | undefined;

  constructor(message: string, windowTokens?: number) {
    super('PromptTooLong', message);
    this.windowTokens = windowTokens;
  }
}

/** The server refused something that the next attempt can do without, or put differently. */
export class Objection extends BelayError {
  readonly to: 'all_images' | 'an_image' | 'reasoning' | 'turn_order' | 'own_call';

  constructor(to: Objection['to'], message: string) {
    super('Rejected', message);
    this.to = to;
  }
}

/** The server refused an option that the request can do without. */
export class RefusedOption extends BelayError {
  readonly option: RequestOption;

  constructor(option: RequestOption, message: string) {
    super('Rejected', message);
    this.option = option;
  }
}

/** The waits between attempts, in ms. An outage may well end within the wait. A server that is not there, silent or garbled seldom mends. */
export const retries = {
  outage: [200, 800, 2000, 4000, 8000],
  absent: [200, 800, 2000],
  broken: [200, 800],
  // Most limits are counted by the minute, so together these last well over one.
  rateLimit: [1000, 3000, 8000, 15_000, 30_000, 30_000, 30_000],
};

export function nameOf({ role, baseUrl }: Service): string {
  return `The ${role === 'router' ? 'router' : 'model server'} at ${new URL(baseUrl).host}`;
}

/** Where the user changes the service's key or address. */
export function placeOf({ role, fromEnvironment }: Service, what: 'key' | 'address' | 'model'): string {
  const settings = `the ${role === 'router' ? 'router' : 'model'} settings`;
  return fromEnvironment ? `${settings} or ${variables[role][what]}` : settings;
}

export function connectionFailure(service: Service, thrown: unknown): BelayError {
  if (thrown instanceof BelayError) return thrown;
  const error = thrown instanceof TypeError ? (thrown.cause ?? thrown) : thrown;
  // Trying both IPv4 and IPv6 fails with an error that has a code and no message.
  const cause = oneLine(messageOf(error) || String((error as NodeJS.ErrnoException).code), 200);
  if (hasCode(error, 'ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET')) {
    return interrupted(service, `dropped the connection (${cause})`);
  }
  const proxyStatus = Number(/^Proxy response \((\d+)\)/.exec(cause)?.[1]);
  if (proxyStatus) {
    const problem = `${nameOf(service)} cannot be reached, because the proxy refused (HTTP ${proxyStatus}).`;
    const remedy = 'Check the proxy. One that needs a password is given as HTTPS_PROXY=http://name:password@host:port.';
    return new Transient('Unavailable', problem, remedy, proxyStatus >= 500 ? retries.outage : []);
  }
  if (/certificate|SSL routines/i.test(cause)) {
    const trust = process.versions.electron
      ? "add it to the system's certificates and restart Belay"
      : 'name its file in NODE_EXTRA_CA_CERTS';
    const remedy = `Check that it serves HTTPS. To trust a private authority, ${trust}.`;
    return new BelayError('Unavailable', `${nameOf(service)} offers no secure connection (${cause}). ${remedy}`);
  }
  const remedy = `Check ${service.local ? 'that it is running' : 'the network'}, and its address in ${placeOf(service, 'address')}.`;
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
  const remedy = `Check that its address, in ${placeOf(service, 'address')}, is that of the API.`;
  return new Transient('MalformedReply', `${nameOf(service)} sent a malformed reply: ${what}.`, remedy, retries.broken);
}

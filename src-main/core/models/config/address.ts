import { BelayError } from '#shared/errors.ts';
import type { Endpoint, ModelRole } from '#shared/model-settings.ts';
import type { Host } from '../profiles.ts';

export const variables = {
  generator: { key: 'LLM_API_KEY', address: 'LLM_BASE_URL', model: 'LLM_MODEL' },
  router: { key: 'TYPESAFE_API_KEY', address: 'TYPESAFE_BASE_URL', model: 'JEV_MODEL' },
} as const;

/** An empty variable counts as unset. */
export function readVariables(env: NodeJS.ProcessEnv, ...names: string[]): (string | undefined)[] {
  return names.map((name) => env[name]?.trim() || undefined);
}

export function parseAddress(baseUrl: string, role: ModelRole): URL {
  const url = URL.parse(baseUrl);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  // The address is not repeated, since it may hold a password.
  throw new BelayError(
    'BadConfig',
    `The ${role}'s address must start with http:// or https:// and hold no password. Correct it in the model settings or in ${variables[role].address}.`,
  );
}

/** What tells one server from another: `https://Host/v1/` and `https://host/v1` are the same. */
export function addressOf(baseUrl: string): string {
  const url = URL.parse(baseUrl);
  return url ? url.origin + url.pathname.replace(/\/+$/, '') : baseUrl;
}

export function originOf(baseUrl: string): string {
  return URL.parse(baseUrl)?.origin ?? baseUrl;
}

/**
 * The names under which a key may be stored. A new key gets the first, and so serves one role at one address.
 * Version 0.1 stored a key under its origin alone.
 */
export function keyNames(role: ModelRole, baseUrl: string): [string, string] {
  return [`${role} ${addressOf(baseUrl)}`, originOf(baseUrl)];
}

/** The row that an endpoint names, or else the one that its address belongs to. */
export function rowOf<Row extends Host>(
  rows: Row[],
  endpoint: Pick<Endpoint, 'provider' | 'baseUrl'>,
): Row | undefined {
  const host = URL.parse(endpoint.baseUrl)?.host ?? '';
  return findRow(rows, endpoint.provider) ?? rows.find(({ address }) => address?.test(host));
}

/** `llama.cpp` and `LM Studio` find the rows `llamacpp` and `lmstudio`. */
export function findRow<Row extends Host>(rows: Row[], name: string | undefined): Row | undefined {
  return rows.find(({ id }) => id === name?.toLowerCase().replace(/[ ._-]/g, ''));
}

export function assertRow(rows: Host[], name: string | undefined): void {
  if (!name || findRow(rows, name)) return;
  const ids = rows.map(({ id }) => id).join(', ');
  throw new BelayError('BadConfig', `There is no provider "${name}". Use one of: ${ids}.`);
}

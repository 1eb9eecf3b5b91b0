import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  selectClientAuthMethod,
} from '@modelcontextprotocol/client';
import { causeOf, messageOf } from '#shared/errors.ts';
import { httpFetch } from '../../platform/http.ts';
import { isObject, parseJson } from '../../platform/json.ts';
import type { OAuthClient } from '../entry.ts';
import type { Account, Grant } from './account.ts';

// The use of a sign-in that the user has made: sending its token, renewing it and giving it back. Nothing here opens a
// browser.

/** What a server said when it refused a request, which tells a sign-in where to go and what to ask for. */
export type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** The request did not reach the server's tools, because only the user can give it access. */
export class SignInNeeded extends Error {
  readonly challenge: Challenge;

  constructor(challenge: Challenge) {
    super('The server needs a sign-in.');
    this.challenge = challenge;
  }
}

/** The request did not reach them either, but the sign-in may well work later. */
export class TokenUnavailable extends Error {}

const timeoutMs = 30_000;
const renewEarlyMs = 30_000;
const finalRefusals = ['invalid_grant', 'invalid_client', 'unauthorized_client', 'invalid_request', 'invalid_token'];

/** For the authorization server. It gets none of the entry's headers. */
export const authorityFetch: FetchLike = async (url, init) => {
  const response = await httpFetch(url, { ...init, signal: AbortSignal.timeout(timeoutMs) });
  if (!response.headers.get('content-type')?.includes('json') || !response.body) return response;
  const text = await response.text();
  const body = parseJson(text);
  if (!isObject(body)) return new Response(text, response);
  // Some write `"scope": null` for a field that they do not have, and the SDK would refuse the whole answer.
  return new Response(
    JSON.stringify(body, (_name, value) => value ?? undefined),
    response,
  );
};

/** A `fetch` that sends the account's token to its server, and renews it when it has run out or is refused. */
export function fetchAs(account: Account, address: string, configured: OAuthClient): FetchLike {
  const renew = (stale: Grant): Promise<Grant | undefined> =>
    account.update(async (grant) =>
      // If it is another by now, a second request or process has renewed it first.
      grant?.accessToken === stale.accessToken ? refreshed(grant, configured) : grant,
    );

  return async (url, init) => {
    if (new URL(url).origin !== new URL(address).origin) return httpFetch(url, init);
    const send = (grant: Grant | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (grant) headers.set('authorization', `Bearer ${grant.accessToken}`);
      return httpFetch(url, { ...init, headers });
    };
    const stored = await account.read().catch(unavailable);
    const hasRunOut = stored?.refreshToken && stored.expiresAt !== undefined && stored.expiresAt <= Date.now();
    let response = await send(hasRunOut ? await renew(stored).catch(unavailable) : stored);
    if (response.status === 401 && stored && !hasRunOut) {
      const renewed = await renew(stored).catch(unavailable);
      if (renewed) {
        await response.body?.cancel();
        response = await send(renewed);
      }
    }

    const challenge = extractWWWAuthenticateParams(response);
    const lacksScope = response.status === 403 && challenge.error === 'insufficient_scope';
    if (response.status !== 401 && !lacksScope) return response;
    await response.body?.cancel();
    if (lacksScope) await rememberScopes(account, challenge.scope).catch(unavailable);
    throw new SignInNeeded(challenge);
  };
}

/** The fields of a grant that a token response gives. */
export function tokenFields(tokens: OAuthTokens): Pick<Grant, 'accessToken' | 'refreshToken' | 'expiresAt'> {
  const lifeMs = (tokens.expires_in ?? 0) * 1000;
  return {
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    expiresAt: lifeMs > 0 ? Date.now() + lifeMs - Math.min(renewEarlyMs, lifeMs / 2) : undefined,
  };
}

/** Forgets the tokens, then asks their issuer to revoke them. Returns whether it did. */
export async function signOut(account: Account): Promise<boolean> {
  const [stored] = await Promise.allSettled([account.read()]);
  await account.replace(undefined);
  const grant = stored.status === 'fulfilled' ? stored.value : undefined;
  if (!grant?.authority.revocation_endpoint) return false;
  const { client, authority } = grant;
  const method = selectClientAuthMethod(client, authority.token_endpoint_auth_methods_supported ?? []);
  const body = new URLSearchParams({ token: grant.refreshToken ?? grant.accessToken });
  const headers = new Headers();
  if (method === 'client_secret_basic') {
    headers.set('authorization', `Basic ${btoa(`${client.client_id}:${client.client_secret}`)}`);
  } else body.set('client_id', client.client_id);
  if (method === 'client_secret_post') body.set('client_secret', client.client_secret ?? '');
  const [answer] = await Promise.allSettled([
    authorityFetch(grant.authority.revocation_endpoint, { method: 'POST', headers, body }),
  ]);
  return answer.status === 'fulfilled' && answer.value.ok;
}

/** Undefined when the sign-in has ended for good. An outage throws, so that the tokens are kept. */
async function refreshed(grant: Grant, { clientId, clientSecret }: OAuthClient): Promise<Grant | undefined> {
  const { authority, refreshToken, resource } = grant;
  if (!refreshToken) return undefined;
  // The user may have replaced the secret in the entry since they signed in.
  const client = clientId === grant.client.client_id ? { ...grant.client, client_secret: clientSecret } : grant.client;
  try {
    const tokens = await refreshAuthorization(authority.issuer, {
      metadata: authority,
      clientInformation: client,
      refreshToken,
      resource,
      fetchFn: authorityFetch,
    });
    return { ...grant, ...tokenFields(tokens), client };
  } catch (error) {
    if (error instanceof OAuthError && finalRefusals.includes(error.code)) return undefined;
    throw error;
  }
}

/** The sign-in that asks for them may be made in another process. */
async function rememberScopes(account: Account, scopes: string | undefined): Promise<void> {
  await account.update(
    async (grant) => grant && { ...grant, wantedScopes: computeScopeUnion(grant.wantedScopes, scopes) },
  );
}

function unavailable(error: unknown): never {
  throw new TokenUnavailable(`Its sign-in cannot be used just now: ${messageOf(causeOf(error))}`);
}

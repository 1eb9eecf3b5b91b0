import {
  auth,
  computeScopeUnion,
  discoverOAuthServerInfo,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
  RegistrationRejectedError,
} from '@modelcontextprotocol/client';
import { BelayError, causeOf, messageOf } from '#shared/errors.ts';
import { isWebAddress } from '#shared/web-address.ts';
import { untilAborted } from '../../platform/abort.ts';
import type { OAuthClient } from '../entry.ts';
import type { Account, Grant } from './account.ts';
import { type Callback, listenForCallback } from './callback.ts';
import { authorityFetch, type Challenge, tokenFields } from './tokens.ts';

export interface SignInOptions {
  address: string;
  configured: OAuthClient;
  account: Account;
  challenge: Challenge;
  signal: AbortSignal;
  /** The page at which the user signs in. */
  onPage(url: string): Promise<void>;
}

/** What the SDK's flow hands over on its way. */
interface Progress {
  client?: Grant['client'];
  verifier?: string;
  page?: URL;
  tokens?: OAuthTokens;
}

const needsClient = 'Register an app with the service, and put its "clientId" in the entry\'s "oauth".';
const hasNone = 'The server offers no sign-in. If it takes a key, put that in the entry\'s "headers".';

/** Takes the user through one sign-in and stores what it gives. Until then, an earlier sign-in stays as it is. */
export async function signIn(options: SignInOptions): Promise<void> {
  const callback = await listenForCallback(options.configured.redirectUri);
  try {
    const grant = await untilAborted(authorize(options, callback), options.signal);
    if (!grant) throw options.signal.reason;
    await options.account.replace(grant);
    callback.close('You are signed in. You can close this tab and go back to Belay.');
  } catch (error) {
    callback.close('The sign-in did not work. Belay shows why.');
    if (error instanceof BelayError) throw error;
    throw new BelayError('Rejected', `The sign-in failed: ${messageOf(causeOf(error))}`);
  }
}

async function authorize(options: SignInOptions, callback: Callback): Promise<Grant> {
  const { address, configured, account, challenge, signal, onPage } = options;
  const discovery = await discover(address, challenge);
  const { authorizationServerUrl, authorizationServerMetadata: metadata, resourceMetadata } = discovery;
  const { clientId, clientSecret } = configured;
  if (!clientId && metadata && !metadata.registration_endpoint) {
    throw new BelayError('BadConfig', `The service takes only apps that it knows. ${needsClient}`);
  }
  // A new sign-in replaces a grant that the keyring has lost.
  const earlier = await account.read().catch(() => undefined);
  const scope = computeScopeUnion(earlier?.scopes, earlier?.wantedScopes, configured.scopes ?? challenge.scope);
  const progress: Progress = { client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined };
  const provider = providerFor(progress, callback, discovery);
  const flow = { serverUrl: address, scope, fetchFn: authorityFetch, skipIssuerMetadataValidation: !resourceMetadata };

  await auth(provider, flow).catch((error) => {
    if (!(error instanceof RegistrationRejectedError)) throw error;
    // With nothing published, the address for registering was only a guess.
    const why =
      metadata || resourceMetadata ? `The service does not let Belay register itself. ${needsClient}` : hasNone;
    throw new BelayError('BadConfig', why);
  });
  const { page } = progress;
  if (!page || !isWebAddress(page.href)) throw new Error('its sign-in page has no http or https address.');
  signal.throwIfAborted();
  await onPage(page.href);
  const query = await callback.arrived;
  const authorizationCode = query.get('code');
  if (!authorizationCode) throw new Error(query.get('error_description') ?? query.get('error') ?? 'it gave no code.');
  await auth(provider, { ...flow, authorizationCode, iss: query.get('iss') ?? undefined });

  const { tokens, client } = progress;
  if (!tokens || !client) throw new Error('it gave no token.');
  return {
    ...tokenFields(tokens),
    scopes: tokens.scope || (page.searchParams.get('scope') ?? undefined),
    resource: page.searchParams.get('resource') ?? undefined,
    client,
    // Servers of revision 2025-03-26 may publish nothing, and then have these paths.
    authority: metadata ?? {
      issuer: authorizationServerUrl,
      authorization_endpoint: new URL('/authorize', authorizationServerUrl).href,
      token_endpoint: new URL('/token', authorizationServerUrl).href,
      response_types_supported: ['code'],
    },
  };
}

/**
 * The SDK wants the issuer to be exactly the address at which its metadata was found. A server of revision 2025-03-26
 * is its own authorization server, and may put a path after that.
 */
async function discover(address: string, { resourceMetadataUrl }: Challenge): Promise<OAuthDiscoveryState> {
  const options = { resourceMetadataUrl, fetchFn: authorityFetch, skipIssuerMetadataValidation: true };
  const found = await discoverOAuthServerInfo(address, options);
  const expected = new URL(found.authorizationServerUrl);
  const issuer = new URL(found.authorizationServerMetadata?.issuer ?? expected);
  const comparable = (url: URL): string => (found.resourceMetadata ? url.href.replace(/\/$/, '') : url.origin);
  if (comparable(issuer) !== comparable(expected)) throw new Error(`${expected} claims to be ${issuer}.`);
  return found;
}

/** It offers no earlier client or token, so each sign-in registers the port that it listens on, and asks the user. */
function providerFor(progress: Progress, callback: Callback, discovery: OAuthDiscoveryState): OAuthClientProvider {
  return {
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: 'Belay',
      redirect_uris: [callback.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: registrationMethod(discovery),
    },
    // Its warnings would go to the console, and each failure is thrown as well.
    sdkLogger: { warn: () => {} },
    state: () => callback.state,
    discoveryState: () => discovery,
    clientInformation: () => progress.client,
    saveClientInformation: (client) => void Object.assign(progress, { client }),
    tokens: () => undefined,
    saveTokens: (tokens) => void Object.assign(progress, { tokens }),
    codeVerifier: () => progress.verifier ?? '',
    saveCodeVerifier: (verifier) => void Object.assign(progress, { verifier }),
    redirectToAuthorization: (page) => void Object.assign(progress, { page }),
  };
}

/** An app on the user's machine can keep no secret, so it asks for one only where the service insists. */
function registrationMethod({ authorizationServerMetadata: metadata }: OAuthDiscoveryState): string {
  const supported = metadata?.token_endpoint_auth_methods_supported;
  return ['none', 'client_secret_basic', 'client_secret_post'].find((method) => supported?.includes(method)) ?? 'none';
}

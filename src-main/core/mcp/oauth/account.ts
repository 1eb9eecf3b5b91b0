import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import { BelayError } from '#shared/errors.ts';
import { tryLockFile } from '../../log/lock.ts';
import { makePrivateFolder, parseIfIntact } from '../../platform/disk.ts';
import type { KeyStore } from '../../platform/key-store.ts';
import type { Secrets } from '../../platform/secrets.ts';
import { sha256 } from '../../platform/text.ts';

const text = z.string();

/** What one sign-in gave. It names its own token endpoint, so a server cannot later send the refresh token elsewhere. */
const grantSchema = z.object({
  accessToken: text,
  refreshToken: text.optional(),
  /** Milliseconds since 1970. */
  expiresAt: z.number().optional(),
  scopes: text.optional(),
  /** What the server has since asked for, and the next sign-in adds. */
  wantedScopes: text.optional(),
  resource: text.optional(),
  client: z.object({ client_id: text, client_secret: text.optional(), token_endpoint_auth_method: text.optional() }),
  authority: z.object({
    issuer: text,
    authorization_endpoint: text,
    token_endpoint: text,
    revocation_endpoint: text.optional(),
    response_types_supported: z.array(text),
    token_endpoint_auth_methods_supported: z.array(text).optional(),
  }),
});
export type Grant = z.infer<typeof grantSchema>;

export interface AccountServices {
  home: string;
  keys: KeyStore;
  secrets: Secrets;
}

const lockRetryMs = 50;
/** Longer than the holder's one request to the authorization server may take. */
const lockTimeoutMs = 45_000;

/** The user's sign-in at one address. An entry's name plays no part, so no other address can get its tokens. */
export class Account {
  readonly #services: AccountServices;
  /** A hash, because names are stored in the clear and an address may hold a key. */
  readonly #id: string;

  constructor(address: string, services: AccountServices) {
    this.#services = services;
    this.#id = `mcp-${sha256(new URL(address).href)}`;
  }

  get isSignedIn(): boolean {
    return this.#services.keys.has(this.#id);
  }

  /** Read afresh each time, since the window and the command line both renew it. */
  async read(): Promise<Grant | undefined> {
    const grant = grantSchema.safeParse(parseIfIntact(await this.#services.keys.get(this.#id))).data;
    if (grant) this.#mask(grant);
    return grant;
  }

  /**
   * Stores what `change` makes of the grant, with every other process locked out. Many servers accept a refresh token
   * only once, and end the sign-in when they see it again.
   */
  async update(change: (grant: Grant | undefined) => Promise<Grant | undefined> | Grant): Promise<Grant | undefined> {
    return this.#locked(async () => {
      const before = await this.read();
      const after = await change(before);
      if (after !== before) await this.#write(after);
      return after;
    });
  }

  /** Works also when the old grant can no longer be read. */
  replace(grant: Grant | undefined): Promise<void> {
    return this.#locked(() => this.#write(grant));
  }

  async #write(grant: Grant | undefined): Promise<void> {
    const { keys } = this.#services;
    if (!grant) return keys.delete(this.#id);
    this.#mask(grant);
    await keys.set(this.#id, JSON.stringify(grantSchema.parse(grant)), { withoutKeyring: 'file' });
  }

  #mask({ accessToken, refreshToken = '', client }: Grant): void {
    for (const secret of [accessToken, refreshToken, client.client_secret ?? '']) this.#services.secrets.add(secret);
  }

  async #locked<Result>(work: () => Promise<Result>): Promise<Result> {
    const folder = join(this.#services.home, 'locks');
    makePrivateFolder(folder);
    for (const giveUpAt = Date.now() + lockTimeoutMs; Date.now() < giveUpAt; await delay(lockRetryMs)) {
      const unlock = tryLockFile(join(folder, `${this.#id}.lock`));
      if (unlock) return work().finally(unlock);
    }
    throw new BelayError('Unavailable', 'Another Belay window or command is renewing this sign-in. Try again.');
  }
}

import { BelayError, messageOf } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { openInBrowser } from '../platform/processes/browser.ts';
import type { OAuthClient } from './entry.ts';
import type { Account } from './oauth/account.ts';
import type { McpServer, ServerServices } from './server.ts';

interface Attempt {
  stop: AbortController;
  page?: string;
  ended: Promise<void>;
}

const timeoutMs = 10 * 60_000;
const cancelled = new BelayError('BadRequest', 'The sign-in was cancelled.');

/** The sign-ins that wait for the user's browser. Only the user's own action begins one. */
export class SignIns {
  readonly #services: ServerServices;
  readonly #attempts = new Map<McpServer, Attempt>();

  constructor(services: ServerServices) {
    this.#services = services;
  }

  /** The page at which the user is signing in to it now. */
  pageOf(server: McpServer): string | undefined {
    return this.#attempts.get(server)?.page;
  }

  /** Settles once the page is known, and says whether a browser was started on it. */
  async begin(server: McpServer): Promise<{ url: string; opened: boolean }> {
    await this.cancel(server);
    return new Promise((resolve, reject) => {
      const attempt: Attempt = { stop: new AbortController(), ended: Promise.resolve() };
      const overdue = new BelayError('Unavailable', 'The browser did not come back in ten minutes. Sign in again.');
      const timer = setTimeout(() => attempt.stop.abort(overdue), timeoutMs);
      const onPage = async (url: string): Promise<void> => {
        attempt.page = url;
        this.#services.onChange();
        resolve({ url, opened: await openInBrowser(url, await this.#services.environment()) });
      };
      this.#attempts.set(server, attempt);
      attempt.ended = this.#run(server, attempt.stop.signal, onPage).finally(() => {
        clearTimeout(timer);
        attempt.page = undefined;
        this.#services.onChange();
      });
      attempt.ended.catch(reject);
    });
  }

  /** Whether the latest sign-in was completed, as opposed to cancelled. Throws if it failed. */
  async ended(server: McpServer): Promise<boolean> {
    const attempt = this.#attempts.get(server);
    try {
      await attempt?.ended;
      return attempt !== undefined;
    } catch (error) {
      if (attempt?.stop.signal.reason === cancelled) return false;
      throw error;
    }
  }

  async cancel(server: McpServer): Promise<void> {
    const attempt = this.#attempts.get(server);
    attempt?.stop.abort(cancelled);
    await Promise.allSettled([attempt?.ended]);
    if (this.#attempts.get(server) === attempt) this.#attempts.delete(server);
  }

  /** Returns whether the service has revoked the tokens too. */
  async signOut(server: McpServer): Promise<boolean> {
    await this.cancel(server);
    const { account } = await this.#target(server);
    if (!account.isSignedIn) throw new BelayError('NotFound', `You are not signed in to ${server.config.entry.name}.`);
    return (await import('./oauth/tokens.ts')).signOut(account);
  }

  async #run(server: McpServer, signal: AbortSignal, onPage: (url: string) => Promise<void>): Promise<void> {
    const target = await this.#target(server);
    // The server's refusal says where to sign in, and for what.
    await server.start();
    try {
      const { signIn } = await import('./oauth/sign-in.ts');
      await signIn({ ...target, challenge: server.challenge ?? {}, signal, onPage });
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      const mayNeedNone =
        server.state === 'ready' && !server.challenge && !target.account.isSignedIn && !signal.aborted;
      const message = `${mayNeedNone ? 'It works without signing in. ' : ''}${messageOf(error)}`;
      throw new BelayError(error.code, oneLine(this.#services.secrets.redact(message), 600));
    }
  }

  async #target(server: McpServer): Promise<{ address: string; configured: OAuthClient; account: Account }> {
    const { launch, account } = await server.resolve();
    if (launch.transport !== 'stdio' && account)
      return { address: launch.url, configured: launch.oauth || {}, account };
    const why = launch.transport === 'stdio' ? 'is a local program' : 'has a key in its "headers", or "oauth": false';
    throw new BelayError('BadRequest', `${server.config.entry.name} ${why}, so there is no sign-in to it.`);
  }
}

import type { PageState } from '#shared/api/preview.ts';
import { ToolError } from '#shared/errors.ts';
import { type Destination, destinationOf, hostName, hostRule } from '#shared/grants.ts';
import type { PageSize } from '#shared/page.ts';
import type { SessionFolder } from '../log/folder.ts';
import { listeningPorts } from '../platform/processes/listeners.ts';
import { Queue } from '../platform/queue.ts';
import type { Secrets } from '../platform/secrets.ts';
import { describeServers, resolveAddress } from './address.ts';
import type { Browser } from './browser.ts';
import type { Page } from './page.ts';
import { Servers, type Standing } from './servers.ts';

interface PreviewOptions {
  browser: Browser;
  folder: SessionFolder;
  secrets: Secrets;
  onChange(): void;
}

/** A session's one page, which the user and the agent share. */
export class Preview {
  readonly servers: Servers;
  readonly #options: PreviewOptions;
  #page: Page | undefined;
  /** Pages are made and closed one at a time. */
  readonly #turns = new Queue();

  constructor(options: PreviewOptions) {
    this.#options = options;
    this.servers = new Servers(options.folder);
  }

  get state(): PageState | null {
    return this.#page?.state ?? null;
  }

  get page(): Page {
    if (!this.#page) throw new ToolError('No page is open. Use open first.');
    return this.#page;
  }

  /** What an address means, and whether it may be opened. An empty one is the page's own, or the only server's. */
  async resolve(address: string): Promise<{ url: URL; standing: Standing }> {
    const ports = await this.servers.ports();
    const url = resolveAddress(address || (this.#page?.url ?? ''), this.#page?.url, ports);
    const destination = destinationOf(url);
    const standing = await this.servers.standing(destination);
    // A server that is slow to start, or has moved to the next port, is no reason to ask the user.
    if (standing === 'foreign' && (await isVacant(destination)))
      throw new ToolError(`Nothing listens at ${url.host}. ${describeServers(ports)}`);
    return { url, standing };
  }

  /** `size` is for a page that has to be made first. */
  async open(url: URL, size: PageSize): Promise<Page> {
    const page = await this.#turns.run(async () => {
      if (this.#page && (await this.#page.responds())) return this.#page;
      const lost = this.#page;
      await lost?.close({ keepsStorage: true });
      const { Page } = await import('./page.ts');
      const permit = (destination: Destination): Promise<boolean> => this.#permit(destination);
      this.#page = await Page.create({ ...this.#options, permit, size: lost?.state.size ?? size });
      return this.#page;
    });
    await page.go(url.href);
    return page;
  }

  close(): Promise<void> {
    return this.#turns.run(async () => {
      const page = this.#page;
      if (!page) return;
      this.#page = undefined;
      this.servers.admitted.clear();
      this.#options.onChange();
      await page.close();
    });
  }

  async #permit(destination: Destination): Promise<boolean> {
    const standing = await this.servers.standing(destination);
    if (standing !== 'foreign' && standing !== 'denied') return true;
    const { host, port } = destination;
    const why = standing === 'denied' ? "The user's rules deny it." : `It needs the rule ${hostRule(destination)}.`;
    const text = (await isVacant(destination))
      ? `Nothing listens at ${host}:${port}.`
      : `Belay refused a connection to ${host}:${port}. ${why}`;
    this.#page?.console.add('error', text);
    return false;
  }
}

async function isVacant({ host, port }: Destination): Promise<boolean> {
  return hostName(host) === 'localhost' && !(await listeningPorts()).includes(port);
}

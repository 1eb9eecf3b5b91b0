import type { Client } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { type Offer, toPrompts, toResources } from './offer.ts';
import { toRemoteTools } from './remote-tool.ts';

type ListName = 'tools' | 'prompts' | 'resources';

const maxListed = 5000;
/** The server is not ready until its lists are known, so the ones that it can do without get less time. */
const optionalTimeoutMs = 10_000;
/** The SDK's own schemas would refuse a whole list for one odd item. */
const anyList = z.array(z.unknown());
const anyPage = z.looseObject({ nextCursor: z.string().nullish() });

/** Keeps up with what a server offers. One listing runs at a time, and all the changes announced meanwhile share the next. */
export class Listing {
  readonly #client: Client;
  readonly #onOffer: (part: Partial<Offer>) => void;
  readonly #outdated = new Set<ListName>();
  #running?: Promise<void>;
  #next?: Promise<void>;

  constructor(client: Client, onOffer: (part: Partial<Offer>) => void) {
    this.#client = client;
    this.#onOffer = onOffer;
  }

  /** Settles once the tools are known, and the other lists are known or have failed. */
  async start(): Promise<void> {
    const client = this.#client;
    const capabilities = client.getServerCapabilities() ?? {};
    const offered = (['tools', 'prompts', 'resources'] as const).filter((name) => capabilities[name]);
    for (const name of offered) {
      client.setNotificationHandler(`notifications/${name}/list_changed`, () => this.#refresh([name]));
    }
    const changes = Object.fromEntries(offered.map((name) => [`${name}ListChanged`, capabilities[name]?.listChanged]));
    // Since revision 2026-07-28 a server announces changes only when asked to. One that will not is still of use.
    if (client.getProtocolEra() === 'modern' && Object.values(changes).some(Boolean)) {
      void Promise.allSettled([client.listen(changes)]);
    }
    this.#onOffer({ instructions: client.getInstructions() ?? '' });
    await this.#refresh(offered);
  }

  #refresh(names: ListName[]): Promise<void> {
    for (const name of names) this.#outdated.add(name);
    this.#next ??= Promise.allSettled([this.#running]).then(() => {
      const lists = [...this.#outdated].map((name) => this.#list(name).then(this.#onOffer));
      this.#outdated.clear();
      this.#next = undefined;
      this.#running = Promise.all(lists).then(() => undefined);
      return this.#running;
    });
    return this.#next;
  }

  async #list(name: ListName): Promise<Partial<Offer>> {
    if (name === 'tools') {
      const tools = await this.#pages('tools/list', 'tools');
      if (tools.length > maxListed) throw new Error(`It lists more than ${maxListed} tools.`);
      return { tools: toRemoteTools(tools) };
    }
    // Servers often declare these and then refuse to list them, which must not cost the user their tools.
    const optional = (method: string, field: string): Promise<unknown[]> =>
      this.#pages(method, field, optionalTimeoutMs).catch(() => []);
    if (name === 'prompts') return { prompts: toPrompts(await optional('prompts/list', 'prompts')) };
    const listed = [optional('resources/list', 'resources'), optional('resources/templates/list', 'resourceTemplates')];
    return { resources: toResources((await Promise.all(listed)).flat()) };
  }

  async #pages(method: string, field: string, timeout?: number): Promise<unknown[]> {
    const listed: unknown[] = [];
    const cursors = new Set<string>();
    let cursor: string | undefined;
    do {
      cursors.add(cursor ?? '');
      const page = await this.#client.request({ method, params: { cursor } }, anyPage, { timeout });
      listed.push(...anyList.parse(page[field]).slice(0, maxListed + 1));
      cursor = page.nextCursor ?? undefined;
    } while (cursor && !cursors.has(cursor) && Math.max(listed.length, cursors.size) <= maxListed);
    return listed;
  }
}

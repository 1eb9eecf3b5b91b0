import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import type { MessagePortMain } from 'electron';
import type { Core } from '#core/api/index.ts';
import { dispatch } from '#shared/api/dispatch.ts';
import { PendingReplies } from '#shared/api/pending-replies.ts';
import { sampleMethods } from '#shared/api/sample.ts';
import type { SessionSummary } from '#shared/api/sessions.ts';
import type { CoreMessage, Push, Reply, Request } from '#shared/api/table.ts';

import { sampleRequest } from './script.ts';

const projectFiles = import.meta.glob<string>('../../../resources/sample/**', {
  query: '?raw',
  import: 'default',
  eager: true,
});

/**
 * The sample: a scratch project, a scripted model, and one real crash in the middle of a command. Its sessions run in a
 * core of their own, to which this passes their requests, so that the crash can touch no real work.
 */
export class Sample {
  readonly #root: string;
  readonly #core: Core;
  readonly #push: (message: Push) => void;
  readonly #askForCore: () => void;
  readonly #pending = new PendingReplies();
  readonly #ids = new Set<string>();
  #listed: Promise<unknown> | undefined;
  #port: Promise<MessagePortMain> | undefined;
  #onAttach: ((port: MessagePortMain) => void) | undefined;

  constructor(home: string, core: Core, push: (message: Push) => void, askForCore: () => void) {
    this.#root = join(realpathSync.native(home), 'samples') + sep;
    this.#core = core;
    this.#push = push;
    this.#askForCore = askForCore;
  }

  /** Gives nothing for a request that is not the sample's. */
  async serve({ method, input }: Request): Promise<Reply | undefined> {
    if (method.startsWith('sample.')) {
      return dispatch(
        sampleMethods,
        { 'sample.root': () => this.#root, 'sample.create': () => this.#create() },
        method,
        input,
      );
    }
    this.#listed ??= existsSync(this.#root) ? this.#list() : Promise.resolve();
    await this.#listed;
    const { id = '', workspace } = (input ?? {}) as { id?: string; workspace?: unknown };
    if (!this.#ids.has(id) && !(method === 'session.start' && String(workspace).startsWith(this.#root)))
      return undefined;

    this.#port ??= new Promise((resolve) => {
      this.#onAttach = resolve;
      this.#askForCore();
    });
    const port = await this.#port;
    return this.#pending.ask((id) => port.postMessage({ id, method, input } satisfies Request));
  }

  /** Takes the port to a sample core that has just been started. */
  attach(port: MessagePortMain): void {
    port.on('message', ({ data: message }: { data: CoreMessage }) => {
      if (!('push' in message)) return this.#pending.answer(message.id, message);
      if (message.push === 'session.changed') this.#ids.add(message.payload.summary.id);
      this.#push(message);
    });
    port.on('close', () => void this.#reportCrash());
    port.start();
    this.#onAttach?.(port);
  }

  async #reportCrash(): Promise<void> {
    this.#port = undefined;
    this.#pending.failAll();
    for (const summary of await this.#list()) {
      this.#push({ push: 'session.changed', payload: { summary, live: { running: false, commandRunning: false } } });
      this.#push({ push: 'session.outdated', payload: { id: summary.id } });
    }
  }

  async #list(): Promise<SessionSummary[]> {
    const connection = this.#core.connect(() => undefined);
    // The page's own list reports a folder of sessions that cannot be read.
    const all = await connection.call('sessions.list', {}).catch(() => []);
    await connection.close();
    const samples = all.filter(({ workspace }) => workspace.startsWith(this.#root));
    for (const { id } of samples) this.#ids.add(id);
    return samples;
  }

  #create(): { workspace: string; request: string } {
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
    const workspace = join(mkdtempSync(join(this.#root, 'copy-')), 'pack-list');
    mkdirSync(workspace);
    const otherSystem = process.platform === 'win32' ? '/posix/' : '/windows/';
    for (const [path, text] of Object.entries(projectFiles)) {
      if (!path.includes(otherSystem)) writeFileSync(join(workspace, basename(path)), text);
    }
    return { workspace, request: sampleRequest };
  }
}

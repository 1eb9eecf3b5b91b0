import type { BrowserWindow, Input as KeyInput, Rectangle } from 'electron';
import type { PageOrder } from '#shared/api/preview.ts';
import type { PageRequest } from '#shared/api/supervision.ts';
import type { Reply } from '#shared/api/table.ts';
import { commands, commandWithKeys } from '#shared/commands.ts';
import { toFailure } from '#shared/errors.ts';
import type { CoreProcess } from '../core-process.ts';
import { push } from '../window.ts';
import { isolatedStorage } from './isolation.ts';
import { PageView } from './page-view.ts';

/** The sessions' previewed pages. The core says what they do, and the window says where one is shown. */
export class Pages {
  readonly #window: BrowserWindow;
  readonly #core: CoreProcess;
  readonly #views = new Map<string, PageView>();

  constructor(window: BrowserWindow, core: CoreProcess) {
    this.#window = window;
    this.#core = core;
    // Their servers and their proxy have ended with it.
    core.on('stopped', () => void Promise.allSettled([...this.#views.keys()].map((id) => this.#close(id))));
    window.webContents.on('did-navigate', () => {
      for (const view of this.#views.values()) view.hide();
    });
  }

  async serve({ id, sessionId, order }: PageRequest & { id: number }): Promise<void> {
    const reply = await this.#carryOut(sessionId, order).then(
      (value): Reply => ({ ok: true, value }),
      (error): Reply => ({ ok: false, failure: toFailure(error) }),
    );
    this.#core.send({ kind: 'reply', id, reply });
  }

  place(sessionId: string, box: Rectangle | null, isCovered: boolean): void {
    const view = this.#views.get(sessionId);
    if (box) view?.place(box, !isCovered);
    else view?.hide();
  }

  /** The page as it is shown, as a data URL. */
  async picture(sessionId: string): Promise<string | undefined> {
    return (await this.#views.get(sessionId)?.contents.capturePage())?.toDataURL();
  }

  async #carryOut(sessionId: string, order: PageOrder): Promise<unknown> {
    if (order.action === 'create') return this.#create(sessionId, order.proxyPort, order.events);
    if (order.action === 'close') return this.#close(sessionId, order.keepsStorage);
    const view = this.#views.get(sessionId);
    if (!view) throw new Error('The page has been closed.');
    switch (order.action) {
      case 'resize':
        return view.resize(order.size);
      case 'send':
        return view.send(order.method, order.params);
      case 'screenshot':
        return view.screenshot();
    }
  }

  async #create(sessionId: string, proxyPort: number, events: string[]): Promise<void> {
    const view = new PageView(this.#window, await isolatedStorage(sessionId, proxyPort));
    this.#views.set(sessionId, view);
    const tell = (method: string, params: unknown, isNested: boolean): void => {
      if (events.includes(method) && this.#views.get(sessionId) === view)
        this.#core.send({ kind: 'page-event', sessionId, event: { method, params, isNested } });
    };
    view.contents.debugger.on('message', (_event, method, params, target) => tell(method, params, Boolean(target)));
    view.contents.debugger.on('detach', () => tell('Inspector.detached', {}, false));
    view.contents.on('before-input-event', (event, input) => this.#runShortcut(input) && event.preventDefault());
    await view.start();
    push(this.#window, 'desktop.pageCreated', { id: sessionId });
  }

  async #close(sessionId: string, keepsStorage = false): Promise<void> {
    const view = this.#views.get(sessionId);
    this.#views.delete(sessionId);
    await view?.close(keepsStorage);
  }

  /** Like the terminal, a page keeps its keys, except for a few such as Stop and the way out. */
  #runShortcut({ type, key, control, meta, shift, alt }: KeyInput): boolean {
    const id = commandWithKeys(key, { mod: control || meta, shift });
    if (!id || !commands[id].overTerminal || alt || type !== 'keyDown') return false;
    this.#window.webContents.focus();
    push(this.#window, 'desktop.command', { id });
    return true;
  }
}

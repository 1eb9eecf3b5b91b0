import { setTimeout as delay } from 'node:timers/promises';
import type { Server } from 'proxy-chain';
import type { PageEvent, PageOrder, PageState } from '#shared/api/preview.ts';
import { ToolError } from '#shared/errors.ts';
import { clip } from '#shared/format.ts';
import type { Destination } from '#shared/grants.ts';
import type { PageSize } from '#shared/page.ts';
import type { SessionFolder } from '../log/folder.ts';
import { untilAborted } from '../platform/abort.ts';
import type { Secrets } from '../platform/secrets.ts';
import { startProxy } from '../sandbox/proxy.ts';
import type { Browser, Send } from './browser.ts';
import { PageConsole } from './console.ts';
import { Input } from './input.ts';
import { Loading } from './loading.ts';
import { Outline } from './outline.ts';
import { Picker } from './picker.ts';
import { shownText } from './shown-text.ts';

interface PageOptions {
  browser: Browser;
  folder: SessionFolder;
  secrets: Secrets;
  size: PageSize;
  permit(destination: Destination): Promise<boolean>;
  onChange(): void;
}

interface Frame {
  id: string;
  parentId?: string;
  url: string;
  urlFragment?: string;
  unreachableUrl?: string;
}

interface FrameEvent {
  frameId: string;
  url: string;
  navigationType?: string;
}

const answerMs = 15_000;
const probe: PageOrder = { action: 'send', method: 'Runtime.evaluate', params: { expression: '0' } };
/** Chromium answers this in the middle of a script, but not in the middle of its own work. */
const interrupt: PageOrder = { action: 'send', method: 'Performance.getMetrics', params: {} };
const probeMs = 3000;
/** A dev server may compile a page when it is first asked for it. */
const loadMs = 30_000;
const quietMs = 250;
/** A page that polls or streams is never quiet. */
const requestsMs = 3000;
const unanswered = 'The server has not answered yet. Look at its output, or use read to wait longer.';

/** A page in the front end's browser, driven through the DevTools protocol. All its connections pass our proxy. */
export class Page {
  readonly console: PageConsole;
  readonly outline: Outline;
  readonly input: Input;
  readonly picker: Picker;
  url: string | undefined;
  readonly #options: PageOptions;
  readonly #proxy: Server;
  readonly #loading = new Loading();
  #size: PageSize = 'desktop';
  /** It crashed, hangs or closed itself. */
  #isLost = false;
  #problem: string | undefined;

  static async create(options: PageOptions): Promise<Page> {
    const page = new Page(options, await startProxy(options.permit));
    try {
      await page.#start();
      return page;
    } catch (error) {
      await page.close();
      throw error;
    }
  }

  private constructor(options: PageOptions, proxy: Server) {
    this.#options = options;
    this.#proxy = proxy;
    this.console = new PageConsole(options.secrets, options.onChange);
    this.outline = new Outline(this.#send, options.secrets);
    this.input = new Input(this.#send);
    this.picker = new Picker(this.#send, options.secrets);
  }

  get state(): PageState {
    return {
      url: clip(this.#options.secrets.redact(this.url ?? ''), 2000),
      size: this.#size,
      isLoading: this.#loading.isLoading,
      problem: this.#problem,
      console: this.console.entries,
    };
  }

  /** Resolves once the server has begun to answer, or is slow to. It never sends a form again. */
  async go(url: string): Promise<void> {
    const isSame = url === this.url;
    const { isPosted } = this.#loading;
    // Going to the same address with a `#` would only scroll.
    const [method, params] =
      isSame && !this.#problem && !isPosted
        ? ['Page.reload', {}]
        : ['Page.navigate', { url: isSame && isPosted ? url.split('#')[0] : url }];
    this.url ??= url;
    this.#options.onChange();
    await untilAborted(this.#order({ action: 'send', method, params }), AbortSignal.timeout(probeMs));
  }

  async back(): Promise<void> {
    type History = { currentIndex: number; entries: { id: number; url: string }[] };
    const { currentIndex, entries } = await this.#send<History>('Page.getNavigationHistory');
    const previous = entries[currentIndex - 1];
    if (!previous?.url.startsWith('http')) throw new ToolError('There is no earlier page.');
    await this.#send('Page.navigateToHistoryEntry', { entryId: previous.id });
  }

  async resize(size: PageSize): Promise<void> {
    await this.#ask({ action: 'resize', size });
    this.#size = size;
    this.#options.onChange();
  }

  /** Undefined when the page shows a known secret, which cannot be masked in a picture. */
  async screenshot(): Promise<Buffer | undefined> {
    const showsSecret = async (): Promise<boolean> => {
      const text = await shownText(this.#send);
      return this.#options.secrets.redact(text) !== text;
    };
    if (await showsSecret()) return undefined;
    const png = await this.#ask<string>({ action: 'screenshot' });
    // The page may have changed meanwhile.
    return (await showsSecret()) ? undefined : Buffer.from(png, 'base64');
  }

  /** Waits until the page has loaded and its requests have ended, or for as long as that is worth it. */
  async settle(signal: AbortSignal): Promise<void> {
    const loading = this.#loading;
    const startedAt = Date.now();
    let loadedAt = startedAt;
    while (!signal.aborted && !this.#isLost && Date.now() - startedAt < loadMs) {
      await delay(50);
      // A script that loops keeps the page loading for ever. It then gives no answer, and the page counts as lost.
      if (loading.isLoading && !loading.awaitsServer)
        await Promise.allSettled([untilAborted(this.#ask(probe), signal)]);
      const now = Date.now();
      if (loading.isLoading) loadedAt = now;
      const isQuiet = loading.requests.size === 0 && now - Math.max(loadedAt, loading.activeAt) >= quietMs;
      if (isQuiet) return;
      if (now - loadedAt < requestsMs) continue;
      // So that the next call does not wait for the same requests again.
      loading.requests.clear();
      return;
    }
    if (loading.awaitsServer && !signal.aborted) throw new Error(unanswered);
  }

  /** A page in an endless loop cannot even be loaded again. */
  async responds(): Promise<boolean> {
    return !this.#isLost && this.#answers(probe);
  }

  async close({ keepsStorage = false } = {}): Promise<void> {
    this.picker.finish();
    await this.#answers({ action: 'close', keepsStorage }, answerMs);
    await this.#proxy.close(true);
  }

  async #start(): Promise<void> {
    const { browser, folder, size } = this.#options;
    const ofFrames = { ...this.console.listeners, ...this.#loading.requestListeners };
    const all = { ...ofFrames, ...this.#pageListeners(), ...this.picker.listeners };
    browser.listen(folder.id, ({ method, params, isNested }: PageEvent) => {
      const listeners: Record<string, (params: never) => void> = isNested ? ofFrames : all;
      listeners[method]?.(params as never);
    });
    await this.#ask({ action: 'create', proxyPort: this.#proxy.port, events: Object.keys(all) });
    this.#loading.frameId = (await this.#send<{ frameTree: { frame: Frame } }>('Page.getFrameTree')).frameTree.frame.id;
    await this.resize(size);
  }

  #pageListeners(): Record<string, (params: never) => void> {
    const loading = this.#loading;
    const ofMainFrame = (change: (event: FrameEvent) => unknown) => (event: FrameEvent) => {
      if (event.frameId !== loading.frameId) return;
      change(event);
      this.#options.onChange();
    };
    return {
      'Page.frameStartedLoading': ofMainFrame(() => (loading.isLoading = true)),
      'Page.frameStartedNavigating': ofMainFrame(({ navigationType = '' }) => {
        loading.awaitsServer ||= !/sameDocument/i.test(navigationType);
      }),
      'Page.frameStoppedLoading': ofMainFrame(() => loading.stop()),
      'Page.navigatedWithinDocument': ofMainFrame(({ url }) => (this.url = url)),
      'Page.frameNavigated': ({ frame }: { frame: Frame }) => frame.parentId || this.#arrive(frame),
      'Inspector.targetCrashed': () => this.#lose('The page has crashed.'),
      'Inspector.detached': () => this.#lose('The page has closed itself.'),
    };
  }

  #arrive({ id, url, urlFragment = '', unreachableUrl }: Frame): void {
    this.#loading.arrive(id);
    const address = unreachableUrl ?? url + urlFragment;
    const isWebPage = address.startsWith('http');
    if (isWebPage) this.url = address;
    this.#problem = isWebPage
      ? unreachableUrl && 'The page could not be loaded. Its server may have stopped, or be out of reach.'
      : 'The page left for an address that the preview does not open, such as a file.';
    this.console.clear();
    this.outline.forget();
    this.picker.finish();
    this.#options.onChange();
  }

  #lose(problem: string): void {
    this.#isLost = true;
    this.#loading.stop();
    this.#problem = problem;
    this.picker.finish();
    this.#options.onChange();
  }

  readonly #send: Send = (method, params = {}) => this.#ask({ action: 'send', method, params });

  async #ask<Result>(order: PageOrder): Promise<Result> {
    if (this.#isLost) throw new ToolError(`${this.#problem} Open it again.`);
    const answered = this.#order(order).then((value) => ({ value: value as Result }));
    const answer = await untilAborted(answered, AbortSignal.timeout(answerMs));
    if (answer) return answer.value;
    if (this.#loading.awaitsServer) throw new Error(unanswered);
    const runsScript = await this.#answers(interrupt);
    const late = await untilAborted(answered, AbortSignal.timeout(probeMs));
    if (late) return late.value;
    if (!runsScript)
      throw new Error('The page is still being laid out, as a very large one is. Use read to wait longer.');
    this.#lose('The page does not respond. A script may be in an endless loop.');
    throw new Error(`${this.#problem} Open it again.`);
  }

  async #answers(order: PageOrder, withinMs = probeMs): Promise<boolean> {
    return Boolean(await untilAborted(this.#order(order), AbortSignal.timeout(withinMs)).catch(() => false));
  }

  #order(order: PageOrder): Promise<unknown> {
    return this.#options.browser.order(this.#options.folder.id, order);
  }
}

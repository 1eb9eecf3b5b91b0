import { setTimeout as delay } from 'node:timers/promises';
import {
  BaseWindow,
  type BrowserWindow,
  nativeImage,
  type Rectangle,
  type Session,
  type Size,
  type WebContents,
  WebContentsView,
} from 'electron';
import { type PageSize, viewports } from '#shared/page.ts';
import { isolate, isolatedPreferences } from './isolation.ts';

/** A page that gives no picture for this long is taken to be in a window that is not being drawn. */
const undrawnMs = 1000;
const maxCaptureAttempts = 100;

/** One session's page: a native view above the window's own page, which works the same while it is hidden. */
export class PageView {
  readonly contents: WebContents;
  readonly #window: BrowserWindow;
  readonly #view: WebContentsView;
  readonly #storage: Session;
  #size: PageSize = 'desktop';
  /** Where it was last shown, in the pixels of the window's page. */
  #box: Rectangle = { x: 0, y: 0, ...viewports.desktop };
  #scale = 1;

  constructor(window: BrowserWindow, storage: Session) {
    this.#window = window;
    this.#storage = storage;
    this.#view = new WebContentsView({ webPreferences: { ...isolatedPreferences, session: storage } });
    this.contents = this.#view.webContents;
    this.#view.setVisible(false);
    window.contentView.addChildView(this.#view);
  }

  async start(): Promise<void> {
    await this.contents.loadURL('about:blank');
    await isolate(this.contents);
    // The page then runs as if it were in front, wherever the user's focus really is.
    await this.send('Emulation.setFocusEmulationEnabled', { enabled: true });
    await this.#layOut();
  }

  async send(method: string, params: object): Promise<unknown> {
    // Input arrives in the view, where the page may be drawn smaller.
    const { x = 0, y = 0 } = params as Partial<Rectangle>;
    const point = method === 'Input.dispatchMouseEvent' && { x: x * this.#scale, y: y * this.#scale };
    return this.contents.debugger.sendCommand(method, { ...params, ...point });
  }

  resize(size: PageSize): Promise<unknown> {
    this.#size = size;
    return this.#layOut();
  }

  place(box: Rectangle, isVisible: boolean): void {
    this.#box = box;
    // A page that has crashed cannot be laid out, and the core hears of that by itself.
    void Promise.allSettled([this.#layOut()]);
    if (isVisible) this.#view.setVisible(true);
    else this.hide();
  }

  hide(): void {
    if (!this.contents.isDestroyed() && this.contents.isFocused()) this.#window.webContents.focus();
    this.#view.setVisible(false);
  }

  /** The whole viewport, one pixel for each of the page's, however small it is shown. */
  async screenshot(): Promise<string> {
    const capture = this.send('Page.captureScreenshot', {}) as Promise<{ data: string }>;
    const { data } = (await Promise.race([capture, delay(undrawnMs)])) ?? (await this.#drawBackstage(capture));
    const width = Math.min(this.#viewport.width, viewports.desktop.width);
    return nativeImage.createFromBuffer(Buffer.from(data, 'base64')).resize({ width }).toPNG().toString('base64');
  }

  async close(keepsStorage: boolean): Promise<void> {
    this.hide();
    this.#window.contentView.removeChildView(this.#view);
    if (!this.contents.isDestroyed()) this.contents.close();
    await Promise.all([keepsStorage || this.#storage.clearStorageData(), this.#storage.closeAllConnections()]);
  }

  get #viewport(): Size {
    const { width, height } = this.#size === 'fit' ? this.#box : viewports[this.#size];
    return { width: Math.round(width), height: Math.round(height) };
  }

  #layOut(): Promise<unknown> {
    const zoom = this.#window.webContents.getZoomFactor();
    const inWindow = (length: number): number => Math.round(length * zoom);
    const { x, y, width } = this.#box;
    const viewport = this.#viewport;
    this.#scale = inWindow(width) / viewport.width;
    const height = Math.round(viewport.height * this.#scale);
    this.#view.setBounds({ x: inWindow(x), y: inWindow(y), width: inWindow(width), height });
    return this.send('Emulation.setDeviceMetricsOverride', {
      ...viewport,
      scale: this.#scale,
      mobile: this.#size === 'phone',
      deviceScaleFactor: 0,
      dontSetVisibleSize: true,
    });
  }

  /** Chromium draws nothing in a minimised or covered window. It does draw, on demand, in one that was never shown. */
  async #drawBackstage<Result>(capture: Promise<Result>): Promise<Result> {
    const backstage = new BaseWindow({ show: false });
    backstage.contentView.addChildView(this.#view);
    try {
      for (let attempt = 0; attempt < maxCaptureAttempts; attempt++) {
        void Promise.allSettled([this.contents.capturePage()]);
        const result = await Promise.race([capture, delay(100)]);
        if (result) return result;
      }
      throw new Error('The page was not drawn.');
    } finally {
      if (!this.contents.isDestroyed()) this.#window.contentView.addChildView(this.#view);
      backstage.destroy();
    }
  }
}

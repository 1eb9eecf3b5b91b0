import type { PickedElement } from '#shared/api/preview.ts';
import { clip } from '#shared/format.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { Send } from './browser.ts';
import { describeScript, runScript } from './element-scripts.ts';

const highlightConfig = { showInfo: true, contentColor: { r: 15, g: 140, b: 140, a: 0.3 } };

/** Lets the user point at an element, with the highlight of Chromium's own inspector. The page gets no click. */
export class Picker {
  readonly #send: Send;
  readonly #secrets: Secrets;
  #resolve: ((backendNodeId: number | undefined) => void) | undefined;

  constructor(send: Send, secrets: Secrets) {
    this.#send = send;
    this.#secrets = secrets;
  }

  readonly listeners = {
    'Overlay.inspectNodeRequested': ({ backendNodeId }: { backendNodeId: number }) => this.finish(backendNodeId),
    'Overlay.inspectModeCanceled': () => this.finish(),
  };

  /** Undefined when the user gives up, or the page moves on. */
  async pick(): Promise<Omit<PickedElement, 'url'> | undefined> {
    this.finish();
    const picked = new Promise<number | undefined>((resolve) => (this.#resolve = resolve));
    await Promise.all([
      this.#send('DOM.enable'),
      this.#send('Overlay.enable'),
      this.#send('Overlay.setInspectMode', { mode: 'searchForNode', highlightConfig }),
    ]);
    const backendNodeId = await picked;
    if (backendNodeId === undefined) return undefined;
    const description = this.#secrets.redact(await runScript(this.#send, backendNodeId, describeScript));
    const [selector = '', ...html] = description.toWellFormed().split('\n');
    return { selector: clip(selector, 300), html: clip(html.join('\n'), 1500) };
  }

  finish(backendNodeId?: number): void {
    if (!this.#resolve) return;
    this.#resolve(backendNodeId);
    this.#resolve = undefined;
    // A page that has gone shows no highlight.
    void Promise.allSettled([
      this.#send('Overlay.setInspectMode', { mode: 'none', highlightConfig }),
      this.#send('Overlay.disable'),
    ]);
  }
}

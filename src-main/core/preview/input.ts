import { ToolError } from '#shared/errors.ts';
import type { Send } from './browser.ts';
import { fillScript, obstacleScript, runScript } from './element-scripts.ts';
import { type Key, keyNamed } from './keys.ts';
import type { PageElement } from './outline.ts';

/** The agent's mouse and keyboard. A `ToolError` means that nothing was clicked or typed. */
export class Input {
  readonly #send: Send;

  constructor(send: Send) {
    this.#send = send;
  }

  /** Scrolls the element into view, and returns its middle. */
  async reveal({ backendNodeId, label }: PageElement): Promise<{ x: number; y: number }> {
    await runScript(
      this.#send,
      backendNodeId,
      `(element) => element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' })`,
    );
    // It fails for an element that has no box.
    const { quads } = await this.#send<{ quads: number[][] }>('DOM.getContentQuads', { backendNodeId }).catch(() => ({
      quads: [],
    }));
    if (!quads[0]) throw new ToolError(`${label} is not visible.`);
    const [left = 0, top = 0, , , right = 0, bottom = 0] = quads[0];
    return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }

  async hover(element: PageElement): Promise<void> {
    await this.#send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...(await this.reveal(element)) });
  }

  async click(element: PageElement): Promise<void> {
    const point = await this.reveal(element);
    const obstacle = await runScript(this.#send, element.backendNodeId, obstacleScript);
    if (obstacle) throw new ToolError(`${element.label} was not clicked. ${obstacle}`);
    await this.#send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point });
    for (const type of ['mousePressed', 'mouseReleased'])
      await this.#send('Input.dispatchMouseEvent', { type, ...point, button: 'left', clickCount: 1 });
  }

  /** Replaces what the field holds, or picks the option of a list. */
  async type({ backendNodeId, label }: PageElement, text: string): Promise<void> {
    const outcome = await runScript(this.#send, backendNodeId, fillScript, text);
    if (outcome === 'done') return;
    if (outcome !== 'keys') throw new ToolError(`Nothing was typed into ${label}. ${outcome}`);
    await (text ? this.#send('Input.insertText', { text }) : this.press(keyNamed('Delete')));
  }

  /** Without an element, the key goes to the one that has the focus. */
  async press(key: Key, element?: PageElement): Promise<void> {
    if (element) await runScript(this.#send, element.backendNodeId, '(element) => element.focus()');
    await this.#send('Input.dispatchKeyEvent', { type: key.text ? 'keyDown' : 'rawKeyDown', ...key });
    await this.#send('Input.dispatchKeyEvent', { type: 'keyUp', ...key });
  }
}

import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import type { Send } from './browser.ts';
import { boxOf, fillScript, obstacleScript, runScript, scrollScript } from './element-scripts.ts';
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
    const box = await boxOf(this.#send, backendNodeId);
    if (!box) throw new ToolError(`${label} is not visible.`);
    return { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
  }

  /** Without an element, it is the page that scrolls. Returns how far that has got. */
  async scroll(way: string, element: PageElement | undefined): Promise<string> {
    const { backendNodeId } =
      element ?? (await this.#send<{ root: PageElement }>('DOM.getDocument', { depth: 0 })).root;
    return oneLine(await runScript(this.#send, backendNodeId, scrollScript, way), 40);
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

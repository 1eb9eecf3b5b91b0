import { ToolError } from '#shared/errors.ts';
import type { Send } from './browser.ts';

// Functions that run inside the page, with the element as their first argument. Their answers are untrusted text.

/** What keeps a click from reaching the element, or nothing. */
export const obstacleScript = `(element) => {
  if (element.closest(':disabled')) return 'It is disabled.';
  if (element.matches('select')) return 'It is a list. Use type, with the option as the text.';
  const box = element.getClientRects()[0];
  const top = box && element.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  if (!top || element.contains(top) || top.closest('label')?.control === element) return '';
  if (top.contains(element) && !element.closest('[inert]')) return '';
  return 'It is covered by <' + top.localName + (top.id && '#' + top.id) + '>. Close that first.';
}`;

/** Gives `keys` when the element now waits for the text, `done` when it has taken it, and else what is wrong. */
export const fillScript = `(given, text) => {
  const element = given.closest('label')?.control ?? given;
  if (element.matches(':disabled, [readonly]')) return 'It cannot be changed.';
  const set = (value) => {
    // Through the prototype, or React would not notice.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), 'value').set.call(element, value);
    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }));
    return element.value === value ? 'done' : 'It does not take that value. A date is written 2030-12-31.';
  };
  element.focus();
  if (element.matches('select')) {
    const wanted = text.trim().toLowerCase();
    const options = [...element.options].filter(({ disabled }) => !disabled);
    const option = options.find(({ label }) => label.toLowerCase() === wanted) ?? options.find(({ value }) => value === text);
    return option ? set(option.value) : 'It has no such option.';
  }
  if (element.matches('input') && /date|time|month|week|color|range/.test(element.type)) return set(text);
  if (element.isContentEditable) element.ownerDocument.getSelection().selectAllChildren(element);
  else if (element.matches('input, textarea') && !/checkbox|radio|file|button|submit|reset|image/.test(element.type)) element.select();
  else return 'It takes no text. Use click.';
  return element.matches(':focus-within') || element.closest(':focus') ? 'keys' : 'It cannot be focused. It may be hidden or covered.';
}`;

/** Scrolls the box that the element is in. For the root, that is the page, or else the largest box that scrolls. */
export const scrollScript = `(element, way) => {
  const isAcross = way === 'left' || way === 'right';
  const [side, overflow, place, whole, shown] = isAcross
    ? ['left', 'overflowX', 'scrollLeft', 'scrollWidth', 'clientWidth']
    : ['top', 'overflowY', 'scrollTop', 'scrollHeight', 'clientHeight'];
  const page = element.ownerDocument.scrollingElement;
  const scrolls = (box) => box[whole] > box[shown] + 1 && (box === page || /auto|scroll/.test(getComputedStyle(box)[overflow]));
  const area = (box) => box.clientWidth * box.clientHeight;
  let box = element;
  while (box && !scrolls(box)) box = box.parentElement;
  box ??= [page, ...element.querySelectorAll('*')].filter(scrolls).sort((a, b) => area(b) - area(a))[0];
  if (!box) return 'Nothing scrolls that way.';
  const step = /top|bottom/.test(way) ? box[whole] : box[shown] * 0.9;
  box.scrollBy({ [side]: /up|top|left/.test(way) ? -step : step, behavior: 'instant' });
  return 'Scrolled to ' + Math.round(Math.abs(box[place]) / (box[whole] - box[shown]) * 100) + '%.';
}`;

/** A CSS selector for the element, from the nearest ancestor with an id, and its markup. */
export const describeScript = `(element) => {
  const steps = [];
  for (let step = element; step && step.localName !== 'html'; step = step.id ? null : step.parentElement) {
    const alike = [...(step.parentElement?.children ?? [])].filter(({ localName }) => localName === step.localName);
    const place = alike.length > 1 ? ':nth-of-type(' + (alike.indexOf(step) + 1) + ')' : '';
    steps.unshift(step.id ? '#' + CSS.escape(step.id) : step.localName + place);
  }
  return (steps.join(' > ') || 'html') + '\\n' + element.outerHTML;
}`;

const gone = 'That element is no longer on the page. Use read to see what is.';

/** Where a node is in the viewport, if it has a box. */
export async function boxOf(
  send: Send,
  backendNodeId: number,
): Promise<Record<'left' | 'top' | 'right' | 'bottom', number> | undefined> {
  const found = await send<{ quads: number[][] }>('DOM.getContentQuads', { backendNodeId }).catch(() => undefined);
  const [left = 0, top = 0, , , right = 0, bottom = 0] = found?.quads[0] ?? [];
  return found?.quads[0] && { left, top, right, bottom };
}

export async function runScript(send: Send, backendNodeId: number, script: string, text?: string): Promise<string> {
  // A piece of text or a `::before` stands for the element that holds it, and a document for its root.
  const functionDeclaration = `function (text) {
    const element = this.nodeType === 1 ? this : (this.parentElement ?? this.element ?? this.documentElement);
    return element?.isConnected ? String((${script})(element, text)) : null;
  }`;
  const { object } = await send<{ object: { objectId: string } }>('DOM.resolveNode', { backendNodeId }).catch(
    (error) => {
      throw /node/i.test(error.message) ? new ToolError(gone) : error;
    },
  );
  const { result } = await send<{ result: { value?: unknown } }>('Runtime.callFunctionOn', {
    objectId: object.objectId,
    functionDeclaration,
    arguments: [{ value: text }],
    returnByValue: true,
  });
  if (typeof result.value !== 'string') throw new ToolError(gone);
  return result.value;
}

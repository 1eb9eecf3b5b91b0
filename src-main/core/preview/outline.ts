import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { Send } from './browser.ts';
import { readTree, type TreeNode } from './tree.ts';

export interface PageElement {
  /** The protocol's id for it, which holds for as long as its document does. */
  backendNodeId: number;
  /** Such as `button “Save”`. */
  label: string;
}

/** A line of the outline, with those that are indented under it. Plain text has no role. */
interface Item {
  role?: string;
  name: string;
  facts?: string[];
  children: Item[];
}

const roles = (names: string): Set<string> => new Set(names.split(' '));
const fields = roles('textbox searchbox spinbutton slider combobox Date DateTime InputTime ColorWell');
const controls = roles(
  'button link checkbox radio switch tab option treeitem menuitem menuitemcheckbox menuitemradio DisclosureTriangle',
);
/** They are worth a line even without a name. */
const structure = roles(
  'heading list listitem table row form dialog alertdialog alert status navigation main menu tablist Iframe Canvas',
);
const noise = roles('InlineTextBox LineBreak ListMarker');
const cells = roles('cell gridcell columnheader rowheader LayoutTableRow LayoutTableCell');
const prose = roles('paragraph heading LabelText listitem status alert');
const states = roles('checked pressed selected expanded disabled required invalid');
const maxOptions = 30;
const maxFrames = 10;

/** Reads a page as an indented outline, in which each control has a reference such as `[e4]`. */
export class Outline {
  readonly #send: Send;
  readonly #secrets: Secrets;
  /** No number is given twice, so a stale reference never means another element. */
  #lastNumber = 0;
  #references = new Map<number, string>();
  #elements: (PageElement & { reference?: string; name: string })[] = [];
  #framesLeft = 0;
  /** The lines of the last reading of this document. */
  lines: string[] | undefined;

  constructor(send: Send, secrets: Secrets) {
    this.#send = send;
    this.#secrets = secrets;
  }

  /** Another document has taken the place of the one that was read. */
  forget(): void {
    this.#references = new Map();
    this.#elements = [];
    this.lines = undefined;
  }

  async read(): Promise<{ title: string; lines: string[] }> {
    this.#elements = [];
    this.#framesLeft = maxFrames;
    const { name, children } = await this.#readFrame();
    this.lines = children.flatMap((item) => linesOf(item, ''));
    return { title: name, lines: this.lines };
  }

  /** The element that `given` means: by its reference, or else by a text or a CSS selector that only it has. */
  async find(given: string): Promise<PageElement> {
    const shown = oneLine(given, 80);
    // `e4`, `4`, `@e4`, `ref_4`, `ref=e4` or a whole line such as `button "Save" [e4]`
    const number = /^(?:[@#]?e|ref[_=: ]*e?)?(\d+)$|\[(?:ref=)?e?(\d+)\]/i.exec(given.trim());
    if (number) {
      const element = this.#elements.find(({ reference }) => reference === `e${number[1] ?? number[2]}`);
      if (!element) throw new ToolError(`${shown} is not on the page as it is now. Use read for its references.`);
      return element;
    }
    const text = given
      .trim()
      .replace(/^text=/, '')
      .toLowerCase();
    const named = this.#elements.filter(({ name, label }) =>
      [name, `"${name}"`, label, label.replace(/[“”]/g, '"')].some((form) => form.toLowerCase() === text),
    );
    // A field has the same text as its label.
    const namedControls = named.filter(({ reference }) => reference);
    const [only, ...others] =
      named.length === 0 ? await this.#select(given) : namedControls.length > 0 ? namedControls : named;
    if (only && others.length === 0) return only;
    throw new ToolError(
      `${only ? `${others.length + 1} elements match` : 'Nothing matches'} ${shown}. Give a reference such as e4, which read shows.`,
    );
  }

  async #select(selector: string): Promise<PageElement[]> {
    const { root } = await this.#send<{ root: { nodeId: number } }>('DOM.getDocument', { depth: 0 });
    // It fails for a text that is no selector.
    const { nodeIds } = await this.#send<{ nodeIds: number[] }>('DOM.querySelectorAll', {
      nodeId: root.nodeId,
      selector,
    }).catch(() => ({ nodeIds: [] }));
    if (nodeIds.length === 0) return [];
    const { node } = await this.#send<{ node: PageElement }>('DOM.describeNode', { nodeId: nodeIds[0] });
    const known = this.#elements.find(({ backendNodeId }) => backendNodeId === node.backendNodeId);
    return nodeIds.map(() => known ?? { backendNodeId: node.backendNodeId, label: oneLine(selector, 80) });
  }

  async #readFrame(frameId?: string): Promise<Item> {
    const nodes = await readTree(this.#send, frameId);
    const byId = new Map(nodes.map((node) => [node.nodeId, node]));
    const frames: { item: Item; backendNodeId?: number }[] = [];
    const childrenOf = ({ childIds = [] }: TreeNode): TreeNode[] => childIds.flatMap((id) => byId.get(id) ?? []);
    const optionsIn = (node: TreeNode): string[] =>
      node.role?.value === 'option' ? [this.#clean(node.name?.value, 60)] : childrenOf(node).flatMap(optionsIn);

    const visitChildren = (node: TreeNode): Item[] => {
      const children = childrenOf(node);
      // `<div>Count: {count}</div>` is two pieces of one text.
      const isOneText = children.every((child) => child.role?.value === 'StaticText');
      const role = node.role?.value ?? '';
      const glue = role === 'row' ? ' | ' : isOneText || prose.has(role) || cells.has(role) ? ' ' : undefined;
      return withoutLabels(joinTexts(children.flatMap(visit), glue));
    };

    const visit = (node: TreeNode): Item[] => {
      const role = node.role?.value ?? '';
      if (noise.has(role)) return [];
      if (node.ignored) return visitChildren(node);
      const name = this.#clean(node.name?.value, role === 'StaticText' ? 2000 : 200);
      if (role === 'StaticText') {
        this.#remember(node, 'text', name, false);
        return name ? [{ name, children: [] }] : [];
      }
      const property = (wanted: string): unknown => node.properties?.find((one) => one.name === wanted)?.value.value;
      const isField = fields.has(role) || Boolean(property('editable') && property('focusable'));
      const isControl = isField || controls.has(role) || property('focusable') === true;
      const reference = isControl ? this.#remember(node, role, name, true) : undefined;
      const children = isField ? [] : visitChildren(node);
      if (!isControl && !structure.has(role) && (!name || cells.has(role))) return children;

      const options = isField ? optionsIn(node) : [];
      const value = node.value?.value;
      const facts = [
        reference && `[${reference}]`,
        value !== undefined && value !== '' && `value="${this.#clean(value, 300)}"`,
        options.length > 0 &&
          `options: ${[...options.slice(0, maxOptions), ...(options.length > maxOptions ? ['…'] : [])].join(' | ')}`,
        ...[...states].map((state) => /^(true|mixed)$/.test(String(property(state))) && state),
        role === 'link' && this.#clean(String(property('url') ?? '').replace(/^https?:\/\/localhost:\d+/, ''), 100),
      ];
      const item: Item = {
        role: role === 'heading' ? `h${property('level') ?? ''}` : role.toLowerCase(),
        name,
        facts: facts.filter((fact) => typeof fact === 'string' && fact !== '') as string[],
        children: children.filter((child) => child.role || !name.includes(child.name)),
      };
      if (role === 'Iframe') frames.push({ item, backendNodeId: node.backendDOMNodeId });
      return [item];
    };

    const [root] = nodes;
    const children = root ? visitChildren(root) : [];
    for (const { item, backendNodeId } of frames) item.children = await this.#readInnerFrame(backendNodeId);
    return { name: this.#clean(root?.name?.value, 200), children };
  }

  async #readInnerFrame(backendNodeId: number | undefined): Promise<Item[]> {
    const unread = [{ name: '(its content can only be seen in a screenshot)', children: [] }];
    if (this.#framesLeft-- <= 0) return unread;
    // A frame from another site is in another process, where this fails.
    return this.#send<{ node: { frameId?: string } }>('DOM.describeNode', { backendNodeId })
      .then(async ({ node }) => (node.frameId ? (await this.#readFrame(node.frameId)).children : unread))
      .catch(() => unread);
  }

  #remember({ backendDOMNodeId: id }: TreeNode, role: string, name: string, isControl: boolean): string | undefined {
    if (id === undefined) return undefined;
    if (isControl && !this.#references.has(id)) this.#references.set(id, `e${++this.#lastNumber}`);
    const reference = this.#references.get(id);
    const label = `${role.toLowerCase()} ${name ? `“${oneLine(name, 80)}”` : (reference ?? '')}`;
    this.#elements.push({ backendNodeId: id, label, name, reference });
    return reference;
  }

  /** Masked before it is cut, and on one line, so that no text can pass for a line of the outline. */
  #clean(text: unknown, limit: number): string {
    return oneLine(this.#secrets.redact(String(text ?? '')), limit).toWellFormed();
  }
}

/** Neighbouring pieces of one paragraph, or the cells of one row, become one line. */
function joinTexts(items: Item[], glue: string | undefined): Item[] {
  const joined: Item[] = [];
  for (const item of items) {
    const last = joined.at(-1);
    if (glue && last && !last.role && !item.role) last.name += glue + item.name;
    else joined.push(item);
  }
  return joined;
}

/** A field is named by the label before it, which then needs no line. */
function withoutLabels(items: Item[]): Item[] {
  return items.filter(({ role, name }, index) => role || !items[index + 1]?.role || items[index + 1]?.name !== name);
}

function linesOf({ role, name, facts = [], children }: Item, indent: string): string[] {
  const head = indent + [role, name && JSON.stringify(name), ...facts].filter(Boolean).join(' ');
  const [only, ...others] = children;
  if (only && others.length === 0 && only.children.length === 0) return [`${head}: ${linesOf(only, '')}`];
  return [head, ...children.flatMap((child) => linesOf(child, `${indent}  `))];
}

import { count } from '#shared/format.ts';
import type { Send } from './browser.ts';
import { boxOf, runScript } from './element-scripts.ts';

/** A node of Chromium's accessibility tree. */
export interface TreeNode {
  nodeId: string;
  ignored: boolean;
  backendDOMNodeId?: number;
  childIds?: string[];
  role?: { value: string };
  name?: { value: string };
  value?: { value: unknown };
  properties?: { name: string; value: { value?: unknown } }[];
}

/** Chromium takes about a second to list this many, and a result has no room for them. */
const maxElements = 5000;
/** Of more children than this, only those near the viewport are read. */
const maxChildren = 20;
/** A table's header, and a dialog that was added to the body, are wanted wherever the page is scrolled to. */
const keptAtEnds = 3;
const sizeScript = `({ ownerDocument: page }) => [page.getElementsByTagName('*').length, page.defaultView.innerHeight]`;

/** A frame's tree, with the root first. Of a large one, it is the part around the viewport. */
export async function readTree(send: Send, frameId: string | undefined): Promise<TreeNode[]> {
  const nodesOf = async (method: string, params: object): Promise<TreeNode[]> =>
    (await send<{ nodes: TreeNode[] }>(`Accessibility.${method}`, params)).nodes;
  const [root] = await nodesOf('getFullAXTree', { frameId, depth: 0 });
  // It fails for a document that is being replaced.
  const size = await runScript(send, root?.backendDOMNodeId ?? 0, sizeScript).catch(() => '');
  const [elements = 0, height = 0] = size.split(',').map(Number);
  if (!root || elements <= maxElements) return nodesOf('getFullAXTree', { frameId });

  const nodes = [root];
  let left = maxElements;
  function gap(size: number, where: string): string[] {
    if (size === 0) return [];
    const nodeId = `gap ${nodes.length}`;
    const name = { value: `${count(size, 'item')} ${where}. Use scroll.` };
    nodes.push({ nodeId, ignored: false, role: { value: 'omitted' }, name });
    return [nodeId];
  }
  async function open(node: TreeNode): Promise<void> {
    // The id of an element or a text is its id in the DOM. The others are boxes of the layout.
    const ids = (node.childIds ?? []).filter((id) => Number(id) > 0);
    const side = ids.length > 1 && (await sideIfFar(send, node, height));
    if (side) {
      node.childIds = gap(ids.length, side);
      return;
    }
    const [from, to] = ids.length > maxChildren ? await nearViewport(send, ids, height) : [0, ids.length];
    const near = ids.slice(from, Math.min(to, from + Math.max(0, left)));
    left -= near.length;
    const [above, below] = [ids.slice(0, from), ids.slice(from + near.length)];
    const [first, last] = [above.splice(0, keptAtEnds), left > 0 ? below.splice(-keptAtEnds) : []];
    node.childIds = [...first, ...gap(above.length, 'above'), ...near, ...gap(below.length, 'below'), ...last];
    await Promise.all([...first, ...near, ...last].map(add));
  }
  async function add(id: string): Promise<void> {
    // It fails for a node that has gone meanwhile.
    const [node] = await nodesOf('getPartialAXTree', { backendNodeId: Number(id), fetchRelatives: false }).catch(
      () => [],
    );
    if (node?.nodeId !== id) return;
    nodes.push(node);
    await open(node);
  }
  await open(root);
  return nodes;
}

/** Where a part of the page lies that is several screens long and out of view. Reading it would use up the limit. */
async function sideIfFar(send: Send, node: TreeNode, height: number): Promise<'above' | 'below' | undefined> {
  const box = await boxOf(send, node.backendDOMNodeId ?? 0);
  if (!box || box.bottom - box.top <= height * 2) return undefined;
  return box.bottom < 0 ? 'above' : box.top > height * 2 ? 'below' : undefined;
}

/** The range of these siblings that is in the viewport or within a screen below it. */
async function nearViewport(send: Send, ids: string[], height: number): Promise<[number, number]> {
  /** The first for which `holds` does, by bisection. One with no box is taken to be in view. */
  async function firstThat(holds: (top: number, bottom: number) => boolean): Promise<number> {
    let [low, high] = [0, ids.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const box = await boxOf(send, Number(ids[middle]));
      if (holds(box?.top ?? 0, box?.bottom ?? 0)) high = middle;
      else low = middle + 1;
    }
    return low;
  }
  return Promise.all([firstThat((_, bottom) => bottom >= 0), firstThat((top) => top > height * 2)]);
}

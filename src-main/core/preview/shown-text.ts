import type { Send } from './browser.ts';

/** A few of the nodes, each with its text. */
interface RareTexts {
  index: number[];
  value: number[];
}

/** What `DOMSnapshot.captureSnapshot` gives. Every text is an index into `strings`. */
interface Snapshot {
  strings: string[];
  documents: {
    nodes: { nodeValue: number[]; attributes: number[][]; inputValue: RareTexts; textValue: RareTexts };
    layout: { nodeIndex: number[]; text: number[] };
  }[];
}

/**
 * All the text that a picture of the page could hold, some of it twice. The outline would not do, since it leaves out
 * what is hidden from screen readers.
 */
export async function shownText(send: Send): Promise<string> {
  const { strings, documents } = await send<Snapshot>('DOMSnapshot.captureSnapshot', { computedStyles: [] });
  const textOf = (index = -1): string => strings[index] ?? '';
  const texts = documents.flatMap(({ nodes, layout }) => {
    const drawn = new Set(layout.nodeIndex);
    const attribute = (node: number, name: string): string => {
      const pairs = nodes.attributes[node] ?? [];
      return textOf(pairs.find((_, at) => at % 2 === 1 && textOf(pairs[at - 1]) === name));
    };
    const isReadable = (node = -1): boolean => drawn.has(node) && attribute(node, 'type').toLowerCase() !== 'password';
    const values = [nodes.inputValue, nodes.textValue].flatMap(({ index, value }) =>
      value.filter((_, at) => isReadable(index[at])).map((text) => textOf(text)),
    );
    return [
      // Joined, because a highlighter takes a value apart. The first has what styles add, and the second its own case.
      layout.text.map((text) => textOf(text)).join(''),
      [...drawn].map((node) => textOf(nodes.nodeValue[node])).join(''),
      ...values,
      ...[...drawn].map((node) => attribute(node, 'placeholder')).filter(Boolean),
    ];
  });
  return texts.join('\n');
}

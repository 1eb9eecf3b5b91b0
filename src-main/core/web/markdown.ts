import type { Element, ElementContent, Root } from 'hast';
import { fromHtml } from 'hast-util-from-html';
import { select, selectAll } from 'hast-util-select';
import { toMdast } from 'hast-util-to-mdast';
import { gfmToMarkdown } from 'mdast-util-gfm';
import { toMarkdown } from 'mdast-util-to-markdown';

/** What surrounds a page's content, or is a control and not text. */
const furnitureTags = new Set(['nav', 'button', 'select', 'textarea', 'noscript', 'iframe', 'audio', 'video']);
const furnitureRoles = new Set(['navigation', 'banner', 'contentinfo', 'search']);
/** The text of a link to a heading, as in `<a href="#usage">¶</a>`. */
const anchorMark = /^[\s#§¶🔗ⓘ\u200B]*$/u;
/** The converter makes a cell for each column that one spans. */
const maxSpan = 50;

/** The content of a page as Markdown, with its headings, code, tables and links. */
export function htmlToMarkdown(html: string, url: URL): string {
  const page = fromHtml(html);
  const base = URL.parse(String(select('base[href]', page)?.properties.href ?? ''), url.href) ?? url;
  const content: Root = {
    type: 'root',
    children: tidy(contentOf(page), { url, base, inCode: false, linked: new Set() }),
  };
  const markdown = toMarkdown(toMdast(content), {
    bullet: '-',
    rule: '-',
    extensions: [gfmToMarkdown({ tablePipeAlign: false })],
    // It is read and never rendered, so `max\_size` would only mislead. In a table, a bar still has to be escaped.
    handlers: {
      text: ({ value }, _parent, { stack }) =>
        stack.includes('tableCell') ? value.replaceAll('|', '\\|').replaceAll('\n', ' ') : value,
      break: (_node, _parent, { stack }) => (stack.includes('tableCell') ? ' ' : '\n'),
    },
  });
  const title = select('head > title', page);
  const hasOwnTitle = select('h1', content) !== undefined;
  return title && !hasOwnTitle && markdown.trim() ? `# ${textOf(title).trim()}\n\n${markdown}` : markdown;
}

/** The part that the page marks as its main one, or else its body. */
function contentOf(page: Root): Element[] {
  const main = select('main:not([hidden]), [role=main]', page);
  return main && textOf(main).trim() ? [main] : selectAll('body', page);
}

interface Surroundings {
  url: URL;
  base: URL;
  inCode: boolean;
  /** The addresses that have been given so far. */
  linked: Set<string>;
}

/** Leaves out what a reader has no use for, and reshapes what the converter would lose. */
function tidy(nodes: ElementContent[], around: Surroundings): ElementContent[] {
  // The converter copies the whole tree, and the places in the source are most of it.
  return nodes.flatMap(({ position: _, ...node }): ElementContent[] => {
    if (node.type !== 'element') return node.type === 'text' ? [node] : [];
    const { tagName, properties } = node;
    // A section that folds has its title in a button.
    const title = /^h[1-6]$/.test(tagName) && select('button', node);
    if (title && textOf(title).trim() === textOf(node).trim()) title.tagName = 'span';
    if (furnitureTags.has(tagName) || furnitureRoles.has(String(properties.role))) return [];
    if (isTableOfContents(node)) return [];
    if (tagName === 'img') return properties.alt ? [{ type: 'text', value: `[image: ${properties.alt}]` }] : [];
    if (tagName === 'math') return [{ type: 'text', value: String(properties.alttext ?? textOf(node)) }];
    const children = tidy(node.children, { ...around, inCode: around.inCode || tagName === 'pre' });
    const tidied = { ...node, children };
    if (tagName === 'a') return around.inCode ? children : tidyLink(tidied, around);
    if (tagName === 'table') return tidyTable(tidied);
    // A paragraph could not hold the headings that some pages put here.
    if (tagName === 'summary') tidied.tagName = 'div';
    if (tagName === 'pre') tidied.children = onOwnLines(children);
    if (tagName === 'sup') children.unshift({ type: 'text', value: '^' });
    for (const span of ['colSpan', 'rowSpan']) if (Number(properties[span]) > maxSpan) properties[span] = maxSpan;
    return [tidied];
  });
}

/** A list with nothing but links into the page itself. */
function isTableOfContents(list: Element): boolean {
  const isLinks = (node: ElementContent): boolean => {
    if (node.type !== 'element') return !textOf(node).trim();
    return node.tagName === 'a' ? String(node.properties.href).startsWith('#') : node.children.every(isLinks);
  };
  return /^[ou]l$/.test(list.tagName) && isLinks(list) && selectAll('a', list).length > 3;
}

/** Some pages put two versions of an example in one block, and show one at a time. */
function onOwnLines(nodes: ElementContent[]): ElementContent[] {
  const isCode = (node?: ElementContent): boolean => node?.type === 'element' && node.tagName === 'code';
  return nodes.flatMap((node, index) =>
    isCode(node) && isCode(nodes[index - 1]) ? [{ type: 'text', value: '\n\n' }, node] : [node],
  );
}

/** An address is given once, and by its path within the same site. A link into the page itself becomes its text. */
function tidyLink(link: Element, { url, base, linked }: Surroundings): ElementContent[] {
  const text = textOf(link);
  const target = URL.parse(String(link.properties.href ?? '#'), base.href);
  if (!target || !/^https?:$/.test(target.protocol) || !text.trim()) return link.children;
  const isInPage = target.href.split('#')[0] === url.href || String(link.properties.href).startsWith('#');
  if (isInPage) return anchorMark.test(text) ? [] : link.children;
  if (linked.has(target.href)) return link.children;
  linked.add(target.href);
  const href = target.origin === url.origin ? target.href.slice(url.origin.length) : target.href;
  return [{ ...link, properties: { href } }];
}

/** A table of Markdown has one line for each row, so one that lays out headings or blocks of code is taken apart. */
function tidyTable(table: Element): ElementContent[] {
  const asBlock = (node: ElementContent): ElementContent =>
    node.type === 'element' && /^(table|caption|thead|tbody|tfoot|tr|th|td)$/.test(node.tagName)
      ? { ...node, tagName: 'div', children: node.children.map(asBlock) }
      : node;
  if (select('pre, h1, h2, h3, td table', table)) return [asBlock(table)];
  return [...selectAll('caption', table).map(asBlock), table];
}

function textOf(node: ElementContent): string {
  if (node.type === 'element') return node.children.map(textOf).join('');
  return node.type === 'text' ? node.value : '';
}

const fence = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?!.*`)|~{3,})(.*)/;
const listItem = /^(?:[-*+]|\d+[.)])\s/;
/** `[docs]: https://example.org` or `[^1]: A footnote`, which any other part of the text may refer to. */
const definition = /^ {0,3}\[[^\]]+\]:/;
/** A list longer than this is cut between items, so that its growing end stays cheap to parse. */
const longListLength = 1500;

/** Cuts Markdown where each piece reads the same alone as in the whole. Joined by newlines, they are the text. */
export function splitBlocks(text: string): string[] {
  const blocks: string[] = [];
  let block: string | undefined;
  let openFence: string | undefined;
  let afterBlank = false;
  for (const line of text.split('\n')) {
    if (!openFence && definition.test(line)) return [text];
    if (block !== undefined && !openFence && beginsBlock(line, block, afterBlank)) {
      blocks.push(block);
      block = undefined;
    }
    block = block === undefined ? line : `${block}\n${line}`;
    afterBlank = line.trim() === '';
    const [, marks, rest] = fence.exec(line) ?? [];
    if (!openFence) openFence = marks;
    else if (marks?.startsWith(openFence) && !rest?.trim()) openFence = undefined;
  }
  return [...blocks, block ?? ''];
}

export function hasFence(block: string): boolean {
  return block.split('\n').some((line) => fence.test(line));
}

function beginsBlock(line: string, block: string, afterBlank: boolean): boolean {
  if (!listItem.test(line)) return afterBlank && /^\S/.test(line);
  return block.length > longListLength || (afterBlank && !/^(?:[-*+]|\d+[.)])\s/m.test(block));
}

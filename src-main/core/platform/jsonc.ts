import { realpathSync } from 'node:fs';
import { applyEdits, createScanner, findNodeAtLocation, modify, type Node, parseTree } from 'jsonc-parser';
import { ifPresent, parseJsonc, readText, replaceFile } from './disk.ts';

/** Sets the value at `path`, or removes it when undefined. */
export type Change = [path: string[], value: unknown];

/**
 * Changes a file that the user also edits, keeping its comments. It is left alone when it cannot be read, or when
 * `check` throws at the new document.
 */
export function editJsonc(
  file: string,
  changes: (document: unknown) => Change[],
  check?: (document: unknown) => void,
): void {
  const before = readText(file) ?? '';
  const after = changes(parseJsonc(before, file)).reduce(applyChange, before);
  const document = parseJsonc(after, file);
  check?.(document);
  // The file may be a link into the user's dotfiles.
  replaceFile(ifPresent(() => realpathSync(file)) ?? file, after);
}

function applyChange(text: string, [at, value]: Change): string {
  if (value !== undefined)
    return applyEdits(text, modify(text, at, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  // `modify` would take the neighbours' comments with it, and trips over a trailing comma.
  const tree = parseTree(text);
  const property = tree && findNodeAtLocation(tree, at)?.parent;
  if (!property) return text;
  const siblings = property.parent?.children ?? [];
  const commaAfter = (node: Node | undefined): number | undefined => {
    const scanner = createScanner(text, true);
    scanner.setPosition(node ? node.offset + node.length : text.length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  };
  const comma = commaAfter(property) ?? commaAfter(siblings[siblings.indexOf(property) - 1]);
  const restOfLineIsEmpty = /^,?[ \t]*\r?\n/.test(text.slice(property.offset + property.length));
  const start = restOfLineIsEmpty ? text.slice(0, property.offset).trimEnd().length : property.offset;
  return applyEdits(text, [
    { offset: start, length: property.offset + property.length - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}

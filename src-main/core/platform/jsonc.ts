import { realpathSync } from 'node:fs';
import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
} from 'jsonc-parser';
import { BelayError } from '#shared/errors.ts';
import { ifPresent, readText, replaceFile } from './disk.ts';

/** Sets the value at `path`, or removes it when undefined. */
export type Change = [path: string[], value: unknown];

// A pasted Windows path is the usual cause.
const badEscape = 'A backslash begins no valid escape. Write each backslash twice.';
const jsonProblems: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'Names and text need straight double quotes around them.',
  InvalidNumberFormat: 'A number is malformed.',
  PropertyNameExpected: 'A name in double quotes is missing.',
  ValueExpected: 'A value is missing.',
  ColonExpected: 'A colon is missing after the name.',
  CommaExpected: 'A comma is missing before it.',
  CloseBraceExpected: 'A closing } is missing.',
  CloseBracketExpected: 'A closing ] is missing.',
  EndOfFileExpected: 'There is more text after the end. Check the brackets.',
  UnexpectedEndOfComment: 'A comment is not closed.',
  UnexpectedEndOfString: 'A closing quote is missing.',
  UnexpectedEndOfNumber: 'A number is incomplete.',
  InvalidUnicode: badEscape,
  InvalidEscapeCharacter: badEscape,
  InvalidCharacter: 'Text holds a tab or another control character. Write a tab as \\t.',
};

/** JSON as people write it, with comments and trailing commas. `source` names it in the error. */
export function parseJsonc(text: string, source: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) {
    assertNoDoubledKey(text, source);
    return value;
  }
  const lines = text.slice(0, first.offset).split('\n');
  const where = `on line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  const problem = jsonProblems[printParseErrorCode(first.error)] ?? 'Something there cannot be read.';
  throw new BelayError('BadConfig', `${source} is not valid JSON ${where}. ${problem}`);
}

/** A parser keeps only the last of two equal keys, so the first would be lost without a word. */
function assertNoDoubledKey(text: string, source: string): void {
  const objects: Map<string, number>[] = [];
  visit(text, {
    onObjectBegin: () => void objects.push(new Map()),
    onObjectEnd: () => void objects.pop(),
    onObjectProperty(key, _offset, _length, line): void {
      const earlier = objects.at(-1)?.get(key);
      // People put comments under the key "//".
      if (earlier !== undefined && key !== '//') {
        const where = `on line ${earlier + 1} and on line ${line + 1}`;
        throw new BelayError('BadConfig', `${source} has the key "${key}" twice, ${where}. Merge the two.`);
      }
      objects.at(-1)?.set(key, line);
    },
  });
}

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

import type { Node } from 'web-tree-sitter';
import { cutHereDocument, type HereDocument, isPlainArgument } from './here-documents.ts';
import { readLoop } from './loops.ts';
import { concat, harmlessSetting, literal, newPart, type Part, type Word } from './parts.ts';

const maxCommandLength = 50_000;
const deepestNesting = 200;
/** Their commands run in order, with nothing set or repeated, so judging each command judges the whole. */
const sequences = /^(program|list|pipeline|redirected_statement)$/;
const groups = /^(subshell|compound_statement|negated_command|if_statement|elif_clause|else_clause)$/;
const groupTokens = /^([;&(){}!]|if|then|elif|else|fi)$/;
const maxHereDocuments = 50;
const usesVariable = 'It uses a variable or the output of another command, so its arguments are not known.';
/** Single quotes, double quotes around plain text, an escape, the last exit code, or plain characters. */
const wordPiece = /'([^']*)'|"((?:[^"\\$`]|\\[\s\S]|\$(?=["?|) ]))*)"|\\([^\n])|(\$\?|\$$)|([^\s'"\\$`;&|<>()]+)/gy;

/**
 * The simple commands of a command line, or undefined when it cannot be read with certainty. The grammar is made for
 * editors and differs from bash in corners, so every character between and inside its words is checked again here.
 */
export async function parseBash(command: string): Promise<Part[] | undefined> {
  const parser = await (await import('./bash-grammar.ts')).bashParser;
  const documents: HereDocument[] = [];
  for (let code = command; documents.length <= maxHereDocuments; ) {
    // The start is enough to find the next here-document. Those that were cut out do not count towards the limit.
    const limit = documents.reduce((length, { text }) => length + text.length, maxCommandLength);
    const tree = parser.parse(code.slice(0, limit));
    if (!tree) return undefined;
    try {
      const [operator] = tree.rootNode.descendantsOfType(['<<', '<<-']).filter(opensHereDocument);
      const cut = operator && cutHereDocument(code, operator.startIndex);
      if (!cut && (tree.rootNode.hasError || code.length > limit)) return undefined;
      if (!cut) return new Reader(command, code, documents).read(tree.rootNode);
      documents.push(cut.document);
      code = cut.code;
    } finally {
      tree.delete();
    }
  }
  return undefined;
}

function opensHereDocument(operator: Node): boolean {
  return operator.nextSibling?.type === 'heredoc_start';
}

class Reader {
  readonly #command: string;
  /** The command with its here-documents cut out. */
  readonly #source: string;
  readonly #documents: HereDocument[];
  readonly #parts: Part[] = [];
  #position = 0;
  #misread = false;
  /** The operator before the next part. */
  #after: Part['after'] | undefined = ';';
  /** The part that further words and redirects belong to, and where it starts. */
  #open: { part: Part; start: number } | undefined;

  constructor(command: string, source: string, documents: HereDocument[]) {
    this.#command = command;
    this.#documents = documents;
    this.#source = source;
  }

  read(root: Node): Part[] | undefined {
    const operators = root.descendantsOfType('<&').map(({ startIndex }) => startIndex);
    if (!this.#documents.every(({ at }) => operators.includes(at))) return undefined;
    this.#visit(root, 0);
    this.#skipTo(this.#source.length);
    return this.#misread ? undefined : this.#parts;
  }

  #visit(node: Node, depth: number): void {
    const { type } = node;
    if (depth > deepestNesting) this.#misread = true;
    else if (sequences.test(type) || (groups.test(type) && !node.text.startsWith('(('))) {
      for (const child of node.children) this.#visit(child, depth + 1);
      if (groups.test(type)) this.#separate(';');
    } else if (type === 'command') this.#simpleCommand(node);
    else if (type.endsWith('_redirect')) this.#redirect(node);
    else if (type === 'comment') this.#comment(node);
    else if (type === '&&' || type === '||' || type === '|' || type === '|&' || groupTokens.test(type)) {
      this.#take(node);
      this.#separate(type === '&&' || type === '||' ? type : type.startsWith('|') ? '|' : ';');
    } else {
      const part = this.#begin(node);
      this.#giveUp(node, 'Belay does not follow functions, tests, variables or loops of this kind.');
      if (type === 'for_statement') part.loop = readLoop(node, plainWord);
    }
  }

  #separate(operator: Part['after']): void {
    // After `)` or `fi` it is uncertain what ran, whichever operator comes next.
    this.#after ??= operator;
    if (operator === ';') this.#after = ';';
    this.#open = undefined;
  }

  #comment(node: Node): void {
    const isWordStart = node.startIndex === 0 || this.#skipTo(node.startIndex) !== '';
    if (!isWordStart || node.text.includes('\n')) this.#misread = true;
    this.#take(node);
  }

  #begin(node: Node): Part {
    if (!this.#skipTo(node.startIndex).includes('\n') && this.#open) this.#misread = true;
    const part = newPart('', { after: this.#after ?? ';' });
    this.#parts.push(part);
    this.#after = undefined;
    this.#open = { part, start: node.startIndex };
    return part;
  }

  #simpleCommand(node: Node): void {
    const part = this.#begin(node);
    for (const child of node.children) {
      if (child.type.endsWith('_redirect')) this.#redirect(child);
      else if (child.type !== 'variable_assignment') this.#argument(child, part);
      else if (harmlessSetting.test(child.text)) this.#take(child);
      else this.#giveUp(child, 'It sets a variable, which can change what a program does.');
    }
  }

  #argument(node: Node, part: Part): void {
    const isFirst = node.startIndex === this.#open?.start;
    if (!isFirst && !/^[ \t]+$/.test(this.#skipTo(node.startIndex))) this.#misread = true;
    // To bash, the 0 of `0<file` is no argument.
    if (/^(\d+|\{\w+\})[<>]$/.test(this.#source.slice(node.startIndex, node.endIndex + 1))) this.#misread = true;
    part.words.push(this.#word(node));
  }

  #redirect(node: Node): void {
    const startsLine = this.#source.slice(this.#position, node.startIndex).replaceAll('\\\n', '').includes('\n');
    const part = (!startsLine && this.#open?.part) || this.#begin(node);
    if (node.type !== 'file_redirect') {
      this.#giveUp(node, 'Belay cannot tell what its input is.');
      return;
    }
    const document = this.#documents.find(({ at }) => at === node.startIndex);
    if (document) part.input = document.text;
    if (document && !document.isLiteral) part.unclear ??= 'Its here-document uses variables.';
    const [target, ...rest] = node.childrenForFieldName('destination');
    const operator = this.#source.slice(node.startIndex, target?.startIndex ?? node.endIndex);
    if (!/^(\d*(<|>|>>|>\||[<>]&-?)|&>>?)[ \t]*$/.test(operator) || (target && operator.includes('-'))) {
      this.#misread = true;
    }
    this.#skipTo(node.startIndex);
    this.#advance(node.startIndex + operator.length);
    const file = target && this.#word(target);
    const isDescriptor = /[<>]&/.test(operator) && /^[012]$/.test(file?.text ?? '');
    if (file && !isDescriptor && file.text !== '/dev/null')
      part[operator.includes('<') ? 'reads' : 'writes'].push(file);
    // The grammar files the arguments that follow a redirect under it.
    for (const argument of rest) this.#argument(argument, part);
  }

  #word(node: Node): Word {
    const word = plainWord(node.text) ?? this.#hereDocumentWord(node);
    if (word) {
      this.#take(node);
      return word;
    }
    if (!/[$`(]/.test(node.text) || /^\s/.test(node.text)) this.#misread = true;
    this.#giveUp(node, usesVariable);
    return literal(node.text);
  }

  /** `"$(cat <<'EOF' … )"` is the usual way to pass a message of several lines. */
  #hereDocumentWord({ text, startIndex }: Node): Word | undefined {
    if (!/^"\$\(cat ?<& *0\s*\)"$/.test(text)) return undefined;
    const document = this.#documents.find(({ at }) => at === startIndex + text.indexOf('<'));
    if (!document || !isPlainArgument(document) || !this.#open) return undefined;
    this.#open.part.helper = 'cat';
    return literal(document.text.replace(/\n+$/, ''));
  }

  /** Marks the open part as not understood. The commands inside `node` are still listed, for deny rules to see. */
  #giveUp(node: Node, why: string): void {
    const part = this.#open?.part;
    // What follows `done` is not part of the loop that was read.
    if (part)
      Object.assign(part, { unclear: part.unclear ?? why, code: `${part.code ?? ''} ${node.text}`, loop: undefined });
    this.#take(node);
    // The grammar does not look for backticks in a here-document.
    if (node.type === 'heredoc_redirect' && /^<<-?\s*\w[^`]*`/.test(node.text)) this.#misread = true;
    for (const inner of node.descendantsOfType('command')) {
      const nodes = [inner.childForFieldName('name'), ...inner.childrenForFieldName('argument')];
      const words = nodes.flatMap((word) => (word ? literal(word.text.replace(/['"\\]/g, '')) : []));
      this.#parts.push(newPart(inner.text, { words, unclear: why, isNested: true }));
    }
  }

  #take(node: Node): void {
    this.#skipTo(node.startIndex);
    if (node.isNamed && node.type !== 'comment') this.#advance(node.endIndex);
    else this.#position = node.endIndex;
  }

  #advance(end: number): void {
    this.#position = end;
    if (this.#open) this.#open.part.text = this.#command.slice(this.#open.start, end);
  }

  /** Passes over what the grammar left out, which must be blank, and returns it without line continuations. */
  #skipTo(start: number): string {
    const gap = this.#source.slice(this.#position, start).replaceAll('\\\n', '');
    if (/[^ \t\n]/.test(gap)) this.#misread = true;
    this.#position = start;
    return gap;
  }
}

function plainWord(text: string): Word | undefined {
  const pieces = [...text.matchAll(wordPiece)];
  const isPlain = pieces.map(([piece]) => piece).join('') === text && !text.startsWith('#');
  return isPlain ? concat(...pieces.map(unquote)) : undefined;
}

function unquote([, single, double, escaped, dollar, plain]: RegExpExecArray): Word {
  if (plain) return { text: plain, bare: plain };
  return literal(single ?? double?.replace(/\\([$`"\\])|\\\n/g, '$1') ?? escaped ?? dollar ?? '');
}

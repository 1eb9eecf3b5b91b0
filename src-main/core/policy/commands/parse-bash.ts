import type { Node } from 'web-tree-sitter';
import { concat, literal, type Part, type Word } from './parts.ts';

const maxCommandLength = 50_000;
const deepestNesting = 200;
/** Their commands run in order, with nothing set or repeated, so judging each command judges the whole. */
const sequences = /^(program|list|pipeline|redirected_statement)$/;
const groups = /^(subshell|compound_statement|negated_command|if_statement|elif_clause|else_clause)$/;
const groupTokens = /^([;&(){}!]|if|then|elif|else|fi)$/;
const harmlessSetting =
  /^(CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|LANG|LC_ALL|TZ|NODE_ENV|RUST_BACKTRACE|PYTHONUNBUFFERED)=[\w.-]*$/;
/** Single quotes, double quotes around plain text, an escape, the last exit code, or plain characters. */
const wordPiece = /'([^']*)'|"((?:[^"\\$`]|\\[\s\S]|\$(?=["?|) ]))*)"|\\([^\n])|(\$\?|\$$)|([^\s'"\\$`;&|<>()]+)/gy;

/**
 * The simple commands of a command line, or undefined when it cannot be read with certainty. The grammar is made for
 * editors and differs from bash in corners, so every character between and inside its words is checked again here.
 */
export async function parseBash(command: string): Promise<Part[] | undefined> {
  if (command.length > maxCommandLength) return undefined;
  const parser = await (await import('./bash-grammar.ts')).bashParser;
  const tree = parser.parse(command);
  try {
    return !tree || tree.rootNode.hasError ? undefined : new Reader(command).read(tree.rootNode);
  } finally {
    tree?.delete();
  }
}

class Reader {
  readonly #source: string;
  readonly #parts: Part[] = [];
  #position = 0;
  #misread = false;
  /** The operator before the next part. */
  #after: Part['after'] | undefined = ';';
  /** The part that further words and redirects belong to, and where it starts. */
  #open: { part: Part; start: number } | undefined;

  constructor(source: string) {
    this.#source = source;
  }

  read(root: Node): Part[] | undefined {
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
    } else if (type === 'command') this.#command(node);
    else if (type.endsWith('_redirect')) this.#redirect(node);
    else if (type === 'comment') this.#comment(node);
    else if (type === '&&' || type === '||' || type === '|' || type === '|&' || groupTokens.test(type)) {
      this.#take(node);
      this.#separate(type === '&&' || type === '||' ? type : type.startsWith('|') ? '|' : ';');
    } else {
      this.#begin(node);
      this.#giveUp(node, 'Belay does not follow loops, functions, tests or variables.');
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
    const part: Part = { text: '', after: this.#after ?? ';', words: [], reads: [], writes: [] };
    this.#parts.push(part);
    this.#after = undefined;
    this.#open = { part, start: node.startIndex };
    return part;
  }

  #command(node: Node): void {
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
      this.#giveUp(node, 'Belay does not follow here-documents.');
      return;
    }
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
    const pieces = [...node.text.matchAll(wordPiece)];
    if (pieces.map(([piece]) => piece).join('') === node.text && !node.text.startsWith('#')) {
      this.#take(node);
      return concat(...pieces.map(unquote));
    }
    if (!/[$`(]/.test(node.text) || /^\s/.test(node.text)) this.#misread = true;
    this.#giveUp(node, 'It uses a variable or the output of another command, so its arguments are not known.');
    return literal(node.text);
  }

  /** Marks the open part as not understood. The commands inside `node` are still listed, for deny rules to see. */
  #giveUp(node: Node, why: string): void {
    if (this.#open) this.#open.part.unclear ??= why;
    this.#take(node);
    // The grammar does not look for backticks in a here-document.
    if (node.type === 'heredoc_redirect' && /^<<-?\s*\w[^`]*`/.test(node.text)) this.#misread = true;
    for (const inner of node.descendantsOfType('command')) {
      const nodes = [inner.childForFieldName('name'), ...inner.childrenForFieldName('argument')];
      const words = nodes.flatMap((word) => (word ? literal(word.text.replace(/['"\\]/g, '')) : []));
      this.#parts.push({ text: inner.text, after: ';', words, reads: [], writes: [], unclear: why });
    }
  }

  #take(node: Node): void {
    this.#skipTo(node.startIndex);
    if (node.isNamed && node.type !== 'comment') this.#advance(node.endIndex);
    else this.#position = node.endIndex;
  }

  #advance(end: number): void {
    this.#position = end;
    if (this.#open) this.#open.part.text = this.#source.slice(this.#open.start, end);
  }

  /** Passes over what the grammar left out, which must be blank, and returns it without line continuations. */
  #skipTo(start: number): string {
    const gap = this.#source.slice(this.#position, start).replaceAll('\\\n', '');
    if (/[^ \t\n]/.test(gap)) this.#misread = true;
    this.#position = start;
    return gap;
  }
}

function unquote([, single, double, escaped, dollar, plain]: RegExpExecArray): Word {
  if (plain) return { text: plain, bare: plain };
  return literal(single ?? double?.replace(/\\([$`"\\])|\\\n/g, '$1') ?? escaped ?? dollar ?? '');
}

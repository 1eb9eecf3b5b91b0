import type { Node } from 'web-tree-sitter';

/** The names in a command line that a shell has to give a meaning to. */
export interface NamesUsed {
  /** The variables that it reads before it has set them. */
  variables: string[];
  /** The variables that it sets. */
  assigned: string[];
  /** The programs that it runs and does not define itself, in order. */
  programs: string[];
}

/** `$OUT`, `${OUT}`, `${#OUT}`, `$1` and `$!` */
const expansion = /\$\{?[#!]?([A-Za-z_]\w*)|\$\{?([1-9?!@*])/g;

export async function namesUsedInBash(command: string): Promise<NamesUsed> {
  const tree = (await (await import('./bash-grammar.ts')).bashParser).parse(command);
  try {
    if (!tree || tree.rootNode.hasError) {
      return { variables: expansionsIn(command), assigned: [], programs: command.trim().split(/\s+/, 1) };
    }
    return namesIn(tree.rootNode);
  } finally {
    tree?.delete();
  }
}

/** PowerShell's names ignore case. `$env:OUT` is `out`. */
export function namesUsedInPowerShell(command: string): NamesUsed {
  const code = command.toLowerCase().replace(/'[^']*'/g, '');
  const names: NamesUsed = {
    variables: [],
    assigned: [],
    programs: code.match(/(?<=(^|[;|&\n])\s*)[a-z][\w.-]*/g) ?? [],
  };
  for (const [, name = '', sets] of code.matchAll(/\$\{?(?:\w+:)?(\w+)\}?(\s*=|\s+in\b)?/g)) {
    if (sets) names.assigned.push(name);
    else if (!names.assigned.includes(name)) names.variables.push(name);
  }
  return names;
}

function namesIn(root: Node): NamesUsed {
  /** Where each variable first has a value. */
  const setAt = new Map<string, number>();
  const sets = (name: string, at: number): unknown => setAt.set(name, Math.min(at, setAt.get(name) ?? at));
  const reads: [name: string, at: number][] = [];
  for (const node of root.descendantsOfType(['variable_name', 'special_variable_name'])) {
    const owner = node.parent?.type === 'subscript' ? node.parent.parent : node.parent;
    // In `OUT=build rm -r $OUT`, the argument still gets the shell's value.
    if (owner?.type === 'variable_assignment') {
      if (owner.parent?.type !== 'command') sets(node.text, owner.endIndex);
    } else if (/^(for_statement|declaration_command|unset_command)$/.test(owner?.type ?? '')) {
      sets(node.text, node.endIndex);
    } else if (!isOwn(node, root)) reads.push([node.text, node.startIndex]);
  }
  const defined = root.descendantsOfType('function_definition').map((node) => node.childForFieldName('name')?.text);
  const programs: string[] = [];
  for (const node of root.descendantsOfType('command')) {
    const name = node.childForFieldName('name')?.text ?? '';
    const args = node.childrenForFieldName('argument').map(({ text }) => text);
    if (/^(read|mapfile|readarray|getopts)$/.test(name)) for (const arg of args) sets(arg, node.endIndex);
    if (name === 'eval') for (const variable of expansionsIn(node.text)) reads.push([variable, node.startIndex]);
    if (name === 'popd' || (name === 'cd' && args[0] === '-')) reads.push(['OLDPWD', node.startIndex]);
    if (!defined.includes(name)) programs.push(name);
  }
  const variables = reads.filter(([name, at]) => at < (setAt.get(name) ?? Infinity)).map(([name]) => name);
  return { variables, assigned: [...setAt.keys()], programs };
}

/** Whether a special variable gets its value from the command line itself, as `$?` does in `make; echo $?`. */
function isOwn(node: Node, root: Node): boolean {
  if (node.text === '?') return node.startIndex > (root.descendantsOfType('command')[0]?.endIndex ?? 0);
  if (node.text === '!') return /(?<![&>])&(?![&>])/.test(root.text.slice(0, node.startIndex));
  if (!/^([1-9]\d*|[@*])$/.test(node.text)) return /^[\W\d_]$/.test(node.text);
  const functions = root.descendantsOfType('function_definition');
  return functions.some(({ startIndex, endIndex }) => startIndex < node.startIndex && node.startIndex < endIndex);
}

function expansionsIn(text: string): string[] {
  return [...text.matchAll(expansion)].map(([, name, special]) => name ?? special ?? '');
}

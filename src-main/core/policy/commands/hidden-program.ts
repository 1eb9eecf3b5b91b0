import { parseBash } from '../../syntax/parse-bash.ts';
import { wordsOf } from '../../syntax/parts.ts';
import { commandRules, firstOperand, isFlag, isShell, isWrapper, programName, ruleWords } from '../rules.ts';

/** What comes between a wrapper and its command, as in `env -i A=1` or `timeout 5s`. */
const wrapperArgument = /^(-|\w+=|[\d.]+[smhd]?$|\{\}$)/;

/** Whether the shell makes the word that a deny rule would have to see, as in `$x b`, `eval "$x"` or `git $verb`. */
export async function hidesFromRules(deny: string[], words: string[]): Promise<boolean> {
  const rules = commandRules(deny, true).map(ruleWords);
  const [name, ...args] = words;
  if (rules.length === 0 || name === undefined) return false;
  if (isMadeByShell(name)) return true;
  if (!isWrapper(name)) {
    const hasSubcommand = ([program, ...rest]: string[]): boolean =>
      programName(program) === programName(name) && !rest.every(isFlag);
    return rules.some(hasSubcommand) && isMadeByShell(args[firstOperand(args)] ?? '');
  }
  if (name === 'command' && /^-v$/i.test(args[0] ?? '')) return false;
  const script = name === 'eval' ? args : isShell(name) && args.filter((_, at) => /^-\w*c$/.test(args[at - 1] ?? ''));
  // Rules cannot see into a script's file, so `bash "$file"` hides no more than its name would.
  if (isShell(name) && script && script.length === 0) return false;
  const parts = script && script.length > 0 && (await parseBash(script.join(' ').replace(/^"(.*)"$/s, '$1')));
  const start = args.findIndex((arg) => !wrapperArgument.test(arg));
  const commands = parts ? parts.map(wordsOf) : [start < 0 ? [] : args.slice(start)];
  return (await Promise.all(commands.map((inner) => hidesFromRules(deny, inner)))).includes(true);
}

/** In `$(npm bin)/tsc` the name can still be read. */
function isMadeByShell(word: string): boolean {
  return /[$`*?]|\[.+\]|\{.*,/.test(word) && !/\/[\w.@+-]+"?$/.test(word);
}

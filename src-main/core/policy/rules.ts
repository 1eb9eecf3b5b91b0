import { win32 } from 'node:path';
import { exactPrefix, sandboxedPrefix } from '#shared/settings.ts';
import { harmlessSetting } from '../syntax/parts.ts';

// A rule is the first words of a command, such as `npm test`, or the name of an MCP tool or server.

export const oneOf = (names: string): RegExp => new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`, 'i');

/** They run whichever command their arguments name. */
const wrappers = oneOf(`sudo doas su env command builtin exec eval time timeout nice nohup setsid stdbuf xargs watch
  coproc trap busybox ssh (ba|z|da|k|fi)?sh pwsh powershell cmd iex invoke-expression start-process`);
const shells = oneOf('(ba|z|da|k|fi)?sh');

/** `-k 5`, `--signal=INT` or `--foreground` and then a time, with a space after each word. */
const timeoutArguments = /^((-[ks] ?|--(kill-after|signal)[= ])\w+ |--(foreground|preserve-status) )*[\d.]+[smhd]? /;
/** With these, one more argument is one more thing lost or sent. */
const exactOnly = oneOf(`rm rmdir unlink shred truncate dd mv cp ln tee sed find chmod chown kill pkill killall curl
  wget scp rsync remove-item del`);

/** They allow something else, and the agent could give a program such a name. */
const notForCommands = /^\s*((host|folder|page):|mcp\.)/;

/** Those of the allow rules that hold for a command in the sandbox, or for one outside it. */
export function commandRules(allow: string[], isConfined: boolean): string[] {
  return allow.flatMap((rule) => {
    if (rule.startsWith(sandboxedPrefix)) return isConfined ? rule.slice(sandboxedPrefix.length) : [];
    return notForCommands.test(rule) ? [] : rule;
  });
}

/** What the user allows of a command that they saw confined must not let it out. */
export function keptToSandbox(rule: string): string {
  return rule.startsWith(sandboxedPrefix) || notForCommands.test(rule) ? rule : sandboxedPrefix + rule;
}

export function namesTool(rule: string, tool: string): boolean {
  return rule === tool || (rule.startsWith('mcp.') && tool.startsWith(`${rule.replace(/\.\*$/, '')}.`));
}

export function ruleWords(rule: string): string[] {
  const text = rule.startsWith(exactPrefix) ? rule.slice(exactPrefix.length) : rule;
  return [...text.matchAll(/'([^']*)'|"([^"]*)"|\S+/g)].map(([plain, single, double]) => single ?? double ?? plain);
}

export function isAllowed(rules: string[], words: string[]): boolean {
  return rules.some((text) => {
    const rule = ruleWords(text);
    const isExact =
      text.startsWith(exactPrefix) || (exactOnly.test(programName(rule[0])) && !rule.slice(1).every(isFlag));
    return rule.length > 0 && startsWith(words, rule) && (!isExact || words.length === rule.length);
  });
}

/** `timeout 60 env CI=1 npm test` is `npm test`. A wrapper that may change what the command does is left on. */
export function withoutWrappers(words: string[]): string[] {
  const [name, ...args] = words;
  let count = -1;
  if (name === 'env') count = args.findIndex((arg) => !harmlessSetting.test(arg));
  if (name === 'timeout') {
    const line = args.map((arg) => `${arg.replaceAll(' ', '?')} `).join('');
    count = (timeoutArguments.exec(line)?.[0].split(' ').length ?? 0) - 1;
  }
  const inner = count < 0 ? [] : args.slice(count);
  // Behind a wrapper, `cd` is not the shell's own and moves nothing.
  return inner[0] === undefined || /^(-|cd$)|=/.test(inner[0]) ? words : withoutWrappers(inner);
}

/** Denying is generous: it sees through paths, wrappers such as `sudo`, and the order of flags. */
export function denyingRule(rules: string[], words: string[]): string | undefined {
  if (rules.length === 0) return undefined;
  const commands = commandsWithin(words);
  return rules.find((rule) => {
    const [program, ...wanted] = ruleWords(rule);
    const operands = wanted.filter((word) => !isFlag(word));
    return commands.some(([name, ...args]) => {
      // A word with a variable in it keeps its quotes, as in `"$HOME/bin/rm"`.
      if (!program || programName(name?.replaceAll('"', '')) !== programName(program)) return false;
      const flags = new Set(args.filter(isFlag).flatMap(singleFlags));
      return (
        wanted
          .filter(isFlag)
          .flatMap(singleFlags)
          .every((flag) => flags.has(flag)) &&
        [args, args.slice(firstOperand(args))].some((rest) =>
          startsWith(
            rest.filter((arg) => !isFlag(arg)),
            operands,
          ),
        )
      );
    });
  });
}

/** Its index. The word after a leading flag may be its value, as in `git -C web push`. */
export function firstOperand(args: string[]): number {
  return args.findIndex((arg, index) => !isFlag(arg) && !isFlag(args[index - 1] ?? ''));
}

/** The command itself, and all that it may be asked to run. */
export function commandsWithin(words: string[]): string[][] {
  const runsOthers = isWrapper(words[0]) || words.some((word) => /^-(exec|ok)(dir)?$/.test(word));
  const inner = runsOthers ? words.slice(1).flatMap(looseWords) : [];
  return [words, ...inner.map((_, index) => inner.slice(index, index + 50))];
}

/** The words of text that could not be parsed. */
export function looseWords(text: string): string[] {
  return text.replace(/\\\n|['"\\]/g, '').match(/[^\s;&|(){}`<>]+/g) ?? [];
}

export function isWrapper(word: string | undefined): boolean {
  return wrappers.test(programName(word));
}

export function isShell(word: string | undefined): boolean {
  return shells.test(programName(word));
}

export function programName(word = ''): string {
  return win32
    .basename(word)
    .replace(/\.(exe|cmd)$/i, '')
    .toLowerCase();
}

export function isFlag(word: string): boolean {
  return word.startsWith('-');
}

/** `-rf` is `-r` and `-f`, and `--force=yes` is `--force`. */
export function singleFlags(flag: string): string[] {
  return flag.startsWith('--') ? [flag.replace(/=.*/s, '')] : [...flag.slice(1)].map((letter) => `-${letter}`);
}

function startsWith(words: string[], prefix: string[]): boolean {
  return prefix.every((word, index) => words[index] === word);
}

import { isFlag, looseWords, programName } from '../rules.ts';
import { parseBash } from './parse-bash.ts';
import { wordsOf } from './parts.ts';
import { isReading, readOnlyUse } from './read-only.ts';

/** Whatever their flags, these leave the repository as it is. */
const onlyReads =
  /^(status|diff(-\w+)?|log|show(-\w+)?|shortlog|blame|grep|ls-\w+|rev-\w+|cat-file|for-each-ref|merge-base|describe|name-rev|check-\w+|count-objects|range-diff|cherry|archive|format-patch|help|version)$/;
/** They start a program that a later word names, and unlike a shell they take no script. */
const launchers = /^(timeout|env|xargs|time|nice|nohup|command|exec|stdbuf|find)$/;

/** `git -C web -c a=b commit -m x` has the options `-C web -c a=b`, the subcommand `commit` and the rest. */
export function splitGitCall(args: string[]): { options: string[]; subcommand: string; rest: string[] } {
  const takesValue = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/;
  const at = args.findIndex((arg, index) => !isFlag(arg) && !takesValue.test(args[index - 1] ?? ''));
  if (at < 0) return { options: args, subcommand: '', rest: [] };
  return { options: args.slice(0, at), subcommand: args[at] ?? '', rest: args.slice(at + 1) };
}

/** Whether git itself is seen to change a repository. Only then does the sandbox let a command write to `.git`. */
export async function writesGit(command: string): Promise<boolean> {
  if (!command.includes('git')) return false;
  const commands = (await parseBash(command))?.map(wordsOf) ?? command.split(/[\n;&|(]/).map(looseWords);
  return commands.some(isGitWrite);
}

export function isGitWrite(words: string[]): boolean {
  const at = launchers.test(programName(words[0])) ? words.findIndex((word) => programName(word) === 'git') : 0;
  if (programName(words[at]) !== 'git') return false;
  const { subcommand, rest } = splitGitCall(words.slice(at + 1));
  const isRead = onlyReads.test(subcommand) || isReading(readOnlyUse(['git', subcommand, ...rest]));
  return /^[a-z][\w-]*$/.test(subcommand) && !isRead;
}

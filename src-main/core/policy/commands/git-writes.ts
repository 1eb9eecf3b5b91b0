import { parseBash } from '../../syntax/parse-bash.ts';
import { literal, newPart, type Part, wordsOf } from '../../syntax/parts.ts';
import { isFlag, looseWords, oneOf, programName, withoutWrappers } from '../rules.ts';
import { isReading, readOnlyUse } from './read-only.ts';

/** Whatever their flags, these leave the repository as it is. */
const onlyReads =
  /^(status|diff(-\w+)?|log|show(-\w+)?|shortlog|blame|grep|ls-\w+|rev-\w+|cat-file|for-each-ref|merge-base|describe|name-rev|check-\w+|count-objects|range-diff|cherry|archive|format-patch|help|version)$/;
/** They start a program that a later word names, and unlike a shell they take no script. */
const launchers = /^(timeout|env|xargs|time|nice|nohup|command|exec|stdbuf|find)$/;
/** They start no other program and change no file, whatever their arguments. */
const changesNothing =
  oneOf(`cd pushd popd echo printf true false : test set export unset exit sleep wait jobs kill read
  date pwd cat ls head tail wc grep cut tr basename dirname mkdir touch`);
/** They change only the files that they name. */
const changesWhatItNames = oneOf('cp mv rm rmdir ln chmod tee sed awk sort uniq');

export interface GitCall {
  options: string[];
  subcommand: string;
  rest: string[];
}

/** `git -C web -c a=b commit -m x` has the options `-C web -c a=b`, the subcommand `commit` and the rest. */
export function splitGitCall(args: string[]): GitCall {
  const takesValue = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/;
  const at = args.findIndex((arg, index) => !isFlag(arg) && !takesValue.test(args[index - 1] ?? ''));
  if (at < 0) return { options: args, subcommand: '', rest: [] };
  return { options: args.slice(0, at), subcommand: args[at] ?? '', rest: args.slice(at + 1) };
}

/** The subcommands with which git itself is seen to change a repository. Without one, the sandbox keeps `.git` read-only. */
export async function gitWritesIn(command: string): Promise<string[]> {
  if (!command.includes('git')) return [];
  return (await partsOf(command)).flatMap((part) => gitWrite(wordsOf(part)) ?? []);
}

export async function gitCallsIn(command: string): Promise<GitCall[]> {
  return (await partsOf(command))
    .map((part) => gitArguments(wordsOf(part)))
    .flatMap((args) => (args ? splitGitCall(args) : []));
}

/** The first part that may run code which Belay cannot see into, such as a script. */
export async function opaquePartOf(command: string): Promise<string | undefined> {
  const isPlain = (part: Part): boolean => {
    const words = withoutWrappers(wordsOf(part));
    const [name] = words;
    if (!name || gitArguments(words) || changesNothing.test(name) || isReading(readOnlyUse(words))) return true;
    return changesWhatItNames.test(name) && !part.unclear;
  };
  return (await partsOf(command)).find((part) => !isPlain(part))?.text;
}

async function partsOf(command: string): Promise<Part[]> {
  const guess = (text: string): Part =>
    newPart(text, { words: looseWords(text).map(literal), unclear: 'It could not be parsed.' });
  return (await parseBash(command)) ?? command.split(/[\n;&|(]/).map(guess);
}

function gitArguments(words: string[]): string[] | undefined {
  const at = launchers.test(programName(words[0])) ? words.findIndex((word) => programName(word) === 'git') : 0;
  return programName(words[at]) === 'git' ? words.slice(at + 1) : undefined;
}

/** The subcommand, if these words have git change a repository. */
export function gitWrite(words: string[]): string | undefined {
  const { subcommand, rest } = splitGitCall(gitArguments(words) ?? []);
  const isRead = onlyReads.test(subcommand) || isReading(readOnlyUse(['git', subcommand, ...rest]));
  return /^[a-z][\w-]*$/.test(subcommand) && !isRead ? subcommand : undefined;
}
